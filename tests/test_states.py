"""States, compared with Python dicts."""

import pickle
from collections import Counter

import pytest
from helpers import LARGE_OFFSET
from hypothesis import given
from hypothesis import strategies as st

from sparse_life import ArgumentError, Pattern, States

cell_coordinates = st.tuples(st.integers(-20, 20), st.integers(-20, 20))
state_dicts = st.dictionaries(
    cell_coordinates, st.integers(1, 3) | st.integers(1, 255), max_size=25
)


@given(state_dicts, state_dicts)
def test_states_operations_match_python_dicts(lower_cells, upper_cells):
    states = States(lower_cells)
    assert states.cells() == lower_cells
    assert states.counts() == Counter(lower_cells.values())
    assert all(states[cell] == lower_cells.get(cell, 0) for cell in upper_cells)
    assert (states | States(upper_cells)).cells() == lower_cells | upper_cells
    assert (states - Pattern(upper_cells)).cells() == {
        cell: state for cell, state in lower_cells.items() if cell not in upper_cells
    }
    rotated_cells = {(LARGE_OFFSET - y, x): state for (x, y), state in lower_cells.items()}
    assert states.rotate().translate(LARGE_OFFSET, 0).cells() == rotated_cells
    assert pickle.loads(pickle.dumps(states)) == states
    assert States.from_array(states.to_array((-20, -20, 41, 41)), -20, -20) == states


@pytest.mark.parametrize("state", [-1, 256, 1.5])
def test_states_rejects_value_outside_byte_range(state):
    with pytest.raises(ArgumentError, match="state"):
        States({(0, 0): state})
    with pytest.raises(ArgumentError, match="state"):
        States.from_array([[state]])
