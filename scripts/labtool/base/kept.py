"""Copies of files that a person may have edited, made before they are replaced."""

from __future__ import annotations

import itertools
import time
from pathlib import Path

from .files import write_atomically

KEPT = "kept"


class Keeper:
    """Each run that keeps anything gets a folder of its own in ROOT/kept."""

    def __init__(self, root: Path) -> None:
        self._root = root
        stem = root / KEPT / time.strftime("%Y-%m-%d_%H%M%S")
        folders = (Path(f"{stem}{'+' * extra}") for extra in itertools.count())
        self.folder = next(folder for folder in folders if not folder.exists())
        self.names: list[str] = []

    def keep(self, name: str) -> None:
        write_atomically(self.folder / name, (self._root / name).read_bytes())
        self.names.append(name)
