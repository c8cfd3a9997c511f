"""Kernels stay within array bounds on extreme board sizes, and match the reference engine.

Each test runs in a subprocess, which recompiles the kernels with NUMBA_BOUNDSCHECK.
"""

import os
import subprocess
import sys
from itertools import product

import numpy as np
import pytest

from sparse_life import Rule, Simulation, SparseLifeError, States, step_arrays
from sparse_life.compiler.cache import IS_BOUNDS_CHECK_ENABLED
from sparse_life.engines import set_thread_count

SIDES = 1, 2, 3, 63, 64, 65, 200
MAX_SIDE = 2_000_000_000
TOPOLOGY_FORMATS = (
    "T{},{}",
    "P{},{}",
    "T{}+1,{}",
    "T{},{}-1",
    "K{}*,{}",
    "K{},{}*",
    "K{}*+1,{}",
    "C{},{}",
)
RULE_GROUPS = {
    "two states": ["B3/S23", "B1357/S02468", "B017/S1", "12/13/5V", "LifeHistory"],
    "rule files and ranges": ["WireWorld", "R1,C2,S2-4,B1-3", "R30,C3,S2-900,B1-99,NC"],
}


def iter_topologies():
    sizes = [size for size in product(SIDES, repeat=2) if min(size) < 4 or size[0] == size[1] < 99]
    sizes += (0, 1), (1, 0), (1, MAX_SIDE), (MAX_SIDE, 2), (MAX_SIDE, MAX_SIDE)
    yield from (
        topology_format.format(*size) for topology_format, size in product(TOPOLOGY_FORMATS, sizes)
    )
    yield from (f"S{side}" for side in (*SIDES[:-1], MAX_SIDE))


def create_corner_states(rule, seed):
    """Return random states in each corner of the board, up to 70 cells long on a narrow board."""
    board = rule.topology
    rng = np.random.default_rng(seed)
    x, y, width, height = board.clip_box(Rule(f"Life:T{MAX_SIDE}").topology.box)
    max_extent = 70 if min(width, height) < 4 and rule.transition.radius == 1 else 3
    column_count = min(width, max_extent)
    row_count = min(height, max_extent)
    states = States()
    for left, top in product({x, x + width - column_count}, {y, y + height - row_count}):
        states |= States.from_array(
            rng.integers(0, rule.states, (row_count, column_count)), left, top
        )
    return states


def compare_engines(rulestring, stride):
    checked_count = 0
    for seed, board in list(enumerate(iter_topologies()))[::stride]:
        try:
            rule = Rule(f"{rulestring}:{board}")
        except SparseLifeError:
            continue  # The topology is invalid, or is too small for the rule's radius.
        chance = 0.8 if seed % 2 and not rule.transition.has_b0 else 1
        start = Simulation(create_corner_states(rule, seed), rule, chance=chance, seed=seed)
        generation_count = 4 if rule.transition.radius == 1 else 1
        expected = start.advance(generation_count, engine="sets")
        assert start.advance(generation_count, engine="tiles") == expected, rule
        if (box := rule.topology.box) and max(box[2:]) < 999 and not rule.transition.has_b0:
            options = {"rule": rule, "chance": chance, "seed": [seed], "generation": 0}
            assert (
                step_arrays(start.to_array(), generation_count, **options) == expected.to_array()
            ).all()
        checked_count += 1
    return checked_count


@pytest.mark.parametrize("group_name", RULE_GROUPS)
def test_kernels_stay_in_bounds_on_extreme_boards(group_name):
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    process = subprocess.run(
        [sys.executable, __file__, group_name], env=environment, capture_output=True
    )
    assert (process.returncode, process.stderr.decode()) == (0, "")


if __name__ == "__main__":
    assert IS_BOUNDS_CHECK_ENABLED
    with set_thread_count(1):  # An error in a helper thread would deadlock the other threads.
        for index, rulestring in enumerate(RULE_GROUPS[sys.argv[1]]):
            assert compare_engines(rulestring, stride=3 if index else 1)
