"""Pastes a student's own headers into their lab file, so that one text is all there is to grade."""

from __future__ import annotations

import posixpath
import re
from functools import cache

from ...base.course import ROOT, all_labs
from ...base.errors import LabError
from ...base.files import MIB, read_text
from ...formats.source_text import COMMENT, LITERAL
from .uploads import Sources, Upload
from .versions import COPY, PUT_ASIDE, inner_path, recency

MOST_BYTES = 4 * MIB
MOST_INCLUDES = 200
DIRECTIVE = re.compile(
    r"^[ \t]*#[ \t]*(?:"
    r'include[ \t]*(?P<bracket>["<])(?P<name>[^">\n]+)[">]'
    r"|(?P<once>pragma[ \t]+once)|(?P<branch>else|endif)\b)"
    rf"|{COMMENT}|{LITERAL}",
    re.DOTALL | re.MULTILINE,
)


@cache
def course_headers() -> set[str]:
    """Their paths within common/, and the bare names of those that a lab could include."""
    paths = [path.relative_to(ROOT / "common") for path in (ROOT / "common").rglob("*.h")]
    return {str(path) for path in paths} | {
        f"*/{path.name}" for path in paths if path.parts[0] != "cpu"
    }


def line_directive(line: int, name: str) -> str:
    return f'#line {line} "{re.sub(r"[^A-Za-z0-9._-]", "_", name)}"\n'


@cache
def given_headers() -> set[tuple[str, str]]:
    """The name and the text of each header that comes beside a lab's starter."""
    return {(path.name, read_text(path)) for lab in all_labs() for path in lab.folder.glob("*.h")}


class Assembly:
    """One lab file with all that it includes. Messages still name each file's own lines."""

    def __init__(self, uploads: list[Upload], sources: Sources, main: Upload, name: str) -> None:
        self._uploads = [upload for upload in uploads if upload.digest]
        self._sources = sources
        self._main = main
        self._bytes = 0
        self.helpers: list[Upload] = []
        self.text = self._expanded((main,), name)

    def _find(self, name: str, includer: Upload, anywhere: bool) -> Upload | None:
        paths = [(COPY.sub("", inner_path(upload)), upload) for upload in self._uploads]
        for start in (includer, self._main):
            folder = posixpath.dirname(COPY.sub("", inner_path(start)))
            wanted = COPY.sub("", posixpath.normpath(posixpath.join(folder, name.lower())))
            if beside := [upload for path, upload in paths if path == wanted]:
                return max(beside, key=recency)
        # Platforms drop folders, so the name alone must do, if it is clear.
        base = posixpath.basename(name.lower())
        named = [upload for path, upload in paths if posixpath.basename(path) == base]
        named = [upload for upload in named if not PUT_ASIDE.search(inner_path(upload))] or named
        is_clear = len({upload.digest for upload in named}) == 1
        return named[0] if anywhere and is_clear and f"*/{base}" not in course_headers() else None

    def _included(self, found: re.Match[str], stack: tuple[Upload, ...]) -> Upload | str:
        """The student's file, or else the directive to leave in its place."""
        name = found["name"].replace("\\", "/")
        within_common = re.sub(r"^(\.\./)*common/", "", name)
        if within_common in course_headers():
            return found[0].replace(found["name"], within_common)
        if name.startswith("/"):
            return found[0]
        helper = self._find(name, stack[-1], found["bracket"] == '"')
        # The grader has it too, and pasting it would make an untouched starter look like work.
        if helper and (name, self._sources.text(helper.digest)) in given_headers():
            return found[0]
        return found[0] if helper is None else "" if helper in stack else helper

    def _expanded(self, stack: tuple[Upload, ...], name: str) -> str:
        text = self._sources.text(stack[-1].digest)
        self._bytes += len(text)
        if self._bytes > MOST_BYTES or len(self.helpers) > MOST_INCLUDES:
            raise LabError(
                f"with its headers it is over {MOST_BYTES // MIB} MiB or {MOST_INCLUDES} includes"
            )
        pieces, copied, line = [], 0, 1
        has_pasted = once = False
        for found in DIRECTIVE.finditer(text):
            if not (found["name"] or found["once"] or found["branch"]):
                continue
            pieces.append(text[copied : found.start()])
            line += pieces[-1].count("\n")
            copied = found.end()
            included = self._included(found, stack) if found["name"] else found[0]
            if found["once"]:
                once = True
            elif isinstance(included, Upload):
                self.helpers.append(included)
                own_name = included.inner[-1]
                pasted = self._expanded((*stack, included), own_name)
                pieces += [line_directive(1, own_name), pasted, "\n", line_directive(line, name)]
                has_pasted = True
            elif found["branch"] and has_pasted:  # a skipped branch takes its #line with it
                pieces += [included, "\n", line_directive(line, name)]
            else:
                pieces.append(included)
        whole = "".join([*pieces, text[copied:]])
        if not once:
            return whole
        guard = f"LAB_ONCE_{stack[-1].digest[:16]}"
        return f"#ifndef {guard}\n#define {guard}\n{line_directive(1, name)}{whole}\n#endif"
