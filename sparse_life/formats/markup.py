"""Extraction of patterns from web pages, forum posts and email, preserving line numbers."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_CHARACTER_REPLACEMENTS = {
    "\r\n": "\n",
    "\r": "\n",
    "\N{LINE SEPARATOR}": "\n",
    "\N{NO-BREAK SPACE}": " ",
    "\N{ZERO WIDTH SPACE}": "",
    "\N{ZERO WIDTH NO-BREAK SPACE}": "",
    "\x1a": "",  # The DOS end-of-file marker.
}
# Matches the start of a pattern file, in whose comments markup is not interpreted.
_PATTERN_FILE_START_REGEX = re.compile(r"\s*+(#[A-Za-z]|!|x\s*=|\[M2\]|@RULE)")
_OPENING_TAG_REGEX = re.compile(
    r"\[(code)(?:=[^\]\n]{0,40})?\]|<(pre|code|textarea)\b[^<>]{0,400}>"
    r"|(```)(?:[a-z]{2,12}(?=\n))?|(?<!\w)(`)(?=[^`\n$!_]{0,999}+[$!_][^`\n]{0,999}+`)",
    re.IGNORECASE,
)
_LINE_BREAK_TAG_REGEX = re.compile(r"<(?:br|/p|/div)\b[^<>]{0,400}>\n?", re.IGNORECASE)
_TAG_REGEX = re.compile(r"</?[A-Za-z][^<>\n]{0,400}>")
_ENTITY_REGEX = re.compile(r"&#?\w{1,10};", re.ASCII)
_QUOTE_PREFIX_REGEX = re.compile(r"^ *+(?:> ?){1,99}", re.MULTILINE)
_MAX_CODE_BLOCKS = 100


def normalise_text(text: str) -> str:
    """Terminate every line of `text` with LF, and remove invisible characters from web pages."""
    for character, replacement in _CHARACTER_REPLACEMENTS.items():
        if character[0] in text:
            text = text.replace(character, replacement)
    return text if text.endswith("\n") else text + "\n"


def is_raw_pattern_text(text: str) -> bool:
    return bool(_PATTERN_FILE_START_REGEX.match(text))


class CodeBlock(NamedTuple):
    start: int  # `start` and `end` are indices in the full text, and include the block's tags.
    end: int
    line_offset: int
    text: str


def iter_code_blocks(text: str) -> Iterator[CodeBlock]:
    """Yield each BBCode, HTML or Markdown code block."""
    position = 0
    for _ in range(_MAX_CODE_BLOCKS):
        opening_match = _OPENING_TAG_REGEX.search(text, position)
        if not opening_match:
            return
        bbcode, tag, fence, backtick = opening_match.groups()
        closing_tag = f"[/{bbcode}]" if bbcode else f"</{tag}>" if tag else fence or backtick
        closing_match = re.compile(re.escape(closing_tag), re.IGNORECASE).search(
            text, opening_match.end()
        )
        content = text[opening_match.end() : closing_match.start() if closing_match else None]
        content = strip_html(content) if tag else content
        position = closing_match.end() if closing_match else len(text)
        line_offset = text.count("\n", 0, opening_match.end())
        yield CodeBlock(
            opening_match.start(),
            position,
            line_offset,
            normalise_text(_QUOTE_PREFIX_REGEX.sub("", content)),
        )


def remove_blocks(text: str, blocks: Iterable[CodeBlock]) -> str:
    """Replace `blocks`, which must be in order, with the same number of empty lines."""
    segments: list[str] = []
    position = 0
    for start, end, _, _ in blocks:
        segments += text[position:start], "\n" * text.count("\n", start, end)
        position = end
    return "".join([*segments, text[position:]])


def strip_html(text: str) -> str:
    untagged_text = _TAG_REGEX.sub("", _LINE_BREAK_TAG_REGEX.sub("\n", text))
    return _ENTITY_REGEX.sub(lambda entity: html.unescape(entity[0]), untagged_text)


def strip_markup(text: str) -> str:
    """Remove HTML tags, email quote prefixes (`>`) and enclosing quotation marks from `text`."""
    if _LINE_BREAK_TAG_REGEX.search(text):
        text = strip_html(text)
    text = _QUOTE_PREFIX_REGEX.sub("", text)
    stripped_text = text.strip()
    if (
        len(stripped_text) > 2
        and stripped_text[0] == stripped_text[-1]
        and stripped_text[0] in "'\""
    ):
        text = stripped_text[1:-1]
    return normalise_text(text)
