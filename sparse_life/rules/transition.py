"""The interface of every rule family: a cell's next state as a function of its neighbours."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from enum import Enum, auto
from functools import lru_cache

from ..geometry import Cell
from .logic import BitPlanes, BitVector, CellAccessor
from .rulestring import TruthTable
from .topology import Topology

type NeighbourCounts = tuple[frozenset[int], frozenset[int]]  # (birth, survival)
type Colour = tuple[int, int, int]

MAX_STATES = 256

# The (dx, dy) of a cell and its eight neighbours, in row-major order.
NEIGHBOURHOOD_OFFSETS = tuple((dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1))
MOORE_NEIGHBOURS = tuple((dx, dy) for dx, dy in NEIGHBOURHOOD_OFFSETS if dx or dy)
HEXAGONAL_NEIGHBOURS = tuple((dx, dy) for dx, dy in MOORE_NEIGHBOURS if dx != -dy)
VON_NEUMANN_NEIGHBOURS = tuple((dx, dy) for dx, dy in MOORE_NEIGHBOURS if not dx or not dy)


class EvaluationMethod(Enum):
    """How the engines compute a rule. `engines.backends` has an implementation of each method."""

    TRUTH_TABLE = auto()  # Two states, and the same table in every generation.
    LOGIC = auto()  # A `LogicTransition`.
    RULE_FILE = auto()  # A table or a tree of transitions.
    CALLBACK = auto()  # The kernels call `compute_next_state` for each uncached neighbourhood.
    RANGE_COUNTS = auto()  # Weighted neighbour counts over a long range.
    REFERENCE_ONLY = auto()  # Supported only by the sets engine.


class Transition(ABC):
    """An immutable transition function, whose `str` is its canonical rulestring.

    A cell in state 0 whose neighbours are all in state 0 must stay in state 0, so that the engines
    can skip empty regions.
    """

    @classmethod
    @abstractmethod
    def parse(cls, text: str) -> Transition | None:
        """Parse `text`. Return None if it is of another family; raise an error if it is invalid."""

    @abstractmethod
    def compute_next_state(self, state: int, neighbours: Sequence[int], generation: int) -> int:
        """Return a cell's next state. `neighbours` has the states at `neighbour_offsets`."""

    @property
    def evaluation_method(self) -> EvaluationMethod:
        """The fastest method by which the engines can compute the rule."""
        return (
            EvaluationMethod.CALLBACK
            if self.radius == 1 and not self.is_alternating
            else EvaluationMethod.REFERENCE_ONLY
        )

    @property
    def states(self) -> int:
        return 2

    @property
    def plane_count(self) -> int:
        """The number of bits in a state."""
        return (self.states - 1).bit_length()

    @property
    def neighbour_offsets(self) -> Sequence[Cell]:
        """The (dx, dy) of each neighbour of a cell."""
        return MOORE_NEIGHBOURS

    @property
    def radius(self) -> int:
        """The Chebyshev distance from a cell to its farthest neighbour."""
        return _compute_radius(tuple(self.neighbour_offsets))

    @property
    def is_hexagonal(self) -> bool:
        return self.radius == 1 and set(self.neighbour_offsets) == set(HEXAGONAL_NEIGHBOURS)

    @property
    def life_like_counts(self) -> NeighbourCounts | None:
        """The neighbour counts for birth and survival if the rule is Life-like, or else None."""
        return None

    @property
    def has_b0(self) -> bool:
        """True if a dead cell with no live neighbours is born."""
        return False

    @property
    def is_alternating(self) -> bool:
        """True if the rule differs between even and odd generations."""
        return False

    @property
    def has_markings(self) -> bool:
        """True if states encode markings, so that only the odd states are alive."""
        return False

    @property
    def unmarked_transition(self) -> Transition:
        """The same rule without its markings."""
        return self

    @property
    def two_state_table(self) -> TruthTable | None:
        """The truth table of a two-state rule without B0, or None for any other rule."""
        return None

    @property
    def file_text(self) -> str:
        """The text of the rule's file, or "" if it has none."""
        return ""

    @property
    def colours(self) -> Mapping[int, Colour]:
        """Golly's colour for each state. A missing state is drawn in the default live colour."""
        return {}

    @property
    def state_names(self) -> Mapping[int, str]:
        return {0: "dead", 1: "alive"}

    @property
    def golly_rulestring(self) -> str:
        """A rulestring with the same meaning in Golly: `str(self)` unless overridden."""
        return str(self)

    def restrict_states(self, states: Collection[int]) -> Transition:
        """Return a possibly faster rule that is equivalent on patterns that have only `states`."""
        return self

    def validate_topology(self, topology: Topology) -> None:  # noqa: B027
        """Raise `UnsupportedError` if the rule cannot run on `topology`."""


class LogicTransition(Transition):
    """A rule that is compiled to Boolean logic: `compute_live_mask`, then `compute_next_planes`."""

    @property
    def evaluation_method(self) -> EvaluationMethod:
        return EvaluationMethod.LOGIC if self.radius == 1 else EvaluationMethod.REFERENCE_ONLY

    @abstractmethod
    def compute_live_mask(self, cells: CellAccessor, generation: int) -> BitVector:
        """Return the mask of births and survivals. `cells(dx, dy)` returns a neighbour's planes."""

    def compute_next_planes(self, cells: CellAccessor, live_mask: BitVector) -> BitPlanes:
        """Return the bit planes of the next states. `live_mask` marks births and survivals."""
        return [live_mask]


def create_gradient(
    first_colour: Colour, last_colour: Colour, state_count: int
) -> dict[int, Colour]:
    """Return colours for states 1 and above, interpolated from `first_colour` to `last_colour`."""
    step_count = max(state_count - 2, 1)
    colours = (
        [
            start + (end - start) * step // step_count
            for start, end in zip(first_colour, last_colour, strict=True)
        ]
        for step in range(state_count - 1)
    )
    return {state: (red, green, blue) for state, (red, green, blue) in enumerate(colours, 1)}


def get_default_colours(state_count: int) -> dict[int, Colour]:
    """Return Golly's default colours, from red to yellow. A two-state rule gets none."""
    return create_gradient((255, 0, 0), (255, 255, 0), state_count) if state_count > 2 else {}


@lru_cache(maxsize=64)
def _compute_radius(offsets: tuple[Cell, ...]) -> int:
    return max(abs(distance) for offset in offsets for distance in offset)
