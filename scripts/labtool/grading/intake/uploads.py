"""The files of a download. Source text goes to disk at once, and only its digest stays here."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from ...base.errors import LabError
from ...base.files import MIB, decode_text, digest_of, encode_text, write_atomically
from ...formats.source_text import defined_functions
from .archives import DAMAGE, Entry, Parts

SOURCE_BYTES = 1 * MIB
CUDA = (".cu", ".cu.txt")
CODE = (*CUDA, ".cuh", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".c", ".cc", ".cpp", ".cxx")
ANSWERS = re.compile(r"(.*[^a-z])?(my)?answers?([^a-z].*)?", re.IGNORECASE)
PLAIN_TEXT = (".md", ".markdown", ".txt", "answers")
DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages")


class Upload(NamedTuple):
    parts: Parts
    is_folder: bool = False
    digest: str = ""  # of its text, if it may be source or written answers
    refusal: str = ""
    modified: float = 0
    inner: Parts = ()  # this and what follows are known once it has an owner
    late: bool = False
    number: int = 0

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    def ends_in(self, endings: tuple[str, ...]) -> bool:
        return self.parts[-1].strip().lower().endswith(endings)

    @property
    def is_answers(self) -> bool:
        return self.ends_in(PLAIN_TEXT + DOCUMENTS) and bool(ANSWERS.fullmatch(self.parts[-1]))

    @property
    def is_clutter(self) -> bool:
        name = self.parts[-1]
        return (
            "__MACOSX" in self.parts or name.startswith("._") or name in (".DS_Store", "Thumbs.db")
        )


def source_text(entry: Entry) -> str:
    data = entry.read(SOURCE_BYTES + 1)
    if len(data) > SOURCE_BYTES:
        raise LabError(f"it is over {SOURCE_BYTES // MIB} MiB")
    text = decode_text(data)
    if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
        raise LabError("it is not plain text")
    if not text.strip():
        raise LabError("it is empty")
    return text


class Sources:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._functions: dict[str, set[str]] = {}

    def store(self, text: str) -> str:
        content = encode_text(text)
        digest = digest_of(content)
        if not (self._folder / digest).exists():
            write_atomically(self._folder / digest, content)
        return digest

    def content(self, digest: str) -> bytes:
        return (self._folder / digest).read_bytes()

    def text(self, digest: str) -> str:
        return decode_text(self.content(digest))

    def functions(self, digest: str) -> set[str]:
        if digest not in self._functions:
            self._functions[digest] = defined_functions(self.text(digest))
        return self._functions[digest]

    def take(self, entry: Entry, also: tuple[str, ...] = ()) -> Upload:
        """Reads the entry now, while its archive is open. `also` names files of other kinds."""
        is_folder = entry.open is None and not entry.refusal
        upload = Upload(entry.parts, is_folder, "", entry.refusal, entry.modified)
        endings = (*CODE, ".txt", *also, *(PLAIN_TEXT if upload.is_answers else ()))
        if is_folder or entry.refusal or upload.is_clutter or not upload.ends_in(endings):
            return upload
        try:
            text = source_text(entry)
        except LabError as error:
            return upload._replace(refusal=str(error))
        except DAMAGE as error:
            return upload._replace(refusal=f"it cannot be read: {error}")
        return upload._replace(digest=self.store(text))
