"""Larger than Life, and HROT: rules that count the live cells within a range of up to 500."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from ...errors import ParseError, UnsupportedError
from ...geometry import Cell
from ...runtime.arrays import Array
from ..topology import Topology
from ..transition import MAX_STATES, Colour, EvaluationMethod, Transition, get_default_colours
from .generations import compute_aged_state, get_age_state_names

type Intervals = tuple[tuple[int, int], ...]  # Inclusive (min, max) counts, ascending.

MAX_RADIUS = 500
_MAX_INTERVALS = 1000
_MAX_NEIGHBOUR_COUNT = 10**9

# For each letter after N, a predicate that selects the neighbours within |x|, |y| <= r.
_NEIGHBOURHOOD_SHAPES: dict[str, Callable[[Array, Array, int], Array]] = {
    "M": lambda x, y, r: abs(x) <= r,
    "N": lambda x, y, r: abs(x) + abs(y) <= r,
    "C": lambda x, y, r: x * x + y * y <= r * r + r,
    "2": lambda x, y, r: x * x + y * y <= r * r,
    "B": lambda x, y, r: (x + y) % 2 == 1,
    "D": lambda x, y, r: (x + y) % 2 == 0,
    "+": lambda x, y, r: x * y == 0,
    "X": lambda x, y, r: abs(x) == abs(y),
    "*": lambda x, y, r: (x * y == 0) | (abs(x) == abs(y)),
    "#": lambda x, y, r: (abs(x) == 1) | (abs(y) == 1),
    "H": lambda x, y, r: abs(x - y) <= r,
}
_UNSUPPORTED_SHAPES = {"A": "asterisk", "3": "tripod", "L": "triangular", "G": "Gaussian"}
_RULESTRING_REGEX = re.compile(
    r"R(?P<radius>\d{1,9}),C(?P<states>\d{1,9})(?:,M(?P<middle>[01]))?"
    r",S(?P<survival>[-.,\d]*),B(?P<birth>[-.,\d]*?)(?:,N(?P<shape>.+))?",
    re.ASCII,
)
_EVANS_NOTATION_REGEX = re.compile(r"(\d{1,9}),(\d{1,9}),(\d{1,9}),(\d{1,9}),(\d{1,9})", re.ASCII)
# Catagolue's notations: r5b34t45s34t58 has two intervals, and r2b0000c0s0001e0 two bit masks.
_CATAGOLUE_NOTATION_REGEX = re.compile(
    r"(?:G(?P<states>\d{1,9}))?R(?P<radius>\d{1,3})"
    r"(?:B(?P<birth>\d{1,8}T\d{1,8})S(?P<survival>\d{1,8}T\d{1,8})"
    r"|B(?P<birth_mask>[\dA-F]{1,999})S(?P<survival_mask>[\dA-F]{1,999})(?P<zero>Z?))",
    re.ASCII,
)


@dataclass(frozen=True)
class LargerThanLifeTransition(Transition):
    """A rule whose births and survivals depend on a weighted count of the cells in a range.

    Cells age as in `GenerationsTransition`. Under B0, the complement is stored as in
    `TwoStateTransition`.
    """

    reach: int  # The radius. Pickles store this field name.
    state_count: int
    birth: Intervals
    survival: Intervals  # The cell itself counts only if `shape` gives it a weight.
    shape: str  # The text after N in the rulestring.
    given_spelling: str = field(default="", compare=False, repr=False)  # For Golly's `getrule`.

    @classmethod
    def parse(cls, text: str) -> LargerThanLifeTransition | None:
        text = "".join(text.upper().split())
        if evans_match := _EVANS_NOTATION_REGEX.fullmatch(text):
            text = "R{0},C0,M1,S{3}..{4},B{1}..{2}".format(*evans_match.groups())
        elif catagolue_match := _CATAGOLUE_NOTATION_REGEX.fullmatch(text):
            text = _convert_catagolue_notation(catagolue_match)
        if not (match := _RULESTRING_REGEX.fullmatch(text)):
            if re.match(r"R\d+,", text):
                raise ParseError(
                    "expected a Larger than Life rulestring like R5,C0,M1,S34..58,B34..45,NM"
                )
            return None
        radius = int(match["radius"])
        state_count = int(match["states"])
        shape = match["shape"] or "M"
        if not 1 <= radius <= MAX_RADIUS or state_count > MAX_STATES:
            raise ParseError(
                f"the range must be from 1 to {MAX_RADIUS}, with at most {MAX_STATES} states"
            )
        _compute_weights(shape, radius)  # Raises an error for an invalid shape.
        centre_count = match["middle"] == "1" and not shape.startswith("W")
        birth = _parse_intervals(match["birth"], 0)
        survival = _parse_intervals(match["survival"], centre_count)
        transition = cls(radius, max(state_count, 2), birth, survival, shape, text)
        if transition.has_b0 and state_count > 2:
            raise UnsupportedError("B0 cannot be used with more than two states")
        return transition

    def compute_next_state(self, state: int, neighbours: Sequence[int], generation: int) -> int:
        weights = self.weights[self.weights != 0].tolist()
        count = sum(
            weight for weight, neighbour in zip(weights, neighbours, strict=True) if neighbour == 1
        )
        is_alive_next = _contains_count(self.get_stored_intervals(generation)[state == 1], count)
        return compute_aged_state(state, is_alive_next, self.states)

    def get_stored_intervals(self, generation: int) -> tuple[Intervals, Intervals]:
        """Return the birth and survival counts, adjusted where B0 stores the complement."""
        birth = self.birth
        survival = self.survival
        if not self.has_b0:
            return birth, survival
        if not self.is_alternating or generation % 2:  # The complement is stored before the step.
            total_weight = int(self.weights.sum())
            birth, survival = (
                tuple(
                    (total_weight - last, total_weight - first)
                    for first, last in reversed(intervals)
                )
                for intervals in (survival, birth)
            )
        if not self.is_alternating or not generation % 2:  # The complement is stored after it.
            birth, survival = _complement_intervals(birth), _complement_intervals(survival)
        return birth, survival

    @property
    def weights(self) -> Array:
        """Return the weight of a live cell at each offset, as [radius + dy, radius + dx]."""
        return _compute_weights(self.shape, self.radius)

    @property
    def neighbour_offsets(self) -> Sequence[Cell]:
        return [(dx, dy) for dy, dx in (np.argwhere(self.weights) - self.radius).tolist()]

    def validate_topology(self, topology: Topology) -> None:
        if topology.has_twist_or_shift:
            raise UnsupportedError(f"Larger than Life cannot run on a {topology.name}")
        if any(0 < side < 2 * self.radius for side in (topology.width, topology.height)):
            raise UnsupportedError("each side of the board must be at least twice the range")

    @property
    def evaluation_method(self) -> EvaluationMethod:
        return EvaluationMethod.RANGE_COUNTS

    @property
    def states(self) -> int:
        return self.state_count

    @property
    def radius(self) -> int:
        return self.reach

    @property
    def is_hexagonal(self) -> bool:
        return self.shape == "H"

    @property
    def has_b0(self) -> bool:
        return _contains_count(self.birth, 0)

    @property
    def is_alternating(self) -> bool:
        return self.has_b0 and not _contains_count(self.survival, int(self.weights.sum()))

    @property
    def colours(self) -> Mapping[int, Colour]:
        return get_default_colours(self.states)

    @property
    def state_names(self) -> Mapping[int, str]:
        return get_age_state_names(self.states)

    def __str__(self) -> str:
        """Return the rulestring in MCell notation, which every Golly reads, or else in HROT."""
        if len(self.birth) == len(self.survival) == 1 and self.shape in ("M", "N", "C"):
            [(min_birth, max_birth)] = self.birth
            [(min_survival, max_survival)] = self.survival
            counts = f"M1,S{min_survival + 1}..{max_survival + 1},B{min_birth}..{max_birth}"
            return f"R{self.radius},C{self.states * (self.states > 2)},{counts},N{self.shape}"
        return self.format_hrot()

    @property
    def golly_rulestring(self) -> str:
        """The rulestring for Golly, which rejects unreachable counts and misruns M1 with B0."""
        max_count = int(self.weights.clip(min=0).sum())
        birth, survival = (
            tuple((first, min(last, max_count)) for first, last in intervals if first <= max_count)
            for intervals in (self.birth, self.survival)
        )
        clipped_transition = replace(self, birth=birth, survival=survival)
        return clipped_transition.format_hrot() if self.has_b0 else str(clipped_transition)

    def format_hrot(self) -> str:
        survival, birth = (
            ",".join(f"{first}-{last}" if last > first else str(first) for first, last in intervals)
            for intervals in (self.survival, self.birth)
        )
        shape = "" if self.shape == "M" else f",N{self.shape}"
        return f"R{self.radius},C{self.states},S{survival},B{birth}{shape}"


def _convert_catagolue_notation(match: re.Match[str]) -> str:
    """Convert a `match` of `_CATAGOLUE_NOTATION_REGEX` to a comma-separated rulestring."""
    radius = int(match["radius"])
    prefix = f"R{radius},C{match['states'] or 0}"
    if match["birth"]:
        return f"{prefix},M1,S{match['survival']},B{match['birth']}".replace("T", "..")
    digit_count = radius * (radius + 1)
    if not len(match["birth_mask"]) == len(match["survival_mask"]) == digit_count:
        raise ParseError(
            f"at range {radius}, Catagolue's HROT notation takes {digit_count:,} hexadecimal digits"
            " after each of b and s"
        )
    # Bit 0 of a mask denotes one neighbour, and the suffix z adds survival with no neighbours.
    birth_mask = int(match["birth_mask"], 16) << 1
    survival_mask = int(match["survival_mask"], 16) << 1 | bool(match["zero"])
    birth, survival = (
        ",".join(str(count) for count in range(mask.bit_length()) if mask >> count & 1)
        for mask in (birth_mask, survival_mask)
    )
    return f"{prefix},S{survival},B{birth}"


def _contains_count(intervals: Intervals, count: int) -> bool:
    return any(first <= count <= last for first, last in intervals)


def _complement_intervals(intervals: Intervals) -> Intervals:
    lower_bounds = [-_MAX_NEIGHBOUR_COUNT, *(last + 1 for _, last in intervals)]
    upper_bounds = [*(first - 1 for first, _ in intervals), _MAX_NEIGHBOUR_COUNT]
    return tuple(
        (first, last)
        for first, last in zip(lower_bounds, upper_bounds, strict=True)
        if first <= last
    )


def _parse_intervals(text: str, centre_count: int) -> Intervals:
    """Parse counts such as `0,7-12` or `34..58` into merged intervals, minus `centre_count`."""
    item_matches = [
        re.fullmatch(r"(\d{1,8})(?:(?:-|\.\.)(\d{1,8}))?", item) for item in text.split(",") if item
    ]
    if not all(item_matches) or len(item_matches) > _MAX_INTERVALS:
        raise ParseError(f"expected at most {_MAX_INTERVALS:,} counts, like 3,7-12 or 34..58")
    merged_intervals: list[tuple[int, int]] = []
    for first, last in sorted(
        (int(item[1]), int(item[2] or item[1])) for item in item_matches if item
    ):
        if first > last:
            raise ParseError(f"the interval from {first} to {last} must be in ascending order")
        first, last = max(first - centre_count, 0), last - centre_count
        if merged_intervals and first <= merged_intervals[-1][1] + 1:
            merged_intervals[-1] = merged_intervals[-1][0], max(last, merged_intervals[-1][1])
        elif first <= last:
            merged_intervals.append((first, last))
    return tuple(merged_intervals)


@lru_cache(maxsize=8)
def _compute_weights(shape: str, radius: int) -> Array:
    side = 2 * radius + 1
    shape_letter = shape[0]
    digits = shape[1:]
    area = side * side
    if shape_letter in _UNSUPPORTED_SHAPES:
        raise UnsupportedError(
            f"the {_UNSUPPORTED_SHAPES[shape_letter]} neighbourhood is not supported"
        )
    if shape_letter in "@W" and not re.fullmatch(r"[0-9A-F]*", digits):
        raise UnsupportedError("state weights and grid suffixes are not supported")
    if shape_letter == "@" and 4 * len(digits) == area - 1:
        bits = np.unpackbits(np.frombuffer(bytes.fromhex(digits), np.uint8))
        return np.insert(bits, area // 2, 0).astype(np.int32).reshape(side, side)
    if shape_letter == "W" and len(digits) in (area, 2 * area):
        octets = digits if len(digits) > area else "".join("0" + digit for digit in digits)
        values = np.frombuffer(bytes.fromhex(octets), np.uint8).astype(np.int32)
        sign = 128 if len(digits) > area else 8
        return np.where(values & sign, sign - values, values).reshape(side, side)
    if shape_letter in "@W":
        expected_length = f"{area // 4:,}" if shape_letter == "@" else f"{area:,} or {2 * area:,}"
        raise ParseError(
            f"at range {radius}, N{shape_letter} takes {expected_length} hexadecimal digits"
        )
    if shape not in _NEIGHBOURHOOD_SHAPES:
        raise ParseError(
            f"the neighbourhood must be N and one of {''.join(_NEIGHBOURHOOD_SHAPES)}, @ or W"
        )
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    weights: Array = (_NEIGHBOURHOOD_SHAPES[shape](x, y, radius) & ((x != 0) | (y != 0))).astype(
        np.int32
    )
    return weights
