"""Reading text as people save it, and writing without ever leaving half a file."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .errors import LabError

Json = dict[str, Any]
MIB = 1 << 20


def decode_text(data: bytes, errors: str = "surrogateescape") -> str:
    """Bytes of another code page are carried along, and encode_text gives them back."""
    try:
        text = data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise LabError(f"line {line} is not {error.encoding} text; save it as UTF-8") from None
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def encode_text(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def read_text(path: Path, errors: str = "surrogateescape") -> str:
    try:
        return decode_text(path.read_bytes(), errors)
    except LabError as error:
        raise LabError(f"{path}: {error}") from None


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}-{threading.get_ident()}.part")
    try:
        with draft.open("wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value, indent=1) + "\n")


def read_json_or_empty(path: Path) -> Json:
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits until no other run of scripts/lab is using the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="lab-") as folder:
        yield Path(folder)
