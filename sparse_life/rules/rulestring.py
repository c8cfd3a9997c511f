"""Conversion between two-state rulestrings and truth tables.

A *neighbourhood* is a 3x3 square of cells as nine bits, in row-major order with the north-west cell
as the highest bit, as in Golly's MAP rules. A *truth table* is the set of neighbourhoods whose
centre cell is alive in the next generation.
"""

import base64
import re
from functools import lru_cache

from ..errors import ParseError

type TruthTable = frozenset[int]

NW, N, NE, W, CENTRE, E, SW, S, SE = (1 << bit for bit in reversed(range(9)))
NEIGHBOURHOODS = range(512)
MOORE_MASK = NW | N | NE | W | E | SW | S | SE

# A rulestring's suffix selects the neighbours that are counted.
_NEIGHBOUR_MASK_BY_SUFFIX = {"": MOORE_MASK, "H": MOORE_MASK & ~(NE | SW), "V": N | E | S | W}

# One arrangement from each class of Alan Hensel's notation, up to rotation and reflection.
_HENSEL_REPRESENTATIVES = {
    1: {"c": NE, "e": N},
    2: {"a": N | NE, "c": NE | SE, "e": N | E, "i": N | S, "k": N | SE, "n": NE | SW},
    3: {
        "a": N | NE | E,
        "c": NE | SE | SW,
        "e": N | E | S,
        "i": NE | E | SE,
        "j": N | E | SE,
        "k": N | E | SW,
        "n": N | NE | SE,
        "q": N | NE | SW,
        "r": N | NE | S,
        "y": N | SE | SW,
    },
    4: {
        "a": N | NE | E | SE,
        "c": NE | SE | SW | NW,
        "e": N | E | S | W,
        "i": N | NE | SE | S,
        "j": N | E | S | SW,
        "k": N | E | SE | SW,
        "n": NE | E | SE | SW,
        "q": N | NE | E | SW,
        "r": N | NE | E | S,
        "t": N | SE | S | SW,
        "w": NE | E | S | SW,
        "y": N | NE | SE | SW,
        "z": N | NE | S | SW,
    },
}

# Each rulestring regex has the groups `birth` and `survival`. Without B and S, survival is first.
_COUNTS_REGEX = r"(?>(?:\d(?:-?[aceijknqrtwyz]++)?)*)"
_RULESTRING_REGEXES = [
    re.compile(expression + r"(?:/[cg]?2)?(?P<suffix>[hv]?)", re.ASCII)
    for expression in (
        rf"b(?P<birth>{_COUNTS_REGEX})(?:[/_]s?|s|(?=[hv]?$))(?P<survival>{_COUNTS_REGEX})",
        rf"s(?P<survival>{_COUNTS_REGEX})(?:[/_]b?|b|(?=[hv]?$))(?P<birth>{_COUNTS_REGEX})",
        rf"(?P<survival>{_COUNTS_REGEX})[/_]b?(?P<birth>{_COUNTS_REGEX})",
    )
]
# The length of a MAP determines its neighbourhood.
_SUFFIX_BY_MAP_LENGTH = {86: "", 22: "H", 6: "V"}
# The cells that index a MAP's bits are in row-major order, highest bit first. The exception is a
# two-state hexagonal MAP, which Golly reads in this order.
_TWO_STATE_HEXAGONAL_ORDER = S, SE, W, CENTRE, E, NW, N
_MAX_RULESTRING_LENGTH = 300


def compute_symmetric_copies(arrangement: int) -> frozenset[int]:
    """Return the rotations and reflections of `arrangement`, a mask of Moore neighbours."""
    ring = N, NE, E, SE, S, SW, W, NW
    indices = [index for index, cell in enumerate(ring) if arrangement & cell]
    transforms = ((rotation, direction) for rotation in range(0, 8, 2) for direction in (1, -1))
    return frozenset(
        sum(ring[(rotation + direction * index) % 8] for index in indices)
        for rotation, direction in transforms
    )


def _compute_hensel_classes(count: int) -> dict[str, frozenset[int]]:
    """Map each Hensel letter for `count` live neighbours to the neighbourhoods that it covers."""
    complement_mask = MOORE_MASK if count > 4 else 0
    representatives = _HENSEL_REPRESENTATIVES.get(min(count, 8 - count), {})
    return {
        letter: compute_symmetric_copies(representative ^ complement_mask)
        for letter, representative in representatives.items()
    }


def _select_neighbourhoods(count: int, neighbour_mask: int) -> set[int]:
    """Return the dead-centre neighbourhoods with `count` live cells in `neighbour_mask`."""
    return {
        neighbourhood
        for neighbourhood in NEIGHBOURHOODS
        if not neighbourhood & CENTRE and (neighbourhood & neighbour_mask).bit_count() == count
    }


@lru_cache(maxsize=256)
def parse_truth_table(text: str, is_multistate: bool = False) -> TruthTable | None:
    """Parse a two-state rulestring, or return None if `text` is not one.

    `is_multistate` is True if `text` is part of a Generations, History or Super rulestring.
    """
    text = "".join(text.split())
    if text[:3].upper() == "MAP":
        return _parse_map(text[3:].rstrip("="), is_multistate)
    text = text.lower()[:_MAX_RULESTRING_LENGTH]
    if wolfram_match := re.fullmatch(r"w(\d{1,3})", text, re.ASCII):
        return _create_wolfram_table(int(wolfram_match[1]))
    for regex in _RULESTRING_REGEXES:
        if len(text) < _MAX_RULESTRING_LENGTH and (match := regex.fullmatch(text)):
            neighbour_mask = _NEIGHBOUR_MASK_BY_SUFFIX[match["suffix"].upper()]
            survivals = {
                neighbourhood | CENTRE
                for neighbourhood in _parse_counts(match["survival"], neighbour_mask)
            }
            return frozenset(_parse_counts(match["birth"], neighbour_mask) | survivals)
    return None


def _parse_counts(text: str, neighbour_mask: int) -> set[int]:
    selected_neighbourhoods: set[int] = set()
    for digit, negation, letters in re.findall(r"(\d)(-?)([a-z]*)", text):
        if int(digit) > neighbour_mask.bit_count():
            raise ParseError(f"a cell cannot have {digit} neighbours")
        if letters and neighbour_mask != MOORE_MASK:
            raise ParseError("Hensel letters cannot be used with H or V")
        classes = _compute_hensel_classes(int(digit))
        if invalid_letters := set(letters) - classes.keys():
            raise ParseError(f"Hensel notation has no {digit}{min(invalid_letters)}")
        letter_neighbourhoods = {
            arrangement for letter in letters for arrangement in classes[letter]
        }
        selected_neighbourhoods |= (
            letter_neighbourhoods
            if letters and not negation
            else _select_neighbourhoods(int(digit), neighbour_mask) - letter_neighbourhoods
        )
    return selected_neighbourhoods


def parse_neighbourhood_suffix(rulestring: str) -> str:
    """Return the suffix of a valid `rulestring`: "H" (hexagonal), "V" (von Neumann) or ""."""
    text = "".join(rulestring.upper().split())
    if text.startswith("MAP"):
        return _SUFFIX_BY_MAP_LENGTH[len(text[3:].rstrip("="))]
    return text[-1] if text[-1] in _NEIGHBOUR_MASK_BY_SUFFIX else ""


def _get_row_major_cells(suffix: str) -> tuple[int, ...]:
    cells = NW, N, NE, W, CENTRE, E, SW, S, SE
    return tuple(cell for cell in cells if cell & (_NEIGHBOUR_MASK_BY_SUFFIX[suffix] | CENTRE))


def _get_map_order(suffix: str, is_multistate: bool) -> tuple[int, ...]:
    is_two_state_hexagonal = suffix == "H" and not is_multistate
    return _TWO_STATE_HEXAGONAL_ORDER if is_two_state_hexagonal else _get_row_major_cells(suffix)


def _compute_map_index(neighbourhood: int, cells: tuple[int, ...]) -> int:
    return sum(1 << index for index, cell in enumerate(reversed(cells)) if neighbourhood & cell)


def _parse_map(code: str, is_multistate: bool) -> TruthTable:
    if len(code) not in _SUFFIX_BY_MAP_LENGTH or not re.fullmatch(r"[A-Za-z0-9+/]*", code):
        raise ParseError("MAP takes 86, 22 or 6 characters of base64")
    bits = "".join(f"{byte:08b}" for byte in base64.b64decode(code + "=="))
    cells = _get_map_order(_SUFFIX_BY_MAP_LENGTH[len(code)], is_multistate)
    return frozenset(
        neighbourhood
        for neighbourhood in NEIGHBOURHOODS
        if bits[_compute_map_index(neighbourhood, cells)] == "1"
    )


def _create_wolfram_table(wolfram_number: int) -> TruthTable:
    """Return the truth table that draws rule `wolfram_number`, one new row per generation."""
    if wolfram_number > 255:
        raise ParseError("a Wolfram rule is numbered from 0 to 255")
    return frozenset(
        neighbourhood
        for neighbourhood in NEIGHBOURHOODS
        if neighbourhood & CENTRE or wolfram_number >> (neighbourhood >> 6) & 1
    )


@lru_cache(maxsize=256)
def format_truth_table(table: TruthTable) -> str:
    """Return the canonical rulestring of `table`, preferring B/S, then W, then MAP notation."""
    rulestrings = [_format_birth_survival(table, suffix) for suffix in _NEIGHBOUR_MASK_BY_SUFFIX]
    for rulestring in sorted(
        rulestrings, key=str.isupper, reverse=True
    ):  # Try Hensel's letters last.
        if parse_truth_table(rulestring) == table:
            return rulestring
    wolfram_number = sum(1 << top_row for top_row in range(8) if top_row << 6 in table)
    return (
        f"W{wolfram_number}"
        if _create_wolfram_table(wolfram_number) == table
        else format_map(table, "")
    )


@lru_cache(maxsize=256)
def format_rulestring(table: TruthTable, suffix: str) -> str:
    """Format `table` in B/S or else MAP notation, for the neighbourhood `suffix`."""
    rulestring = _format_birth_survival(table, suffix)
    return rulestring if parse_truth_table(rulestring) == table else format_map(table, suffix)


@lru_cache(maxsize=256)
def format_map(table: TruthTable, suffix: str, is_multistate: bool = True) -> str:
    """Return `table` in MAP notation, over the neighbours that `suffix` names."""
    cells = _get_map_order(suffix, is_multistate)
    size = 1 << len(cells)
    indices = {_compute_map_index(neighbourhood, cells) for neighbourhood in table}
    bits = sum(1 << size - 1 - index for index in indices)
    return "MAP" + base64.b64encode(bits.to_bytes(size // 8)).decode().rstrip("=")


def _format_birth_survival(table: TruthTable, suffix: str) -> str:
    birth, survival = (
        _format_counts(table, state, _NEIGHBOUR_MASK_BY_SUFFIX[suffix]) for state in (0, CENTRE)
    )
    return f"B{birth}/S{survival}{suffix}"


def _format_counts(table: TruthTable, state: int, neighbour_mask: int) -> str:
    """Format the birth (`state` 0) or survival (CENTRE) counts. The caller checks exactness."""
    rulestring = ""
    for count in range(neighbour_mask.bit_count() + 1):
        classes = _compute_hensel_classes(count) if neighbour_mask == MOORE_MASK else {}
        present_letters = "".join(
            letter for letter in classes if min(classes[letter]) | state in table
        )
        absent_letters = "".join(letter for letter in classes if letter not in present_letters)
        if present_letters and absent_letters:
            rulestring += f"{count}{min(present_letters, '-' + absent_letters, key=len)}"
        elif min(_select_neighbourhoods(count, neighbour_mask)) | state in table:
            rulestring += str(count)
    return rulestring


@lru_cache(maxsize=256)
def get_life_like_counts(table: TruthTable) -> tuple[frozenset[int], frozenset[int]] | None:
    """Return the neighbour counts for birth and survival, or None if the rule is not Life-like."""
    match = re.fullmatch(r"B(\d*)/S(\d*)", format_truth_table(table))
    return (frozenset(map(int, match[1])), frozenset(map(int, match[2]))) if match else None


def is_isotropic(table: TruthTable) -> bool:
    """Return True if `table` is invariant under rotation and reflection."""
    return all(
        variant | neighbourhood & CENTRE in table
        for neighbourhood in table
        for variant in compute_symmetric_copies(neighbourhood & MOORE_MASK)
    )
