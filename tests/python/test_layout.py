"""Each folder uses only those that docs/development.md allows it."""

import ast
import re

from labtool.base.course import ROOT

COMMON = {
    "lab.h": [],
    "base": [],
    "editor": [],
    "trace": ["base"],
    "technique": ["trace"],
    "model": ["trace"],
    "calibration": ["model", "lab.h"],
    "gpu": ["trace"],
    "cpu/compiler": ["cpu/include"],
    "cpu/ptx": ["base"],
    "cpu/core": ["trace"],
    "cpu/engine": ["cpu/ptx", "cpu/core", "cpu/include"],
    "cpu/analyses": ["cpu/core", "cpu/include", "model"],
    "cpu/include": ["trace"],
    "cpu/api": ["cpu/engine", "cpu/analyses", "cpu/include"],
    "cpu/cublas": ["cpu/api"],
    "harness/result": ["base"],
    "harness/platform": ["gpu", "cpu/include"],
    "harness/lab": ["harness/result", "harness/platform", "technique", "lab.h"],
    "harness/run": ["harness/lab"],
    "driver.h": ["harness/run"],
    "ladder.h": ["driver.h"],
}
LABTOOL = {
    "base": [],
    "formats": ["base"],
    "build": ["formats"],
    "grading/intake": ["formats"],
    "grading/judging": ["build"],
    "grading/gradebook": ["grading/intake", "grading/judging"],
    "grading/output": ["grading/gradebook"],
    "grading": ["grading/output"],
    "report": ["build"],
    "commands": ["grading", "report"],
}


def reach(layers, layer):
    return {layer}.union(*(reach(layers, below) for below in layers[layer]))


def layer_of(path):
    name = str(path.relative_to(ROOT / "common"))
    if "/" not in name:  # the other headers at the top are parts of lab.h
        return name if name in COMMON else "lab.h"
    (layer,) = (layer for layer in COMMON if name.startswith(f"{layer}/"))
    return layer


def test_includes_go_one_way():
    uses = set()
    for path in filter(lambda path: path.is_file(), (ROOT / "common").rglob("*")):
        for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
            folders = (path.parent, ROOT / "common", ROOT / "common/cpu/include")
            target = next(
                (folder / name).resolve() for folder in folders if (folder / name).exists()
            )
            assert layer_of(target) in reach(COMMON, layer_of(path)), f"{path} includes {name}"
            uses.add(layer_of(target))
    assert uses == set(COMMON) - {"ladder.h", "editor"}


def test_labs_include_only_the_headers_at_the_top():
    sources = [*ROOT.glob("labs/*/*.cu"), *ROOT.glob("labs/**/*.h"), *ROOT.glob("solutions/*/*.cu")]
    names = {
        name
        for path in sources
        for name in re.findall(r'#include "(.+)"', path.read_text())
        if not (ROOT / "labs" / path.parent.name / name).exists()
        and not (path.parent / name).exists()
    }
    assert {"lab.h", "driver.h"} <= names <= {path.name for path in ROOT.glob("common/*.h")}


def test_imports_go_one_way():
    uses = set()
    top = ROOT / "scripts/labtool"
    for path in top.glob("*/**/*.py"):
        own = str(path.parent.relative_to(top))
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                target = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                layer = str((target if target.is_dir() else target.parent).relative_to(top))
                assert layer in reach(LABTOOL, own), f"{path} imports {node.module}"
                uses |= {layer} - {own}
    assert uses == set(LABTOOL) - {"commands"}
