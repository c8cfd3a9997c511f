"""The census for Generations rules, which the two-state arena does not support.

An object is a cluster that stays two cells clear of all other cells. Its code is an apgcode with
one layer for each bit of the state, least significant first, separated by underscores.
"""

import re
from collections import Counter
from functools import lru_cache

import numpy as np

from ...rule import Rule
from ...rules.families.generations import GenerationsTransition
from ...rules.rulestring import is_isotropic
from ...runtime.arrays import Array
from ...simulation import Simulation, SimulationRunner
from ...states import States
from ..apgcode_prefix import format_apgcode_prefix
from ..cycle import Cycle
from ..orientation import ORIENTATIONS
from ..parts import Part, translate_to_origin, union_patterns

_FIRST_CHECK_GENERATION = 64
_LAST_CHECK_GENERATION = 1 << 12
_MAX_POPULATION = 4000
_WINDOW_GENERATIONS = 8
_MAX_PERIOD = 256
_GENERATIONS_PER_CELL = 8  # The length of the collision check, per cell of the ash's extent.
_STRIP_HEIGHT = 5
_MAX_OBJECT_SIDE = 100
_BASE36_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def is_generations_rule(rule: Rule) -> bool:
    """Return True if `rule` is an isotropic Generations rule on the unbounded board."""
    transition = rule.transition
    is_supported = isinstance(transition, GenerationsTransition) and is_isotropic(
        transition.base.truth_table
    )
    return is_supported and not rule.topology.is_bounded


def count_stabilised_objects(start: Simulation) -> Counter[str]:
    """Run `start` until it consists of non-interacting objects, and count them by apgcode."""
    runner = SimulationRunner(start)
    elapsed_generations = _FIRST_CHECK_GENERATION
    populations = []
    while elapsed_generations <= _LAST_CHECK_GENERATION:
        simulation = runner.advance_generations(
            start.generation + elapsed_generations - runner.generation
        )
        populations.append(simulation.population)
        if simulation.population > _MAX_POPULATION:
            break
        if (parts := _split_into_parts(simulation)) is not None:
            return Counter(
                _compute_apgcode(translate_to_origin(part.start.states), start.rule)
                for part in parts
            )
        elapsed_generations *= 2
    previous_population, final_population = [0, *populations][-2:]
    outcome_code = (
        "zz_EXPLOSIVE"
        if final_population > 2.5 * previous_population
        else "zz_LINEAR"
        if final_population > 1.5 * previous_population
        else "PATHOLOGICAL"
    )
    return Counter([outcome_code])


def _split_into_parts(simulation: Simulation) -> list[Part] | None:
    """Split `simulation` into objects, or return None if any is aperiodic or interacts."""
    runner = SimulationRunner(simulation)
    parts = []
    envelope = union_patterns(
        [
            simulation.pattern,
            *(runner.advance_generations(1).pattern for _ in range(_WINDOW_GENERATIONS)),
        ]
    )
    for cluster in envelope.components(2):
        if states := simulation.states - (simulation.pattern - cluster):
            x, y, _, _ = states.bounds or (0, 0, 0, 0)
            if not (part := _create_part(translate_to_origin(states), simulation.rule)).cycle:
                return None
            parts.append(part.with_offset(x, y))
    generation = _GENERATIONS_PER_CELL * max((simulation.bounds or (0, 0, 0, 0))[2:])
    expected = States()
    for part in parts:
        expected |= part.get_states(generation)
    return parts if simulation.advance(generation).states == expected else None


@lru_cache(maxsize=4096)
def _create_part(states: States, rule: Rule) -> Part:
    return Part.from_simulation(Simulation(states, rule), _MAX_PERIOD)


@lru_cache(maxsize=4096)
def _compute_apgcode(states: States, rule: Rule) -> str:
    part = _create_part(states, rule)
    prefix = format_apgcode_prefix(
        Cycle(part.period, part.displacement), states.occupied.population
    )
    phases = [part.get_states(generation) for generation in range(part.period)]
    if any(max((phase.bounds or (0, 0, 0, 0))[2:]) > _MAX_OBJECT_SIDE for phase in phases):
        return f"ov_{prefix}"
    arrays = (
        orientation.transform_cells(phase).to_array()
        for phase in phases
        for orientation in ORIENTATIONS
    )
    bit_indices = range(rule.transition.plane_count)
    encodings = (
        "_".join(_encode_wechsler(array >> index & 1) for index in bit_indices).rstrip("_")
        for array in arrays
    )
    return f"x{prefix}_{min(encodings, key=lambda text: (len(text), text))}"


def _encode_wechsler(cells: Array) -> str:
    """Encode the two-dimensional bit array `cells` in the extended Wechsler format."""
    strips = []
    for top in range(0, len(cells), _STRIP_HEIGHT):
        rows = cells[top : top + _STRIP_HEIGHT]
        columns = (1 << np.arange(len(rows))) @ rows
        strips.append("".join(_BASE36_DIGITS[column] for column in columns).rstrip("0"))
    return re.sub("0{2,39}", lambda gap: _encode_gap(len(gap[0])), "z".join(strips).rstrip("z"))


def _encode_gap(length: int) -> str:
    return {2: "w", 3: "x"}.get(length) or f"y{_BASE36_DIGITS[length - 4]}"
