"""Tests of `collide`, against the Life Lexicon."""

from collections import Counter

import pytest

from sparse_life import (
    ArgumentError,
    Simulation,
    census,
    collide,
    find,
    load,
)

BLOCK, EATER, GLIDER = (load(name).pattern for name in ("block", "eater", "glider"))


def test_collide_finds_71_two_glider_collisions():
    """The counts are from the Life Lexicon."""
    collisions = collide(GLIDER, GLIDER)
    products = Counter(str(collision.census) for collision in collisions)
    expected = {"nothing": 28, "1 block": 6, "4 beehives": 5, "1 blinker": 3, "4 blinkers": 3}
    expected |= {
        "1 glider": 2,
        "1 pond": 2,
        "1 beehive": 1,
        "1 boat": 1,
        "1 loaf": 1,
        "1 eater 1": 1,
    }
    assert (len(collisions), {name: products[name] for name in expected}) == (71, expected)
    for collision in collisions:
        assert (collision.target, collision.pattern.population) == (GLIDER, 10)
        assert (
            census(Simulation(collision.pattern).advance(600, engine="tiles")).objects
            == collision.objects
        )
    assert len(collide(GLIDER, GLIDER, makes="nothing")) == 28
    assert len(collide(GLIDER, GLIDER, makes=["block"] * 4)) == 6


def test_collide_reports_survival_of_still_life_target():
    """The Lexicon has six collisions with a block."""
    assert len(collide(BLOCK, GLIDER)) == 6
    collisions = collide(GLIDER, EATER)
    clean_collisions = [
        collision
        for collision in collisions
        if collision.target_survives and collision.objects == {"xs7_178c": 1}
    ]
    assert clean_collisions
    for collision in collisions:
        final_pattern = Simulation(collision.pattern).advance(5000).pattern
        assert collision.target_survives == (not EATER - find(EATER, final_pattern).pattern)
    with pytest.raises(ArgumentError, match="neither"):
        collide(BLOCK, EATER)
    with pytest.raises(ArgumentError, match="the target is not"):
        collide(GLIDER, load("acorn"))
