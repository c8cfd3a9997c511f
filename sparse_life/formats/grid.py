"""Readers for rows of numbers from scripts and spreadsheets: a grid of states, or x, y pairs.

Text, CSV, JSON, Python lists and NumPy's printed output are normalised to rows of fields, which
NumPy then parses.
"""

import io
import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..errors import LimitError, LineError, ParseError, add_line_context, quote_text
from ..geometry import Box
from ..pattern import Pattern, create_pattern
from ..quadtree import convert
from ..runtime.arrays import Array, convert_to_integer_array
from ..runtime.progress import iter_with_checkpoints
from ..states import States
from ..values.limits import MAX_DECIMAL_DIGITS, MAX_LISTED_CELLS
from .header import MULTIPLE_PATTERNS_WARNING, Header, ReadResult, iter_numbered_matches
from .options import ReadOptions

NPY_MAGIC = b"\x93NUMPY"

_LINE_REGEX = re.compile(r"^.*+$", re.MULTILINE)
_COMMENT_REGEX = re.compile(r"[#!%]|//|sep=")
_RULE_REGEX = re.compile(r"rule\s*+=[^=]*+$", re.IGNORECASE)
_LEADING_NUMBER_REGEX = re.compile(r"[\s,;\"]*+(?:[-+]?\.?\d|true\b|false\b)", re.IGNORECASE)
_NON_NUMERIC_REGEX = re.compile(r"[^-+.\deE\s,;\"]")
_BOOLEAN_REGEX = re.compile(r"\b(?:(true)|false)\b", re.IGNORECASE)
_INNERMOST_BRACKETS_REGEX = re.compile(r"[\[({]([^\[\](){}]*+)[\])}]")
# Matches the start of `grid = np.array([[0, 1], [1, 1]])` or `{"cells": [[0, 1], [1, 1]]}`.
_NESTED_LIST_START_REGEX = re.compile(
    r"(?:[\w. ]{1,40}=)?\s*+(?:[\w.]{1,20}\(|\{\s*+\"\w{1,40}\"\s*+:)?\s*+[\[({]\s*+(?=[\[({\"])"
)
_NESTED_LIST_END_REGEX = re.compile(r"[\s,]*+[\])}](?:,\s*+dtype=[\w.]++)?[\s)};]*+")
_NAMED_PAIR_REGEX = re.compile(r"\s*\"(\w)\"\s*:([^,]*),\s*\"(\w)\"\s*:([^,]*)")
_X_COLUMN_NAMES = "x", "col", "column"
_Y_COLUMN_NAMES = "y", "row"
_MAX_BYTE_VALUE = 255
_MAX_EXACT_FLOAT = 2**53


class _Row(NamedTuple):
    line_number: int
    text: str  # The fields, separated by spaces.
    is_after_gap: bool = False


def read_numeric_text(text: str, options: ReadOptions) -> ReadResult | None:
    """Read a grid or x, y pairs after any titles and comments. Return None for other `text`."""
    header = Header(options)
    if list_start_match := _NESTED_LIST_START_REGEX.match(text.lstrip()):
        rows, column_titles = _parse_bracketed_rows(
            text, len(text) - len(text.lstrip()) + list_start_match.end()
        )
    else:
        rows, column_titles = _parse_line_rows(text, header)
    if len(rows) > 1 and _is_size_row(rows[0], rows[1:], header.rule.states):
        del rows[0]
    if not rows or (len(rows) == 1 and not re.fullmatch(r"\d{3,}|.* .*", rows[0].text)):
        return None
    if all(" " not in row.text for row in rows):
        return _read_digits(_select_first_grid(rows, header), header)
    numbers = _parse_numbers(rows)
    numbers, rows, column_titles = _strip_labels(numbers, rows, column_titles, header.rule.states)
    if _is_coordinate_list(numbers, column_titles, header):
        return header.build_result(_read_coordinate_list(numbers, rows, column_titles))
    return _read_grid(numbers[: len(_select_first_grid(rows, header))], rows, header)


def read_npy(data: bytes, options: ReadOptions) -> ReadResult:
    """Read an array that `numpy.save` wrote."""
    try:
        numbers = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except Exception:  # NumPy parses the header as Python, which can fail in many ways.
        raise ParseError("the .npy file is corrupt, truncated or contains Python objects") from None
    if numbers.ndim != 2 or numbers.dtype.kind not in "biuf":
        raise ParseError(
            f"the array must have two dimensions and a numeric type, got shape {numbers.shape}"
        )
    if not numbers.size and max(numbers.shape) > 2:
        raise ParseError(f"the array contains no numbers: its shape is {numbers.shape}")
    header = Header(options)
    if numbers.dtype.kind != "b" and _is_coordinate_list(numbers, [], header):
        return header.build_result(_read_coordinate_list(numbers, [], []))
    return _read_grid(numbers, [], header)


def _parse_bracketed_rows(text: str, start: int) -> tuple[list[_Row], list[str]]:
    """Return the rows and column titles of nested lists whose first row is at index `start`."""
    rows = []
    column_titles = []
    position = start
    row_regex = re.compile(r'"([01]++)"') if text[start] == '"' else _INNERMOST_BRACKETS_REGEX
    for line_number, row_match in iter_numbered_matches(row_regex, text):
        if row_match.start() < start:
            continue
        if text[position : row_match.start()].strip(", \t\n"):
            break
        fields = row_match[1]
        position = row_match.end()
        if pair_match := _NAMED_PAIR_REGEX.fullmatch(fields):
            fields_by_name = dict(
                sorted([(pair_match[1], pair_match[2]), (pair_match[3], pair_match[4])])
            )
            column_titles = list(fields_by_name)
            fields = ",".join(fields_by_name.values())
        fields = " ".join(re.sub('[,"]', " ", _replace_booleans(fields)).split())
        if _NON_NUMERIC_REGEX.search(fields):
            if not re.search(r"\d", fields):
                return [], []
            raise LineError(line_number, f"expected a row of numbers, got {quote_text(fields)}")
        rows.append(_Row(line_number, fields))
    if rows and not _NESTED_LIST_END_REGEX.fullmatch(text, position):
        raise LineError(
            text.count("\n", 0, position) + 1,
            "expected one list of rows, and nothing after it: it may be truncated or abridged",
        )
    return rows, column_titles


def _parse_line_rows(text: str, header: Header) -> tuple[list[_Row], list[str]]:
    """Return the rows of numbers and any column titles. Store comments and rule in `header`."""
    rows: list[_Row] = []
    column_titles: list[str] = []
    is_after_gap = False
    prose_line_number = 0
    for line_number, match in iter_numbered_matches(_LINE_REGEX, text):
        line = match[0].strip(" ")
        fields = _replace_booleans(line[1:].rstrip(",")[:-1] if line[:1] in ("(", "[") else line)
        if not line.strip():
            is_after_gap = bool(rows)
        elif not _NON_NUMERIC_REGEX.search(fields) and re.search(r"[\d,;]", fields):
            if prose_line_number:
                raise LineError(prose_line_number, "expected a row of numbers")
            rows.append(_Row(line_number, _normalise_separators(fields), is_after_gap))
            is_after_gap = False
        elif not rows and _RULE_REGEX.match(line):
            with add_line_context(line_number):
                header.read_rule_line(line)
        elif _is_malformed_row(line):
            raise LineError(line_number, f"expected a row of numbers, got {quote_text(line)}")
        elif _COMMENT_REGEX.match(line):
            with add_line_context(line_number):
                header.read_line(line)
            is_after_gap = bool(rows)
            column_titles = column_titles if rows else _split_words(line)
        elif rows and _LEADING_NUMBER_REGEX.match(line):
            if re.search(r"[.*O]{3}|\$", line):
                return [], []
            invalid_text = (
                quote_text(_NON_NUMERIC_REGEX.findall(fields)[0])
                if _NON_NUMERIC_REGEX.search(fields)
                else ""
            )
            raise LineError(
                line_number, f"expected a row of numbers, got {invalid_text or quote_text(line)}"
            )
        elif not re.search(r"[A-Za-z]", line) or re.fullmatch(r"[.*OoXx\s]+", line):
            return [], []  # The text is a plaintext pattern.
        elif rows:
            prose_line_number = line_number
            header.add_comment(line)
        else:
            with add_line_context(line_number):
                if not header.read_preamble_line(line):
                    header.add_comment(line)
                    column_titles = _split_words(line)
    return rows, column_titles


def _is_malformed_row(line: str) -> bool:
    """Return True if all fields of `line` but one are numbers, as in `n/a,1`, unlike a title."""
    fields = re.split(r"[,;\t]", line[:200])
    text_fields = [field for field in fields if _NON_NUMERIC_REGEX.search(field)]
    has_numbers = any(re.fullmatch(r"-?[\d.]+", field) for field in fields)
    return len(text_fields) == 1 and has_numbers and not re.match(r"[#!%] |#[A-Za-z] |#C|!", line)


def _split_words(line: str) -> list[str]:
    """Split `line` into lower-case words. An empty first field gives an empty first word."""
    return re.findall(r'^(?=(?:"")?[,;\t])|\w+', line[:200].lower())


def _replace_booleans(fields: str) -> str:
    return _BOOLEAN_REGEX.sub(lambda word: "1" if word[1] else "0", fields)


def _normalise_separators(fields: str) -> str:
    """Separate `fields` by single spaces. An empty field, as in a spreadsheet, becomes NaN."""
    fields = fields.replace('"', "")
    if ";" in fields:  # Semicolons separate the fields where the comma is the decimal point.
        fields = fields.replace(",", ".")
    separator = next((candidate for candidate in ";,\t" if candidate in fields), None)
    return " ".join(field.strip() or "nan" for field in fields.split(separator))


def _is_size_row(first_row: _Row, other_rows: list[_Row], state_count: int) -> bool:
    """Return True if `first_row` gives the size of the grid, or the length of `other_rows`."""
    size_fields, data_fields = (
        re.sub(r"( nan)+$", "", row.text).split() for row in (first_row, other_rows[0])
    )
    if not all(field.isdigit() for field in size_fields) or set(size_fields) <= {"0", "1"}:
        return False
    if len(size_fields) == 2:
        return len(data_fields) != 2 and (
            state_count > 2 or not re.search("[2-9]", other_rows[0].text)
        )
    return size_fields == [str(len(other_rows))]


def _select_first_grid(rows: list[_Row], header: Header) -> list[_Row]:
    """Return the first grid's rows. Warn in `header` if empty lines separate several grids."""
    gap_indices = [index for index, row in enumerate(rows) if row.is_after_gap and index]
    heights = [end - start for start, end in pairwise([0, *gap_indices, len(rows)])]
    if gap_indices and min(heights) > 1:
        header.record_data_loss(MULTIPLE_PATTERNS_WARNING)
        return rows[: gap_indices[0]]
    if gap_indices and max(heights) > 1:
        header.warnings.append(
            "there are empty lines between the rows, which were read as one grid"
        )
    return rows


def _read_digits(rows: list[_Row], header: Header) -> ReadResult | None:
    """Read `rows` of unseparated states such as `0110`. Return None if the first is invalid."""
    valid_digits = "0123456789"[: header.rule.states]
    invalid_row = next((row for row in rows if row.text.strip(valid_digits)), None)
    if invalid_row is rows[0]:
        return None
    if invalid_row:
        raise LineError(
            invalid_row.line_number,
            f"{_describe_valid_values(header)}, got {quote_text(invalid_row.text)}",
        )
    _validate_row_widths(rows, [len(row.text) for row in rows])
    digits = np.frombuffer("".join(row.text for row in rows).encode(), np.uint8)
    return _read_grid(digits.reshape(len(rows), -1) - ord("0"), rows, header)


def _describe_valid_values(header: Header) -> str:
    if header.rule.states == 2:
        return "a grid holds only 0 and 1 unless its rule has more states"
    return f"a grid for {header.rule.transition} holds only 0 to {header.rule.states - 1}"


def _validate_row_widths(rows: list[_Row], widths: list[int]) -> None:
    for row, (previous_width, width) in zip(rows[1:], pairwise(widths), strict=True):
        if width != previous_width:
            raise LineError(
                row.line_number,
                f"the row has {width:,} numbers, and the previous row has {previous_width:,}",
            )


def _parse_numbers(rows: list[_Row]) -> Array:
    """Parse `rows` into an array, with NaN for empty fields. Drop trailing empty columns."""
    _validate_row_widths(rows, [row.text.count(" ") + 1 for row in rows])
    if len(rows) * (rows[0].text.count(" ") + 1) > 2 * MAX_LISTED_CELLS:
        raise LimitError(
            f"text is limited to {2 * MAX_LISTED_CELLS:,} numbers: use .npy, RLE or macrocell"
        )
    try:
        numbers = np.loadtxt(
            (row.text for row in iter_with_checkpoints(rows)), ndmin=2, comments=None
        )
    except ValueError as error:
        index_match = re.search(r"at row (\d+)", str(error))
        row = rows[int(index_match[1]) if index_match else 0]
        raise LineError(
            row.line_number, f"expected a row of numbers, got {quote_text(row.text)}"
        ) from None
    used_columns = np.flatnonzero(~np.isnan(numbers).all(axis=0))
    return numbers[:, : used_columns.max(initial=0) + 1]


def _is_index_sequence(numbers: Array) -> bool:
    return len(numbers) > 1 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _strip_labels(
    numbers: Array, rows: list[_Row], column_titles: list[str], state_count: int
) -> tuple[Array, list[_Row], list[str]]:
    """Remove the column and row indices that pandas and R write as labels."""
    first_row = numbers[0]
    is_wide = numbers.shape[1] > 2
    has_empty_corner = bool(np.isnan(first_row[0]))
    if (
        is_wide
        and _is_index_sequence(first_row[has_empty_corner:])
        and (has_empty_corner or first_row[-1] >= state_count)
        and len(rows) > 1
    ):
        numbers = numbers[1:]
        rows = rows[1:]
        column_titles = []
    if (
        is_wide
        and _is_index_sequence(numbers[:, 0])
        and (has_empty_corner or column_titles[:1] == [""])
    ):
        numbers = numbers[:, 1:]
        column_titles = column_titles[1:]
    return numbers, rows, column_titles


def _is_coordinate_list(numbers: Array, column_titles: list[str], header: Header) -> bool:
    """Return True if `numbers` are x, y pairs, not a grid. Warn in `header` if ambiguous."""
    if numbers.shape[1] != 2:
        return False
    non_empty_rows = numbers[~np.isnan(numbers).all(axis=1)]
    has_coordinate_titles = len(column_titles) == 2 and all(
        title in _X_COLUMN_NAMES + _Y_COLUMN_NAMES for title in column_titles
    )
    if (
        has_coordinate_titles
        or not np.isin(np.nan_to_num(non_empty_rows), range(header.rule.states)).all()
    ):
        return True
    is_list = len(np.unique(non_empty_rows, axis=0)) == len(numbers)
    interpretations = "a list of x, y", "a grid two cells wide"
    value_description = "0 and 1" if header.rule.states == 2 else "small numbers"
    header.warnings.append(
        f"two columns of {value_description} were read as {interpretations[not is_list]}, and"
        f" not as {interpretations[is_list]}"
    )
    return is_list


def _read_coordinate_list(numbers: Array, rows: list[_Row], column_titles: list[str]) -> Pattern:
    is_present: Array = np.any(~np.isnan(numbers), axis=1)
    is_invalid = is_present & ~(np.isfinite(numbers) & (numbers == np.floor(numbers))).all(axis=1)
    _reject_first_invalid_row(is_invalid, rows, "a cell's x and y must be integers")
    cells = numbers[is_present]
    if cells.size and np.abs(cells.astype(float)).max() >= _MAX_EXACT_FLOAT:
        cells = _parse_exact_coordinates(rows, is_present) if rows else cells
    xs, ys = (convert_to_integer_array(map(int, column.tolist())) for column in cells.T)
    is_row_first = len(column_titles) == 2 and column_titles[0] in _Y_COLUMN_NAMES
    return create_pattern(convert.from_cells(*((ys, xs) if is_row_first else (xs, ys))))


def _parse_exact_coordinates(rows: list[_Row], is_present: Array) -> Array:
    """Parse the x, y of the `rows` that `is_present` selects as Python ints, without rounding."""
    pairs = [row.text.replace("nan", "").split()[-2:] for row in rows]
    integer_regex = re.compile(rf"[-+]?\d{{1,{MAX_DECIMAL_DIGITS}}}", re.ASCII)
    is_invalid = np.array([not all(map(integer_regex.fullmatch, pair)) for pair in pairs])
    _reject_first_invalid_row(
        is_invalid, rows, "a coordinate this large must be written out in digits"
    )
    return np.array([list(map(int, pairs[index])) for index in np.flatnonzero(is_present)], object)


def _read_grid(numbers: Array, rows: list[_Row], header: Header) -> ReadResult:
    """Read an array of states, or of an image's 0 and 255. `rows` is its source text, if any."""
    if numbers.dtype.kind != "b":
        numbers = np.nan_to_num(numbers) if rows else numbers
        is_image = numbers.max(initial=0) == _MAX_BYTE_VALUE >= header.rule.states
        valid_values = (0, _MAX_BYTE_VALUE) if is_image else range(header.rule.states)
        reason = f"not a pattern, since {_describe_valid_values(header)}, and a list only x and y"
        _reject_first_invalid_row(np.any(~np.isin(numbers, valid_values), axis=1), rows, reason)
        numbers = numbers != 0 if is_image or header.rule.states == 2 else numbers
    header.declared_box = Box(0, 0, *numbers.shape[::-1]) if numbers.size else None
    result_type = Pattern if numbers.dtype.kind == "b" else States
    return header.build_result(result_type.from_array(numbers))


def _reject_first_invalid_row(is_invalid: Array, rows: list[_Row], reason: str) -> None:
    """Raise `ParseError` with `reason` for the first row that `is_invalid` selects, if any."""
    if is_invalid.any():
        index = int(is_invalid.argmax())
        if rows:
            raise LineError(rows[index].line_number, f"{reason}: {quote_text(rows[index].text)}")
        raise ParseError(f"row {index} of the array: {reason}")
