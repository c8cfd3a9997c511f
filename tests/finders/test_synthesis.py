"""Tests of `synthesise`, against published glider counts."""

import json

import pytest

from sparse_life import (
    ArgumentError,
    census,
    load,
    loads,
    rewind,
    synthesise,
)
from sparse_life.cli import run_cli


def test_synthesise_matches_published_costs_and_produces_target(capsys):
    costs = {
        "block": 2,
        "pond": 2,
        "eater": 2,
        "tub": 3,
        "pentadecathlon": 3,
        "pulsar": 3,
        "snake": 4,
    }
    for name, cost in costs.items():
        target = load(name).pattern.translate(7, -40)
        recipe = synthesise(target)[0]
        assert (recipe.gliders, recipe.pattern.population) == (cost, 5 * cost)
        assert rewind(recipe.pattern, 400).advance(400 + recipe.generations).pattern == target
    assert run_cli(["synthesise", "lwss", "--json"]) == 0
    first_recipe = json.loads(capsys.readouterr().out.splitlines()[0])
    assert (first_recipe["gliders"], census(loads(first_recipe["rle"])).objects) == (
        3,
        {"xq4_6frc": 1},
    )
    with pytest.raises(ArgumentError, match="not a still life"):
        synthesise(load("acorn"))
