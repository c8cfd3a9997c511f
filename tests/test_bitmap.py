"""The bitmap fast paths for small patterns match the tree and engine implementations."""

import operator

import pytest
from helpers import nearby_cell_sets, rules
from hypothesis import given
from hypothesis import strategies as st

from sparse_life import Pattern, Simulation, SparseLifeError, dumps, loads
from sparse_life.formats.text_reader import read_text

offset_pairs = st.tuples(st.integers(-150, 150), st.integers(-150, 150))


@given(nearby_cell_sets, nearby_cell_sets, offset_pairs)
def test_set_operations_and_rotation_match_python_sets(first_cells, second_cells, offset):
    second_cells = {(x + offset[0], y + offset[1]) for x, y in second_cells}
    for operation in operator.or_, operator.and_, operator.sub, operator.xor:
        result = operation(Pattern(first_cells), Pattern(second_cells))
        assert result == Pattern(operation(first_cells, second_cells))
        assert result.rotate().cells() == {(-y, x) for x, y in operation(first_cells, second_cells)}


@given(st.integers(0, 999), st.integers(1, 90), rules, st.integers(0, 70))
def test_short_run_matches_tile_engine(seed, side, rule, generations):
    simulation = Simulation(Pattern.soup(side, 20, seed=seed).translate(seed, 0), rule)
    assert simulation.advance(generations) == simulation.advance(generations, engine="tiles")


@given(nearby_cell_sets, st.sampled_from(["rle", "mc", "lif"]))
def test_dumps_and_loads_round_trip(cells, format_name):
    text = dumps(Pattern(cells), format_name)
    assert loads(text).pattern.cells() == read_text(text).simulation.pattern.cells() == cells


@pytest.mark.parametrize("text", ["300o!", "o300$o!", "x = 1, y = 1\n2o$\n1\n2bo!\n", "3o2!"])
def test_bitmap_rle_decoder_matches_general_reader(text):
    assert loads(text) == read_text(text).simulation


def test_zero_run_count_and_unknown_format_raise_errors():
    with pytest.raises(SparseLifeError, match="count cannot be 0"):
        loads("o$0o!")
    with pytest.raises(SparseLifeError, match="unknown format"):
        dumps(Pattern(), "png")
