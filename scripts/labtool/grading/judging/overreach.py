"""Whether a lab file reaches outside its job, judged by its symbols and never by its text."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .object_file import DYNAMIC_SYMBOLS, FUNCTION, GLOBAL, LOCAL, UNREADABLE, ObjectFile, Symbol

# The patterns are for names as the linker sees them: course::text has "6course4text" in it.
HARNESS = re.compile(r".*(N[rVK]*(6course|7cudacpu)\d).*|(cudacpu|labs|__wrap|__real)_.*|main")
GIVEN_TO_LABS = re.compile(
    r".*6course(10check_cuda|9open_task|8OpenTask).*|cudacpu_(unread|note_\w+)"
    r"|_ZN7cudacpu\d+(note_address|noted_size|noted_room|noted_fill|location_of).*"
)
# Every file may have its own copy of a template or an inline function: see own_copies.py.
MAY_BE_REPEATED = re.compile(r"_Z(?!n[wa]|d[la]).*|DW\.ref\..*|__clang_call_terminate|.*[nN]vtx.*")
# What initialises statics, and registers kernels.
BY_THE_COMPILER = re.compile(
    r"_GLOBAL__(sub_)?I_.*|_sub_I_00099_\d+|__cxx_global_var_init.*|tsan\.module_ctor"
    r"|_ZL\d+__sti____cudaRegisterAll.*"
)
SHARED_SYMBOL = re.compile(r" (?:GLOBAL|WEAK|UNIQUE) .* (\w+) (\S+)$", re.MULTILINE)
CALLS = {
    "ends the process early": re.compile(r"_exit|_Exit|quick_exit|f?exec[lv][pe]*"),
    "changes the checks' settings": re.compile(r"(set|put|unset|clear)env|_{0,2}environ"),
    "searches or rewrites the program's memory": re.compile(
        r"(pkey_)?mprotect|ptrace|process_vm_\w+|dl_iterate_phdr"
        r"|__(libc_stack_end|executable_start|ehdr_start|bss_start|data_start)|_?(end|edata|etext)"
    ),
}


class Reach(NamedTuple):
    what: str
    symbol: str


@cache
def symbols_in(archive: Path, _changed: int) -> list[tuple[str, str]]:
    """The section and name of each shared symbol. nm would first load every compiler's plugin."""
    listed = subprocess.run(["readelf", "-sW", archive], capture_output=True, check=True).stdout
    return SHARED_SYMBOL.findall(listed.decode())


def named_by(archives: Sequence[Path]) -> set[str]:
    """All that the course's code defines or calls."""
    return {name for path in archives for _, name in symbols_in(path, path.stat().st_mtime_ns)}


def wanted_by(archive: Path) -> set[str]:
    symbols = symbols_in(archive, archive.stat().st_mtime_ns)
    return {name for section, name in symbols if section == "UND"}


def reach_of(symbol: Symbol, of_the_course: set[str], of_libraries: set[str]) -> str:
    name = symbol.name
    if name in of_the_course and HARNESS.fullmatch(name) and not GIVEN_TO_LABS.fullmatch(name):
        return "uses the harness's own code"
    if not symbol.section:
        return next((what for what, names in CALLS.items() if names.fullmatch(name)), "")
    is_taken = name in of_the_course or (symbol.kind == FUNCTION and name in of_libraries)
    if is_taken and (symbol.binding == GLOBAL or not MAY_BE_REPEATED.fullmatch(name)):
        return "replaces code that the checks rely on"
    return ""


def reaches_of(own: ObjectFile, program: ObjectFile, of_the_course: set[str]) -> list[Reach]:
    # The linker exports what a shared library, such as libc, has a use for.
    of_libraries = {symbol.name for symbol in program.symbols(DYNAMIC_SYMBOLS) if symbol.section}
    found = [
        Reach("has code that runs before or after the driver", name)
        for name in own.called_by_the_loader()
        if not BY_THE_COMPILER.fullmatch(name)
    ]
    return found + [
        Reach(what, symbol.name)
        for symbol in own.symbols()
        if symbol.binding != LOCAL and (what := reach_of(symbol, of_the_course, of_libraries))
    ]


def reaches(own: bytes, program: bytes, archives: Sequence[Path]) -> set[Reach]:
    """The lab's own functions are among them. The solution's list tells which those are."""
    of_the_course = named_by(archives)
    try:
        return set(reaches_of(ObjectFile(own), ObjectFile(program), of_the_course))
    except UNREADABLE:
        return {Reach("hides its symbols", "the object file cannot be read")}
