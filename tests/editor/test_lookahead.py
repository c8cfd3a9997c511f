"""Tests of the captions that describe a look-ahead."""

import pytest

from sparse_life import Pattern, Simulation, load, loads
from sparse_life.editor.analysis.lookahead import (
    RUN_CHANGE_LABEL,
    LookaheadCalculator,
    LookaheadRequest,
    format_caption,
)

GLIDER = load("glider").pattern
EATER = load("eater").pattern


def compute_caption(pattern, baseline, generations=1000):
    change_label = "it" if baseline else RUN_CHANGE_LABEL
    request = LookaheadRequest(
        lambda: Simulation(pattern), baseline and Simulation(baseline), change_label, generations
    )
    return format_caption(LookaheadCalculator().compute_lookahead(request), change_label)


@pytest.mark.parametrize("generations", range(1000, 1030, 3))
def test_caption_reports_no_object_changes_for_gun_and_eater(generations):
    circuit = Simulation(load("gosper-gun").pattern | EATER.translate(42, 28)).advance(300).pattern
    assert compute_caption(circuit, None, generations) in (
        "nothing changes.",
        "the run moves things on, but adds and removes nothing.",
    )


def test_caption_reports_destroyed_eater():
    for x in range(4, 9):
        board = GLIDER | EATER.translate(x, 6)
        does_eater_survive = not EATER.translate(x, 6) - Simulation(board).advance(1000).pattern
        assert compute_caption(board, GLIDER).startswith("it is destroyed") != does_eater_survive
    assert compute_caption(GLIDER | Pattern([(50, 0)]), GLIDER) == "nothing changes."


@pytest.mark.parametrize("generations", [1000, None])
@pytest.mark.parametrize("is_wall_erased", [True, False])
def test_caption_counts_cells_if_either_board_has_a_wall(generations, is_wall_erased):
    """The wall (state 6) kills the block beside it, and the other block is out of its range."""
    walled_board = loads("x = 8, y = 2, rule = LifeHistory\n2A4.2A$2AF3.2A!")
    unwalled_board = loads("x = 8, y = 2, rule = LifeHistory\n2A4.2A$2A4.2A!")
    board, baseline = (
        (unwalled_board, walled_board) if is_wall_erased else (walled_board, unwalled_board)
    )
    result = LookaheadCalculator().compute_lookahead(
        LookaheadRequest(lambda: board, baseline, "it", generations)
    )
    added_count, removed_count = (4, 0) if is_wall_erased else (0, 4)
    assert (
        format_caption(result, "it")
        == f"it adds {added_count} live cells and removes {removed_count}."
    )
