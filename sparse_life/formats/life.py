"""Life 1.05 (positioned blocks of `*` and `.`) and Life 1.06 (a list of coordinates)."""

import re
from collections.abc import Iterator

import numpy as np

from ..errors import LimitError, ParseError, UnsupportedError, add_line_context, quote_text
from ..geometry import create_centred_box
from ..pattern import Pattern, create_pattern
from ..quadtree import convert
from ..rule import LIFE_RULESTRING, Rule, parse_rule
from ..runtime.arrays import convert_to_integer_array
from ..runtime.progress import run_checkpoint
from ..simulation import Simulation
from ..values.formatters import format_integer
from ..values.limits import MAX_DECIMAL_DIGITS, MAX_LISTED_CELLS
from ..values.parsers import parse_integer
from . import golly_compatibility
from .header import (
    MULTIPLE_PATTERNS_WARNING,
    Header,
    ReadResult,
    WriteWarnings,
    compute_write_warnings,
    format_tagged_rule_lines,
    iter_numbered_matches,
    sanitise_metadata,
    validate_two_states,
)
from .options import ReadOptions

_NUMBER_REGEX = rf"[-+]?[0-9]{{1,{MAX_DECIMAL_DIGITS}}}+"
_PAIR_REGEX = rf"{_NUMBER_REGEX}(?:[ \t]++|[ \t]*+,[ \t]*+){_NUMBER_REGEX}"
_SIGNATURE_REGEX = re.compile(r"^[ \t]*+#Life\s*+1\.0[56]", re.MULTILINE | re.IGNORECASE)
# Without a signature, the first non-comment line identifies the format.
_FIRST_DATA_REGEX = re.compile(r"^[ \t]*+(?:#P|[^#\s])", re.MULTILINE)
_FIRST_BLOCK_REGEX = re.compile(rf"[ \t]*+#P(?:[ \t]++{_PAIR_REGEX})?\s++[.*]++[ \t]*+\n")
_NON_CELL_LINE_REGEX = re.compile(
    rf"^[ \t]*+(?!#|$|{_NUMBER_REGEX}[ \t]++{_NUMBER_REGEX}[ \t]*+$)", re.MULTILINE
)
_NON_BINARY_LINE_REGEX = re.compile(r"^[ \t]*+(?:[01][ \t]++)?(?:[-+2-9]|\d\d)|^#R\s", re.MULTILINE)
# Matches up to 2,000 consecutive coordinate lines, or else any single line.
_LINES_REGEX = re.compile(
    rf"^[ \t]*+(?:(?P<cells>(?:[ \t]*+{_PAIR_REGEX}[ \t]*+\n){{1,2000}})|(?P<line>\S.*+))",
    re.MULTILINE,
)
_GOLLY_COORDINATE_BOUNDS = create_centred_box(1 << 32, 1 << 32)
CELLS_PER_CHUNK = 1 << 16


class _LifeReader:
    def __init__(self, options: ReadOptions) -> None:
        self.header = Header(options)
        self.pattern = Pattern()
        self._coordinates: list[int] = []  # x, y, x, y ...
        self._has_name = False
        self._cell_count = 0
        self._x, self._y = 0, 0

    def read_cells(self, lines: str) -> None:
        self._coordinates += map(int, lines.replace(",", " ").split())

    def read_line(self, line: str) -> None:
        if re.fullmatch(r"[.*Oo]+", line):
            self._validate_cell_count(len(line) - line.count("."))
            for cell in re.finditer(r"[^.]", line):
                self._coordinates += self._x + cell.start(), self._y
            self._y += 1
        elif re.match(r"#P(\s|$)", line):
            x, y = [*re.split(r"[\s,]+", line[2:].strip() or "0 0", maxsplit=1), ""][:2]
            self._x, self._y = parse_integer(x, "a position"), parse_integer(y, "a position")
        elif re.match(r"#R\s", line):
            self.header.read_rule(line[2:].strip())
        elif line == "#N":
            self.header.rule = parse_rule(LIFE_RULESTRING, self.header.options)
        elif line.startswith("#D Name:") and not self._has_name:
            self._has_name = True
            self.header.name = line.removeprefix("#D Name:").strip()
        elif re.match(r"#[IBE](\s|$)", line):
            raise UnsupportedError("Xlife's nested blocks (#B, #E and #I) are not supported")
        elif not line.startswith("#"):
            raise ParseError(
                f"expected 'x y' of at most {MAX_DECIMAL_DIGITS:,} digits each, or a row of '.'"
                f" and '*', got {quote_text(line)}"
            )
        elif not _SIGNATURE_REGEX.match(line):
            self.header.read_line(line)

    def flush_coordinates(self, min_count: int) -> None:
        """Add the buffered coordinates to `pattern` if they describe at least `min_count` cells."""
        if len(self._coordinates) >= 2 * min_count:
            self._validate_cell_count(0)
            xs, ys = (convert_to_integer_array(self._coordinates[axis::2]) for axis in (0, 1))
            self.pattern |= create_pattern(convert.from_cells(xs, ys))
            self._cell_count = self._cell_count + len(xs)
            self._coordinates = []

    def _validate_cell_count(self, additional_count: int) -> None:
        if self._cell_count + len(self._coordinates) // 2 + additional_count > MAX_LISTED_CELLS:
            raise LimitError(
                f"Life 1.05 and 1.06 are limited to {MAX_LISTED_CELLS:,} cells: use RLE or .mc"
            )


def read_life_with_signature(text: str, options: ReadOptions) -> ReadResult | None:
    """Read Life 1.05 or 1.06, or return None if there is no `#Life` line. Prose may precede it."""
    signature = _SIGNATURE_REGEX.search(text) if "#L" in text or "#l" in text else None
    return signature and _read_life(text, signature, options)


def read_life_without_signature(text: str, options: ReadOptions) -> ReadResult | None:
    """Read Life 1.05 or 1.06 that lacks the `#Life` line, or return None for other text."""
    return _read_life(text, None, options) if _is_life_without_signature(text) else None


def _read_life(text: str, signature: re.Match[str] | None, options: ReadOptions) -> ReadResult:
    reader = _LifeReader(options)
    if signature and (second_signature := _SIGNATURE_REGEX.search(text, signature.end())):
        text = text[: second_signature.start()]
        reader.header.record_data_loss(MULTIPLE_PATTERNS_WARNING)
    for line_number, match in iter_numbered_matches(_LINES_REGEX, text):
        run_checkpoint(match.start() / len(text))
        with add_line_context(line_number):
            if signature and match.start() < signature.start():
                reader.header.add_comment(match[0].strip())
            elif match["cells"]:
                reader.read_cells(match["cells"])
            else:
                reader.read_line(match["line"].rstrip())
            reader.flush_coordinates(CELLS_PER_CHUNK)
    reader.flush_coordinates(1)
    return reader.header.build_result(reader.pattern)


def _is_life_without_signature(text: str) -> bool:
    """Return True if `text`, without a `#Life` line, is Life 1.05 or 1.06 and not a 0/1 grid."""
    first_data_match = _FIRST_DATA_REGEX.search(text)
    if first_data_match and _FIRST_BLOCK_REGEX.match(text, first_data_match.start()):
        return True
    return not _NON_CELL_LINE_REGEX.search(text) and bool(
        first_data_match and _NON_BINARY_LINE_REGEX.search(text)
    )


def validate_simulation(simulation: Simulation) -> WriteWarnings:
    validate_two_states("Life 1.06", simulation)
    if simulation.population > MAX_LISTED_CELLS:
        raise LimitError(
            f"{format_integer(simulation.population)} cells are too many for Life 1.06, whose"
            f" limit is {MAX_LISTED_CELLS:,}: save as RLE (.rle) or macrocell (.mc)"
        )
    losses, warnings = compute_write_warnings(
        "Life 1.06", simulation, loses_position=False, loses_rule=False
    )
    warnings += golly_compatibility.list_rule_warnings(simulation.rule)
    if simulation.rule.to_unmarked() != Rule():
        warnings.append(
            "Life 1.06 has no rule: Golly reads the #R line written, but others may not"
        )
    if (bounds := simulation.pattern.bounds) and not _GOLLY_COORDINATE_BOUNDS.contains_box(bounds):
        warnings.append("Golly misplaces Life 1.06 cells past 32 bits; .mc has no such limit")
    return WriteWarnings(losses, warnings)


def encode_simulation(simulation: Simulation) -> Iterator[bytes]:
    name, comments = sanitise_metadata(simulation)
    lines = ["#Life 1.06"]
    if name or any(line.startswith("Name:") for line in comments):
        lines.append(f"#D Name: {name}")
    lines += (f"#D {line}".rstrip() for line in comments)
    if (rule := simulation.rule.to_unmarked()) != Rule():
        lines += f"#R {rule.golly_rulestring}", *format_tagged_rule_lines(simulation)
    yield "\n".join([*lines, ""]).encode(errors="replace")

    xs, ys = convert.convert_to_cells(simulation.pattern.tree)
    order = np.lexsort((xs, ys))
    for start in range(0, len(order), CELLS_PER_CHUNK):
        run_checkpoint(start / len(order))
        chunk_indices = order[start : start + CELLS_PER_CHUNK]
        cells = np.column_stack((xs[chunk_indices], ys[chunk_indices]))
        yield ("%d %d\n" * len(chunk_indices) % tuple(cells.ravel().tolist())).encode()
