"""Simulation: an immutable pattern with its rule, probabilities, seed and generation."""

import dataclasses
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import migrations
from .chance import AnyChance, Chance, ChanceTable
from .engines import AUTO_ENGINE, allow_tile_snapshots, engine_cache, select_engine
from .engines.arena import MAX_SHORT_RUN_GENERATIONS, advance_bitmap
from .engines.batches import advance_small_board
from .engines.engine_cache import CachedEngine
from .engines.protocol import Engine, SimulationParameters
from .engines.tiles.engine import TileEngine
from .errors import (
    ArgumentError,
    MemoryLimitError,
    SparseLifeWarning,
    check_keywords,
    quote_value,
    validate_callback,
)
from .geometry import Box, create_centred_box
from .pattern import Pattern, as_array, create_pattern
from .rule import LIFE_RULESTRING, Rule, as_rule, create_rule
from .rules.random_stream import generate_seed
from .rules.topology import Plane, Torus, create_topology
from .runtime.arrays import Array
from .runtime.clock import read_work_clock
from .runtime.memory import suspend_memory_limit
from .runtime.progress import CancelledError, run_checkpoint, set_progress_callback
from .state_conversion import convert_states, get_live_cells, is_complement_stored, is_on_board
from .states import States, create_states
from .values.formatters import format_duration, format_integer
from .values.limits import MAX_GENERATION
from .values.validation import IntegerLike, as_list, validate_generations, validate_seed
lazy from .rendering.images import NOTEBOOK_IMAGE_SIZE, render_png  # Pillow is slow to import.

ESTIMATE_DELAY_SECONDS = 5

_OPTIONAL_ARGUMENTS = "chance", "seed", "generation", "name", "comments"
_LONG_RUN_SECONDS = 3600  # A longer estimate of the remaining time is reported.
_MAX_SHORT_RUN_START = MAX_GENERATION - MAX_SHORT_RUN_GENERATIONS


@dataclass(frozen=True, init=False)
class Simulation:
    """One generation of a run, with all the parameters that determine later generations.

    A simulation is immutable, and corresponds to the contents of a pattern file.

    Args:
        pattern: The live cells, or `States` for a rule with more than two states.
        rule: A `Rule` or a rulestring.
        states: An alternative to `pattern`, used if that is None.
        chance: One probability for both births and deaths, a `Chance`, or a `ChanceTable`.
        seed: The random seed, from 0 to 2**64 - 1. If it is None and `chance` is not
            deterministic, a random seed is generated.
        generation: The generation number of `pattern`.
        name: A name, which is saved with the pattern.
        comments: Comment lines, which are saved with the pattern.

    Attributes:
        states: The state of every cell.
        rule: The rule and its board.
        chance: The transition probabilities, as a `Chance` or a `ChanceTable`.
        seed: The random seed, or None for a deterministic simulation that was given none.
        generation: The generation number.
        name: The name.
        comments: The comment lines, as a tuple.

    Raises:
        ArgumentError: An argument has the wrong type or is out of range, or `pattern` has cells
            outside the board or states that `rule` does not have.
        ParseError: `rule` is not a valid rulestring.
        UnsupportedError: `rule` is unknown, or cannot run with `chance`.

    Example:
        >>> soup = Pattern.soup(64, 64, seed=1)
        >>> noisy = Simulation(soup, "B3/S23:T64,64", chance=0.9, seed=2)
    """

    states: States
    rule: Rule
    chance: AnyChance
    seed: int | None
    generation: int
    name: str
    comments: tuple[str, ...]

    def __init__(
        self,
        pattern: Pattern | States | None = None,
        rule: Rule | str = LIFE_RULESTRING,
        *,
        states: States | None = None,
        chance: AnyChance | float = 1.0,
        seed: int | None = None,
        generation: IntegerLike = 0,
        name: str = "",
        comments: Iterable[str] = (),
    ) -> None:
        cells = states if pattern is None else pattern
        cells = States.from_pattern(cells) if isinstance(cells, Pattern) else cells
        if not isinstance(cells, States):
            type_name = type(cells).__name__
            raise ArgumentError(f"pattern must be a Pattern or States, got {type_name}")
        rule = as_rule(rule)
        if not cells.has_only_states_below(rule.states):
            raise ArgumentError(f"the rule {rule} has only the states 0 to {rule.states - 1}")
        chance = chance if isinstance(chance, Chance | ChanceTable) else Chance(chance, chance)
        chance.validate_rule(rule)
        if seed is None and not chance.is_deterministic:
            seed = generate_seed()
        if not is_on_board(cells, rule):
            raise ArgumentError(f"the pattern has cells outside the board of {rule}")
        comments = (
            (comments,) if isinstance(comments, str) else tuple(as_list(comments, "comments"))
        )
        if not all(isinstance(text, str) for text in (name, *comments)):
            raise ArgumentError("name and comments must be strings")
        vars(self).update(
            states=cells,
            rule=rule,
            chance=chance,
            seed=None if seed is None else validate_seed(seed),
            generation=validate_generations(generation),
            name=name,
            comments=comments,
        )

    @staticmethod
    def from_array(
        array: ArrayLike, rule: Rule | str = LIFE_RULESTRING, *, wrap: bool = True, **options: Any
    ) -> Simulation:
        """Create a simulation on a bounded board with the shape of an array.

        `to_array` is the inverse.

        Args:
            array: The states, indexed [row, column]. Under a two-state rule, every non-zero
                element is alive.
            rule: A `Rule` or a rulestring. If it has a bounded board, that must match `array`.
            wrap: True for a torus and False for a bounded plane, if `rule` has no bounded board.
            **options: The constructor's `chance`, `seed`, `generation`, `name` and `comments`.

        Returns:
            A simulation whose board is centred on the origin.

        Raises:
            ArgumentError: `array` is empty, invalid or of a different size from the board of
                `rule`; or another argument is invalid.
        """
        check_keywords("from_array", options, ("rule", "wrap", *_OPTIONAL_ARGUMENTS))
        cells = as_array(array)
        rule = as_rule(rule)
        if not cells.size:
            raise ArgumentError(f"the array must have at least one cell, got shape {cells.shape}")
        if not isinstance(wrap, bool | np.bool_):
            raise ArgumentError(f"wrap must be True or False, got {quote_value(wrap)}")
        box = create_centred_box(*cells.shape[::-1])
        if not rule.topology.is_bounded:
            rule = rule.with_topology(
                create_topology(Torus if wrap else Plane, box.width, box.height)
            )
        elif rule.topology.box != box:
            size = f"{box.width} by {box.height}"
            raise ArgumentError(f"the array is {size}, which does not match the board of {rule}")
        if is_complement_stored(
            rule.transition, validate_generations(options.get("generation", 0))
        ):
            cells = cells == 0
        cell_container_type = Pattern if rule.states == 2 else States
        return Simulation(cell_container_type.from_array(cells, box.x, box.y), rule, **options)

    def to_array(self, box: tuple[int, int, int, int] | None = None) -> Array:
        """Convert a rectangular region to an array.

        Under a B0 rule the array has the actual cells, even if `pattern` is their complement.

        Args:
            box: The region, as (x, y, width, height). The default is the whole of a bounded
                board, or else the bounding box of the cells.

        Returns:
            An array indexed [row, column]: booleans under a two-state rule, otherwise states.

        Raises:
            ArgumentError: `box` is not four integers, or has a negative width or height.
            LimitError: The region is too large for an array.
        """
        cells = self.pattern if self.rule.states == 2 else self.states
        stored_cells: Array = cells.to_array(self.rule.topology.box if box is None else box)
        return (
            ~stored_cells
            if is_complement_stored(self.rule.transition, self.generation)
            else stored_cells
        )

    @property
    def pattern(self) -> Pattern:
        """The live cells: the odd states under History and Super, otherwise all non-zero states."""
        return get_live_cells(self.states, self.rule.transition)

    @property
    def bounds(self) -> Box | None:
        """The bounding box (x, y, width, height) of the live cells, or None if there are none."""
        return self.pattern.bounds

    @property
    def population(self) -> int:
        """The number of live cells."""
        return self.pattern.population

    def _repr_png_(self) -> bytes:
        return render_png(
            self.states.to_render_source(self.rule.transition),
            self.states.bounds,
            NOTEBOOK_IMAGE_SIZE,
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(migrations.migrate_simulation_state(state, States.from_pattern))

    def replace(self, **changes: Any) -> Simulation:
        """Copy the simulation, with some of the constructor's arguments changed.

        If `rule` changes without `pattern` or `states`, the states are converted to the new rule.
        Markings are removed if it has none.

        Args:
            **changes: New values for any of the constructor's arguments.

        Returns:
            The modified copy.

        Raises:
            ArgumentError: A keyword is not an argument of the constructor, or a value is invalid.
            ParseError: `rule` is not a valid rulestring.
            UnsupportedError: The rule is unknown, or cannot run with the probabilities.
        """
        check_keywords("replace", changes, ("pattern", "states", "rule", *_OPTIONAL_ARGUMENTS))
        if "rule" in changes and not changes.keys() & {"pattern", "states"}:
            changes["rule"] = rule = as_rule(changes["rule"])
            changes["states"] = convert_states(self.states, self.rule.transition, rule.transition)
        return dataclasses.replace(self, **changes)

    def advance(
        self,
        generations: IntegerLike = 1,
        *,
        engine: str = AUTO_ENGINE,
        progress: Callable[[float], object] | None = None,
        cancel: threading.Event | None = None,
    ) -> Simulation:
        """Compute a later generation.

        Args:
            generations: The number of generations to advance by.
            engine: "auto", "hashlife", "tiles" or "sets". All engines give the same cells.
            progress: A callback that receives the completed fraction every few milliseconds.
            cancel: An event that stops the run when it is set.

        Returns:
            The simulation `generations` later. If `cancel` was set, the last completed
            generation, with `generation` set to match.

        Raises:
            ArgumentError: An argument has the wrong type or is out of range.
            UnsupportedError: `engine` does not support the rule, the board or the probabilities.
            LimitError: The generation or a coordinate would exceed its limit.
            MemoryLimitError: The pattern exceeds the memory limit. The error's `simulation` is
                the last completed generation.

        Example:
            >>> load("acorn").advance(5206).population
            633
        """
        is_unmonitored = progress is None and cancel is None
        if (
            is_unmonitored
            and engine is AUTO_ENGINE
            and (result := _advance_without_engine(self, generations))
        ):
            return result
        target_generation = validate_generations(
            self.generation + validate_generations(generations)
        )
        validate_callback(progress, "progress")
        if cancel is not None and not hasattr(cancel, "is_set"):
            raise ArgumentError(f"cancel must be a threading.Event, got {quote_value(cancel)}")
        if is_unmonitored:  # Any enclosing progress callback remains active.
            return _advance_with_cached_engine(self, engine, target_generation)
        runner = SimulationRunner(self, engine)

        def report_progress(fraction: float | None) -> None:
            if cancel is not None and cancel.is_set():
                raise CancelledError
            if progress is not None and fraction is not None:
                progress(fraction)

        with set_progress_callback(report_progress), suppress(CancelledError):
            runner.complete_run(target_generation)
            report_progress(1.0)
        return runner.get_final_simulation()


class SimulationRunner:
    """A mutable run of a simulation on an engine, which stores the cells in its own format."""

    def __init__(
        self,
        simulation: Simulation,
        engine: str = AUTO_ENGINE,
        cached_engine: CachedEngine | None = None,
    ) -> None:
        self._latest_simulation = simulation
        self.parameters = cached_engine.parameters if cached_engine else get_parameters(simulation)
        self._engine_class = select_engine(engine, self.parameters)
        self._engine = (
            cached_engine.engine
            if cached_engine and type(cached_engine.engine) is self._engine_class
            else None
        )
        self.start_timer()

    def start_timer(self) -> None:
        """Reset the start time and generation from which `format_remaining_time` extrapolates."""
        self._timer_start = read_work_clock(), self.generation

    @property
    def generation(self) -> int:
        return (self._engine or self._latest_simulation).generation

    def run_slice(self, target_generation: int) -> int:
        """Run one slice toward `target_generation`, and return the estimated generation."""
        return self.engine.run_slice(target_generation)

    @property
    def engine(self) -> Engine:
        if self._engine is None:
            simulation = self._latest_simulation
            self._engine = self._engine_class(
                simulation.states, simulation.generation, self.parameters
            )
        return self._engine

    def format_remaining_time(self, target_generation: int) -> str | None:
        """Return the estimated time to `target_generation` as text, or None.

        There is an estimate only for the tile engine, which cannot jump, after
        ESTIMATE_DELAY_SECONDS, and if it exceeds _LONG_RUN_SECONDS.
        """
        elapsed_seconds = read_work_clock() - self._timer_start[0]
        start_generation = self._timer_start[1]
        if elapsed_seconds < ESTIMATE_DELAY_SECONDS or not isinstance(self._engine, TileEngine):
            return None
        remaining_seconds = (
            Fraction(elapsed_seconds)
            * (target_generation - self.generation)
            / max(self.generation - start_generation, 1)
        )
        return format_duration(remaining_seconds) if remaining_seconds > _LONG_RUN_SECONDS else None

    def run_to_generation(self, target_generation: int, should_warn: bool = False) -> None:
        """Run until `target_generation`, with a checkpoint before each slice."""
        start_generation = estimated_generation = self.generation
        self.start_timer()
        while self.generation < target_generation:
            run_checkpoint(
                (estimated_generation - start_generation) / (target_generation - start_generation)
            )
            estimated_generation = max(estimated_generation, self.run_slice(target_generation))
            if should_warn and (remaining_time := self.format_remaining_time(target_generation)):
                should_warn = False
                message = f"at this rate the run will take {remaining_time}"
                warnings.warn(message, SparseLifeWarning, stacklevel=5)

    def advance_generations(self, generations: int) -> Simulation:
        """Advance by `generations`. Unlike `complete_run`, this never exceeds the memory limit."""
        self.run_to_generation(validate_generations(self.generation + generations))
        return self.get_simulation()

    def complete_run(self, target_generation: int) -> Simulation:
        """Run to `target_generation`. A MemoryLimitError has the last completed generation."""
        try:
            self.run_to_generation(target_generation, should_warn=True)
        except MemoryLimitError as memory_error:
            raise self.create_memory_error(memory_error) from None
        return self.get_final_simulation()

    def create_memory_error(self, memory_error: MemoryLimitError) -> MemoryLimitError:
        error = MemoryLimitError(
            f"{memory_error}; stopped at generation {format_integer(self.generation)}"
        )
        error.simulation = self.get_final_simulation()
        return error

    def get_final_simulation(self) -> Simulation:
        """Return the last completed generation, even if its conversion exceeds the memory limit."""
        with suspend_memory_limit():
            return self.get_simulation()

    def get_simulation(self) -> Simulation:
        """Return the last completed generation."""
        if self._engine and self._engine.generation != self._latest_simulation.generation:
            self._latest_simulation = _copy_simulation(
                self._latest_simulation, self._engine.get_states(), self._engine.generation
            )
        return self._latest_simulation


def _copy_simulation(simulation: Simulation, states: States, generation: int) -> Simulation:
    """Copy `simulation` with new `states` and `generation`, skipping validation."""
    result = Simulation.__new__(Simulation)
    fields = result.__dict__
    fields |= simulation.__dict__
    fields["states"] = states
    fields["generation"] = generation
    return result


def _advance_without_engine(simulation: Simulation, generations: IntegerLike) -> Simulation | None:
    """Advance a small pattern in one kernel call, or return None if it needs an engine.

    For such a pattern, initialising an engine would take longer than the run.
    """
    states = simulation.states
    rule = simulation.rule
    chance = simulation.chance
    if type(generations) is not int or not 0 < generations <= MAX_SHORT_RUN_GENERATIONS:
        return None
    if len(states.planes) > 1 or simulation.generation > _MAX_SHORT_RUN_START:
        return None
    cells = states.get_plane(0)
    if chance.is_deterministic and not rule.topology.is_bounded:
        result_bitmap = (cell_bitmap := cells.bitmap) and advance_bitmap(
            cell_bitmap, rule, generations
        )
    else:
        seed = simulation.seed or 0
        result_bitmap = advance_small_board(
            cells, rule, chance, seed, simulation.generation, generations
        )
    return result_bitmap and _copy_simulation(
        simulation,
        create_states((create_pattern(result_bitmap),)),
        simulation.generation + generations,
    )


def _advance_with_cached_engine(
    simulation: Simulation, engine: str, target_generation: int
) -> Simulation:
    """Run to `target_generation`, reusing any engine cached for `simulation`.

    After a short run, the engine is cached for the result.
    """
    cached_engine = engine_cache.pop_cached_engine(simulation)
    runner = SimulationRunner(simulation, engine, cached_engine)
    with (
        allow_tile_snapshots(ignore_min_tiles=True)
        if cached_engine and cached_engine.can_return_tile_snapshot
        else nullcontext()
    ):
        result = runner.complete_run(target_generation)
    if 0 < target_generation - simulation.generation <= MAX_SHORT_RUN_GENERATIONS:
        snapshot_refs = cached_engine.tile_snapshot_refs if cached_engine else ()
        if snapshot := result.states.get_plane(0).tile_snapshot:
            snapshot_refs = *snapshot_refs[-1:], weakref.ref(snapshot)
        engine_cache.cache_engine(
            result, CachedEngine(runner.engine, runner.parameters, snapshot_refs)
        )
    return result


def get_parameters(simulation: Simulation) -> SimulationParameters:
    rule = simulation.rule
    if rule.transition.has_markings:
        rule = create_rule(
            rule.transition.restrict_states(simulation.states.counts()), rule.topology
        )
    return SimulationParameters(rule, simulation.chance, simulation.seed or 0)


def as_simulation(subject: object) -> Simulation:
    """Validate `subject` and return it as a `Simulation`. A `Pattern` gets the rule B3/S23."""
    if isinstance(subject, Pattern):
        return _copy_simulation(_EMPTY_SIMULATION, create_states([subject]), 0)
    if not isinstance(subject, Simulation):
        raise ArgumentError(f"expected a Simulation or a Pattern, got {quote_value(subject)}")
    return subject


_EMPTY_SIMULATION = Simulation(Pattern())
