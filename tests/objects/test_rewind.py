"""Tests of `rewind`."""

import pytest
from helpers import GLIDER

from sparse_life import (
    Pattern,
    Simulation,
    UnsupportedError,
    load,
    rewind,
)


@pytest.mark.parametrize("generations", [1, 7, 10**9 + 1])
def test_rewind_moves_each_object_with_its_velocity(generations):
    positions = {
        "glider": (0, 0),
        "pulsar": (40, -10),
        "lightweight-spaceship": (0, 60),
        "block": (20, 0),
    }
    cells = Pattern(
        cell
        for name, position in positions.items()
        for cell in load(name).pattern.translate(*position)
    )
    assert rewind(cells, generations).advance(generations).pattern == cells


def test_rewind_rejects_aperiodic_and_colliding_objects():
    with pytest.raises(UnsupportedError, match="can be rewound"):
        rewind(load("acorn"), 1)
    with pytest.raises(UnsupportedError, match="would have collided"):
        rewind(Pattern(GLIDER) | load("block").pattern.translate(-10, -10), 100)


@pytest.mark.parametrize("board", ["T1000,1000", "T30,44", "P200,200", "K300*,300"])
def test_rewind_supports_bounded_boards(board):
    cells = Pattern(GLIDER) | load("blinker").pattern.translate(10, -5)
    simulation = Simulation(cells, f"B3/S23:{board}")
    assert rewind(simulation, 80).advance(80).pattern == cells


def test_rewind_wraps_around_torus_and_rejects_plane_edge():
    torus = Simulation(Pattern(GLIDER), "B3/S23:T1000,1000")
    assert rewind(torus, 5 * 4000 + 4).pattern == Pattern(GLIDER).translate(-1, -1)
    with pytest.raises(UnsupportedError, match="edge"):
        rewind(Simulation(Pattern(GLIDER), "B3/S23:P20,20"), 100)
