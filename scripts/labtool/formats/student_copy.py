"""Brings a students' copy up to a newer handout, and keeps whatever a person changed in it."""

from __future__ import annotations

import re
import shutil
import subprocess
import time
from pathlib import Path

from ..base import machine
from ..base.course import shown, version
from ..base.errors import CANNOT_RUN, LabError
from ..base.files import (
    Json,
    decode_text,
    digest_of,
    encode_text,
    read_json_or_empty,
    scratch_folder,
    write_atomically,
    write_json,
)
from ..base.kept import Keeper
from ..base.terminal import count
from .source_text import has_solved_task, task_regions, without_tasks

MANIFEST = ".handout.json"
HANDOUT_SCHEMA = 1
STARTER = re.compile(r"labs/\d+_(\w+)/\1\.cu")
OF_A_LAB = re.compile(r"(?:labs|solutions)/(\d+_\w+)/.*")


def is_student_copy(folder: Path) -> bool:
    has_labs = (folder / "scripts" / "lab").is_file() and (folder / "labs").is_dir()
    return has_labs and not any(folder.glob("solutions/*/*.cu"))


def require_known_version(manifest: Json, place: Path) -> None:
    if manifest.get("schema", 1) > HANDOUT_SCHEMA:
        raise LabError(
            f"{place} has format version {manifest['schema']}, which this scripts/lab is too old "
            "for. From your own folder, run the new one: NEW/scripts/lab update NEW"
        )


def merged(mine: str, old: str, new: str) -> str | None:
    """Both sets of changes, or None if they clash."""
    if not shutil.which("diff3"):
        advice = machine.install_command(["diffutils"])
        raise LabError(f"diff3 not found. Install with: {advice}", CANNOT_RUN)
    with scratch_folder() as scratch:
        paths = [scratch / name for name in ("mine", "old", "new")]
        for path, text in zip(paths, (mine, old, new)):
            path.write_bytes(encode_text(text.removesuffix("\n") + "\n"))
        done = subprocess.run(["diff3", "--merge", "--show-overlap", *paths], capture_output=True)
    return decode_text(done.stdout) if done.returncode == 0 else None


class StudentCopy:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        manifest = read_json_or_empty(folder / MANIFEST)
        require_known_version(manifest, folder)
        self.made: float = manifest.get("made", 0)
        self._digests: dict[str, str] = manifest.get("files", {})
        self._starters: dict[str, str] = manifest.get("starters", {})
        self._keeper = Keeper(folder)
        self._changed: list[str] = []
        self._merged: list[str] = []

    def _write(self, name: str, content: bytes) -> None:
        write_atomically(self._folder / name, content)
        if content.startswith(b"#!"):
            (self._folder / name).chmod(0o755)

    def _replace(self, name: str, content: bytes, keep: bool) -> None:
        if keep:
            self._keeper.keep(name)
        self._write(name, content)
        self._changed.append(name)

    def _clash(self, name: str, content: bytes) -> None:
        beside = self._folder / f"{name}.new"
        ours = (self._digests.get(name), digest_of(content))
        if beside.exists() and digest_of(beside.read_bytes()) not in ours:
            self._keeper.keep(f"{name}.new")
        write_atomically(beside, content)

    def _merge_starter(self, name: str, mine: bytes, content: bytes) -> None:
        try:
            text, new = decode_text(mine), decode_text(content)
        except LabError:
            self._clash(name, content)
            return
        if name in self._starters:
            both = merged(text, self._starters[name], new)
        elif without_tasks(text) == without_tasks(new):  # the copy is too old to have a manifest
            both = text
        else:
            both = None
        if both is None:
            self._clash(name, content)
        elif both.rstrip("\n") != text.rstrip("\n"):
            self._replace(
                name, encode_text(both.replace("\n", "\r\n") if b"\r\n" in mine else both), True
            )
            self._merged.append(name)

    def _take_in_file(self, name: str, content: bytes) -> None:
        path, handed_out = self._folder / name, self._digests.get(name)
        mine = path.read_bytes() if path.exists() else None
        if mine is None or digest_of(mine) == handed_out != digest_of(content):
            self._replace(name, content, keep=False)
        elif mine == content or handed_out == digest_of(content):
            return
        elif STARTER.fullmatch(name) and (handed_out or not is_blank_starter(mine)):
            self._merge_starter(name, mine, content)
        elif self._digests:
            self._clash(name, content)
        else:  # without a manifest, an edit cannot be told from an older version
            self._replace(name, content, keep=True)

    def _tools(self) -> list[str]:
        """Without a manifest: the files in the folders that only the course writes to."""
        paths = [*self._folder.glob("common/*/**/*"), *self._folder.glob("scripts/labtool/**/*")]
        return [str(path.relative_to(self._folder)) for path in paths if path.suffix != ".pyc"]

    def _remove_outdated(self, files: dict[str, bytes]) -> None:
        """The build takes every source in common/, so an outdated one would break it."""
        labs = {found[1] for name in files if (found := OF_A_LAB.fullmatch(name))}
        for name in list(self._digests) or self._tools():
            lab = OF_A_LAB.fullmatch(name)
            if name in files or (lab and (lab[1] not in labs or STARTER.fullmatch(name))):
                continue
            path, handed_out = self._folder / name, self._digests.pop(name, None)
            if path.is_file():
                if digest_of(path.read_bytes()) != handed_out:
                    self._keeper.keep(name)
                path.unlink()
                self._changed.append(name)

    def take_in(
        self, files: dict[str, bytes], made: float | None = None, release: str = ""
    ) -> None:
        for name, content in files.items():
            self._take_in_file(name, content)
        self._remove_outdated(files)
        starters = {name: decode_text(files[name]) for name in files if STARTER.fullmatch(name)}
        digests = self._digests | {name: digest_of(content) for name, content in files.items()}
        if made is None:
            made = self.made if digests == self._digests and not self._changed else time.time()
        self._digests = digests
        manifest = {
            "version": release or version(),
            "made": made,
            "files": digests,
            "starters": self._starters | starters,
        }
        write_json(self._folder / MANIFEST, {"schema": HANDOUT_SCHEMA} | manifest)

    def summary(self) -> list[str]:
        lines = [f"{count(len(self._changed), 'file')} changed."]
        lines += [f"{name} has the new text and your work in it." for name in self._merged]
        lines += [
            f"{name} clashes with the new version, so it is as you left it. The new one is beside "
            f"it, as {Path(name).name}.new: carry its changes over, then delete it."
            for name in self._digests
            if (self._folder / f"{name}.new").exists()
        ]
        if self._keeper.names:
            lines.append(f"Copies of your files as they were are in {shown(self._keeper.folder)}.")
        return lines


def is_blank_starter(content: bytes) -> bool:
    """Whether its tasks hold nothing but what a starter's do."""
    text = content.decode(errors="replace")
    bodies = (re.sub(r"//.*|TODO\(\);", "", code) for _, code in task_regions(text))
    return not has_solved_task(text) and not any(";" in body for body in bodies)
