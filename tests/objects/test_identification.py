"""Tests of long periods, growth classification, rule ranges and linear growth codes."""

from itertools import product

import pytest

from sparse_life import Pattern, Rule, Simulation, identify, load, loads, search
from sparse_life.formats.apgcode import decode_layers
from sparse_life.objects.identification import identifier
from sparse_life.objects.identification.growth_sampler import GrowthSampler
from sparse_life.objects.identification.period_search import PeriodSearch
from sparse_life.objects.soup_census.hauls import compute_haul
from sparse_life.objects.soup_census.linear_growth import compute_linear_growth_codes


def create_object_row(*names):
    return Pattern(
        cell
        for index, name in enumerate(names)
        for cell in load(name).pattern.translate(60 * index, 0)
    )


@pytest.mark.parametrize(
    ("names", "period"),
    [
        (["block"], 1),
        (["cordership"], 96),
        (["p7-bouncer"], None),
        (["buckaroo", "koks-galaxy"], 120),
    ],
)
def test_period_search_finds_minimal_period(names, period):
    cycle = PeriodSearch(Simulation(create_object_row(*names))).find_cycle(5000)
    assert (cycle and cycle.period) == period


def test_identify_finds_period_of_large_pattern_and_verifies_period_argument():
    ship = load("copperhead").pattern
    ship_grid = Pattern(
        cell for x, y in product(range(20), repeat=2) for cell in ship.translate(30 * x, 30 * y)
    )
    assert identify(ship_grid).period == identify(ship, period=10 * 2**60 * 3).period == 10
    assert identify(ship, period=15).kind == "unknown"


@pytest.mark.parametrize(
    ("subject", "expected_growth"),
    [
        (load("breeder"), "quadratic"),
        (load("spacefiller"), "quadratic"),
        (load("gosper-gun"), "linear"),
        (loads("x = 5, y = 5, rule = B36/S23\n2b3o$bo2bo$o3bo$o2bo$3o!"), "irregular"),
        (load("lidka"), None),
    ],
)
def test_identify_classifies_growth(subject, expected_growth):
    assert identify(subject, limit=1000).growth == expected_growth


def test_identify_times_out_on_explosive_pattern(monkeypatch):
    for name in (
        "_STEPPING_TIMEOUT_SECONDS",
        "_GROWTH_TIMEOUT_SECONDS",
        "_SMALL_PERIOD_TIMEOUT_SECONDS",
    ):
        monkeypatch.setattr(identifier, name, 0.3)
    classification = identify(Simulation(Pattern.soup(16, 16, seed=1), "B2/S"))
    assert (classification.kind, classification.generation < 10_000) == ("unknown", True)


@pytest.mark.parametrize(
    ("name", "expected_mod"),
    [("glider", 2), ("blinker", 1), ("pulsar", 3), ("queen-bee-shuttle", 15)],
)
def test_identify_computes_mod_and_valid_rule_range(name, expected_mod):
    start = load(name)
    classification = identify(start)
    assert classification.mod == expected_mod
    for rule, generation in product(
        (classification.min_rule, classification.max_rule), range(classification.period + 1)
    ):
        assert (
            start.replace(rule=rule).advance(generation).pattern
            == start.advance(generation).pattern
        )


def test_glider_rule_range_matches_lifewiki():
    classification = identify(load("glider"))
    assert (classification.min_rule, classification.max_rule) == (
        "B3aijn/S2ae3jnr",
        "B2ikn34-r5-n678/S0234-k5678",
    )


def test_linear_growth_codes_match_catagolue():
    expected_code = "yl144_1_16_afb5f3db909e60548f086e22ee3353ac"
    assert compute_linear_growth_codes(load("ten-cell-growth")) == [expected_code]
    # Paul Callahan's pattern, which creates two engines.
    one_row_pattern = loads("8ob5o3b3o6b7ob5o!")
    assert compute_linear_growth_codes(one_row_pattern) == [expected_code, expected_code]
    assert compute_haul(Rule(), "k_shared", "C1", range(56712, 56713)).object_counts == {
        expected_code: 1
    }


def test_generations_search_apgcodes_match_identified_periods():
    result = search(12, seed="a", rule="23/3/3")
    apgcodes = [apgcode for apgcode in result.objects if apgcode.startswith("x")]
    assert apgcodes
    for apgcode in apgcodes:
        classification = identify(Simulation(decode_layers(apgcode), "23/3/3"))
        assert classification.period == (
            1 if apgcode[1] == "s" else int(apgcode[2:].partition("_")[0])
        )
        assert (apgcode[1] == "q") == (classification.kind == "spaceship")


def test_growth_sampler_classifies_slow_sawtooth_as_irregular():
    sawtooth_177 = (  # Its population returns to 177 at intervals that grow by a factor of 121.
        "59b2o$59b2o3$56b2o$56b2o8b2o$7b2o57bo$7b2o50b2o6bo$59b2o5b2o2$10b2o54b2o$2o8b2o55bo$bo61"
        "bo$o6b2o53bo3bo$2o5b2o55b2o2$2o$o$4bo43b3o$bo3bo41bo2bo$2b2o43bo3bo$46b2obobo$46b2ob2o$4"
        "7b3o$17b3o$17bo2bo$16bo3bo29b2o$16bobob2o27bo2bo$17b2ob2o25b5o$18b3o25b2ob3o$46b3o$47bob"
        "o$16b2o22bo7b2o$15bo2bo10bo8b3o$16b5o8bobo5bo$16b3ob2o7b2o6b2o$19b3o$18bobo$18b2o15bo$34"
        "bobo$29bo3bo3bo$27b2o5b3o$28b2o2b2o3b2o11$7b4o24b2o$5b2o4b2o22b2o$5b2o5bo$7b2obobo$12bo9"
        "bo4bo$8bo3bo7b2ob4ob2o$8bo4bo8bo4bo$10b3o3bo$10b2o4bo$16b2o$18bo$18b3o3$21bo$20bob5o$19b"
        "2o5bo$19b2o3bo2bo$27bo$21b2obo2bo$24bo2bo$25b2o$25b2o!"
    )
    sampler = GrowthSampler(loads(sawtooth_177))
    sampler.sample_populations()
    assert sampler.growth_type == "irregular"
