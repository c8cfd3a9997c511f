"""Reading run-length encoding, with Golly's `#CXRLE` line for position and generation."""

import re
from functools import cache

import numpy as np

from .. import bitmap
from ..errors import (
    LimitError,
    LineError,
    ParseError,
    SparseLifeError,
    add_line_context,
    quote_text,
)
from ..geometry import Box, Cell, create_centred_box
from ..kernels.text import rle
from ..pattern import Pattern, create_pattern
from ..quadtree import convert
from ..rules.topology import Topology
from ..runtime.arrays import Array
from ..runtime.progress import run_checkpoint
from ..simulation import Simulation, as_simulation
from ..states import States, create_states
from ..values.formatters import format_integer
from ..values.limits import MAX_COMMENT_LINES, MAX_RLE_CELLS
from ..values.parsers import parse_integer
from .header import (
    MULTIPLE_PATTERNS_WARNING,
    SETTINGS_TAG,
    Header,
    ReadResult,
    iter_numbered_matches,
)
from .options import ReadOptions

STRIPS_PER_CHUNK = 1 << 18

_SIZE_LINE_REGEX = re.compile(
    r"^[ \t]*+((?:rule[ \t]*+=[^=\n]{0,400}?[ \t,])?"
    r"[xy][ \t]*+=[ \t]*+-?\d++[ \t,]*+(?:rule[ \t]*+=[^=\n]{0,400}?[ \t,])?[xy][ \t]*+=.*)",
    re.MULTILINE | re.IGNORECASE,
)
_RULE_LINE_REGEX = re.compile(r"\s*+(rule[ \t]*+=.*)", re.IGNORECASE)
# Matches two rows of plaintext or of a numeric grid, which may also follow a size line.
_PLAINTEXT_ROWS_REGEX = re.compile(r"\s*+(?:[-.*#OoXx01,; \t]++\n\s*+){2}")
# After prose on the same line, a size must be followed by a rule or by the end of the line.
_INLINE_SIZE_REGEX = re.compile(r"\b(x *+= *+\d++, *+y *+= *+\d++(?:, *+rule *+=.*| *+))$", re.M)
_HEADER_KEY_REGEX = re.compile(r"(?:^|[\s,])\s*+([a-z]{1,8})\s*+=(?!=)", re.IGNORECASE)
# Cells on the size line are either two-state or History cells with spaces, or one unspaced token
# with any states.
_INLINE_CELLS_REGEX = re.compile(
    r"\s(?:(?=[\dbo$.A])[\dbo$.A-F ]{0,300}?[$!]|[\d.A-Xp-y]{0,300}+[$!]|[\d.A-Xp-y]{40})"
)
_MULTISTATE_LINE_REGEX = re.compile(r"(?=[^!]*[$!\d])(?=[^!]*[A-X])[\d$.A-Xp-y]++(?: *+!.*)?")
_NON_BLANK_LINE_REGEX = re.compile(r"\S.*")
# Cells before the first header must form a complete pattern. Otherwise they are read as prose.
_COMPLETE_PATTERN_REGEX = re.compile(r"(?=.*o)[\dbo$]++!")
_TRAILING_PATTERN_REGEX = re.compile(
    r"^[ \t]*+[\dbo.A]*+\$|^[ \t]*+(?=.*o)\d[\dbo]*+!", re.MULTILINE
)
_FIRST_CELL_LINE_REGEX = re.compile(
    r"(?=[^!]*[boA])(?=[^!]*[\d$b]|\S*!)[\dbo$.Axyz]++( *+!.*)?"
    r"|(?=[^!]*\$|\d[bo].*!)(?=[^!]*[boA])[\dbo$.A ]++(!.*)?"  # With spaces.
    r"|(?=[^!]*[$\d])(?=[^!]*[A-F])(?=[^!]*[$.!])[\d$.A-F ]++(!.*)?"  # LifeHistory.
)
_WORD_REGEX = re.compile(r"(?<=\s)[^\W\d_]{2,}+(?![\d$])")
_MAX_PREAMBLE_LINES = 1000
_MAX_SIZE_LINE_LENGTH = 4000
_STATE_LETTERS = ".ABCDEFGHIJKLMNOPQRSTUVWXpqrstuvwxy"
_MARKING_LETTERS = "pqrstuvwxyz"
_POSITION_REGEX = re.compile(r"#[PR]\s+([-+]?\d+)[\s,]+([-+]?\d+)", re.ASCII)
_HASH_LINE_REGEX = re.compile(r"^[ \t]*+(#.*)", re.MULTILINE)

_FAST_PATH_HEADER_REGEX = re.compile(
    r"(?:#CXRLE Pos=(-?\d{1,9}),(-?\d{1,9})\n)?x = \d{1,9}, y = \d{1,9}(?:, rule = B3/S23)?\n|",
    re.ASCII,
)
_FAST_PATH_CELLS_REGEX = re.compile(r"[\dbo$][\dbo$\n]{0,9999}!", re.ASCII)

_ERRORS_BY_STATUS: dict[int, tuple[type[SparseLifeError], str]] = {
    rle.TOO_LARGE: (
        LimitError,
        f"a count, row or column exceeds RLE's limit of {rle.MAX_EXTENT:.0e}",
    ),
    rle.COUNT_WITHOUT_CELL: (ParseError, "the file ends after a count: it may be truncated"),
    rle.ZERO_COUNT: (ParseError, "a count cannot be 0"),
}


class _RleHeader(Header):
    position: Cell | None = None
    size: tuple[int, int] = (0, 0)

    def read_line(self, line: str) -> None:
        if line.startswith("#CXRLE"):
            for key, value in re.findall(r"(Pos|Gen) *= *((?:, *|\S)*)", line):
                if key == "Gen":
                    self.read_generation(value.replace(",", ""))
                else:
                    self._read_position(*value.partition(",")[::2])
        elif position_match := _POSITION_REGEX.fullmatch(line):
            self._read_position(*position_match.groups())
        else:
            super().read_line(line)

    def read_prose(self, line: str) -> None:
        """Store `line` as a comment, but parse it if it gives a rule or contains a settings tag."""
        if self.read_rule_line(line):
            return
        tag_match = re.search(f"#CXRLE|{SETTINGS_TAG}", line)
        self.add_comment(line[: tag_match.start()] if tag_match else line)
        if tag_match:
            self.read_line(line[tag_match.start() :])

    def _read_position(self, x: str, y: str) -> None:
        self.position = parse_integer(x, "a position"), parse_integer(y.strip(), "a position")

    def read_size_line(self, line: str) -> None:
        line = line.strip()
        _, *parts = _HEADER_KEY_REGEX.split(line) if len(line) < _MAX_SIZE_LINE_LENGTH else [line]
        values = {
            key.lower(): value.strip(" \t,")
            for key, value in zip(parts[::2], parts[1::2], strict=True)
        }
        if not all(re.fullmatch(r"-?\d+", values.get(key, ""), re.ASCII) for key in "xy"):
            raise ParseError(
                f"expected a header like 'x = 3, y = 3, rule = B3/S23', got {quote_text(line)}"
            )
        self.size = parse_integer(values.pop("x"), "x"), parse_integer(values.pop("y"), "y")
        if rule := values.pop("rule", ""):
            self.read_rule(rule)
        if values:
            self.record_data_loss(
                f"the header's {quote_text(', '.join(values))} is unknown and was ignored"
            )

    def get_top_left(self) -> Cell:
        return self.position or _compute_default_top_left(self.rule.topology, *self.size)


def _compute_default_top_left(topology: Topology, width: int, height: int) -> Cell:
    """Return Golly's top left cell for a `width` by `height` pattern without a position."""
    if not topology.is_bounded:
        return 0, 0
    is_within_board = 0 < width <= (topology.width or width) and 0 < height <= (
        topology.height or height
    )
    return (
        create_centred_box(width, height)
        if is_within_board
        else create_centred_box(topology.width, topology.height)
    )[:2]


def read_simple_rle(text: str) -> Simulation | None:
    """Read a small Life pattern without comments by a fast path. Return None for other `text`."""
    header_match = _FAST_PATH_HEADER_REGEX.match(text)
    cells_match = header_match and _FAST_PATH_CELLS_REGEX.match(text, header_match.end())
    if not (header_match and cells_match) or text[cells_match.end() :] not in ("", "\n"):
        return None
    x, y = int(header_match[1] or 0), int(header_match[2] or 0)
    cell_bitmap = bitmap.from_rle(cells_match[0].encode(), _get_token_table(), x, y)
    return as_simulation(create_pattern(cell_bitmap)) if cell_bitmap and cell_bitmap.bits else None


def read_rle_with_header(text: str, options: ReadOptions) -> ReadResult | None:
    """Read RLE that has a size line, which may follow prose. Return None for other `text`."""
    size_line = _SIZE_LINE_REGEX.search(text) if "=" in text else None
    if not size_line and "=" in text:
        inline_match = _INLINE_SIZE_REGEX.search(text)
        line = (
            text[text.rfind("\n", 0, inline_match.start()) + 1 : inline_match.start()]
            if inline_match
            else "#"
        )
        size_line = None if line.lstrip().startswith(("#", "!")) else inline_match
    if not size_line:
        return None
    header = _RleHeader(options)
    line_number = text.count("\n", 0, size_line.start()) + 1
    for preamble_line_number, match in iter_numbered_matches(
        _NON_BLANK_LINE_REGEX, text[: size_line.start(1)]
    ):
        line = match[0].rstrip()
        with add_line_context(preamble_line_number):
            if line.startswith("#"):
                header.read_line(line)
            elif _COMPLETE_PATTERN_REGEX.fullmatch(line):
                break
            else:
                header.read_prose(line)
    else:
        # A forum may have joined the size line and the cells into one line.
        line = size_line[1][:_MAX_SIZE_LINE_LENGTH]
        cells_match = _INLINE_CELLS_REGEX.search(line, line.partition("!")[0].rfind("=") + 2)
        end = size_line.start(1) + cells_match.start() if cells_match else size_line.end()
        with add_line_context(line_number):
            header.read_size_line(text[size_line.start(1) : end])
        if rule_line := _RULE_LINE_REGEX.match(text, end):
            with add_line_context(line_number + rule_line[0].count("\n")):
                end = rule_line.end() if header.read_rule_line(rule_line[1]) else end
        if _PLAINTEXT_ROWS_REGEX.match(text, end) and not re.compile(r"[$!b]").search(text, end):
            return None
        return _read_body(text, end, header)
    return _read_body(text, match.start(), header)


def read_headerless_rle(text: str, options: ReadOptions) -> ReadResult | None:
    """Read RLE that has no size line, or return None. After prose, it must end with `!`."""
    header = _RleHeader(options)
    has_prose = False
    for line_number, match in iter_numbered_matches(_NON_BLANK_LINE_REGEX, text):
        line = match[0].rstrip()
        is_multistate_line = header.rule.states > 2 and _MULTISTATE_LINE_REGEX.fullmatch(line)
        if (is_multistate_line or _FIRST_CELL_LINE_REGEX.fullmatch(line)) and (
            not has_prose or _is_complete_pattern(text, match.start())
        ):
            _infer_history_rule(text, match.start(), header)
            return _read_body(text, match.start(), header)
        if re.search(r"^x\s*+=|\brule\s*+=", line) and not line.startswith(("#", "!")):
            with add_line_context(line_number):
                if not header.read_rule_line(line):
                    header.read_size_line(line)  # Raises an error if the size line is malformed.
            continue
        if line.startswith("!") or line_number > _MAX_PREAMBLE_LINES:
            break
        with add_line_context(line_number):
            if line.startswith("#"):
                header.read_line(line)
            elif " " not in line and re.search(r"[bo]\d{0,9}\$", line):
                return _read_body(text, match.start(), header)  # Reports the line of the error.
            else:
                has_prose = True
                header.read_prose(line)
    return None


def _is_complete_pattern(text: str, start: int) -> bool:
    cells_match = re.compile(r"[\dbo$\s]*+!|[\d$.A-Xp-y\s]*+!").match(text, start)
    return bool(cells_match and re.search(r"\d[bo]|\$", cells_match[0]))


def _infer_history_rule(text: str, start: int, header: _RleHeader) -> None:
    """Set the rule in `header` to LifeHistory if it has none and the cells use letters B to F."""
    cells_match = re.compile(r"[\d$.A-F\s]*+").match(text, start)
    header.validate_rule()
    has_rule = header.has_explicit_rule or header.rule.states > 2
    if not has_rule and cells_match and re.search("[B-F]", cells_match[0]):
        header.read_rule("LifeHistory")
        header.warnings.append("there is no rule, so the letters were read as LifeHistory's")


def _read_body(text: str, start: int, header: _RleHeader) -> ReadResult:
    terminator_index = text.find("!", start)
    while terminator_index >= 0 and _HASH_LINE_REGEX.match(
        text, max(text.rfind("\n", start, terminator_index) + 1, start)
    ):
        terminator_index = text.find(
            "!", text.find("\n", terminator_index)
        )  # That `!` was in a comment.
    body = text[start : terminator_index + 1 or None]
    first_line_number = text.count("\n", 0, start) + 1
    if "#" in body:
        for line_number, match in iter_numbered_matches(_HASH_LINE_REGEX, body, first_line_number):
            with add_line_context(line_number):
                header.read_line(match[1].rstrip())
        body = _HASH_LINE_REGEX.sub("", body)
    header.validate_rule()
    prose_start = _find_prose_start(body, header.rule.states)
    pattern, row_count = read_cells(body[:prose_start], first_line_number, header)
    if prose_start < len(body):
        prose_line_number = first_line_number + body.count("\n", 0, prose_start)
        header.warnings.append(
            f"there is no closing '!': from line {prose_line_number} on, it was read as comment"
        )
    if terminator_index >= 0 or prose_start < len(body):
        _read_trailer(
            body[prose_start:] + (text[terminator_index + 1 :] if terminator_index >= 0 else ""),
            header,
        )
    elif row_count < header.size[1]:
        header.record_data_loss(
            f"there is no closing '!', and only {row_count:,} of"
            f" {format_integer(header.size[1])} rows: the pattern may be truncated"
        )
    if min(header.size) > 0:
        header.declared_box = Box(*header.get_top_left(), *header.size)
    return header.build_result(pattern.translate(*header.get_top_left()))


def _find_prose_start(body: str, state_count: int) -> int:
    """Return the index of prose after cells that lack a closing `!`, or else `len(body)`.

    Most letters are valid cells. A word in the last row is prose if it has a letter that no RLE
    writer uses, or if it follows an empty line, is short, and is not directly followed by `!`.
    """
    first_cell_index = len(body) - len(body.lstrip())
    last_row_index = max(body.rfind("$"), first_cell_index)
    cell_letters = set(
        "boxyz"
        + _STATE_LETTERS[: state_count if state_count <= rle.STATE_LETTER_COUNT + 1 else None]
    )
    for word in _WORD_REGEX.finditer(body, last_row_index + 1):
        line_start = body.rfind("\n", 0, word.start()) + 1
        follows_empty_line = not body[
            body.rfind("\n", 0, max(line_start - 1, 0)) + 1 : word.start()
        ].strip()
        is_short = len(word[0]) < rle.MAX_LINE_LENGTH // 2 and not body.startswith("!", word.end())
        if not cell_letters.issuperset(word[0]) or (follows_empty_line and is_short):
            return line_start if line_start > last_row_index else word.start()
    return len(body)


def _read_trailer(text: str, header: _RleHeader) -> None:
    """Store `text`, which follows the cells, as comments, unless it contains another pattern."""
    if _SIZE_LINE_REGEX.search(text) or _TRAILING_PATTERN_REGEX.search(text):
        header.record_data_loss(MULTIPLE_PATTERNS_WARNING)
    elif text := text.strip():
        for line in text.split("\n", MAX_COMMENT_LINES):
            header.add_comment(re.sub(r"^\s*+#[CcD] ?", "", line).rstrip())


@cache
def _get_token_table() -> Array:
    """Return the token type of each byte value in the cells of two-state RLE."""
    token_types = np.full(256, rle.INVALID_TOKEN, np.uint8)
    for token_type, characters in {
        rle.WHITESPACE_TOKEN: " \t\n",
        rle.DIGIT_TOKEN: "0123456789",
        rle.DEAD_TOKEN: "b.",
        # The letters p to z mark live cells, such as the parts of a glider synthesis.
        rle.ALIVE_TOKEN: "oA" + _MARKING_LETTERS,
        rle.NEW_ROW_TOKEN: "$",
        rle.END_TOKEN: "!",
    }.items():
        token_types[list(characters.encode())] = token_type
    return token_types


def _format_token_error(token: str) -> str:
    if token[-1].isascii() and token[-1].isupper():
        return f"{quote_text(token)} is a state that this rule does not have; expected b, o, $ or !"
    return f"expected b, o, $, ! or a count, got {quote_text(token)}"


def read_cells(
    body: str, first_line_number: int, header: Header, state_count: int = 0
) -> tuple[States, int]:
    """Parse the RLE cells in `body`, starting at (0, 0). Return them and the row count.

    `first_line_number` is the line number of `body`, for errors. States must be below
    `state_count`, which defaults to that of the rule. Letters that only mark live cells clear
    `header.is_lossless`.
    """
    state_count = state_count or header.rule.states
    # Each character becomes one byte, so `data` and `body` have the same indices.
    data = np.frombuffer(body.encode("ascii", "replace"), np.uint8)
    has_marking_letters = any(letter in body for letter in _MARKING_LETTERS)
    if state_count == 2 and not (has_marking_letters and "A" in body):
        header.is_lossless &= not has_marking_letters
        pattern, row_count = _read_plane(data, body, first_line_number)
        return States.from_pattern(pattern), row_count

    letter_indices = np.flatnonzero((data >= ord("A")) & (data <= ord("X")))
    previous_bytes = np.where(letter_indices > 0, data[letter_indices - 1], 0)
    has_prefix = (previous_bytes >= ord("p")) & (previous_bytes <= ord("y"))
    prefixes = np.where(has_prefix, previous_bytes.astype(np.int16) - ord("o"), 0)
    states = data[letter_indices] - ord("A") + 1 + rle.STATE_LETTER_COUNT * prefixes
    if len(invalid_indices := np.flatnonzero(states >= state_count)):
        end = int(letter_indices[invalid_indices[0]]) + 1
        token = body[end - 1 - int(has_prefix[invalid_indices[0]]) : end]
        raise LineError(first_line_number + body.count("\n", 0, end), _format_token_error(token))
    planes = []
    data = data.copy()
    data[letter_indices[has_prefix] - 1] = ord(" ")
    for plane_index in range(int(states.max(initial=1)).bit_length()):
        data[letter_indices] = np.where(states >> plane_index & 1, ord("o"), ord("b"))
        pattern, row_count = _read_plane(data, body, first_line_number)
        planes.append(pattern)
        # An `o` is state 1, so it is set only in plane 0.
        data[_get_token_table()[data] == rle.ALIVE_TOKEN] = ord("b")
    return create_states(planes), row_count


def _read_plane(data: Array, body: str, first_line_number: int) -> tuple[Pattern, int]:
    data = data.view()
    data.flags.writeable = False  # Numba would compile the kernel again for a writable array.
    cursors = np.zeros(1, rle.CURSOR_RECORD)
    cursor = cursors[0]
    strips = rle.Strips(*(np.empty(STRIPS_PER_CHUNK, dtype) for dtype in ("i8", "i8", "u2")))
    pattern = Pattern()
    status = rle.PAUSED
    while status == rle.PAUSED:
        run_checkpoint(int(cursor["position"]) / (len(data) + 1))
        strip_count, status = rle.decode_strips(data, _get_token_table(), cursors, strips)
        position = int(cursor["position"])
        failure = _ERRORS_BY_STATUS.get(status)
        if status == rle.BAD_CHARACTER:
            failure = ParseError, _format_token_error(body[position])
        elif cursor["population"] > MAX_RLE_CELLS:
            failure = (
                LimitError,
                f"RLE is limited to {MAX_RLE_CELLS:,} live cells: use macrocell (.mc)",
            )
        if failure:
            error_type, reason = failure
            line_offset = body.count("\n", 0, min(position, len(body.rstrip())))
            with add_line_context(first_line_number + line_offset):
                raise error_type(reason)
        chunk_pattern = create_pattern(
            convert.from_strips(*(array[:strip_count] for array in strips))
        )
        pattern = pattern | chunk_pattern if pattern else chunk_pattern
    return pattern, int(cursor["y"]) + 1
