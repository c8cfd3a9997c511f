"""The engine switching policy of "auto"."""

import math

import pytest

from sparse_life.engines.auto.policy import (
    EngineTiming,
    TileCostModel,
    compute_break_even_tiles,
    compute_trial_seconds,
)


def create_timing(elapsed_seconds, seconds_per_generation, is_chaotic=False):
    return EngineTiming(
        0,
        elapsed_seconds=elapsed_seconds,
        seconds_per_generation=seconds_per_generation,
        is_chaotic=is_chaotic,
    )


@pytest.mark.parametrize(
    ("hashlife_timing", "generations", "tile_count", "should_switch"),
    [
        (create_timing(0.005, 1e-3, is_chaotic=True), 1000, 256, True),  # a soup
        (create_timing(0.002, 1e-3), 1000, 1000, False),  # HashLife has not warmed up
        # the warm-up has taken 1/8 of the time on tiles
        (create_timing(0.1, 1e-3), 1000, 1000, True),
        (create_timing(10, 1e-6), 1000, 1000, False),  # HashLife is faster
        (create_timing(10, 1e-3), 2**500, 1, False),  # tiles would never finish
        (create_timing(10, 1e-3, is_chaotic=True), 1000, 10**5, False),  # too many tiles
    ],
)
def test_break_even_tile_count_selects_faster_engine(
    hashlife_timing, generations, tile_count, should_switch
):
    assert (
        tile_count
        < compute_break_even_tiles(hashlife_timing, 0, generations, TileCostModel(), 10**6)
    ) == should_switch


@pytest.mark.parametrize(
    (
        "elapsed_seconds",
        "hashlife_seconds_per_generation",
        "remaining_seconds",
        "should_start_trial",
    ),
    [
        (0.001, math.inf, 100, False),  # the interval on tiles has just started
        (1, math.inf, 100, True),
        (1, math.inf, 0.1, False),  # the run is almost complete
        (0.02, 1e-6, 100, True),  # tiles are slower than HashLife was
    ],
)
def test_hashlife_trial_starts_only_when_due(
    elapsed_seconds, hashlife_seconds_per_generation, remaining_seconds, should_start_trial
):
    trial_seconds = compute_trial_seconds(
        create_timing(elapsed_seconds, 1e-4),
        create_timing(1, hashlife_seconds_per_generation),
        200,
        200,
        elapsed_seconds,
        remaining_seconds,
    )
    assert (trial_seconds is not None) == should_start_trial


def test_cost_model_measurement_overrides_default_estimate():
    cost_model = TileCostModel().with_measurement(
        create_timing(1, seconds_per_generation=1e-3), tile_count=940
    )
    assert cost_model.estimate_seconds(940, 10_000) == pytest.approx(10, rel=0.01)
