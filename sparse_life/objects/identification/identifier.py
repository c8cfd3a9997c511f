"""The implementation of `identify`: single steps, a census, period search and growth sampling."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from ...chance import DETERMINISTIC_CHANCE
from ...change_counts import ChangeCounts, compute_change_counts
from ...errors import ArgumentError, MemoryLimitError
from ...pattern import Pattern, get_split_error
from ...rule_change import strip_markings
from ...runtime.progress import Deadline, DeadlineExceededError, scale_progress, suppress_progress
from ...simulation import Simulation, as_simulation
from ...values.validation import IntegerLike, validate_generations
from ..arena_analyser import ArenaOverflowError, acquire_analyser, get_default_analyser
from ..arena_cells import convert_to_arena_cells
from ..ash import find_settled_ash
from ..census import census, validate_generation_limit, warn_noise_ignored
from ..cycle import Cycle
from ..names import sort_by_count
from ..period_detection import detect_cycle_from_counts, detect_short_cycle, find_displacement
from ..rule_validation import has_apgcodes
from .growth_sampler import GrowthSampler
from .guns_and_puffers import detect_periodic_growth
from .identity import Classification
from .period_search import MAX_SEARCH_PERIOD, PeriodSearch, verify_period

DEFAULT_IDENTIFY_LIMIT = 10_000

_INITIAL_SEARCH_GENERATIONS = 8
_STEPPING_TIMEOUT_SECONDS = 20
_GROWTH_TIMEOUT_SECONDS = 8
_PERIOD_TIMEOUT_SECONDS = 50
_SMALL_PERIOD_TIMEOUT_SECONDS = 5
_STATISTICS_TIMEOUT_SECONDS = 10
_CENSUS_TIMEOUT_SECONDS = 5
_LARGE_POPULATION = 10_000  # Above this population, `PeriodSearch` runs before single steps.
# A cell step is one live cell for one generation.
_MAX_CELL_STEPS = 5 * 10**9  # The work limit for single steps, if the caller passes no `limit`.
_MAX_STATISTICS_CELL_STEPS = 10**8  # The work limit for the statistics of a cycle.
_MAX_RULE_RANGE_CELL_STEPS = 2 * 10**7  # The work limit for the mod and the rule range.
_PHASE_OVERHEAD_CELLS = 1000  # The fixed cost of each phase, in cell steps.


def identify(
    subject: Simulation | Pattern,
    *,
    limit: IntegerLike | None = None,
    period: IntegerLike | None = None,
) -> Classification:
    """Classify what a pattern is or becomes, under its rule and without noise.

    By default each method of analysis has a timeout, so the call returns within about 100 seconds
    for any pattern. Under a rule that `census` supports, it also recognises ash with escaping
    ships, guns and puffers, and computes the apgcode and statistics of a cycle.

    Args:
        subject: The pattern to classify. A `Pattern` runs under Life.
        limit: The maximum number of generations before a cycle starts, and the maximum period,
            from 1 to 10,000,000. It replaces the timeouts.
        period: A period of any length to verify directly. It is reduced to the minimal period.

    Returns:
        A `Classification`. Its `kind` is "unknown" if no method succeeded.

    Raises:
        ArgumentError: If `subject` is not a pattern, or `limit` or `period` is out of range.
        MemoryLimitError: If `limit` or `period` is passed and the run exceeds the memory limit.

    Example:
        >>> str(identify(load("glider")))
        'spaceship, period 4, moving (1, 1), c/4 diagonal'
    """
    start = strip_markings(as_simulation(subject))
    max_generations = DEFAULT_IDENTIFY_LIMIT if limit is None else validate_generation_limit(limit)
    warn_noise_ignored(start)
    start = start if start.chance.is_deterministic else start.replace(chance=DETERMINISTIC_CHANCE)
    if period is not None:
        expected_period = validate_period(period)
        cycle = verify_period(start, expected_period)
        if not cycle:
            return Classification("unknown", start.generation + expected_period)
        return _PatternClassifier(start, max_generations, has_timeout=True).with_statistics(
            _classify_cycle(start, cycle)
        )
    return (
        _classify_small_pattern(start, max_generations)
        or _PatternClassifier(start, max_generations, limit is None).classify_pattern()
    )


def validate_period(period: IntegerLike) -> int:
    if not (validated_period := validate_generations(period)):
        raise ArgumentError("period must be at least 1, got 0")
    return validated_period


def classify_by_stepping(start: Simulation, max_generations: int) -> Classification:
    """Classify the deterministic `start` by single steps only, up to `max_generations`."""
    start = strip_markings(start)
    if classification := _classify_small_pattern(start, max_generations):
        return classification
    identifier = _PatternClassifier(start, max_generations, has_timeout=False)
    return identifier.with_statistics(
        identifier.classify_by_stepping()
        or Classification("unknown", start.generation + max_generations)
    )


def _classify_small_pattern(start: Simulation, max_period: int) -> Classification | None:
    if not (cycle := detect_short_cycle(start, max_period)):
        return None
    statistics = (
        get_default_analyser(start.rule)
        .compute_statistics(convert_to_arena_cells(start.pattern)[0], cycle)
        ._asdict()
    )
    return Classification(
        _get_cycle_kind(*cycle), start.generation, *cycle, **statistics, _phase=start
    )


def _classify_cycle(start: Simulation, cycle: Cycle) -> Classification:
    return Classification(_get_cycle_kind(*cycle), start.generation, *cycle)


class _PatternClassifier:
    """The classification methods, tried in sequence. With `has_timeout`, each has a time limit."""

    def __init__(self, start: Simulation, max_generations: int, has_timeout: bool) -> None:
        self._initial_simulation = start
        self._max_generations = max_generations
        self._has_timeout = has_timeout
        self._max_excluded_period = 0  # All periods up to this value have been excluded.

    def classify_pattern(self) -> Classification:
        start = self._initial_simulation
        can_search_period = (
            not start.rule.topology.is_bounded and not start.rule.transition.is_alternating
        )
        is_large = start.population > _LARGE_POPULATION
        classification = (
            self._search_long_period(_PERIOD_TIMEOUT_SECONDS)
            if can_search_period and is_large
            else None
        )
        with self._apply_timeout(_STEPPING_TIMEOUT_SECONDS):
            classification = classification or self.classify_by_stepping()
        if not classification and self._has_timeout:
            classification = self._identify_by_census()
        classification = classification or (
            None if start.rule.topology.box else self._classify_growth()
        )
        if not classification and can_search_period and not is_large and self._has_timeout:
            classification = self._search_long_period(_SMALL_PERIOD_TIMEOUT_SECONDS)
        return self.with_statistics(
            classification
            or Classification("unknown", start.generation + self._max_excluded_period)
        )

    def with_statistics(self, classification: Classification) -> Classification:
        """Return `classification` with the cycle's apgcode and statistics, if within the limits."""
        start = self._initial_simulation
        period = classification.period
        displacement = classification.displacement
        if not (period and displacement and has_apgcodes(start.rule)) or classification.growth:
            return classification
        with (
            self._apply_timeout(_STATISTICS_TIMEOUT_SECONDS),
            suppress_progress(),
            suppress(ArenaOverflowError),
        ):
            pattern = start.advance(classification.generation - start.generation).pattern
            cell_steps = (pattern.population + _PHASE_OVERHEAD_CELLS) * period
            if cell_steps <= _MAX_STATISTICS_CELL_STEPS and not get_split_error(pattern):
                cells, _ = convert_to_arena_cells(pattern)
                with acquire_analyser(start.rule, cells) as analyser:
                    statistics = analyser.compute_statistics(cells, Cycle(period, displacement))
                phase = (
                    Simulation(pattern, start.rule)
                    if cell_steps <= _MAX_RULE_RANGE_CELL_STEPS
                    else None
                )
                return replace(classification, **statistics._asdict(), _phase=phase)
        return classification

    @contextmanager
    def _apply_timeout(self, timeout_seconds: float, force_timeout: bool = False) -> Iterator[None]:
        if self._has_timeout or force_timeout:
            with (
                suppress(DeadlineExceededError, MemoryLimitError),
                Deadline(timeout_seconds).enforce_timeout(),
            ):
                yield
        else:
            yield

    def _search_long_period(self, timeout_seconds: float) -> Classification | None:
        search = PeriodSearch(self._initial_simulation)
        cycle = None
        with self._apply_timeout(timeout_seconds):
            cycle = search.find_cycle(
                MAX_SEARCH_PERIOD if self._has_timeout else self._max_generations
            )
        self._max_excluded_period = max(self._max_excluded_period, search.searched_generations)
        return cycle and _classify_cycle(self._initial_simulation, cycle)

    def _identify_by_census(self) -> Classification | None:
        """Classify a pattern that settles after the single-step limit, or return None."""
        start = self._initial_simulation
        if not has_apgcodes(start.rule) or get_split_error(start.pattern):
            return None
        with (
            self._apply_timeout(_CENSUS_TIMEOUT_SECONDS),
            suppress_progress(),
            suppress(ArenaOverflowError),
        ):
            result = census(start)
            if result.ash is None or (generation := result.generation) is None:
                return None
            if not result.objects:
                return Classification("died", generation)
            if not (cycle := result.ash.compute_common_cycle()):
                return Classification("stabilised", generation, objects=result.objects)
            kind = "became periodic" if generation > start.generation else _get_cycle_kind(*cycle)
            return Classification(kind, generation, *cycle)
        return None

    def _classify_growth(self) -> Classification | None:
        sampler = GrowthSampler(self._initial_simulation)
        with self._apply_timeout(_GROWTH_TIMEOUT_SECONDS, force_timeout=True), suppress_progress():
            sampler.sample_populations()
        if not sampler.growth_type:
            return None
        return Classification(
            "growing",
            self._initial_simulation.generation + sampler.sampled_generations,
            growth=sampler.growth_type,
        )

    def classify_by_stepping(self) -> Classification | None:
        start = self._initial_simulation
        max_generations = self._max_generations
        interval = 0
        supports_objects = has_apgcodes(start.rule)
        while interval < max_generations:
            progress = interval / max_generations
            interval = min(max(interval * 4, _INITIAL_SEARCH_GENERATIONS), max_generations)
            half_progress_span = (interval / max_generations - progress) / 2
            with scale_progress(progress, half_progress_span):
                first_counts = compute_change_counts(start, interval)
            if not first_counts.final.pattern:
                return Classification(
                    "died", int(first_counts.generation[first_counts.population == 0][0])
                )
            with scale_progress(progress + half_progress_span, half_progress_span):
                second_counts = compute_change_counts(first_counts.final, interval)
            with suppress_progress(), suppress(ArenaOverflowError):
                if supports_objects and (
                    classification := _classify_as_ash(
                        start, first_counts.final, second_counts, max_generations
                    )
                ):
                    return classification
            with suppress_progress():
                if cycle := detect_cycle_from_counts(first_counts.final, second_counts):
                    return _classify_eventual_cycle(start, interval, cycle.period)
            self._max_excluded_period = max(self._max_excluded_period, interval)
            if (
                self._has_timeout
                and interval < max_generations
                and _is_over_cost_limit(first_counts, second_counts, max_generations)
            ):
                return None
        if supports_objects:
            populations = np.concatenate(
                [first_counts.population[interval * 3 // 4 : -1], second_counts.population]
            )
            with suppress_progress(), suppress(ArenaOverflowError):
                if growth := detect_periodic_growth(second_counts.final, populations):
                    period, displacement, products = growth
                    kind = "gun" if displacement == (0, 0) else "puffer"
                    objects = sort_by_count(products)
                    final_generation = start.generation + max_generations
                    return Classification(
                        kind, final_generation, period, displacement, objects, growth="linear"
                    )
        return None


def _is_over_cost_limit(
    first_counts: ChangeCounts, second_counts: ChangeCounts, max_generations: int
) -> bool:
    """Return True if the next interval would exceed `_MAX_CELL_STEPS` at this growth rate."""
    first_population = int(first_counts.population[-1])
    second_population = int(second_counts.population[-1])
    interval = len(second_counts.births)
    next_interval = min(4 * interval, max_generations)
    growth_factor = math.pow(
        max(second_population / first_population, 1), math.log2(next_interval / interval)
    )
    return second_population * growth_factor * next_interval > _MAX_CELL_STEPS


def _get_cycle_kind(period: int, displacement: tuple[int, int] | None) -> str:
    return "spaceship" if displacement != (0, 0) else "oscillator" if period > 1 else "still life"


def _classify_as_ash(
    start: Simulation, simulation: Simulation, change_counts: ChangeCounts, max_period: int
) -> Classification | None:
    """Return a "stabilised" classification if `start` has settled by `simulation`.

    `change_counts` covers the generations that follow `simulation`. Return None if the pattern is
    still growing, has not settled, cannot be split, or recurs as a unit within `max_period`.
    """
    elapsed_generations = simulation.generation - start.generation
    first_half, second_half = np.array_split(change_counts.population, 2)
    is_growing = second_half.mean() > first_half.max()
    if is_growing or get_split_error(simulation.pattern) or get_split_error(start.pattern):
        return None
    # Ships from a common origin need time to leave each other's envelopes.
    ash = find_settled_ash(simulation.pattern, simulation.rule, elapsed_generations // 8 + 1)
    if ash is None or ((cycle := ash.compute_common_cycle()) and cycle.period <= max_period):
        return None
    cells, (x, y) = convert_to_arena_cells(start.pattern)
    lifespan = ash.compute_lifespan(
        cells + np.array([x - ash.origin[0], y - ash.origin[1]]), elapsed_generations
    )
    objects = sort_by_count(ash.count_objects())
    return Classification("stabilised", start.generation + lifespan, objects=objects)


def _classify_eventual_cycle(start: Simulation, max_delay: int, period: int) -> Classification:
    """Classify `start`, which enters a cycle with `period` within `max_delay` generations."""

    def find_displacement_after(delay: int) -> tuple[int, int] | None:
        simulation = start.advance(delay)
        return find_displacement(simulation, simulation.advance(period))

    # A pattern never leaves its cycle, so the predicate is monotonic.
    cycle_delay = 0
    if not find_displacement_after(0):
        cycle_delay = bisect_left(
            range(max_delay), True, key=lambda delay: bool(find_displacement_after(delay))
        )
    displacement = find_displacement_after(cycle_delay)
    kind = "became periodic" if cycle_delay else _get_cycle_kind(period, displacement)
    return Classification(kind, start.generation + cycle_delay, period, displacement)
