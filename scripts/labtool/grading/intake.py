"""Sorts a download into students and their lab files. Every file gets a line of explanation."""

from __future__ import annotations

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..course import Lab, all_labs
from ..errors import LabError
from ..files import decode_text, write_atomically
from .archives import DAMAGE, MIB, Entry, Parts, Walker
from .names import Owner, Placement, lab_of, place

SOURCE_BYTES = 1 * MIB


class LabFile(NamedTuple):
    rank: tuple[bool, int, int, float]  # the highest one of a student's versions is graded
    path: str
    digest: str  # names the stored text
    late: bool


@dataclass
class Student:
    owner: Owner
    label: str = ""  # unique in the class
    files: dict[Lab, LabFile] = field(default_factory=dict)
    left_out: list[tuple[str, str]] = field(default_factory=list)  # path and reason


@dataclass
class Intake:
    students: list[Student]
    unowned: list[tuple[str, str]]


class Found(NamedTuple):
    entry: Entry
    digest: str = ""


def is_clutter(parts: Parts) -> bool:
    return (
        "__MACOSX" in parts or parts[-1].startswith("._") or parts[-1] in (".DS_Store", "Thumbs.db")
    )


def store_if_source(entry: Entry, sources: Path) -> Found:
    """Reads a .cu file now, while its archive is open, and keeps only a digest in memory."""
    if (
        entry.refusal
        or entry.open is None
        or is_clutter(entry.parts)
        or not entry.parts[-1].strip().lower().endswith((".cu", ".cu.txt"))
    ):
        return Found(entry)
    try:
        data = entry.read(SOURCE_BYTES + 1)
    except DAMAGE as error:
        return Found(entry._replace(refusal=f"it cannot be read: {error}"))
    if len(data) > SOURCE_BYTES:
        return Found(entry._replace(refusal="it is over 1 MiB"))
    text = decode_text(data).encode(errors="replace")
    digest = hashlib.sha256(text).hexdigest()
    if not (sources / digest).exists():
        write_atomically(sources / digest, text)
    return Found(entry, digest)


def wrapper_depth(found: list[Found], labs: list[Lab]) -> int:
    """1 where the class was zipped together with the folder around it."""
    paths = [item.entry.parts for item in found if not is_clutter(item.entry.parts)]
    if len({path[0] for path in paths}) != 1 or place(paths[0][:1], True, labs).owner != Owner(
        paths[0][0]
    ):
        return 0
    course_folders = {"labs", *(lab.name for lab in labs), *(lab.file_name for lab in labs)}
    return 0 if any(path[1:2] and path[1].lower() in course_folders for path in paths) else 1


def file_away(student: Student, item: Found, placement: Placement, labs: list[Lab]) -> None:
    path = "/".join(item.entry.parts)
    match = lab_of(placement.inner[-1], labs)
    if item.entry.refusal or match is None or not item.digest:
        student.left_out.append(
            (path, item.entry.refusal or "it is not one of the labs' student files")
        )
        return
    lab, copy = match
    # A student who zips the whole course may include files that are not their work.
    is_own = "solutions" not in placement.inner
    version = LabFile(
        (is_own, placement.upload, copy, item.entry.modified), path, item.digest, placement.late
    )
    versions = sorted([version, student.files.get(lab, version)])
    student.files[lab] = versions[1]
    if versions[0] != versions[1]:
        student.left_out.append((versions[0].path, "a later version of this lab is graded instead"))


def read_submissions(download: Path, out: Path, zip_codec: str | None) -> Intake:
    labs = all_labs()
    try:
        found = [
            store_if_source(entry, out / "work" / "sources")
            for entry in Walker(zip_codec, out).download(download)
        ]
    except DAMAGE as error:
        raise LabError(f"cannot read {download}: {error}") from None
    skip = 0 if download.is_dir() else wrapper_depth(found, labs)

    students: dict[str, Student] = {}
    unowned = []
    for item in found:
        parts = item.entry.parts[skip:]
        is_folder = item.entry.open is None and not item.entry.refusal
        if not parts or is_clutter(item.entry.parts) or parts[0].startswith("."):
            if not is_folder:
                unowned.append(
                    (
                        "/".join(item.entry.parts),
                        item.entry.refusal or "the operating system's own file",
                    )
                )
            continue
        # A link where a student's folder should be still stands for a student.
        placement = place(
            parts, item.entry.open is None and "." not in parts[-1] or is_folder, labs
        )
        if placement.owner is None:
            unowned.append(("/".join(parts), item.entry.refusal or "it is in no student's folder"))
            continue
        student = students.setdefault(
            placement.owner.platform_id or "/" + placement.owner.name, Student(placement.owner)
        )
        if not is_folder:
            file_away(student, item, placement, labs)

    namesakes = Counter(student.owner.name for student in students.values())
    for student in students.values():
        name, platform_id = student.owner
        student.label = f"{name} ({platform_id})" if namesakes[name] > 1 and platform_id else name
    return Intake(sorted(students.values(), key=lambda student: student.label), unowned)
