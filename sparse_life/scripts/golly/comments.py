"""The comment lines of a pattern file, verbatim, as Golly's `getinfo` selects them."""

import re
from itertools import dropwhile, takewhile
from pathlib import Path

from ...errors import SparseLifeError
from ...storage import archives

_MAX_BYTES = 1 << 20  # Only a prefix of this length is searched for comments.


def read_comments(path: Path) -> str:
    """Return the comment lines of the file at `path`, or "" if it cannot be read."""
    try:
        with archives.open_pattern_file(path) as (file, _):
            data = archives.decompress_stream(file).data
    except OSError, SparseLifeError:
        return ""
    text = re.sub(r"\r\n?", "\n", archives.decode_text(data[:_MAX_BYTES]))
    lines = text.lstrip("\n").removesuffix("\n").split("\n")
    return "".join(f"{line}\n" for line in _select_comments(lines))


def _select_comments(lines: list[str]) -> list[str]:
    first_line = lines[0]
    if first_line.startswith("#Li"):
        return [line for line in lines if re.match(r"#(?!P |N$)", line)]
    if first_line.startswith("#MCell"):
        header = takewhile(lambda line: re.match(r"#(?!L )", line), lines)
        return [line for line in header if re.match(r"#D( |$)", line)]
    if first_line.startswith("!"):
        return list(takewhile(lambda line: line.startswith("!"), lines))
    if first_line.startswith("["):
        header = takewhile(lambda line: line.startswith("#"), lines[1:])
        return [line for line in header if line.startswith("#C")]
    if first_line.lstrip().startswith(("#", "x")):
        comments = list(takewhile(lambda line: line.startswith("#"), map(str.lstrip, lines)))
        lines_from_terminator = list(
            dropwhile(lambda line: "!" not in line, lines[len(comments) :])
        )
        return comments + lines_from_terminator[1:]
    return []
