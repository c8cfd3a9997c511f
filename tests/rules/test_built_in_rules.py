"""Von Neumann's rules compared with bgolly, and Investigator with Golly's documentation."""

import numpy as np
import pytest

from sparse_life import Rule, Simulation, States, load, save


@pytest.mark.parametrize("rule", ["JvN29", "Nobili32", "Hutton32"])
def test_von_neumann_rule_matches_bgolly_on_random_states(rule, bgolly, tmp_path):
    cells = np.random.default_rng(1).integers(0, Rule(rule).states, (150, 150))
    start = Simulation(States.from_array(cells), rule)
    save(start, tmp_path / "in.rle")
    for generations in 1, 8:
        bgolly("-a", "JvN", "-m", generations, "-o", tmp_path / "out.rle", tmp_path / "in.rle")
        actual = start.advance(generations).states.to_array()
        assert np.array_equal(actual, load(tmp_path / "out.rle").states.to_array())


@pytest.mark.parametrize(
    ("state", "neighbours", "expected"),
    [
        *((0, [1, 1, 4], 1), (0, [1, 1, 5], 0), (0, [9], 1), (1, [1, 1, 3], 0)),
        *((0, [15, 4, 4], 0), (0, [15, 4, 1], 1), (0, [17, 1, 1], 1), (1, [17, 1], 0)),
        *((1, [18, 1], 1), (6, [], 7), (20, [1], 19), (14, [1, 1, 1], 14)),
    ],
)
def test_investigator_computes_documented_next_state(state, neighbours, expected):
    transition = Rule("B3/S23Investigator").transition
    assert str(transition) == "LifeInvestigator"
    assert transition.compute_next_state(state, [*neighbours, *[0] * 8][:8], 0) == expected
