"""Tests of `find` and `replace`."""

import numpy as np
import pytest
from helpers import LARGE_OFFSET, parse_cells
from hypothesis import given
from hypothesis import strategies as st

from sparse_life import (
    ArgumentError,
    Pattern,
    Simulation,
    States,
    find,
    load,
    replace,
)
from sparse_life.objects.orientation import ORIENTATIONS

BLOCK, EATER, GLIDER = (load(name).pattern for name in ("block", "eater", "glider"))


def find_corners_by_brute_force(shape, board, isolated):
    cells = board.cells()
    corners = set()
    offsets = {(x, y) for y, x in np.argwhere(shape).tolist()}
    neighbourhood = {(x + dx, y + dy) for x, y in offsets for dx in (-1, 0, 1) for dy in (-1, 0, 1)}
    border = neighbourhood - offsets
    anchor_x, anchor_y = min(offsets)
    for x, y in ((cell_x - anchor_x, cell_y - anchor_y) for cell_x, cell_y in cells):
        has_neighbour = any((x + dx, y + dy) in cells for dx, dy in border)
        is_match = all((x + dx, y + dy) in cells for dx, dy in offsets)
        if is_match and not (isolated and has_neighbour):
            corners.add((x, y))
    return corners


@given(
    st.integers(0, 999),
    st.sampled_from(["OO", "O. OO", "O.O", "O" + "." * 15 + "O"]),
    st.booleans(),
)
def test_find_matches_brute_force(seed, text, isolated):
    board = Pattern.soup(45, 40, 0.15, seed=seed).translate(seed, LARGE_OFFSET)
    part = Pattern(parse_cells(text))
    shapes = {
        str(array.tolist()): array
        for array in (orientation.transform_cells(part).to_array() for orientation in ORIENTATIONS)
    }
    expected = [
        corner
        for shape in shapes.values()
        for corner in find_corners_by_brute_force(shape, board, isolated)
    ]
    matches = find(part, board, isolated=isolated)
    assert sorted(match[:2] for match in matches) == sorted(expected)
    assert matches.count == len(expected)
    assert not matches.pattern - board


def test_find_and_replace_preserve_phase():
    gun = load("gosper-gun")
    stream = gun.advance(307)
    assert find(GLIDER, stream).count == 10
    glider_pair = GLIDER | GLIDER.translate(-40, 40)
    assert find(GLIDER, replace(GLIDER, glider_pair, stream)).count == 20
    assert replace(GLIDER, GLIDER, stream).pattern == stream.pattern
    pulsars = load("pulsar").advance(2).pattern.translate(100, 0) | load("pulsar").pattern
    assert {match.x > 50: match.phase for match in find(load("pulsar"), pulsars)} == {
        False: 0,
        True: 2,
    }


def test_find_and_replace_scale_with_distinct_nodes():
    assert find(GLIDER, load("gosper-gun").advance(30 * 2**40)).count == 2**40
    assert replace(GLIDER, Pattern(), load("gosper-gun").advance(30 * 2**40)).population == 36


def test_find_supports_multistate_rules_and_rejects_empty_part():
    wire = States({(0, 0): 2, (1, 0): 1, (2, 0): 3})
    board = Simulation(
        wire.rotate().translate(9, 9) | States({(0, 0): 3, (1, 0): 1, (2, 0): 3}), "WireWorld"
    )
    assert [match[:2] for match in find(Simulation(wire, "WireWorld"), board)] == [(9, 9)]
    assert find(BLOCK, load("gosper-gun").replace(rule="LifeHistory").advance(30)).count == 2
    with pytest.raises(ArgumentError, match="empty"):
        find(Pattern(), board)
