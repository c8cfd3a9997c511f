"""The fast paths for short steps: one kernel call for a small board, and the engine cache."""

import numpy as np
import pytest
from helpers import step_with_numpy

from sparse_life import Chance, Pattern, Simulation, SparseLifeError, frames, load, step_arrays
from sparse_life.engines.hashlife.thread_policy import ThreadPolicy

TOPOLOGY_SUFFIXES = "", ":T9,7", ":P65,20", ":T90,90", ":T300,70", ":K20*,20", ":T0,30"


@pytest.mark.parametrize("topology_suffix", TOPOLOGY_SUFFIXES)
@pytest.mark.parametrize("chance", [1, 0.7, 0.5, 0, Chance(0.9, 0.4)])
def test_repeated_short_steps_match_reference(topology_suffix, chance):
    soup = Pattern.soup(9, 7, seed=5)
    actual = expected = Simulation(soup, f"B36/S23{topology_suffix}", chance=chance, seed=3)
    for generations in 1, 1, 2, 1, 5, 1, 1:
        actual = actual.advance(generations)
        expected = expected.advance(generations, engine="sets")
        assert (actual.population, actual.bounds) == (expected.population, expected.bounds)
        assert actual == expected


def test_cached_engine_leaves_earlier_results_unchanged_and_usable():
    cells = np.random.default_rng(1).random((280, 300)) < 0.4
    simulations = [Simulation.from_array(cells)]
    arrays = [cells]
    for _ in range(6):
        simulations.append(simulations[-1].advance(1))
        arrays.append(step_with_numpy(arrays[-1], {3}, {2, 3}, is_wrapping=True))
    assert all(
        (simulation.to_array() == array).all()
        for simulation, array in zip(simulations, arrays, strict=True)
    )
    assert (simulations[2].advance(1).to_array() == arrays[3]).all()
    new_rule_result = simulations[-1].replace(rule="B2/S:T300,280").advance(1)
    assert (
        new_rule_result.to_array() == step_with_numpy(arrays[-1], {2}, set(), is_wrapping=True)
    ).all()


def test_frames_accepts_batch_of_boards():
    boards = np.random.default_rng(2).random((5, 12, 10)) < 0.5
    batch_frames = frames(boards, 6, step=3, chance=0.8, seed=4)
    assert batch_frames.shape == (5, 3, 12, 10)
    assert (batch_frames[:, 0] == boards).all()
    assert (batch_frames[:, 2] == step_arrays(boards, 6, chance=0.8, seed=4, generation=0)).all()
    simulations = [load("glider"), load("blinker")]
    list_frames = frames(simulations, 4, box=(-5, -5, 12, 12))
    assert all(
        (list_frames[index] == frames(simulations[index], 4, box=(-5, -5, 12, 12))).all()
        for index in (0, 1)
    )
    with pytest.raises(SparseLifeError, match="only for an array"):
        frames(simulations, 4, chance=0.5)


@pytest.mark.parametrize(
    ("parallel_seconds", "is_parallel_faster"), [(0.006, True), (0.015, False)]
)
def test_thread_policy_selects_faster_mode(parallel_seconds, is_parallel_faster):
    thread_policy = ThreadPolicy()
    choices = []
    thread_policy.can_parallelise = True
    for _ in range(200):
        choices.append(thread_policy.is_parallel)
        thread_policy.record_slice(parallel_seconds if thread_policy.is_parallel else 0.01, 1000)
    assert choices[-100:].count(is_parallel_faster) >= 90
