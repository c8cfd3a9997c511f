"""Reflowing comments into paragraphs: files wrap at about 70 columns, and a dock is narrower."""

import re
from collections.abc import Iterable

_MAX_WRAPPED_LINE_LENGTH = 120
# A long line of prose that contains no table or script, and does not end a sentence.
_WRAPPED_LINE_REGEX = re.compile(
    r"(?=.{45})(?!.*(?:\S {3}|\t|\[\[))\s?\S+(?: +\S+){4,}(?<![.:!?\]])\s*"
)
_LEADING_WORD_REGEX = re.compile(r"\s?(?!https?:|www\.|Author:|\d+[.)] )[\w(\"']")
_TRAILING_LONG_WORD_REGEX = re.compile(r" [a-z]{6,}\s*$")


def reflow_paragraphs(lines: Iterable[str]) -> str:
    """Join the hard-wrapped `lines`. Line breaks in lists, tables and links are preserved."""
    fragments = []
    previous_line = ""
    for line in lines:
        fragments.append(
            f" {line.strip()}"
            if _is_continuation_line(previous_line, line)
            else f"\n{line.rstrip()}"
        )
        previous_line = line
    return "".join(fragments)[1:]


def _is_continuation_line(previous_line: str, line: str) -> bool:
    if len(previous_line) > _MAX_WRAPPED_LINE_LENGTH or not _WRAPPED_LINE_REGEX.fullmatch(
        previous_line
    ):
        return False
    is_new_sentence = line.lstrip()[:1].isupper() and _TRAILING_LONG_WORD_REGEX.search(
        previous_line
    )
    return bool(_LEADING_WORD_REGEX.match(line)) and not is_new_sentence
