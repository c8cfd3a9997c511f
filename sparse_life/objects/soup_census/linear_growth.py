"""Catagolue's codes for linear growth, such as yl144_1_16_afb5f3db909e60548f086e22ee3353ac.

The numbers are the period p of the population's growth, the period q of the debris' population, and
the sum over p generations of the population gain in q generations. The hash is the MD5 digest of
the sums of the squares and of the cubes of those gains.
"""

import hashlib
from contextlib import suppress

import numpy as np

from ...change_counts import compute_change_counts
from ...geometry import Box
from ...runtime.arrays import Array
from ...simulation import Simulation
from ..arena_analyser import ArenaOverflowError
from ..arena_cells import from_arena_cells
from ..ash import split_into_ash
from ..growth_period import find_growth_period

_CHECK_GENERATIONS = 1 << 13, 1 << 15  # Engines are searched for at each of these generations.
_MAX_GROWTH_PERIOD = 1500
_WARM_UP_GENERATIONS = 4096  # An isolated engine's debris is periodic after this delay.
_WINDOW_GENERATIONS = 8
_MAX_ASH_PERIOD = 32
_ENGINE_MARGIN_CELLS = 64


def compute_linear_growth_codes(start: Simulation) -> list[str]:
    """Return a code for each gun or puffer that `start` evolves into, or [] if that fails."""
    for generation in _CHECK_GENERATIONS:
        with suppress(ArenaOverflowError):
            codes = [
                _compute_growth_code(engine)
                for engine in _find_growth_engines(start.advance(generation))
            ]
            if codes and all(codes):
                return codes
    return []


def _find_growth_engines(simulation: Simulation) -> list[Simulation]:
    """Return each group of aperiodic clusters in `simulation`, with the nearby objects."""
    ash = split_into_ash(simulation.pattern, simulation.rule, _WINDOW_GENERATIONS, _MAX_ASH_PERIOD)
    boxes: list[Box] = []
    for record in ash.records[ash.records["period"] == 0]:
        box = (
            from_arena_cells(ash.get_cluster_cells(record), ash.origin).bounds or Box(0, 0, 0, 0)
        ).with_margin(_ENGINE_MARGIN_CELLS)
        for other_box in [candidate for candidate in boxes if candidate.intersection(box)]:
            boxes.remove(other_box)
            box = box.union(other_box)
        boxes.append(box)
    xs, ys = ash.records["left"] + ash.origin[0], ash.records["top"] + ash.origin[1]
    record_masks = (
        (xs >= box.x) & (xs < box.right) & (ys >= box.y) & (ys < box.bottom) for box in boxes
    )
    return [
        simulation.replace(pattern=from_arena_cells(ash.select_cells(record_mask), ash.origin))
        for record_mask in record_masks
    ]


def _compute_growth_code(engine: Simulation) -> str:
    """Return the `yl` code of `engine`, or "" if its growth is aperiodic."""
    populations = compute_change_counts(
        engine.advance(_WARM_UP_GENERATIONS), 3 * _MAX_GROWTH_PERIOD
    ).population
    if (period := find_growth_period(populations)) is None:
        return ""
    debris_period = _find_sequence_period(populations[period:] - populations[:-period])
    gains = (populations[debris_period:] - populations[:-debris_period])[:period].tolist()
    moments = [sum(gain**power for gain in gains) for power in (1, 2, 3)]
    digest = hashlib.md5(f"{moments[1]}#{moments[2]}".encode(), usedforsecurity=False)
    return f"yl{period}_{debris_period}_{moments[0]}_{digest.hexdigest()}"


def _find_sequence_period(values: Array) -> int:
    return next(lag for lag in range(1, len(values)) if np.array_equal(values[lag:], values[:-lag]))
