"""Plaintext (.cells), which has rows of `.` and `O` and comments after `!`, and its variants."""

import re
import textwrap
from collections.abc import Iterator
from itertools import islice

import numpy as np

from ..errors import LimitError, ParseError, UnsupportedError, add_line_context, quote_text
from ..geometry import Box
from ..pattern import Pattern, create_pattern
from ..quadtree import convert
from ..runtime.progress import run_checkpoint
from ..simulation import Simulation
from ..values.formatters import format_integer
from ..values.limits import MAX_PLAINTEXT_AREA
from .header import (
    MULTIPLE_PATTERNS_WARNING,
    Header,
    ReadResult,
    WriteWarnings,
    compute_write_warnings,
    iter_numbered_matches,
    sanitise_metadata,
    validate_two_states,
)
from .options import ReadOptions

_LIVE_SYMBOLS = "O*oXx"
_ROW_CHARACTER_REGEX = rf"[., {_LIVE_SYMBOLS}]"
_ROW_REGEX = re.compile(rf"^ *+[.,{_LIVE_SYMBOLS}]{_ROW_CHARACTER_REGEX}*+$", re.MULTILINE)
_NON_ROW_LINE_REGEX = re.compile(rf"^(?![ \t]*+{_ROW_CHARACTER_REGEX}*+[ \t]*+$).++", re.MULTILINE)
_COMMENT_REGEX = re.compile(r"!|#[A-Za-z]? ")
# A line of prose contains a word, and no sequence that resembles a row of cells.
_PROSE_REGEX = re.compile(r"(?!.*?(?<![A-Za-z])(?:\.[O*]|O[.O]|\*\.)).*?[A-NP-WYZa-np-wyz]{2}")
_DB_LIFE_REGEX = re.compile(r".*@.*|[.O*o]*+\d[\d.O*o]*+(?<!\d)")
_IS_LIVE_BY_BYTE = np.isin(np.arange(256), list(_LIVE_SYMBOLS.encode()))
CHARACTERS_PER_CHUNK = 1 << 20
_MAX_GOLLY_ROW_WIDTH = 20_000

# Non-standard symbols that are also accepted for dead and live cells.
_ALTERNATIVE_DEAD_SYMBOLS = "-_·□░"
_ALTERNATIVE_LIVE_SYMBOLS = "#@█■●"
_ESCAPED_SYMBOLS = re.escape(
    f".,{_LIVE_SYMBOLS}{_ALTERNATIVE_DEAD_SYMBOLS}{_ALTERNATIVE_LIVE_SYMBOLS}"
)
_SYMBOL_LINE_REGEX = re.compile(
    rf"^[ \t]*+[{_ESCAPED_SYMBOLS}][ \t{_ESCAPED_SYMBOLS}]*+$", re.MULTILINE
)
_SAMPLE_LINE_COUNT = 1000
_NUMERIC_LINE_REGEX = re.compile(r"^[ \t]*+[-+]?\d[-+\d \t,;]{0,200}+$", re.MULTILINE)
_MAX_NUMERIC_LINES = 4


def read_with_numeric_header(text: str, options: ReadOptions) -> ReadResult | None:
    """Read plaintext that follows a few numeric lines, such as its size, or return None.

    Other readers would parse the numbers as cells, and rows that start with `#` as comments.
    """
    lines = list(islice(_NUMERIC_LINE_REGEX.finditer(text), _MAX_NUMERIC_LINES + 1))
    if not 1 <= len(lines) <= _MAX_NUMERIC_LINES:
        return None
    end = lines[-1].end()
    if re.fullmatch(r"[\d,\s]*+", text) and "," in text[end:]:
        return None  # The rows of commas are the empty rows of a CSV grid.
    rows = list(islice(_SYMBOL_LINE_REGEX.finditer(text, end), 2))
    if not rows or text[end : rows[0].start()].strip():
        return None
    numbers = {line_number for line in lines for line_number in re.findall(r"\d+", line[0])}
    if len(rows) == 1 and str(len(rows[0][0])) not in numbers:
        return None  # The row may be a separator line after a list of coordinates.
    return read_plaintext(_NUMERIC_LINE_REGEX.sub(r"! \g<0>", text[:end]) + text[end:], options)


def read_plaintext(text: str, options: ReadOptions) -> ReadResult | None:
    """Read plaintext, which may be surrounded by prose. Return None for other `text`."""
    has_header = bool(re.match(r"\s*+!", text))
    text = _normalise_symbols(text)
    tabless_text = text.replace("\t", " ")
    first_row = _ROW_REGEX.search(tabless_text)
    if not (has_header or first_row):
        return None
    header = Header(options)
    segments = []
    position = text.rfind("\n", 0, text.find("!")) + 1 if has_header else 0
    first_row_index = first_row.start() if first_row else len(text)
    end = len(text)
    next_row_index = first_row_index
    has_prose = False
    for line_number, line_match in iter_numbered_matches(_NON_ROW_LINE_REGEX, text):
        line = line_match[0].strip()
        if next_row_index < line_match.start():
            row = _ROW_REGEX.search(tabless_text, line_match.end())
            next_row_index = row.start() if row else len(text)
        is_above_rows = next_row_index == first_row_index
        is_between_rows = first_row_index < next_row_index < len(text)
        with add_line_context(line_number):
            if _COMMENT_REGEX.match(line):
                if is_between_rows and _detect_next_pattern(text, line_match.start(), header):
                    end = line_match.start()
                    break
                header.read_line(line)
            elif is_above_rows and header.read_preamble_line(line):
                pass
            elif _DB_LIFE_REGEX.fullmatch(line) and not _PROSE_REGEX.match(line) and has_header:
                raise UnsupportedError(
                    "the dbLife format, with counts and commands, is not supported"
                )
            elif (
                _PROSE_REGEX.match(line)
                and not is_between_rows
                and not (has_header and is_above_rows)
            ):
                has_prose = True
                header.add_comment(line)
            elif has_header or not (is_above_rows or has_prose) or line.startswith((".", "O", "*")):
                invalid_symbol = re.sub(_ROW_CHARACTER_REGEX, "", line_match[0].strip(" \t"))[:1]
                raise ParseError(f"expected a row of '.' and 'O', got {quote_text(invalid_symbol)}")
            else:
                return None
        segments.append(text[position : line_match.start()])
        position = line_match.end() + 1
    cell_text = "".join([*segments, text[position:end]])
    live_symbols = [symbol for symbol in _LIVE_SYMBOLS if symbol in cell_text]
    if not has_header:
        cell_text = cell_text.lstrip("\n")
        # Reject text without live cells, and a separator line of asterisks or dots in prose.
        if not live_symbols or (
            has_prose and (len(cell_text.split(None, 1)) < 2 or "." not in cell_text)
        ):
            return None
    if len(live_symbols) > 1:
        symbols = " and ".join(map(quote_text, live_symbols))
        if "." not in cell_text and "," not in cell_text:
            raise ParseError(
                f"the pattern has {symbols} and no dots, so it is unclear which is alive: use"
                " '.' for the dead cells"
            )
        # X denotes a marked cell; the other symbols do not.
        if "X" in live_symbols or "x" in live_symbols:
            header.record_data_loss(f"the pattern has {symbols}, which were all read as live cells")
    pattern, header.declared_box = _parse_rows(_strip_spacing(cell_text).rstrip() + "\n")
    return header.build_result(pattern)


def _normalise_symbols(text: str) -> str:
    """Translate alternative cell symbols in `text`, such as `-` and `#`, to `.` and `*`.

    The lines that mix symbols determine which are in use, so a line of dashes or hashes above
    standard plaintext is unchanged.
    """
    sample = islice(_SYMBOL_LINE_REGEX.finditer(text), _SAMPLE_LINE_COUNT)
    lines = [set(line[0][:_MAX_GOLLY_ROW_WIDTH]) - set(" \t") for line in sample]
    used_symbols = set().union(*([line for line in lines if len(line) > 1] or lines))
    alternative_symbols = used_symbols & set(_ALTERNATIVE_DEAD_SYMBOLS + _ALTERNATIVE_LIVE_SYMBOLS)
    has_comments = "#" in alternative_symbols and re.search(r"^#.*\w", text, re.MULTILINE)
    has_mixed_live_symbols = len(used_symbols & set(_LIVE_SYMBOLS + _ALTERNATIVE_LIVE_SYMBOLS)) > 1
    if (
        not alternative_symbols
        or has_mixed_live_symbols
        or (has_comments and len(used_symbols) == 1)
    ):
        return text
    translation_table = str.maketrans(
        {
            symbol: "." if symbol in _ALTERNATIVE_DEAD_SYMBOLS else "*"
            for symbol in alternative_symbols
        }
    )
    return _SYMBOL_LINE_REGEX.sub(lambda line: line[0].translate(translation_table), text)


def _detect_next_pattern(text: str, comment_index: int, header: Header) -> bool:
    """Return True if the comment at `comment_index` starts a new pattern. Warn in `header`."""
    if text.startswith("!Name", comment_index) or re.search(
        r"\n\s*\n$", text[max(comment_index - 200, 0) : comment_index]
    ):
        header.record_data_loss(MULTIPLE_PATTERNS_WARNING)
        return True
    warning = "there are comments between the rows, which were all read as one pattern"
    if warning not in header.warnings:
        header.record_data_loss(warning)
    return False


def _strip_spacing(cell_text: str) -> str:
    """Remove indentation and separators between cells. The remaining spaces are dead cells."""
    if " " not in cell_text and "\t" not in cell_text:
        return cell_text
    cell_text = textwrap.dedent(cell_text)
    if re.search(r"^\t", cell_text, re.MULTILINE):
        raise ParseError("the rows are indented unevenly, with tabs")
    has_cell_separators = not re.search(r"\S\S|\S  +\S|^ +\S", cell_text, re.MULTILINE)
    if has_cell_separators and re.search(r"\. | \.", cell_text):
        return cell_text.replace(" ", "")  # Dots are the dead cells, so spaces are separators.
    return cell_text


def _parse_rows(cell_text: str) -> tuple[Pattern, Box | None]:
    """Return the live cells, and the bounding box of all the rows, including dead cells."""
    data = np.frombuffer(cell_text.encode("ascii"), np.uint8)
    pattern = Pattern()
    y = 0
    row_start = 0
    width = 0
    for start in range(0, len(data), CHARACTERS_PER_CHUNK):
        run_checkpoint(start / len(data))
        chunk = data[start : start + CHARACTERS_PER_CHUNK]
        row_starts = np.append(row_start, start + 1 + np.flatnonzero(chunk == ord("\n")))
        live_indices = start + np.flatnonzero(_IS_LIVE_BY_BYTE[chunk])
        rows = np.searchsorted(row_starts, live_indices, side="right") - 1
        pattern |= create_pattern(convert.from_cells(live_indices - row_starts[rows], y + rows))
        y = y + len(row_starts) - 1
        row_start = int(row_starts[-1])
        width = max(width, int(np.diff(row_starts).max(initial=1)) - 1)
    return pattern, Box(0, 0, width, y) if width else None


def validate_simulation(simulation: Simulation) -> WriteWarnings:
    validate_two_states("plaintext", simulation)
    x, y, width, height = simulation.pattern.bounds or (0, 0, 0, 0)
    if (width + 1) * height > MAX_PLAINTEXT_AREA:
        raise LimitError(
            f"{format_integer(width)} by {format_integer(height)} cells are too many for"
            f" plaintext, whose limit is {MAX_PLAINTEXT_AREA:,}: save as RLE (.rle) or"
            " macrocell (.mc)"
        )
    losses, warnings = compute_write_warnings(
        "plaintext", simulation, loses_position=(x, y) != (0, 0), loses_rule=True
    )
    if width > _MAX_GOLLY_ROW_WIDTH:
        warnings.append(
            f"Golly misreads plaintext rows of over {_MAX_GOLLY_ROW_WIDTH:,} cells; .rle and .mc"
            " have no such limit"
        )
    return WriteWarnings(losses, warnings)


def encode_simulation(simulation: Simulation) -> Iterator[bytes]:
    name, comments = sanitise_metadata(simulation)
    lines = [f"!Name: {name}".rstrip(), *(f"! {line}".rstrip() for line in comments), ""]
    yield "\n".join(lines).encode(errors="replace")
    x, y, width, height = simulation.pattern.bounds or (0, 0, 1, 0)
    rows_per_chunk = max(CHARACTERS_PER_CHUNK // max(width, 16), 1)
    for top in range(0, height, rows_per_chunk):
        for left in range(0, width, CHARACTERS_PER_CHUNK):  # A long row spans several chunks.
            run_checkpoint((top + left / width) / height)
            column_count = min(CHARACTERS_PER_CHUNK, width - left)
            box = Box(x + left, y + top, column_count, min(rows_per_chunk, height - top))
            cells = simulation.pattern.to_array(box)
            characters = np.where(cells, np.uint8(ord("O")), np.uint8(ord(".")))
            padding = (0, 0), (0, int(left + column_count == width))
            yield np.pad(characters, padding, constant_values=ord("\n")).tobytes()
