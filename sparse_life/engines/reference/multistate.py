"""The reference implementation for any number of states, on any topology.

A generation is a dict of the cells with a non-zero state. The transition's `compute_next_state`
gives each cell's next state, and each change is applied with its probability.
"""

from collections.abc import Iterable
from itertools import product

from ...geometry import Cell
from ...rules.families.history import compute_marked_state
from ...rules.random_stream import sample_bernoulli
from ...runtime.progress import run_checkpoint
from ..protocol import SimulationParameters

type StateByCell = dict[Cell, int]


def compute_next_states(
    state_by_cell: StateByCell,
    generation: int,
    parameters: SimulationParameters,
    extra_candidates: Iterable[Cell],
) -> StateByCell:
    """Return the next generation. `extra_candidates` may be born with no live neighbour."""
    resolve_cell = parameters.rule.topology.resolve_cell
    radius = parameters.rule.transition.radius
    offsets = parameters.rule.transition.neighbour_offsets
    candidates = set(extra_candidates)
    next_states = {}
    for x, y in state_by_cell:
        run_checkpoint()
        nearby_cells = product(range(x - radius, x + radius + 1), range(y - radius, y + radius + 1))
        candidates.update(filter(None, map(resolve_cell, nearby_cells)))
    for x, y in candidates:
        run_checkpoint()
        neighbour_cells = (resolve_cell((x + dx, y + dy)) for dx, dy in offsets)
        neighbour_states = [
            state_by_cell.get(neighbour, 0) if neighbour else 0 for neighbour in neighbour_cells
        ]
        if state := compute_next_cell_state(
            (x, y), state_by_cell.get((x, y), 0), neighbour_states, generation, parameters
        ):
            next_states[x, y] = state
    return next_states


def compute_next_cell_state(
    cell: Cell,
    state: int,
    neighbour_states: list[int],
    generation: int,
    parameters: SimulationParameters,
) -> int:
    transition = parameters.rule.transition
    chance = parameters.chance
    if not (transition.has_markings or chance.is_rule_override):
        next_state = transition.compute_next_state(state, neighbour_states, generation)
        probability = chance.get_change_probability(state != 0, 0)
        return (
            next_state
            if sample_bernoulli(probability, parameters.seed, generation, cell)
            else state
        )

    # The live cells are sampled as under a two-state rule, and they determine the markings.
    is_alive = bool(state % 2)
    live_neighbours = [neighbour_state % 2 for neighbour_state in neighbour_states]
    is_change_allowed = (
        chance.is_rule_override
        or transition.compute_next_state(is_alive, live_neighbours, generation) % 2 != is_alive
    )
    probability = chance.get_change_probability(is_alive, sum(live_neighbours)) * is_change_allowed
    is_alive_next = is_alive != sample_bernoulli(probability, parameters.seed, generation, cell)
    return (
        compute_marked_state(state, is_alive_next, set(neighbour_states))
        if transition.has_markings
        else int(is_alive_next)
    )
