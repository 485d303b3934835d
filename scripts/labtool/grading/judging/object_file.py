"""The symbols of a 64-bit ELF file, and the functions that it has the loader call."""

from __future__ import annotations

import re
import struct
from typing import NamedTuple

SYMBOL_TABLE, RELOCATIONS, DYNAMIC_SYMBOLS = 2, 4, 11
LOCAL, GLOBAL = 0, 1
FUNCTION, CHOSEN_AT_LOAD = 2, 10
UNREADABLE = (struct.error, IndexError, ValueError)
START_OR_END = re.compile(r"\.((preinit|init|fini)_array|ctors|dtors|init|fini|interp)(\..*)?")


class Section(NamedTuple):
    name_at: int
    kind: int
    offset: int
    size: int
    link: int  # of a symbol table: the section that holds its names
    target: int  # of relocations: the section that they fill in


class Symbol(NamedTuple):
    name: str
    binding: int
    kind: int
    section: int  # 0: the file only refers to it
    offset: int


class ObjectFile:
    def __init__(self, data: bytes) -> None:
        self._data = data
        first, count, names = struct.unpack_from("<40xQ12xHH", data)
        if count == 0:
            raise ValueError("it has too many sections")
        self._sections = [
            Section(*struct.unpack_from("<II16xQQII", data, first + 64 * i)) for i in range(count)
        ]
        self._section_names = [self._name(names, each.name_at) for each in self._sections]

    def _name(self, table: int, at: int) -> str:
        start = self._sections[table].offset + at
        return self._data[start : self._data.index(0, start)].decode(errors="replace")

    def _entries(self, section: Section, layout: str) -> list[tuple[int, ...]]:
        return list(struct.iter_unpack(layout, self._data[section.offset :][: section.size]))

    def symbols(self, table: int = SYMBOL_TABLE) -> list[Symbol]:
        return [
            Symbol(self._name(section.link, name), info >> 4, info & 15, place, offset)
            for section in self._sections
            if section.kind == table
            for name, info, place, offset in self._entries(section, "<IBxHQ8x")
        ]

    def called_by_the_loader(self) -> list[str]:
        """Before main or after it. Code that has no name goes by its section's."""
        symbols = self.symbols()
        functions = {(s.section, s.offset): s.name for s in symbols if s.kind == FUNCTION}
        called = [symbol.name for symbol in symbols if symbol.kind == CHOSEN_AT_LOAD]
        called += [
            name
            for name in self._section_names
            if START_OR_END.fullmatch(name) and not name.startswith((".init_array", ".fini_array"))
        ]
        for section in self._sections:
            name = self._section_names[section.target] if section.kind == RELOCATIONS else ""
            if START_OR_END.fullmatch(name):
                for index, addend in self._entries(section, "<12xIq"):
                    base = symbols[index]
                    called.append(functions.get((base.section, base.offset + addend), name))
        return called
