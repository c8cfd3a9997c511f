"""The reference implementation of two-state rules. The other engines are tested against it.

A generation is a set of live cells. A cell's neighbours are the eight adjacent cells. The rule
determines which cells should change, and each change is applied with its probability.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import product

from ...errors import MemoryLimitError
from ...geometry import Cell, create_centred_box
from ...rule import Rule
from ...rules.random_stream import sample_bernoulli
from ...rules.topology import Topology
from ...rules.transition import MOORE_NEIGHBOURS
from ...runtime.memory import memory_budget
from ...runtime.progress import iter_with_checkpoints
from ...states import States
from ...values.limits import MAX_LISTED_CELLS
from ..protocol import SimulationParameters
from .multistate import compute_next_states

_BYTES_PER_CELL = 1000  # Includes the neighbour counts.


def list_neighbours(cell: Cell, topology: Topology) -> list[Cell]:
    x, y = cell
    neighbours = [(x + dx, y + dy) for dx, dy in MOORE_NEIGHBOURS]
    return (
        list(filter(None, map(topology.resolve_cell, neighbours)))
        if topology.is_bounded
        else neighbours
    )


def count_neighbours(live_cells: set[Cell], topology: Topology) -> Counter[Cell]:
    """Count the live neighbours of each cell."""
    return Counter(
        neighbour
        for cell in iter_with_checkpoints(live_cells)
        for neighbour in list_neighbours(cell, topology)
    )


def should_live(cell: Cell, neighbour_count: int, live_cells: set[Cell], rule: Rule) -> bool:
    """Return True if `rule` makes `cell` alive in the next generation."""
    if rule.transition.life_like_counts:
        birth, survival = rule.transition.life_like_counts
        return neighbour_count in (survival if cell in live_cells else birth)
    x, y = cell
    neighbour_states = [
        rule.topology.resolve_cell((x + dx, y + dy)) in live_cells
        for dx, dy in rule.transition.neighbour_offsets
    ]
    return bool(rule.transition.compute_next_state(cell in live_cells, neighbour_states, 0))


def compute_change_probability(
    cell: Cell, neighbour_count: int, live_cells: set[Cell], parameters: SimulationParameters
) -> float:
    """Return the probability that `cell` is born or dies, given its `neighbour_count`."""
    is_alive = cell in live_cells
    if (
        parameters.chance.is_rule_override
        or should_live(cell, neighbour_count, live_cells, parameters.rule) != is_alive
    ):
        return parameters.chance.get_change_probability(is_alive, neighbour_count)
    return 0


def compute_next_generation(
    live_cells: set[Cell], generation: int, parameters: SimulationParameters
) -> set[Cell]:
    neighbour_counts = count_neighbours(live_cells, parameters.rule.topology)
    candidates = (
        iter_board_cells(parameters.rule.topology)
        if parameters.chance.has_spontaneous_births
        else live_cells | neighbour_counts.keys()
    )
    return live_cells ^ {
        cell
        for cell in iter_with_checkpoints(candidates)
        if (
            probability := compute_change_probability(
                cell, neighbour_counts[cell], live_cells, parameters
            )
        )
        and sample_bernoulli(probability, parameters.seed, generation, cell)
    }


def iter_board_cells(topology: Topology) -> Iterable[Cell]:
    _validate_population(topology.width * topology.height)
    box = create_centred_box(topology.width, topology.height)
    return product(range(box.x, box.right), range(box.y, box.bottom))


class SetEngine:
    """The reference engine.

    It uses `compute_next_generation` for two-state rules, and `compute_next_states` for other rules
    and for twisted or shifted topologies.
    """

    name = "sets"

    def __init__(self, states: States, generation: int, parameters: SimulationParameters) -> None:
        _validate_population(states.occupied.population)
        self.generation = generation
        self._states = states.cells()
        self._parameters = parameters

    @staticmethod
    def get_unsupported_reason(parameters: SimulationParameters) -> str | None:
        return None

    def run_slice(self, target_generation: int) -> int:
        _validate_population(len(self._states))
        parameters = self._parameters
        rule = self._parameters.rule
        if rule.transition.two_state_table is not None and not rule.topology.has_twist_or_shift:
            self._states = dict.fromkeys(
                compute_next_generation(set(self._states), self.generation, parameters), 1
            )
        else:
            extra_candidates = (
                iter_board_cells(rule.topology) if parameters.chance.has_spontaneous_births else ()
            )
            self._states = compute_next_states(
                self._states, self.generation, parameters, extra_candidates
            )
        self.generation += 1
        return self.generation

    def get_states(self) -> States:
        return States(self._states)


def _validate_population(population: int) -> None:
    max_population = min(MAX_LISTED_CELLS, memory_budget.limit_bytes // _BYTES_PER_CELL)
    if population > max_population:
        raise MemoryLimitError(
            f"the sets engine is limited to {max_population:,} cells at this memory limit:"
            " use another engine"
        )
