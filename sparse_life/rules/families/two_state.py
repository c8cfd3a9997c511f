"""Two-state rules on the 3x3 neighbourhood: Life-like, isotropic and MAP rules."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from ...geometry import Cell
from ..logic import BitVector, CellAccessor, count_set_terms, match_values
from ..rulestring import (
    NEIGHBOURHOODS,
    TruthTable,
    format_rulestring,
    format_truth_table,
    get_life_like_counts,
    parse_neighbourhood_suffix,
    parse_truth_table,
)
from ..transition import (
    HEXAGONAL_NEIGHBOURS,
    MOORE_NEIGHBOURS,
    NEIGHBOURHOOD_OFFSETS,
    VON_NEUMANN_NEIGHBOURS,
    EvaluationMethod,
    LogicTransition,
    NeighbourCounts,
)

NEIGHBOURS_BY_SUFFIX = {
    "": MOORE_NEIGHBOURS,
    "H": HEXAGONAL_NEIGHBOURS,
    "V": VON_NEUMANN_NEIGHBOURS,
}

_FULL_NEIGHBOURHOOD = NEIGHBOURHOODS[-1]
_OFFSETS_BY_BIT = NEIGHBOURHOOD_OFFSETS[::-1]  # The lowest bit is the south-east neighbour.
# One of these orders of a neighbourhood's bits usually gives a small decision diagram.
_BIT_ORDERS = (
    (4, 8, 7, 6, 3, 0, 1, 2, 5),
    (8, 7, 6, 3, 0, 1, 2, 5, 4),
    (4, 7, 1, 5, 3, 8, 0, 6, 2),
    (4, 8, 0, 6, 2, 7, 1, 5, 3),
    (7, 1, 5, 3, 8, 0, 6, 2, 4),
)


@dataclass(frozen=True)
class TwoStateTransition(LogicTransition):
    """A two-state rule that is defined by an arbitrary truth table, with or without B0.

    Under B0 the entire background is born. As in Golly, the complement is stored while the
    background is alive: permanently if it survives, and otherwise in odd generations.
    """

    truth_table: TruthTable
    # W0 and W255 equal B/S rules, so only the original rulestring identifies them as W rules.
    given_spelling: str = field(default="", compare=False, repr=False)

    @classmethod
    def parse(cls, text: str, is_multistate: bool = False) -> TwoStateTransition | None:
        truth_table = parse_truth_table(text, is_multistate)
        return None if truth_table is None else cls(truth_table, "".join(text.upper().split()))

    def compute_next_state(self, state: int, neighbours: Sequence[int], generation: int) -> int:
        state_by_offset = dict(zip(self.neighbour_offsets, neighbours, strict=True)) | {
            (0, 0): state
        }
        neighbourhood = sum(
            state_by_offset.get(offset, 0) << bit for bit, offset in enumerate(_OFFSETS_BY_BIT)
        )
        return int(neighbourhood in self.get_stored_table(generation))

    def get_stored_table(self, generation: int) -> TruthTable:
        """Return the truth table for `generation`, adjusted where B0 stores the complement."""
        return _compute_stored_table(self.truth_table, generation % 2)

    def compute_live_mask(self, cells: CellAccessor, generation: int) -> BitVector:
        return apply_truth_table(self.get_stored_table(generation), cells)

    @property
    def evaluation_method(self) -> EvaluationMethod:
        return EvaluationMethod.LOGIC if self.is_alternating else EvaluationMethod.TRUTH_TABLE

    @property
    def two_state_table(self) -> TruthTable | None:
        return None if self.has_b0 else self.truth_table

    @property
    def neighbour_offsets(self) -> Sequence[Cell]:
        return NEIGHBOURS_BY_SUFFIX[self.suffix]

    @property
    def suffix(self) -> str:
        """The neighbourhood's letter: "H" for hexagonal, "V" for von Neumann, "" for Moore."""
        return parse_neighbourhood_suffix(str(self))

    @property
    def life_like_counts(self) -> NeighbourCounts | None:
        return get_life_like_counts(self.truth_table)

    @property
    def has_b0(self) -> bool:
        return 0 in self.truth_table

    @property
    def is_alternating(self) -> bool:
        return self.has_b0 and _FULL_NEIGHBOURHOOD not in self.truth_table

    @property
    def is_life(self) -> bool:
        return self.life_like_counts == (frozenset({3}), frozenset({2, 3}))

    def __str__(self) -> str:
        return format_truth_table(self.truth_table)

    @property
    def golly_rulestring(self) -> str:
        """The canonical rulestring, except that a Wolfram rule with B0 is a MAP for Golly."""
        return format_rulestring(self.truth_table, self.suffix) if self.has_b0 else str(self)


@lru_cache(maxsize=256)
def _compute_stored_table(table: TruthTable, parity: int) -> TruthTable:
    if 0 not in table:
        return table
    is_input_inverted = _FULL_NEIGHBOURHOOD in table or parity
    is_output_inverted = _FULL_NEIGHBOURHOOD in table or not parity
    return frozenset(
        neighbourhood
        for neighbourhood in NEIGHBOURHOODS
        if (neighbourhood ^ _FULL_NEIGHBOURHOOD * is_input_inverted in table) != is_output_inverted
    )


def apply_truth_table(table: TruthTable, cells: CellAccessor) -> BitVector:
    """Return the mask of the `cells` that are alive after applying `table` to plane 0."""
    if not (counts := get_life_like_counts(table)):
        return match_values([cells(*offset)[0] for offset in _OFFSETS_BY_BIT], table, _BIT_ORDERS)
    count_planes = count_set_terms([cells(*offset)[0] for offset in MOORE_NEIGHBOURS])
    birth, survival = counts
    # The centre cell is bit 0. A count of 8 has the same three low bits as a count of 0.
    values = {2 * count for count in birth} | {2 * count + 1 for count in survival}
    if (0 in birth, 0 in survival) == (8 in birth, 8 in survival):
        count_planes = count_planes[:3]
    return match_values([cells(0, 0)[0], *count_planes], values)
