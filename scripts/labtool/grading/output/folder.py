"""Replaces an earlier run's outputs. Nothing stale stays, and nothing edited by hand is lost."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from ...base.files import digest_of, read_json_or_empty, write_atomically, write_json
from ...base.kept import Keeper

LIST = Path("work", "outputs.json")


def adopt(out: Path, names: list[str]) -> None:
    """Lists outputs that may have been edited, for all that is known of them."""
    write_json(out / LIST, dict.fromkeys(names, ""))


class OutputFolder:
    def __init__(self, out: Path) -> None:
        self.path = out
        self.keeper = Keeper(out)
        self.removed: list[str] = []
        self._earlier = read_json_or_empty(out / LIST)
        self._digests: dict[str, str] = {}

    def _digest_on_disk(self, name: str) -> str | None:
        path = self.path / name
        return digest_of(path.read_bytes()) if path.is_file() else None

    def write(self, name: str, content: str | bytes) -> None:
        data = content.encode(errors="replace") if isinstance(content, str) else content
        self._digests[name] = digest_of(data)
        found = self._digest_on_disk(name)
        if found == self._digests[name]:
            return
        if found not in (None, self._earlier.get(name)):
            self.keeper.keep(name)
        write_atomically(self.path / name, data)

    def finish(self) -> None:
        for name in sorted(self._earlier.keys() - self._digests.keys()):
            found = self._digest_on_disk(name)
            if found is None:
                continue
            if found != self._earlier[name]:
                self.keeper.keep(name)
            (self.path / name).unlink()
            self.removed.append(name)
            with suppress(OSError):  # it stops at the first folder that is not empty
                for folder in list(Path(name).parents)[:-1]:
                    (self.path / folder).rmdir()
        write_json(self.path / LIST, self._digests)
