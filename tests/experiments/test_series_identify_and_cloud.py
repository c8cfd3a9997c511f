"""Time series, identification and occupancy maps."""

from itertools import pairwise

import numpy as np
import pytest
from helpers import GLIDER, LARGE_OFFSET, parse_cells

from sparse_life import Pattern, Simulation, cloud, identify, load, series
from sparse_life.objects.identification.identity import Classification


@pytest.mark.parametrize(
    ("engine", "chance"), [("auto", 0.8), ("sets", 0.8), ("hashlife", 1), ("tiles", 1)]
)
def test_series_counts_match_reference_engine(engine, chance):
    start = Simulation(Pattern.soup(20, 20, seed=1), chance=chance, seed=1, generation=LARGE_OFFSET)
    cell_sets = [start.advance(count, engine="sets").pattern.cells() for count in range(26)]
    time_series = series(start, 25, engine=engine)
    assert time_series.generation.tolist() == list(range(LARGE_OFFSET, LARGE_OFFSET + 26))
    assert time_series.population.tolist() == list(map(len, cell_sets))
    assert time_series.births.tolist() == [
        0,
        *(
            len(current_cells - previous_cells)
            for previous_cells, current_cells in pairwise(cell_sets)
        ),
    ]
    assert time_series.deaths.tolist() == [
        0,
        *(
            len(previous_cells - current_cells)
            for previous_cells, current_cells in pairwise(cell_sets)
        ),
    ]
    assert time_series.final.pattern.cells() == cell_sets[-1]


def test_series_handles_unbounded_growth_and_extinction():
    assert series(load("gosper-gun"), 30_000).population[::3000].tolist() == list(
        range(36, 5037, 500)
    )
    assert series(load("diehard"), 20_000).population[130:].max() == 0


def test_series_handles_pattern_too_large_for_tiles():
    assert np.diff(series(load("gosper-gun").advance(30 * 2**80), 30).population[::30]) == 5


@pytest.mark.parametrize(
    ("name", "expected", "speed"),
    [
        ("block", ("still life", 0, 1, (0, 0)), None),
        ("blinker", ("oscillator", 0, 2, (0, 0)), None),
        ("queen-bee-shuttle", ("oscillator", 0, 30, (0, 0)), None),
        ("glider", ("spaceship", 0, 4, (1, 1)), "c/4 diagonal"),
        ("lightweight-spaceship", ("spaceship", 0, 4, (-2, 0)), "c/2 orthogonal"),
        ("cordership", ("spaceship", 0, 96, (8, 8)), "c/12 diagonal"),
        ("diehard", ("died", 130, None, None), None),
        ("t-tetromino", ("became periodic", 9, 2, (0, 0)), None),
        ("gosper-gun", ("gun", 2000, 30, (0, 0)), None),
        ("r-pentomino", ("stabilised", 1103, None, None), None),
        ("acorn", ("unknown", 2000, None, None), None),
    ],
)
def test_identify_returns_expected_classification(name, expected, speed):
    classification = identify(load(name), limit=2000)
    assert (classification, classification.speed) == (Classification(*expected), speed)


def test_identify_describes_guns_puffers_and_oscillators():
    """The expected values are from the Life Lexicon and LifeWiki."""
    assert str(identify(load("simkin-gun"))) == "gun, period 120, fires 1 glider each period"
    train = identify(load("puffer-train"))
    assert (train.kind, train.period, train.speed) == ("puffer", 140, "c/2 orthogonal")
    engine = identify(load("ten-cell-growth"))
    assert (engine.period, engine.speed, engine.objects) == (288, "c/12 diagonal", {"xs4_33": 8})
    pulsar = identify(load("pulsar"))
    assert (pulsar.heat, pulsar.volatility) == pytest.approx((42.67, 0.73), abs=0.01)
    assert (pulsar.name, pulsar.population_range) == ("pulsar", (48, 72))
    assert identify(Simulation(Pattern(GLIDER), "B3/S23:T10,15")).apgcode is None


def test_identify_handles_long_period_torus_and_empty_pattern():
    parts = [load(name).pattern for name in ("pentadecathlon", "koks-galaxy")]
    assert identify(parts[0] | parts[1].translate(LARGE_OFFSET, 0)).period == 120
    assert identify(Simulation(Pattern(GLIDER), "B3/S23:T10,15")).period == 4 * 30
    assert identify(Pattern()) == Classification("died", 0)


@pytest.mark.parametrize(
    ("period", "displacement", "speed"),
    [
        (5, (0, -2), "2c/5 orthogonal"),
        (6, (-1, 2), "(2,1)c/6 oblique"),
        (1, (1, 0), "c orthogonal"),
    ],
)
def test_speed_uses_conventional_notation(period, displacement, speed):
    assert Classification("spaceship", 0, period, displacement).speed == speed


def test_cloud_fractions_match_cell_probabilities():
    start = Simulation(Pattern(parse_cells("OOO", LARGE_OFFSET)), chance=0.3, seed=1)
    result = cloud(start, 1, 500, jobs=2)
    assert (result.runs, result.bounds) == (500, (LARGE_OFFSET, -1, 3, 3))
    expected = [[0, 0.3, 0], [0.7, 1, 0.7], [0, 0.3, 0]]
    assert result.to_array() == pytest.approx(np.array(expected), abs=0.06)
    assert cloud(start, 5, 20, jobs=1).digits == cloud(start, 5, 20, jobs=3).digits
