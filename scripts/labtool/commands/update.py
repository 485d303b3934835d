"""scripts/lab update"""

from __future__ import annotations

import re
import zipfile
import zlib
from argparse import Namespace
from pathlib import Path

from ..base.course import ROOT, shown
from ..base.errors import LabError
from ..base.files import read_json_or_empty, read_text, scratch_folder
from ..base.kept import KEPT
from ..formats.source_text import has_solved_task
from ..formats.student_copy import (
    MANIFEST,
    STARTER,
    StudentCopy,
    is_student_copy,
    require_known_version,
)

MOST_BYTES = 100 << 20
MOST_FILES = 10_000
NOT_HANDED_OUT = re.compile(
    rf"(build[^/]*|\.git|{KEPT})/.*|{re.escape(MANIFEST)}|report\.html|answers\.md"
    r"|.*(__pycache__/.*|\.DS_Store|\.new)"
)


def unpacked(archive_path: Path, scratch: Path) -> Path:
    try:
        with zipfile.ZipFile(archive_path) as archive:
            members = archive.infolist()
            if len(members) > MOST_FILES or sum(each.file_size for each in members) > MOST_BYTES:
                raise LabError(
                    f"{archive_path} is over {MOST_BYTES >> 20} MiB or {MOST_FILES} files"
                )
            archive.extractall(scratch)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise LabError(f"{archive_path} is no folder, and no whole zip: {error}") from None
    return scratch


def handout_in(folder: Path, given: Path) -> Path:
    """Unzipping often puts a folder around it."""
    found = [path for path in [folder, *folder.iterdir()] if is_student_copy(path)]
    if folder not in found and len(found) != 1:
        raise LabError(f"{given} is not a students' copy, as scripts/lab handout writes one")
    return found[0]


def handed_out_files(handout: Path) -> dict[str, bytes]:
    paths = {str(path.relative_to(handout)): path for path in sorted(handout.rglob("*"))}
    files = {}
    for name, path in paths.items():
        if path.is_file() and not NOT_HANDED_OUT.fullmatch(name):
            if STARTER.fullmatch(name) and has_solved_task(read_text(path)):
                raise LabError(
                    f"{shown(path)} has work in it, so that is no new handout. From your own "
                    "folder, name the new one"
                )
            files[name] = path.read_bytes()
    return files


def main(arguments: Namespace) -> int:
    given: Path = arguments.handout
    with scratch_folder() as scratch:
        handout = handout_in(given if given.is_dir() else unpacked(given, scratch), given)
        # A copy whose own scripts/lab is too old runs the new handout's.
        folder = Path.cwd() if handout.resolve() == ROOT else ROOT
        if folder == handout.resolve() or not is_student_copy(folder):
            raise LabError("run this in your own copy of the handout, and name the newer one")
        manifest = read_json_or_empty(handout / MANIFEST)
        require_known_version(manifest, given)
        copy = StudentCopy(folder)
        if manifest.get("made", copy.made) < copy.made:
            raise LabError(f"{given} is older than your copy, so nothing was changed")
        copy.take_in(
            handed_out_files(handout),
            manifest.get("made", copy.made),
            manifest.get("version", "1.0.0"),
        )
    print("\n".join(copy.summary()))
    return 0
