"""Readers for two spaceship databases, which store a rule and cells on one line.

A line of the 5S project is `population, rule, dx, dy, period, cells`. A line of David Eppstein's
glider database is `name:discoverer:min rule:max rule:period:dx:dy:width:height:cells`.
"""

import re

from ..errors import add_line_context
from .header import MULTIPLE_PATTERNS_WARNING, Header, ReadResult
from .options import ReadOptions
from .rle import read_cells

_MAX_SEARCH_CHARACTERS = 1 << 16
_CELLS_REGEX = r"(?=[\d$.boA-Xp-y]{0,999}[$!])"
_5S_LINE_REGEX = re.compile(
    r"^[ \t]*+\d{1,9}, *+(?P<rule>[^\n]{1,400}?)(?:, *+-?\d{1,18}){3}, *+" + _CELLS_REGEX,
    re.MULTILINE,
)
_GLIDER_DATABASE_LINE_REGEX = re.compile(
    r"^(?![ \t]*+[#!])(?P<name>[^:\n]{0,200}+):(?P<discoverer>[^:\n]{0,200}+)"
    r":(?P<rule>[^:\n]{1,400}+):(?P<max_rule>[^:\n]{1,400}+):[\d/]{1,20}+(?::-?\d{1,18}+){4}:"
    + _CELLS_REGEX,
    re.MULTILINE,
)


def read_database_entry(text: str, options: ReadOptions) -> ReadResult | None:
    """Read the first spaceship in a 5S or glider database, or return None for other `text`."""
    for line_regex in _5S_LINE_REGEX, _GLIDER_DATABASE_LINE_REGEX:
        if match := line_regex.search(text, 0, _MAX_SEARCH_CHARACTERS):
            break
    else:
        return None
    header = Header(options)
    line_number = text.count("\n", 0, match.start()) + 1
    with add_line_context(line_number):
        header.read_rule(match["rule"])
    if line_regex is _GLIDER_DATABASE_LINE_REGEX:
        header.name = match["name"].strip()
        if match["discoverer"].strip():
            header.add_comment(f"Author: {match['discoverer'].strip()}")
        header.add_comment(f"It works in the rules from {match['rule']} to {match['max_rule']}.")
    end = text.index("\n", match.end())
    cells, _, trailer = text[match.end() : end].partition("!")
    if line_regex.search(text, end):
        header.record_data_loss(MULTIPLE_PATTERNS_WARNING)
    elif (text[: match.start()] + trailer + text[end:]).strip():
        header.is_lossless = False
    return header.build_result(read_cells(cells, line_number, header)[0])
