"""Which of a student's several files for one lab is the one to grade."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...base.kept import KEPT
from .uploads import CUDA, Upload

# What Canvas and browsers add to a name that they have seen before: devinfo-1.cu, devinfo (2).cu
COPY = re.compile(r"(?:-(\d{1,2})| ?\((\d{1,3})\))(?=\.\w+(?:\.\w+)?(?:/|$))")
VERSION = re.compile(r"(?<![a-z])v(\d{1,6})\b")
PUT_ASIDE = re.compile(
    r"(?<![a-z])(?:old|older|backups?|bak|previous|archived?|drafts?|orig|trash"
    rf"|{KEPT}|v[01](?![\d]))(?![a-z])|(?:^|/)\."
)


class Version(NamedTuple):
    upload: Upload
    fingerprint: str  # empty if the file was refused
    has_the_functions: bool = True
    tasks_untouched: bool = False


def inner_path(upload: Upload) -> str:
    return "/".join(upload.inner).lower()


def recency(upload: Upload) -> tuple[int, list[int], list[int], float]:
    path = inner_path(upload)
    copies = [int(dashed or bracketed) for dashed, bracketed in COPY.findall(path)]
    return upload.number, list(map(int, VERSION.findall(path))), copies, upload.modified


def drawbacks(version: Version) -> tuple[int, ...]:
    """Signs that a file is not the student's answer, the surest first."""
    upload = version.upload
    # Only a folder or the file can be put aside: "Archive.zip" is what a Mac calls any zip.
    path = re.sub(r"[^/]*\.(zip|tar|tgz|gz)/", "", inner_path(upload))
    return (
        version.tasks_untouched,
        "solutions" in upload.inner,
        len(PUT_ASIDE.findall(path)),
        not version.has_the_functions,
        not upload.ends_in(CUDA),
    )


def contenders(versions: list[Version]) -> list[Version]:
    """One version if the choice is clear. Otherwise all that a person must choose from."""
    least = min(map(drawbacks, versions))
    likely = [version for version in versions if drawbacks(version) == least]
    likely.sort(key=lambda version: recency(version.upload))
    latest_of_each_name = {
        VERSION.sub("v", COPY.sub("", inner_path(version.upload))): version for version in likely
    }
    return list({version.fingerprint: version for version in latest_of_each_name.values()}.values())
