"""Pattern, compared with Python sets."""

import copy
import operator
import pickle

import numpy as np
import pytest
from helpers import (
    GLIDER,
    LARGE_OFFSET,
    nearby_cell_sets,
    offsets,
    parse_cells,
    run_python,
    translate_cells,
    translate_randomly,
)
from hypothesis import given
from hypothesis import strategies as st

from sparse_life import LimitError, Pattern, SparseLifeError, load
from sparse_life.geometry import Box
from sparse_life.pattern import create_pattern
from sparse_life.quadtree import algebra

boxes = st.tuples(
    st.integers(-50, 50), st.integers(-50, 50), st.integers(0, 99), st.integers(0, 99)
)


def create_filled_square(side):
    """Return a filled square with its top-left corner at the origin."""
    return create_pattern(
        algebra.create_filled_tree(
            Box(0, 0, side, side), template=Pattern([(0, 0), (side, side)]).tree
        )
    )


@given(translate_randomly(nearby_cell_sets))
def test_cells_population_and_bounds_match_input_set(cells):
    pattern = Pattern(cells)
    assert pattern.cells() == set(pattern) == cells
    assert pattern.population == len(cells)
    assert bool(pattern) == bool(cells)
    if cells:
        xs, ys = zip(*cells, strict=True)
        assert pattern.bounds == (min(xs), min(ys), max(xs) - min(xs) + 1, max(ys) - min(ys) + 1)
    else:
        assert pattern.bounds is None


@pytest.mark.parametrize("operation", [operator.or_, operator.and_, operator.sub, operator.xor])
@given(nearby_cell_sets, nearby_cell_sets, offsets, st.integers(-20, 20), offsets)
def test_set_operations_on_unaligned_trees_match_python_sets(
    operation, first_cells, second_cells, dx, dy, large_offset
):
    second_cells |= translate_cells(list(first_cells)[::2], -dx, -dy)
    result = operation(
        Pattern(first_cells).translate(large_offset, 0),
        Pattern(second_cells).translate(dx + large_offset, dy),
    )
    assert result.cells() == translate_cells(
        operation(first_cells, translate_cells(second_cells, dx, dy)), large_offset, 0
    )


@given(translate_randomly(nearby_cell_sets), offsets, offsets)
def test_flip_and_rotate_map_coordinates(cells, dx, dy):
    pattern = Pattern(cells).translate(dx, dy)
    cells = translate_cells(cells, dx, dy)
    assert pattern.flip_x().cells() == {(-x, y) for x, y in cells}
    assert pattern.flip_y().cells() == {(x, -y) for x, y in cells}
    assert pattern.rotate().cells() == {(-y, x) for x, y in cells}
    assert pattern.rotate(2).cells() == {(-x, -y) for x, y in cells}
    assert pattern.rotate(-1).cells() == {(y, -x) for x, y in cells}
    assert pattern.rotate(4) == pattern


def test_operations_on_many_distinct_leaves_match_numpy():
    first_array, second_array = np.random.default_rng(1).random((2, 1100, 1100)) < 0.5
    pattern = Pattern.from_array(first_array, 3, 5)
    other_pattern = Pattern.from_array(second_array).translate(3, 5)
    assert np.array_equal((pattern ^ other_pattern).to_array(), first_array ^ second_array)
    assert np.array_equal(pattern.rotate().to_array(), np.rot90(first_array, -1))


def test_rotate_is_clockwise_with_y_downward():
    assert Pattern(parse_cells("OOO O..")).rotate().cells() == parse_cells("OO .O .O", x=-1)


@given(nearby_cell_sets, offsets, offsets)
def test_equality_and_hash_are_independent_of_tree_centre(cells, dx, dy):
    direct_pattern = Pattern(translate_cells(cells, dx, dy))
    translated_pattern = Pattern(cells).translate(dx, dy)
    assert direct_pattern == translated_pattern
    assert hash(direct_pattern) == hash(translated_pattern)
    assert direct_pattern != translated_pattern ^ Pattern([(dx, dy)])


def test_patterns_with_equal_population_and_bounds_can_differ():
    assert Pattern(parse_cells("O.O .O. O..")) != Pattern(parse_cells("O.O .O. ..O"))


@given(nearby_cell_sets, boxes, offsets)
def test_crop_to_array_and_membership_match_python_sets(cells, box, large_offset):
    x, y, width, height = box
    expected_cells = {(i, j) for i, j in cells if 0 <= i - x < width and 0 <= j - y < height}
    pattern = Pattern(cells).translate(large_offset, -large_offset)
    box = (x + large_offset, y - large_offset, width, height)
    assert pattern.crop(box).cells() == translate_cells(expected_cells, large_offset, -large_offset)
    array = pattern.to_array(box)
    assert array.shape == (height, width)
    assert {(i + x, j + y) for j, i in np.argwhere(array).tolist()} == expected_cells
    assert Pattern.from_array(array, x, y).cells() == expected_cells
    assert ((x + large_offset, y - large_offset) in pattern) == ((x, y) in cells)


def test_operations_complete_on_huge_regular_pattern():
    side = 10**400
    square = create_filled_square(side)
    assert square.population == side**2
    assert square.bounds == (0, 0, side, side)
    assert (square & square.translate(7, -LARGE_OFFSET)).population == (side - 7) * (
        side - LARGE_OFFSET
    )
    assert square.rotate().bounds == (1 - side, 0, side, side)
    assert square.crop((-5, 3, 8, LARGE_OFFSET)).population == 3 * LARGE_OFFSET


def test_population_is_exact_beyond_float64_precision():
    for side in 2**26 + 1, 94_906_267, 2**27 + 1:
        assert create_filled_square(side).population == side**2


def test_cells_and_to_array_reject_huge_pattern():
    with pytest.raises(LimitError, match="too many to list"):
        create_filled_square(10**6).cells()
    with pytest.raises(LimitError, match="too many for an array"):
        create_filled_square(10**6).to_array()


def test_numpy_integers_do_not_overflow():
    large_integer = np.int64(2**62)
    pattern = (
        Pattern(np.array([[large_integer, 0]]))
        .translate(large_integer, 0)
        .translate(large_integer, np.int8(1))
    )
    assert pattern.cells() == {(3 * 2**62, 1)}


@pytest.mark.parametrize(
    "operation",
    [
        lambda: Pattern([(1.5, 2)]),
        lambda: Pattern([(1, 2, 3)]),
        lambda: Pattern(7),
        lambda: Pattern.from_array([1, 0, 1]),
        lambda: Pattern.from_array([["O", "."]]),
        lambda: Pattern(GLIDER).crop((0, 0, -1, 1)),
        lambda: Pattern(GLIDER).translate(2**5000, 0),
        lambda: Pattern.soup(0, 5, seed=1),
        lambda: Pattern.soup(5, 5, 1.5, seed=1),
        lambda: Pattern.soup(10**6, 10**6, seed=1),
    ],
)
def test_invalid_arguments_raise_error(operation):
    with pytest.raises(SparseLifeError):
        operation()


def test_pickle_and_deepcopy_preserve_cells(tmp_path):
    simulation = load("gosper-gun").advance(2**70)
    assert copy.deepcopy(simulation) == simulation
    (tmp_path / "gun").write_bytes(pickle.dumps(simulation))
    code = "import pickle; print(pickle.load(open('gun', 'rb')).advance(30).population)"
    assert int(run_python(code, cwd=tmp_path)) == simulation.population + 5


@pytest.mark.parametrize("density", [0, 0.03, 0.5, 1])
def test_soup_has_requested_density_and_bounds(density):
    soup = Pattern.soup(301, 200, density, seed=5)
    assert soup.bounds == ((-150, -100, 301, 200) if density else None)
    assert soup.population / (301 * 200) == pytest.approx(density, abs=0.008)


def test_soup_is_reproducible_and_has_flat_spectrum():
    soup = Pattern.soup(512, 512, seed=1)
    assert soup == Pattern.soup(512, 512, seed=1) != Pattern.soup(512, 512, seed=2)
    cells = soup.to_array() - 0.5
    spectrum = np.abs(np.fft.rfft2(cells)) ** 2
    assert spectrum.max() < 20 * spectrum.mean()
