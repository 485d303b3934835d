"""What a path in a download says: whose file it is, and which lab."""

from __future__ import annotations

import re
import unicodedata
import zipfile
from collections.abc import Sequence
from typing import NamedTuple

from ..course import Lab

ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.gz)$", re.IGNORECASE)
MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)")
CANVAS_ANONYMOUS = re.compile(
    r"(?P<late>LATE_)?(?P<name>anon)_(?P<id>[^_]+)_(?P<upload>\d+)_(?P<file>.+)"
)
CANVAS = re.compile(
    r"(?P<name>.*?)(?P<late>_LATE)?_(?P<id>\d+)_(?:(?P<upload>\d+)_|(?=text\.|"
    r"link\.))(?P<file>.+\..+)",
    re.IGNORECASE,
)

# The commonest family names, which tell Korean bytes from Chinese ones.
KOREAN_NAMES = "김이박최정강조윤장임한오서신권황안송전홍유류고문양손배백허남노하곽성차주우구민진"
CHINESE_NAMES = (
    "王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何高林罗羅郑鄭梁谢謝宋唐许許韩冯邓曹蔡"
)


class Owner(NamedTuple):
    name: str
    platform_id: str = ""


class Placement(NamedTuple):
    owner: Owner | None
    inner: tuple[str, ...]  # the path within the student's submission
    late: bool = False
    upload: int = 0  # Canvas numbers uploads in order


def place(parts: Sequence[str], is_folder: bool, labs: Sequence[Lab]) -> Placement:
    for depth, part in enumerate(parts[:3]):
        rest = tuple(parts[depth + 1 :])
        if found := MOODLE.fullmatch(part):
            return Placement(Owner(found["name"], found["id"]), (found["file"], *rest))
        is_upload = ARCHIVE.search(part) or not (rest or is_folder)
        found = CANVAS_ANONYMOUS.fullmatch(part) or CANVAS.fullmatch(part)
        # Inside a student's folder, lab_1_2_notes.txt is just a file.
        if found and is_upload and (depth == 0 or (depth == 1 and ARCHIVE.search(parts[0]))):
            name = (
                f"anon_{found['id']}" if found["name"] == "anon" else found["name"] or found["id"]
            )
            return Placement(
                Owner(name, found["id"]),
                (found["file"], *rest),
                bool(found["late"]),
                int(found["upload"] or 0),
            )
    if len(parts) > 1 or is_folder or ARCHIVE.search(parts[0]):
        return Placement(Owner(ARCHIVE.sub("", parts[0])), tuple(parts[1:]) or ("",))
    for lab in labs:  # a loose alice_devinfo.cu
        loose = re.fullmatch(rf"(.*\D)[-_ ](?:\d+_)?{lab.short_name}\.cu", parts[0], re.IGNORECASE)
        if loose:
            return Placement(Owner(loose[1]), (lab.file_name,))
    return Placement(None, tuple(parts))


def lab_of(file_name: str, labs: Sequence[Lab]) -> tuple[Lab, int] | None:
    """The lab, and the number of the copy in devinfo-2.cu or "devinfo (2).cu"."""
    found = re.fullmatch(r"(.*?)(?:[-_ ]*\(?v?(\d+)\)?)?\.cu(?:\.txt)?", file_name.strip().lower())
    words = "_" + re.sub(r"[-\s]+", "_", found[1]) + "_" if found else ""
    matching = [lab for lab in labs if f"_{lab.short_name}_" in words]
    if not found or not matching:
        return None
    return max(matching, key=lambda lab: len(lab.name)), int(found[2] or 0)


def plausibility(text: str, codec: str) -> float:
    foreign = [letter for letter in text if not letter.isascii()]
    script, family_names = {
        "cp949": ("HANGUL SYLLABLE", KOREAN_NAMES),
        "gbk": ("CJK UNIFIED", CHINESE_NAMES),
        "big5": ("CJK UNIFIED", CHINESE_NAMES),
        "cp862": ("HEBREW LETTER", ""),
        "cp1255": ("HEBREW LETTER", ""),
    }[codec]
    if not all(unicodedata.name(letter, "").startswith(script) for letter in foreign):
        return 0
    if re.search(r"[A-Za-z][^\x00-\x7f]|[^\x00-\x7f][A-Za-z]", text):  # as Müller would give
        return 0
    if foreign[0] in family_names:
        return 3
    everyday = {"cp949": "euc_kr", "gbk": "gb2312"}.get(codec, codec)
    if len(text.encode(everyday, "ignore")) != len(text.encode(codec)):
        return 0
    return 1 if family_names else 2


def member_name(member: zipfile.ZipInfo, codec: str | None) -> str:
    """Old zip tools wrote names in the machine's code page, and did not say which."""
    name = member.filename
    if not member.flag_bits & 0x800 and not name.isascii():
        try:
            raw = name.encode("cp437")
        except UnicodeEncodeError:  # a newer Python has found the Unicode name already
            return name
        readings: dict[str, float] = {}
        for candidate in [codec] if codec else ["utf-8", "cp949", "gbk", "big5", "cp862", "cp1255"]:
            try:
                text = raw.decode(candidate)
            except UnicodeDecodeError:
                continue
            readings[text] = (
                9
                if candidate in (codec, "utf-8")
                else max(plausibility(text, candidate), readings.get(text, 0))
            )
        best = max(readings, key=lambda text: readings[text], default=name)
        name = best if readings.get(best) else name
    return name
