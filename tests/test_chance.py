"""The random stream follows its specification, and is stable between releases."""

import numpy as np
import pytest
from helpers import LARGE_OFFSET

from sparse_life import Chance, Pattern, Simulation, load
from sparse_life.rules.random_stream import compute_stream_key, sample_bernoulli


def compute_splitmix64(state, index=1):
    """Return the SplitMix64 output at `index`, following the reference definition."""
    z = (state + index * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def compute_documented_random_value(seed, generation, x, y):
    """Return a cell's 63-bit random value, as specified in docs/probability.md."""
    key = compute_splitmix64(seed)
    for component in generation, x // 64, y // 64:
        key = compute_splitmix64(key ^ component % 0x278DDE6E5FD29ED3)
    bits = (
        compute_splitmix64(key, 64 * bit_index + y % 64 + 1) >> x % 64 & 1
        for bit_index in range(63)
    )
    return int("".join(map(str, bits)), 2)


def create_filled_square(side=256):
    """Return a filled square, in which the rule B/S requires every cell to die."""
    return Pattern.from_array(np.ones((side, side)))


def sample_deaths(seed=1, generation=0, dx=0, dy=0, probability=0.5):
    cells = create_filled_square().translate(dx, dy)
    simulation = Simulation(cells, "B/S", chance=probability, seed=seed, generation=generation)
    return ~simulation.advance().pattern.to_array(cells.bounds)


def test_stream_key_is_splitmix64():
    # This is the published first output of SplitMix64.
    assert compute_stream_key(0) == compute_splitmix64(0) == 0xE220A8397B1DCDAF


@pytest.mark.parametrize("corner", [(0, 0), (-70, -3), (LARGE_OFFSET, -LARGE_OFFSET)])
@pytest.mark.parametrize("generation", [0, 12, 2**200])
def test_engines_follow_documented_stream(corner, generation):
    cells = {(corner[0] + x, corner[1] + y) for x in range(60, 72) for y in range(5)}
    expected = {
        cell
        for cell in cells
        if compute_documented_random_value(77, generation, *cell) >= 0.7 * 2**63
    }
    simulation = Simulation(Pattern(cells), "B/S", chance=0.7, seed=77, generation=generation)
    for engine in "sets", "tiles":
        assert simulation.advance(engine=engine).pattern.cells() == expected


def test_soup_follows_documented_stream():
    cells = [(x, y) for x in range(-4, 5) for y in range(-3, 3)]
    expected = {
        cell for cell in cells if compute_documented_random_value(9, -1, *cell) < 0.4 * 2**63
    }
    assert Pattern.soup(9, 6, 0.4, seed=9).cells() == expected


def test_seeded_run_matches_recorded_result():
    simulation = Simulation(Pattern.soup(64, 64, seed=1), chance=Chance(0.7, 0.9), seed=2)
    result = simulation.advance(100)
    assert result == simulation.advance(100, engine="sets")
    assert (simulation.population, result.population, result.pattern.bounds) == (
        2075,
        146,
        (-32, -34, 64, 70),
    )


def test_probability_one_is_deterministic_and_zero_is_static():
    acorn = load("acorn")
    assert acorn.replace(chance=1.0, seed=3).advance(50).pattern == acorn.advance(50).pattern
    assert acorn.replace(chance=0.0).advance(50).pattern == acorn.pattern
    assert not any(sample_bernoulli(0, 1, generation, (0, 0)) for generation in range(200))


@pytest.mark.parametrize(("birth", "death"), [(0.2, 0.9), (1, 0.004), (0.906, 0), (0.5, 1)])
def test_birth_and_death_frequencies_match_probabilities(birth, death):
    simulation = Simulation(Pattern.soup(500, 500, 0.4, seed=1), seed=1)
    initial_pattern = simulation.pattern
    deterministic_pattern = simulation.advance().pattern
    probabilistic_pattern = simulation.replace(chance=Chance(birth, death)).advance().pattern
    for actual_changes, required_changes, probability in (
        (probabilistic_pattern - initial_pattern, deterministic_pattern - initial_pattern, birth),
        (initial_pattern - probabilistic_pattern, initial_pattern - deterministic_pattern, death),
    ):
        assert not actual_changes - required_changes
        trial_count = required_changes.population
        assert (
            abs(actual_changes.population - probability * trial_count)
            <= 4 * (trial_count * probability * (1 - probability)) ** 0.5
        )


@pytest.mark.parametrize(
    "overrides",
    [{"seed": 2}, {"generation": 1}, {"generation": 2**64}]
    + [{axis: shift} for axis in ("dx", "dy") for shift in (1, 64, 2**32, 2**64, 2**70)],
    ids=str,
)
def test_random_samples_are_uncorrelated(overrides):
    baseline_deaths = sample_deaths()
    other_deaths = sample_deaths(**overrides)
    assert abs(np.corrcoef(baseline_deaths.ravel(), other_deaths.ravel())[0, 1]) < 4 / 256


def test_seed_is_generated_only_for_probabilistic_simulation():
    glider = load("glider")
    assert glider.seed is None
    assert len({glider.replace(chance=0.5).seed for _ in range(5)}) > 1
