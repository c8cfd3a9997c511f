"""Multi-state and long-range rules, on large boards and with probabilities."""

import numpy as np
import pytest
from helpers import generate_rule_table, generate_simulation

from sparse_life import Chance, Pattern, Rule, Simulation, SparseLifeError, States, load, series


@pytest.mark.parametrize("topology_suffix", [":T130+70,200", ":K200*+1,130", ":C130,200", ":S150"])
def test_glider_activates_tiles_across_twisted_or_shifted_boundary(topology_suffix):
    simulation = load("glider").replace(rule="B3/S23" + topology_suffix)
    assert simulation.advance(1500) == simulation.advance(1500, engine="sets")


def test_multi_tile_radius_matches_numpy():
    rule = Rule("R70,C0,S9000-10500,B9700-10100:T150,141")
    cells = np.random.default_rng(1).random((141, 150)) < 0.5
    simulation = Simulation(Pattern.from_array(cells, -75, -70), rule)
    row_sums = sum(np.roll(cells, shift, 1).astype(int) for shift in range(-70, 71))
    neighbour_counts = sum(np.roll(row_sums, shift, 0) for shift in range(-70, 71)) - cells
    expected = np.where(
        cells,
        (neighbour_counts >= 9000) & (neighbour_counts <= 10500),
        (neighbour_counts >= 9700) & (neighbour_counts <= 10100),
    )
    assert (
        simulation.advance().pattern == Pattern.from_array(expected, -75, -70) != simulation.pattern
    )


@pytest.mark.parametrize("chance", [Chance(0.7, 0.9), Chance(1, 0.5), Chance(0, 0)])
@pytest.mark.parametrize(
    "rule",
    [
        "LifeSuper",
        "LifeHistory:K66*,7",
        "B3/S23:S11",
        "345/2/4",
        "WireWorld",
        "R3,C4,S2-6,B3-4,7,N+",
    ],
)
def test_probabilistic_multistate_run_matches_reference(rule, chance):
    simulation = generate_simulation(rule, 3, chance=chance, seed=5)
    expected = simulation.advance(7, engine="sets")
    assert simulation.advance(7) == simulation.advance(3).advance(4) == expected


@pytest.mark.parametrize("preset", [None, "sparks", "thermal"])
def test_history_rule_live_cells_match_two_state_run(preset):
    two_state_simulation = Simulation(
        Pattern.soup(70, 9, seed=1), "B3/S23:T70,9", chance=0.8, seed=2
    )
    if preset:
        table = two_state_simulation.chance.as_table(two_state_simulation.rule).with_changes(preset)
        two_state_simulation = two_state_simulation.replace(chance=table)
    history_simulation = two_state_simulation.replace(rule="LifeHistory:T70,9")
    assert history_simulation.advance(40).pattern == two_state_simulation.advance(40).pattern
    assert history_simulation.advance(5) == history_simulation.advance(5, engine="sets")
    assert (
        series(history_simulation, 9).births.tolist()
        == series(two_state_simulation, 9).births.tolist()
    )


@pytest.mark.parametrize("seed", range(8))
def test_random_rule_table_matches_reference(seed):
    simulation = generate_simulation(generate_rule_table(seed), seed)
    expected = simulation.advance(6, engine="sets")
    assert (
        simulation.advance(6, engine="hashlife")
        == simulation.advance(6, engine="tiles")
        == expected
    )


def test_multistate_series_population_counts_non_zero_states():
    simulation = generate_simulation("345/2/4", 1)
    time_series = series(simulation, 5)
    boards = [simulation.advance(generations, engine="sets").pattern for generations in range(6)]
    assert time_series.population.tolist() == [board.population for board in boards]


@pytest.mark.parametrize(
    ("rule", "options", "message_pattern"),
    [
        ("B017/S1", {"chance": 0.9}, "B0"),
        ("/2/3", {"chance": Chance(1, 1).as_table(Rule())}, "Life-like"),
        ("WireWorld", {"chance": Chance(1, 1).as_table(Rule())}, "Life-like"),
        ("B3/S23", {"pattern": States({(0, 0): 2})}, "only the states 0 to 1"),
        ("/2/3", {"pattern": States({(0, 0): 3})}, "only the states 0 to 2"),
    ],
)
def test_simulation_rejects_chance_or_states_incompatible_with_rule(rule, options, message_pattern):
    with pytest.raises(SparseLifeError, match=message_pattern):
        Simulation(rule=rule, **{"pattern": Pattern()} | options)
