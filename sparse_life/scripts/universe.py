"""A mutable view of one tab's cells, optimised for millions of small calls from a script.

Patterns are immutable, so creating one for each call would be slow. Instead, cell writes are
buffered in a dict until a pattern is needed. While a script reads only the population, short runs
are also deferred, and the populations are precomputed for many generations at a time.
"""

from array import array
from collections.abc import Callable
from itertools import chain

import numpy as np

from ..change_counts import compute_change_counts
from ..geometry import Box, Cell
from ..pattern import create_pattern_from_points
from ..rule import Rule
from ..runtime.arrays import Array
from ..simulation import Simulation
from ..states import States, create_states

MAX_PENDING_CELLS = 1 << 20
BLOCK_BITS = 5  # Cells are read in square blocks with a side of 2^BLOCK_BITS.
BLOCK_OFFSET_MASK = (1 << BLOCK_BITS) - 1

_MAX_CACHED_BLOCKS = 1 << 14
_LOOKAHEAD_RUN_THRESHOLD = 12
_MAX_SHORT_RUN_GENERATIONS = 32
_MAX_LOOKAHEAD_GENERATIONS = 4096
_MAX_LOOKAHEAD_POPULATION = 100_000


def create_states_from_arrays(xs: Array, ys: Array, state_values: Array) -> States:
    """Create `States` from the parallel arrays `xs`, `ys` and `state_values`. Cells are unique."""
    bit_indices = range(int(state_values.max(initial=0)).bit_length())
    indices_by_plane = (np.flatnonzero(state_values >> bit_index & 1) for bit_index in bit_indices)
    return create_states(
        create_pattern_from_points(xs[indices], ys[indices]) for indices in indices_by_plane
    )


def clamp_states(states: States, state_count: int) -> States:
    """Replace each state of `state_count` or more with `state_count - 1`."""
    if states.has_only_states_below(state_count):
        return states
    return states.map_states(lambda state: min(state, state_count - 1))


class Universe:
    """The cells of a layer and of its clones.

    The current cells are `_base_simulation` advanced by `_pending_generations`, and then
    overwritten by `pending_cells`.
    """

    def __init__(self, simulation: Simulation, get_start: Callable[[], Simulation] | None = None):
        """`get_start` returns the simulation that `reset` restores, if that is an earlier one."""
        self.pending_cells: dict[Cell, int] = {}
        self.block_cache: dict[Cell, bytes] = {}
        self.get_start = get_start
        self._set_rule(simulation.rule)
        self._set_base_simulation(simulation)
        self.has_only_advanced = True

    def _set_rule(self, rule: Rule) -> None:
        self.rule = rule
        self.valid_states = range(rule.states)
        self.is_bounded = rule.topology.is_bounded

    def _set_base_simulation(self, simulation: Simulation) -> None:
        self._base_simulation = simulation
        self._pending_generations = 0
        self._short_run_count = 0
        # The populations of `_base_simulation` and of the generations after it.
        self._lookahead_populations: list[int] = []
        self._lookahead_simulation = simulation  # The last of those generations.
        if simulation.rule is not self.rule:
            self._set_rule(simulation.rule)
        self.pending_cells.clear()
        self.block_cache.clear()

    @property
    def simulation(self) -> Simulation:
        self._apply_pending_generations()
        if self.pending_cells:
            coordinates = array("q", chain.from_iterable(self.pending_cells))
            xs, ys = np.frombuffer(coordinates, np.int64).reshape(-1, 2).T
            self.set_cells(xs, ys, np.frombuffer(bytes(self.pending_cells.values()), np.uint8))
        return self._base_simulation

    @simulation.setter
    def simulation(self, simulation: Simulation) -> None:
        self._set_base_simulation(simulation)
        self.has_only_advanced = False

    @property
    def states(self) -> States:
        return self.simulation.states

    @states.setter
    def states(self, states: States) -> None:
        self.simulation = self.simulation.replace(states=states)

    @property
    def generation(self) -> int:
        return self._base_simulation.generation + self._pending_generations

    @property
    def population(self) -> int:
        """The number of cells in a non-zero state, as Golly counts them."""
        if self._lookahead_populations and not self.pending_cells:
            return self._lookahead_populations[self._pending_generations]
        if self.pending_cells or len(self._base_simulation.states.planes) > 1:
            return self.states.occupied.population
        return self._base_simulation.states.get_plane(0).population

    def set_cells(self, xs: Array, ys: Array, state_values: Array) -> None:
        """Set the cells at `xs`, `ys` to `state_values`.

        This discards `pending_cells`. Read `simulation` first to apply them.
        """
        old_states = self._base_simulation.states
        new_states = create_states_from_arrays(xs, ys, state_values)
        if old_states and not state_values.all():
            old_states -= create_pattern_from_points(xs[state_values == 0], ys[state_values == 0])
        self.simulation = self._base_simulation.replace(
            states=old_states | new_states if old_states else new_states
        )

    def copy(self) -> Universe:
        return Universe(self.simulation, self.get_start)

    def validate_cell(self, x: int, y: int) -> None:
        self.validate_box(Box(x, y, 1, 1))

    def validate_box(self, box: Box) -> None:
        if self.is_bounded and self.rule.topology.clip_box(box) != box:
            raise RuntimeError(f"the rectangle {list(box)} is outside the board of {self.rule}")

    def read_block(self, x: int, y: int) -> bytes:
        """Cache and return the block that contains (`x`, `y`), as states in row-major order.

        The result excludes `pending_cells`.
        """
        self._apply_pending_generations()
        if len(self.block_cache) >= _MAX_CACHED_BLOCKS:
            self.block_cache.clear()
        box = (
            x & ~BLOCK_OFFSET_MASK,
            y & ~BLOCK_OFFSET_MASK,
            BLOCK_OFFSET_MASK + 1,
            BLOCK_OFFSET_MASK + 1,
        )
        block = self._base_simulation.states.to_array(box).tobytes()
        self.block_cache[x >> BLOCK_BITS, y >> BLOCK_BITS] = block
        return block

    def run_generations(self, generation_count: int) -> None:
        """Advance by `generation_count`. As in Golly, do nothing if the board is empty."""
        pending_generations = self._pending_generations
        if (
            pending_generations + generation_count < len(self._lookahead_populations)
            and not self.pending_cells
        ):
            if self._lookahead_populations[pending_generations]:
                self._pending_generations = pending_generations + generation_count
                self.block_cache.clear()
            return
        short_run_count = 0 if self.pending_cells else self._short_run_count
        if self.states:
            self.advance(generation_count)
            self._short_run_count = (
                short_run_count + 1 + pending_generations // generation_count
                if generation_count <= _MAX_SHORT_RUN_GENERATIONS
                else 0
            )
            if self._short_run_count > _LOOKAHEAD_RUN_THRESHOLD:
                self._precompute_populations(
                    min(2 * self._short_run_count * generation_count, _MAX_LOOKAHEAD_GENERATIONS)
                )

    def advance(self, generation_count: int) -> None:
        previous_simulation = self.simulation
        self._set_base_simulation(previous_simulation.advance(generation_count))
        self.get_start = self.get_start or (lambda: previous_simulation)

    def set_initial_simulation(self, simulation: Simulation) -> None:
        """Replace the board with `simulation`, and discard the state that `reset` would restore."""
        self.simulation = simulation
        self.get_start = None

    def reset(self) -> None:
        if self.get_start:
            self.set_initial_simulation(self.get_start())

    def set_generation(self, generation: int) -> None:
        self.simulation = self.simulation.replace(generation=generation)
        if self.get_start and generation <= self.get_start().generation:
            self.get_start = None

    def _precompute_populations(self, generation_count: int) -> None:
        if self.rule.states == 2 and self.population <= _MAX_LOOKAHEAD_POPULATION:
            change_counts = compute_change_counts(self._base_simulation, generation_count)
            self._lookahead_populations = change_counts.population.tolist()
            self._lookahead_simulation = change_counts.final

    def _apply_pending_generations(self) -> None:
        """Advance by `_pending_generations`, and discard the precomputed populations."""
        if self._pending_generations:
            if self._pending_generations == len(self._lookahead_populations) - 1:
                self._base_simulation = self._lookahead_simulation
            else:
                self._base_simulation = self._base_simulation.advance(self._pending_generations)
            self._pending_generations = 0
        self._lookahead_populations = []
        self._short_run_count = 0
