"""Tests of `?` as an unknown cell, which only `solve` with a period accepts."""

import json

import pytest

from sparse_life import SparseLifeError, load, loads, solve
from sparse_life.cli import run_cli
from sparse_life.formats.options import ReadOptions
from sparse_life.formats.text_reader import read_text

HISTORY_TEXT = "x = 4, y = 4, rule = LifeHistory\n2A$A.2B$2.2B$2.2B!"
PATTERN_TEXTS = [
    "#C Is it stable?\nx = 4, y = 4, rule = B3/S23\noo..$\no.??$\n..??$\n..??! Yes?",
    "x = 4, y = 4\n2o$ob2?$2b2?$2b2?!",
    "2o$ob2?$2b2?$2b2?!",
    "x = 4, y = 4, rule = LifeHistory\n2A$A.2B$2.2?$2.2?!",
    "!Name: partial\nOO..\nO.??\n..??\n..??\n",
    "**..\n*.??\n..??\n..??\n",
    "Any ideas?\n[code]\nx = 4, y = 4\n2o$ob2?$2b2?$2b2?!\n[/code]",
]


@pytest.mark.parametrize("text", PATTERN_TEXTS)
def test_question_mark_loads_as_history_state_2(text):
    actual = read_text(text, ReadOptions(allow_unknown_cells=True)).simulation
    expected = loads(HISTORY_TEXT)
    assert (actual.states, actual.rule) == (expected.states, expected.rule)
    with pytest.raises(SparseLifeError, match=r"line \d: '\?' marks an unknown cell.*solve"):
        loads(text)


@pytest.mark.parametrize("text", ["x = 2, y = 2\n2?$2?!", "2?$2?!", "??\n??\n"])
def test_solve_accepts_file_of_only_unknown_cells(text, tmp_path):
    path = tmp_path / "box.rle"
    path.write_text(text)
    assert solve(path, period=1).pattern == load("block").pattern


def test_question_marks_outside_pattern_data_are_ignored():
    assert loads("???\nx = 3, y = 1\n3o!\n?").population == 3


def test_only_solve_with_a_period_accepts_question_marks(tmp_path, capsys):
    path = tmp_path / "partial.rle"
    path.write_text(PATTERN_TEXTS[0])
    assert run_cli(["solve", str(path), "--period", "1", "--fewest", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["population"] == 6  # aircraft carrier
    for arguments in ["solve", str(path), "--back", "1"], ["identify", str(path)]:
        assert run_cli(arguments) == 1
        assert "line 4: '?' marks an unknown cell" in capsys.readouterr().err
