"""Lists what a folder or archive holds, archives within it included. Nothing is extracted."""

from __future__ import annotations

import io
import lzma
import os
import re
import stat
import tarfile
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from ...base.files import MIB, encode_text
from .names import ARCHIVE

DOWNLOAD_BYTES = 4096 * MIB  # unpacked, for a whole class
ARCHIVE_BYTES = 100 * MIB  # unpacked, for one student, archives within it included
ARCHIVE_FILES = 10_000
DEEPEST = 3
UTF8_NAME = 0x800
DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
)

Parts = tuple[str, ...]


class Entry(NamedTuple):
    parts: Parts
    open: Callable[[], IO[bytes] | None] | None = None  # valid until the next entry; None: a folder
    size: int = 0
    modified: float = 0
    refusal: str = ""

    def read(self, most: int) -> bytes:
        """Never more than `most` bytes, whatever size the archive claims."""
        file = self.open() if self.open else None
        if file is None:
            return b""
        with file:
            return file.read(most)


class TooLarge(ValueError):
    pass


class Allowance:
    def __init__(self, size: int, files: int) -> None:
        self._limit = f"it unpacks to more than {size // MIB} MiB or {files} files"
        self._size, self._files = size, files

    def spend(self, size: int, files: int) -> None:
        self._size -= size
        self._files -= files
        if self._size < 0 or self._files < 0:
            raise TooLarge(self._limit)


def open_binary(path: Path) -> IO[bytes]:
    return path.open("rb")


def tidy(name: str) -> str:
    """Bytes that are no text are spelled out, so that two such names stay apart."""
    return unicodedata.normalize("NFC", encode_text(name).decode(errors="backslashreplace"))


def is_garbled(name: str) -> bool:
    return re.search(r"\\x[89a-f][0-9a-f]", name) is not None


def member_name(member: zipfile.ZipInfo, codec: str | None) -> str:
    """Old zip tools do not say how names are encoded, and zipfile then reads them as cp437."""
    if member.flag_bits & UTF8_NAME or member.filename != member.orig_filename:
        return member.filename
    return member.filename.encode("cp437").decode(codec or "utf-8", "surrogateescape")


def member_entry(prefix: Parts, name: str, is_link: bool, entry: Entry) -> Entry:
    name = name.replace("\\", "/")
    parts = tuple(tidy(part) for part in name.split("/") if part not in ("", "."))
    entry = entry._replace(parts=prefix + parts)
    if ".." in parts or re.match(r"/|[A-Za-z]:/", name):
        return entry._replace(refusal="its path leaves the archive")
    return entry._replace(refusal="it is a link") if is_link else entry


class Walker:
    def __init__(self, zip_codec: str | None, leave_out: Path) -> None:
        self._codec = zip_codec
        self._leave_out = leave_out.resolve()

    def download(self, path: Path) -> Iterator[Entry]:
        if path.is_dir():
            # A folder that holds nothing but the download is the download.
            inside = [
                child
                for child in path.iterdir()
                if not child.name.startswith(".") and child.resolve() != self._leave_out
            ]
            if len(inside) != 1 or not self._is_class_download(inside[0]):
                yield from self._open_archives(self._folder(path, ()), None, 0)
                return
            path = inside[0]
        if path.suffix.lower() == ".cu":
            yield Entry((tidy(path.name),), partial(open_binary, path))
            return
        with path.open("rb") as file:
            members = self._members(file, (), Allowance(DOWNLOAD_BYTES, 100 * ARCHIVE_FILES))
            yield from self._open_archives(members, None, 0)

    @staticmethod
    def _is_class_download(path: Path) -> bool:
        if path.is_symlink() or not zipfile.is_zipfile(path):
            return False
        with zipfile.ZipFile(path) as archive:
            return any(
                re.match(r"[^/]*(_assignsubmission_|_\d+_\d+_)", name)
                for name in archive.namelist()
            )

    def _folder(self, folder: Path, prefix: Parts) -> Iterator[Entry]:
        for path in sorted(folder.iterdir()):
            parts = (*prefix, tidy(path.name))
            status = path.lstat()
            if stat.S_ISREG(status.st_mode):
                yield Entry(parts, partial(open_binary, path), status.st_size, status.st_mtime)
            elif not stat.S_ISDIR(status.st_mode):
                yield Entry(parts, refusal="it is a link or a device")
            elif not os.access(path, os.R_OK | os.X_OK) or len(parts) > 20:
                yield Entry(parts, refusal="the folder cannot be read, or lies too deep")
            elif path.resolve() != self._leave_out and path.name != ".git":
                yield Entry(parts)
                yield from self._folder(path, parts)

    def _members(self, file: IO[bytes], prefix: Parts, allowance: Allowance) -> Iterator[Entry]:
        is_zip = zipfile.is_zipfile(file)
        file.seek(0)
        if is_zip:
            with zipfile.ZipFile(file) as archive:
                members = archive.infolist()
                allowance.spend(sum(member.file_size for member in members), len(members))
                for member in members:
                    opener = None if member.is_dir() else partial(archive.open, member)
                    entry = Entry(
                        (), opener, member.file_size, time.mktime((*member.date_time, 0, 0, -1))
                    )
                    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                        entry = entry._replace(refusal="it is not compressed in the usual way")
                    yield member_entry(
                        prefix,
                        member_name(member, self._codec),
                        stat.S_ISLNK(member.external_attr >> 16),
                        entry,
                    )
            return
        try:
            tar = tarfile.open(fileobj=file)  # noqa: SIM115 (closed just below)
        except tarfile.ReadError:
            raise ValueError("it is not a zip or tar archive, or it is cut off") from None
        with tar:
            for item in tar:
                allowance.spend(item.size, 1)
                entry = Entry(
                    (),
                    partial(tar.extractfile, item) if item.isfile() else None,
                    item.size,
                    item.mtime,
                )
                yield member_entry(prefix, item.name, not (item.isfile() or item.isdir()), entry)

    def _open_archives(
        self, entries: Iterator[Entry], allowance: Allowance | None, depth: int
    ) -> Iterator[Entry]:
        for entry in entries:
            if not entry.parts:
                continue
            if (
                entry.refusal
                or entry.open is None
                or not ARCHIVE.search(entry.parts[-1])
                or "__MACOSX" in entry.parts
            ):
                yield entry
                continue
            try:
                if depth >= DEEPEST or entry.size > ARCHIVE_BYTES:
                    raise TooLarge(
                        f"it is over {ARCHIVE_BYTES // MIB} MiB, or over {DEEPEST} archives deep"
                    )
                shared = allowance or Allowance(ARCHIVE_BYTES, ARCHIVE_FILES)
                yield Entry(entry.parts)  # so that an empty archive still has an owner
                members = self._members(io.BytesIO(entry.read(ARCHIVE_BYTES)), entry.parts, shared)
                yield from self._open_archives(members, shared, depth + 1)
            except DAMAGE as error:
                yield entry._replace(refusal=f"the archive is refused: {error}")
