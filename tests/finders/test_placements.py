"""Tests of `place`, against brute force."""

import json
import re
from itertools import product

import pytest

from sparse_life import (
    ArgumentError,
    Pattern,
    Simulation,
    census,
    load,
    loads,
    place,
)
from sparse_life.cli import run_cli


def find_placements_by_brute_force(part, reaction, within, final_generation=600):
    """Simulate `part` in each position and orientation, independently of `PlacementSearch`."""
    frames = [reaction.advance(generation).pattern for generation in range(within + 1)]
    x, y, width, height = Pattern(cell for frame in frames for cell in frame).bounds.with_margin(6)
    baseline_pattern = reaction.advance(final_generation).pattern
    placements = set()
    variants = {
        reflection.rotate(quarter_turns)
        for reflection in (part, part.flip_x())
        for quarter_turns in range(4)
    }
    variants = {variant.translate(-variant.bounds.x, -variant.bounds.y) for variant in variants}
    for variant, dx, dy in product(variants, range(x, x + width), range(y, y + height)):
        cells = variant.translate(dx, dy)
        start = reaction.replace(pattern=reaction.pattern | cells)
        if (
            len(start.pattern.components()) == 1
            or start.advance(within).pattern == frames[-1] | cells
        ):
            continue
        final_simulation = start.advance(final_generation)
        neighbourhood = Pattern(
            (x + i, y + j) for x, y in cells for i, j in product((-1, 0, 1), repeat=2)
        )
        is_intact = all(
            final_simulation.advance(generation).pattern & neighbourhood == cells
            for generation in (0, 1, 3000)
        )
        if is_intact and final_simulation.pattern != baseline_pattern | cells:
            placements.add(cells)
    return placements


@pytest.mark.parametrize(("part", "reaction"), [("eater", "herschel"), ("block", "r-pentomino")])
def test_place_finds_every_brute_force_placement(part, reaction):
    start = load(reaction)
    placements = place(load(part), start, within=30)
    assert (
        {placement.parts[0] for placement in placements}
        >= find_placements_by_brute_force(load(part).pattern, start, 30)
        != set()
    )
    for placement in placements[::5]:
        assert placement.pattern == start.pattern | placement.parts[0]
        assert not placement.parts[0] - Simulation(placement.pattern).advance(2**17).pattern
        assert census(placement.pattern).objects == placement.objects


def test_place_combines_two_surviving_eaters():
    pairs = [
        placement
        for placement in place(load("eater"), load("herschel"), within=22, count=2)
        if len(placement.parts) == 2
    ]
    assert pairs
    for placement in pairs[:: len(pairs) // 10 + 1]:
        assert (
            not (placement.parts[0] | placement.parts[1])
            - Simulation(placement.pattern).advance(2**17).pattern
        )


def test_place_finds_glider_that_deletes_block():
    placements = place(load("glider"), load("block"), within=12, makes="nothing")
    assert placements
    assert not any(Simulation(placement.pattern).advance(200).pattern for placement in placements)


def test_place_command_prints_placements_or_search_coverage(capsys):
    assert (
        run_cli(["place", "eater", "glider", "--within", "20", "--makes", "nothing", "--json"]) == 0
    )
    for record in map(json.loads, capsys.readouterr().out.splitlines()):
        assert not load("glider").pattern - loads(record["rle"]).pattern
        assert record["objects"] == {"xs7_178c": 1}
    assert run_cli(["place", "block", "block"]) == 0
    assert re.search(r"none found: \d+ placements .* 100 generations", capsys.readouterr().err)
    assert run_cli(["place", "block", "block", "--count", "4"]) == 2


def test_place_rejects_gun_as_part():
    with pytest.raises(ArgumentError, match="not a still life, oscillator or ship"):
        place(load("gosper-gun"), load("herschel"), within=5)
