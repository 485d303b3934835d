"""Keeps a student's copies of inline and library code from serving the driver too.

The linker takes the first of several weak definitions, and the student's file comes first. Under
other names, they serve that file alone.
"""

from __future__ import annotations

import re
from collections.abc import Container

from .object_file import FUNCTION, GLOBAL, LOCAL, ObjectFile

OF_A_LIBRARY = re.compile(r"_Z(T[VTIS]|GV)?Z?N?K?(S[tasiod]|9__gnu_cxx|10__cxxabiv1|6course).*")
ORDINARY_NAME = re.compile(r"[\w.$]+", re.ASCII)


def new_names(own: ObjectFile, wanted_by_the_driver: Container[str]) -> str:
    """For objcopy --redefine-syms. A lab's inline variables and templates stay shared."""
    symbols = [symbol for symbol in own.symbols() if symbol.section]
    copies = {
        symbol.name
        for symbol in symbols
        if symbol.binding not in (LOCAL, GLOBAL)
        and (
            OF_A_LIBRARY.fullmatch(symbol.name)
            or (symbol.kind == FUNCTION and symbol.name not in wanted_by_the_driver)
        )
    }
    # A constructor's variants go by one local name, by which the linker drops repeated groups.
    copies |= {s.name for s in symbols if s.binding == LOCAL and re.search("[CD]I?5", s.name)}
    return "".join(f"{name} {name}.own\n" for name in filter(ORDINARY_NAME.fullmatch, copies))
