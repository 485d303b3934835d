"""Programs named nvcc, g++ and so on, which build a project's own files for the CPU backend."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from ..base.course import ROOT
from ..base.errors import FAILED, LabError
from ..base.files import Json, read_json_or_empty, scratch_folder
from .compiler_line import CompilerLine, Goal, host_line, nvcc_line
from .own_code import Command, OwnCode

C_COMPILERS = ("cc", "gcc", "clang")
NAMES = ("nvcc", "c++", "g++", "clang++", *C_COMPILERS)
LANGUAGES = {".cu": "cu", ".c": "c"} | dict.fromkeys((".cpp", ".cc", ".cxx", ".C", ".c++"), "c++")

# CMake looks for these. They are empty, and the stand-ins link the backend in their place.
LIBRARIES = ["cudart.so", "cudart_static.a", "cudadevrt.a", "cuda.so", "culibos.a", "cublas.so"]
LIBRARIES += ["cublasLt.so", "cublas_static.a", "cublasLt_static.a", "curand.so"]

# Names a file that the stand-in for nvcc creates.
WITNESS = "LABS_NVCC_WITNESS"


def write_if_new(path: Path, text: str) -> None:
    """A project's build would start over if its compiler seemed to have changed."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)


def install(build_folder: Path, toolchain: Json) -> Path:
    """Returns a folder that looks like a toolkit's."""
    root = build_folder / "stand-ins"
    start = f"import sys; sys.path.insert(0, {str(ROOT / 'scripts')!r}); import {__name__} as it"
    for name in NAMES:
        command = [sys.executable, "-I", "-c", f"{start}; sys.exit(it.main())", str(root), name]
        write_if_new(root / "bin" / name, f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    for library in LIBRARIES:
        write_if_new(root / "lib64" / f"lib{library}", "!<arch>\n")
    (root / "nvvm" / "libdevice").mkdir(parents=True, exist_ok=True)
    headers, wanted = root / "include", Path(toolchain["toolkit_headers"])
    if headers.resolve() != wanted:
        headers.unlink(missing_ok=True)
        headers.symlink_to(wanted)
    return root


def environment_with(root: Path) -> dict[str, str]:
    tools = root / "bin"
    return (
        dict.fromkeys(("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDAToolkit_ROOT"), str(root))
        | {"PATH": f"{tools}{os.pathsep}{os.environ.get('PATH', os.defpath)}"}
        | {"CUDACXX": str(tools / "nvcc"), "CXX": "c++", "CC": "cc"}
    )


def describe_toolkit(root: Path, line: CompilerLine) -> None:
    """CMake reads these lines of nvcc -v."""
    libraries = f'"-L{root}/lib64"'
    lines = [f"TOP={root}", f"PATH={root}/bin", f"NVVMIR_LIBRARY_DIR={root}/nvvm/libdevice"]
    lines += [f'INCLUDES="-I{root}/include"', f"LIBRARIES= {libraries}"]
    lines += [f"cicc -arch compute_{number}" for number in line.architectures or ["90"]]
    lines += [f"g++ {libraries} -lcudadevrt -lcudart_static -lrt -lpthread -ldl"]
    print("\n".join(f"#$ {text}" for text in lines), file=sys.stderr, flush=True)


def language_of(file: str, line: CompilerLine, name: str) -> str:
    """Empty for what only the linker reads."""
    suffix = Path(file).suffix
    if file.startswith("-") or suffix in (".o", ".a") or ".so" in Path(file).suffixes:
        return ""
    language = line.language or LANGUAGES.get(suffix, "")
    if name == "nvcc" and not language:
        raise LabError(f"{file} is no .cu, .cpp, .c, .o or .a file; name its language with -x")
    return "c++" if language == "c" and name.endswith("++") and not line.language else language


def steps_for(line: CompilerLine, name: str, code: OwnCode, scratch: Path) -> Iterator[Command]:
    """Each has to have run before the next is asked for."""
    languages = [language_of(word, line, name) for word in line.inputs]
    if line.goal is Goal.OBJECTS and line.output and sum(map(bool, languages)) > 1:
        raise LabError("-c with -o takes one source file")
    inputs = []
    for number, (word, language) in enumerate(zip(line.inputs, languages)):
        target = str(scratch / f"{Path(word).stem}-{number}.o")
        if line.goal is Goal.OBJECTS:
            target = line.output or f"{Path(word).stem}.o"
        inputs.append(target if language else word)
        if language == "cu":
            yield code.compile_cuda(word, target)
        elif language:
            yield code.compile_host(word, target, language)

    if line.goal is Goal.LIBRARY:
        yield ["ar", "rcs", line.output or "a.a", *(w for w in inputs if not w.startswith("-"))]
    if line.goal in (Goal.OBJECTS, Goal.LIBRARY):
        return
    linked, members = scratch / "linked.o", str(scratch / "members.o")
    yield from code.link_device_code(inputs, str(linked)) if name == "nvcc" else []
    if line.goal is Goal.DEVICE_LINK:
        yield code.stand_in_for_device_link(linked, line.output or "a_dlink.o")
        return
    if linked.exists():
        yield code.stand_in_for_device_link(linked, members)
        inputs.insert(0, members)
    yield code.link(inputs, line.output or "a.out")
    if line.runs:
        yield [os.path.abspath(line.output or "a.out")]


def act_as(root: Path, name: str, words: list[str]) -> int:
    toolchain = read_json_or_empty(root.parent / "toolchain.json")
    line = nvcc_line(words, splits_lists=True) if name == "nvcc" else host_line(words)
    if name == "nvcc":
        if os.environ.get(WITNESS) and Path(os.environ[WITNESS]).parent.is_dir():
            Path(os.environ[WITNESS]).touch()
        if line.is_verbose:
            describe_toolkit(root, line)
        if line.is_shared and line.goal is Goal.PROGRAM:
            raise LabError("-shared cannot be used here; build a static library with -lib")
    is_ours = name == "nvcc" or all(
        language_of(file, line, name) in ("", "c", "c++") and Path(file).suffix.lower() != ".s"
        for file in line.files
    )
    with scratch_folder() as scratch:
        code = OwnCode(toolchain, line, scratch)
        if line.goal is not Goal.OTHER and line.files and is_ours:
            steps = steps_for(line, name, code, scratch)
            return 0 if all(subprocess.run(step).returncode == 0 for step in steps) else FAILED
        real = toolchain["nvcc" if name == "nvcc" else "linker"]
        is_c = name in C_COMPILERS and all(file.endswith(".c") for file in line.files)
        words = line.portable_words if name == "nvcc" else words
        headers = code.header_flags() if line.files else []
        return subprocess.run([real, *["-x", "c"] * is_c, *words, *headers]).returncode


def main() -> int:
    root, name, *words = sys.argv[1:]
    # The real compilers may look for each other by name.
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    os.environ["PATH"] = os.pathsep.join(each for each in folders if each != f"{root}/bin")
    try:
        return act_as(Path(root), name, words)
    except (LabError, OSError) as error:
        print(f"{name} (for the CPU backend): error: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return 130
