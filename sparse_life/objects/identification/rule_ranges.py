"""The mod of a cycle, and the range of isotropic rules under which it evolves identically."""

import numpy as np

from ...rule import Rule, create_rule
from ...rules.families.two_state import TwoStateTransition
from ...rules.rulestring import CENTRE, MOORE_MASK, NEIGHBOURHOODS, compute_symmetric_copies
from ...rules.transition import NEIGHBOURHOOD_OFFSETS
from ...runtime.progress import run_checkpoint
from ...simulation import Simulation
from ..orientation import ORIENTATIONS
from ..parts import translate_to_origin


def compute_mod(start: Simulation, period: int) -> int:
    """Return the minimum number of generations after which `start` recurs in any orientation."""
    shapes = {
        translate_to_origin(orientation.transform_cells(start.pattern))
        for orientation in ORIENTATIONS
    }
    candidate_mods = (period // divisor for divisor in (4, 2) if period % divisor == 0)
    return next(
        (
            mod
            for mod in candidate_mods
            if translate_to_origin(start.advance(mod).pattern) in shapes
        ),
        period,
    )


def compute_rule_range(start: Simulation, period: int) -> tuple[Rule, Rule]:
    """Return the minimal and maximal isotropic rules under which `start` has the same cycle."""
    seen_neighbourhoods = {0}
    simulation = start
    for _ in range(period):
        run_checkpoint()
        xs, ys = (
            coordinates.astype(np.int64)
            for coordinates in translate_to_origin(simulation.pattern).get_coordinates()
        )
        width = int(xs.max()) + 3
        keys = np.concatenate(
            [(ys - dy) * width + xs - dx for dx, dy in reversed(NEIGHBOURHOOD_OFFSETS)]
        )
        bits = np.repeat(1 << np.arange(len(NEIGHBOURHOOD_OFFSETS)), len(xs))
        neighbourhoods = np.bincount(np.unique(keys, return_inverse=True)[1], bits)
        seen_neighbourhoods.update(np.unique(neighbourhoods).astype(int).tolist())
        simulation = simulation.advance()
    used_neighbourhoods = {
        symmetric_copy | neighbourhood & CENTRE
        for neighbourhood in seen_neighbourhoods
        for symmetric_copy in compute_symmetric_copies(neighbourhood & MOORE_MASK)
    }
    truth_table = start.rule.transition.two_state_table or frozenset()
    min_table = truth_table & used_neighbourhoods
    max_table = truth_table | (frozenset(NEIGHBOURHOODS) - used_neighbourhoods)
    min_rule = create_rule(TwoStateTransition(min_table), start.rule.topology)
    max_rule = create_rule(TwoStateTransition(max_table), start.rule.topology)
    return min_rule, max_rule
