"""What a path in a download says: whose file it is, and which lab."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from ...base.course import Lab

ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.gz)$", re.IGNORECASE)
# The number is a group's in a team assignment, and the default group has none.
MOODLE = re.compile(
    r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)"
)
CANVAS_ANONYMOUS = re.compile(
    r"(?P<late>LATE_)?anon_(?P<id>[^_]+)_(?P<upload>\d{1,20})_(?P<file>.+)"
)
CANVAS_AFTER_NAME = re.compile(
    r"(?P<late>_LATE)?_(?P<id>\d+)_(?:(?P<upload>\d{1,20})_|(?=text\.|link\.))(?P<file>.+\.[^.]+)$",
    re.IGNORECASE,
)


class Owner(NamedTuple):
    name: str
    platform_id: str = ""


class Placement(NamedTuple):
    owner: Owner | None
    inner: tuple[str, ...]  # the path within the student's submission
    late: bool = False
    upload: int = 0  # Canvas numbers uploads in order


def ends_a_groups_name(first: re.Match[str], second: re.Match[str], ids: Container[str]) -> bool:
    """Three numbers in a row: team_1_USER_UPLOAD_file, or kim_USER_UPLOAD_01_file?"""
    if (first["id"] in ids) != (second["id"] in ids):
        return second["id"] in ids
    if (second["upload"] or "").startswith("0"):
        return False
    name = first.string[: first.start()]
    is_small = len(first["id"]) <= 2 and len(first["id"]) < len(second["id"])
    return is_small or re.search(r"(team|group)$", name, re.IGNORECASE) is not None


def canvas_placement(part: str, rest: tuple[str, ...], ids: Container[str]) -> Placement | None:
    if found := CANVAS_ANONYMOUS.fullmatch(part):
        name = f"anon_{found['id']}"
    elif found := CANVAS_AFTER_NAME.search(part):
        while (
            not found["late"]
            and (later := CANVAS_AFTER_NAME.match(part, found.end("id")))
            and ends_a_groups_name(found, later, ids)
        ):
            found = later
        name = part[: found.start()] or found["id"]
    else:
        return None
    return Placement(
        Owner(name, found["id"]),
        (found["file"], *rest),
        bool(found["late"]),
        int(found["upload"] or 0),
    )


def place(
    parts: Sequence[str], is_folder: bool, labs: Sequence[Lab], ids: Container[str] = ()
) -> Placement:
    """`ids` are those in the gradebook, if there is one."""
    for depth, part in enumerate(parts[:3]):
        rest = tuple(parts[depth + 1 :])
        if found := MOODLE.fullmatch(part):
            inner = (found["file"], *rest) if found["file"] or not rest else rest
            return Placement(Owner(found["name"], found["id"] or ""), inner)
        is_upload = ARCHIVE.search(part) or not (rest or is_folder)
        # Inside a student's folder, lab_1_2_notes.txt is just a file.
        is_at_top = depth == 0 or (depth == 1 and ARCHIVE.search(parts[0]))
        if is_upload and is_at_top and (placement := canvas_placement(part, rest, ids)):
            return placement
    if len(parts) > 1 or is_folder or ARCHIVE.search(parts[0]):
        return Placement(Owner(ARCHIVE.sub("", parts[0])), tuple(parts[1:]) or ("",))
    for lab in labs:  # a loose alice_devinfo.cu
        loose = re.fullmatch(rf"(.*\D)[-_ ](?:\d+_)?{lab.short_name}\.cu", parts[0], re.IGNORECASE)
        if loose:
            return Placement(Owner(loose[1]), (lab.file_name,))
    if loose := re.fullmatch(r"(?!my[-_ ]|lab[-_ ]?\d)(.+)[-_ ](answers\.md)", parts[0], re.I):
        return Placement(Owner(loose[1]), (loose[2],))
    return Placement(None, tuple(parts))


def lab_in_name(file_name: str, labs: Sequence[Lab]) -> Lab | None:
    words = "_" + "_".join(re.findall(r"[^\W\d_]+|\d+", file_name.lower())) + "_"
    matching = [
        lab
        for lab in labs
        if "_" + "_".join(re.findall(r"[a-z]+|\d+", lab.short_name.lower())) + "_" in words
    ]
    return max(matching, key=lambda lab: (not lab.is_optional, len(lab.name)), default=None)
