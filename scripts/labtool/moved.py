"""A course's scripts may import these modules by the paths that version 1.0 gave them."""

from __future__ import annotations

import importlib
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "labtool.charts": ["formats.charts"],
    "labtool.course": ["base.course"],
    "labtool.errors": ["base.errors"],
    "labtool.files": ["base.files"],
    "labtool.machine": ["base.machine"],
    "labtool.markup": ["formats.markup"],
    "labtool.report_page": ["report.page"],
    "labtool.results": ["formats.results", "build.running"],
    "labtool.saved_output": ["formats.saved_output"],
    "labtool.terminal": ["base.terminal"],
    "labtool.tool_benchmarks": ["commands.tool_benchmarks"],
}


class MovedModules:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for place in MOVED[module.__name__]:
            members = vars(importlib.import_module(f"labtool.{place}"))
            vars(module).update({name: members[name] for name in members if name[0] != "_"})
