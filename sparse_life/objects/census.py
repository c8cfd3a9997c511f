"""The census: counts of the objects that a pattern settles into."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ..chance import DETERMINISTIC_CHANCE
from ..errors import ArgumentError, SparseLifeWarning, quote_value
from ..kernels.arena.classification import REPLICATING, SETTLED, STILL_GROWING, TOO_LARGE, UNSETTLED
from ..kernels.arena.patches import STRIDE
from ..pattern import Pattern
from ..runtime.arrays import Array
from ..simulation import Simulation, as_simulation
from ..values.limits import MAX_SERIES_GENERATIONS
from ..values.validation import IntegerLike, validate_integer
from .arena_analyser import acquire_analyser
from .arena_cells import convert_to_arena_cells
from .ash import Ash
from .bounded.census import take_bounded_census
from .names import format_object_counts, sort_by_count
from .rule_validation import convert_to_two_state_simulation

DEFAULT_CENSUS_LIMIT = 1 << 16  # Exceeds the longest known lifespan of a 16x16 soup.
NOISE_IGNORED_WARNING = "the probability was ignored: the result is for a run with no noise"

# Catagolue's codes for a pattern that does not settle.
CODE_BY_OUTCOME = {
    TOO_LARGE: "zz_EXPLOSIVE",
    STILL_GROWING: "zz_LINEAR",
    UNSETTLED: "PATHOLOGICAL",
    REPLICATING: "zz_REPLICATOR",
}
OUTCOME_DESCRIPTIONS = {
    "zz_EXPLOSIVE": "it explodes",
    "zz_LINEAR": "it keeps growing",
    "zz_REPLICATOR": "it replicates",
    "PATHOLOGICAL": "it has not settled",
}


@dataclass(frozen=True, eq=False)
class Census:
    """The objects that a pattern settles into, as returned by `census`.

    `str` formats the counts as text, such as "8 blocks, 6 gliders".

    Attributes:
        objects: The count for each apgcode, in descending order of count. If the pattern has not
            `settled`, the only code is `zz_EXPLOSIVE`, `zz_LINEAR` or `PATHOLOGICAL`.
    """

    objects: Mapping[str, int]
    # The remaining fields are internal.
    ash: Ash | None = field(repr=False)
    _start: Array = field(repr=False)
    _first_generation: int = field(repr=False)
    ash_after: int = field(repr=False)  # The number of generations from `_start` to `ash`.
    _rough_lifespan: int = field(default=0, repr=False)
    # A bounded board has no `ash`, so its `generation` is computed together with `objects`.
    _bounded_generation: int | None = field(default=None, repr=False)

    @property
    def settled(self) -> bool:
        """True if the pattern became periodic objects that never interact."""
        return self.ash is not None or self._bounded_generation is not None

    @cached_property
    def generation(self) -> int | None:
        """The generation at which the pattern settled, or None. It is computed on first use."""
        if self.ash is None:
            return self._bounded_generation
        lifespan = self.ash.compute_lifespan(self._start, self.ash_after, self._rough_lifespan)
        return self._first_generation + lifespan

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Census):
            return NotImplemented
        return self.objects == other.objects and self.generation == other.generation

    def __hash__(self) -> int:
        return hash(frozenset(self.objects.items()))

    def __str__(self) -> str:
        return (
            format_object_counts(self.objects)
            if self.settled
            else OUTCOME_DESCRIPTIONS[next(iter(self.objects))]
        )


def validate_generation_limit(limit: IntegerLike) -> int:
    limit = validate_integer(limit, "limit")
    if not 1 <= limit <= MAX_SERIES_GENERATIONS:
        raise ArgumentError(
            f"limit must be from 1 to {MAX_SERIES_GENERATIONS:,}, got {quote_value(limit)}"
        )
    return limit


def warn_noise_ignored(simulation: Simulation) -> None:
    """Issue a SparseLifeWarning that the probability is ignored, if `simulation` is noisy."""
    if not simulation.chance.is_deterministic:
        warnings.warn(NOISE_IGNORED_WARNING, SparseLifeWarning, stacklevel=3)


def census(subject: Simulation | Pattern, *, limit: IntegerLike = DEFAULT_CENSUS_LIMIT) -> Census:
    """Run a pattern without noise until it settles, and count its objects as Catagolue does.

    On a bounded board, a cluster that depends on an edge is counted as `ov_s` followed by its
    population, or `ov_p` followed by its period.

    Args:
        subject: The pattern to run. A `Pattern` runs under Life.
        limit: The approximate maximum number of generations to run, from 1 to 10,000,000.

    Returns:
        A `Census`, with the count for each apgcode and the generation at which the pattern settled.

    Raises:
        ArgumentError: If `subject` is not a pattern, or `limit` is out of range.
        UnsupportedError: If the rule is neither an isotropic two-state rule without B0 nor its
            History or Super form.
        LimitError: If the pattern has over 2^22 cells, or is over 2^50 cells across.

    Example:
        >>> census(load("r-pentomino")).objects["xq4_153"]
        6
    """
    limit = validate_generation_limit(limit)
    start = convert_to_two_state_simulation(as_simulation(subject), "a census", allow_bounded=True)
    warn_noise_ignored(start)
    cells, origin = convert_to_arena_cells(start.pattern)
    if start.rule.topology.is_bounded:
        counts, generation = take_bounded_census(start.replace(chance=DETERMINISTIC_CHANCE), limit)
        objects = sort_by_count(counts)
        return Census(objects, None, cells, start.generation, 0, _bounded_generation=generation)
    with acquire_analyser(start.rule, cells) as analyser:
        progress = analyser.stabilise_cells(cells, limit)
        if progress["outcome"] != SETTLED:
            return Census(
                {CODE_BY_OUTCOME[int(progress["outcome"])]: 1}, None, cells, start.generation, 0
            )
        ash = Ash(start.rule, *analyser.copy_clusters(), origin)
    ash_generation = int(progress["window_start"]) * STRIDE
    estimated_lifespan = int(progress["lifespan"]) + STRIDE
    objects = sort_by_count(ash.count_objects())
    return Census(objects, ash, cells, start.generation, ash_generation, estimated_lifespan)
