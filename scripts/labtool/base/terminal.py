"""Colour and progress, on a terminal only."""

from __future__ import annotations

import os
import sys
import unicodedata

STYLES = {"pass": "32", "fail": "1;31", "todo": "33", "skip": "36", "bold": "1", "dim": "2"}


def paint(words: str, style: str) -> str:
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or style not in STYLES:
        return words
    return f"\033[{STYLES[style]}m{words}\033[0m"


def note(message: str) -> None:
    """To stderr, so that stdout can be JSON."""
    print(message, file=sys.stderr)


def show_progress(label: str, done: int, total: int) -> None:
    if sys.stderr.isatty():
        filled = 30 * done // max(total, 1)
        bar = f"{label} [{'#' * filled}{'-' * (30 - filled)}] {done}/{total}"
        sys.stderr.write(f"\r{bar if done < total else '':<70}\r")
        sys.stderr.flush()


def printable(text: str) -> str:
    """A name or a message must not steer the terminal that shows it."""
    return "".join(" " if unicodedata.category(letter) == "Cc" else letter for letter in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
