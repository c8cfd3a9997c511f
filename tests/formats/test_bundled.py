"""Each bundled pattern matches the figures in its description."""

import re

import pytest
from helpers import GLIDER, parse_cells

from sparse_life import Pattern, Simulation, census, find, load
from sparse_life.formats.bundled import list_bundled_patterns


def list_names_in_category(category):
    return [
        name
        for name, path in list_bundled_patterns().items()
        if f"#C {category}:" in path.read_text()
    ]


def parse_description_numbers(name, regex):
    match = re.search(regex, " ".join(load(name).comments))
    return [int(number.replace(",", "")) for number in match.groups()]


def get_generation(name, generation):
    return load(name).advance(generation).pattern


def translate_to_origin(pattern):
    return pattern.translate(-pattern.bounds.x, -pattern.bounds.y)


def test_every_bundled_pattern_has_a_name_and_a_test():
    categories = "Still life", "Oscillator", "Spaceship", "Gun", "Methuselah"
    categories += "Active", "Reflector", "Conduit", "Divider"
    individually_tested_names = {
        "t-tetromino",
        "snark",
        "ten-cell-growth",
        "puffer-train",
        "noahs-ark",
    }
    individually_tested_names |= {
        "breeder",
        "spacefiller",
        "marked-gun",
        "wireworld-clock",
        "brians-brain",
    }
    assert set(list_bundled_patterns()) == individually_tested_names.union(
        *map(list_names_in_category, categories)
    )
    assert all(load(name).name for name in list_bundled_patterns())


@pytest.mark.parametrize("name", list_names_in_category("Still life"))
def test_still_life_is_stable(name):
    assert get_generation(name, 1) == get_generation(name, 0)


@pytest.mark.parametrize("name", list_names_in_category("Oscillator"))
def test_oscillator_has_documented_period(name):
    [period] = parse_description_numbers(name, r"period (\d+)")
    assert [
        generation
        for generation in range(1, period + 1)
        if get_generation(name, generation) == get_generation(name, 0)
    ] == [period]


@pytest.mark.parametrize("name", list_names_in_category("Spaceship"))
def test_spaceship_has_documented_velocity(name):
    distance, period = parse_description_numbers(name, r"(\d+) cells? \w+ every (\d+)")
    initial_state = get_generation(name, 0)
    final_state = get_generation(name, period)
    assert translate_to_origin(final_state) == translate_to_origin(initial_state)
    displacements = sorted(
        abs(new_coordinate - old_coordinate)
        for new_coordinate, old_coordinate in zip(
            final_state.bounds[:2], initial_state.bounds, strict=False
        )
    )
    assert displacements == [distance * ("diagonally" in load(name).comments[0]), distance]


@pytest.mark.parametrize("name", list_names_in_category("Gun"))
def test_gun_emits_one_glider_per_period(name):
    [period] = parse_description_numbers(name, r"every (\d+)")
    assert (
        get_generation(name, 1010 * period).population
        == get_generation(name, 10 * period).population + 5000
    )


@pytest.mark.parametrize("name", sorted(set(list_names_in_category("Methuselah")) - {"diehard"}))
def test_methuselah_has_documented_lifespan_and_population(name):
    lifespan, population = parse_description_numbers(
        name, r"take ([\d,]+) generations to settle, as ([\d,]+)"
    )
    populations = [
        get_generation(name, lifespan + offset).population for offset in (-1, 0, 5, 6000)
    ]
    assert populations[1] == populations[3] == population
    assert populations[0] != populations[2]


def test_diehard_is_empty_from_generation_130():
    assert (bool(get_generation("diehard", 129)), bool(get_generation("diehard", 130))) == (
        True,
        False,
    )


def test_t_tetromino_becomes_a_traffic_light():
    traffic_light = parse_cells("..OOO.. ....... O.....O O.....O O.....O ....... ..OOO..", -2, -3)
    assert traffic_light in [get_generation("t-tetromino", count).cells() for count in (9, 10)]
    assert (
        get_generation("t-tetromino", 9)
        == get_generation("t-tetromino", 11)
        != get_generation("t-tetromino", 7)
    )


def test_eater_destroys_glider_and_recovers():
    eater = get_generation("eater", 0)
    assert Simulation(eater | Pattern(GLIDER).translate(-6, -6)).advance(40).pattern == eater


def test_snark_reflects_glider_by_90_degrees():
    reflector = get_generation("snark", 400) & get_generation("snark", 440)
    assert Simulation(reflector).advance().pattern == reflector

    def compute_velocity(generation):
        initial_state, final_state = (
            get_generation("snark", generation) - reflector
            for generation in (generation, generation + 4)
        )
        assert initial_state.population == final_state.population == 5
        return (
            final_state.bounds.x - initial_state.bounds.x,
            final_state.bounds.y - initial_state.bounds.y,
        )

    (ax, ay) = compute_velocity(0)
    (bx, by) = compute_velocity(400)
    assert (ax * bx + ay * by, abs(ax), abs(bx)) == (0, 1, 1)


@pytest.mark.parametrize("name", ["ten-cell-growth", "puffer-train", "noahs-ark"])
def test_linear_growth_pattern_has_constant_population_increment(name):
    [period] = parse_description_numbers(name, r"every ([\d,]+) generations")
    # Six periods, so that the blinkers and pulsars in the trail are in phase too.
    first_population, second_population, third_population = (
        get_generation(name, 10**6 + sample_index * 6 * period).population
        for sample_index in range(3)
    )
    assert third_population - second_population == second_population - first_population > 0
    assert name != "ten-cell-growth" or second_population - first_population == 6 * 8 * 4


@pytest.mark.parametrize("name", ["breeder", "spacefiller"])
def test_quadratic_growth_pattern_quadruples_when_time_doubles(name):
    assert get_generation(name, 2**1000).population / get_generation(
        name, 2**999
    ).population == pytest.approx(4)


def test_marked_gun_evolves_as_gosper_gun():
    assert translate_to_origin(get_generation("marked-gun", 100)) == translate_to_origin(
        get_generation("gosper-gun", 100)
    )
    counts = load("marked-gun").advance(100).states.counts()
    assert counts[3] + counts[4] + counts[5] == get_generation("gosper-gun", 0).population


def test_wireworld_clock_emits_one_electron_per_period():
    [period] = parse_description_numbers("wireworld-clock", r"every (\d+)")
    clock = load("wireworld-clock")
    output_states = [
        clock.advance(generation).states[21, 1] for generation in range(40, 40 + 3 * period)
    ]
    assert output_states[:period].count(1) == 1
    assert output_states == output_states[:period] * 3


def test_brians_brain_expands_one_cell_per_generation():
    assert get_generation("brians-brain", 30).bounds == (-30, -30, 62, 62)


@pytest.mark.parametrize("name", list_names_in_category("Active"))
def test_active_pattern_stabilises_at_documented_generation(name):
    [generation_count] = parse_description_numbers(name, r"generation (\d+)")
    assert (
        get_generation(name, generation_count).population
        == get_generation(name, generation_count + 600).population
    )
    assert (
        get_generation(name, generation_count - 1).population
        != get_generation(name, generation_count + 599).population
    )


@pytest.mark.parametrize("name", list_names_in_category("Reflector"))
def test_reflector_reflects_glider_by_90_degrees(name):
    period = 2520  # This is a multiple of every period up to 9.
    static_pattern = get_generation(name, period) & get_generation(name, 2 * period)
    initial_state, final_state = (
        Simulation(get_generation(name, generation_count) - static_pattern)
        for generation_count in (0, period)
    )
    assert census(initial_state).objects == census(final_state).objects == {"xq4_153": 1}
    (ax, ay), (bx, by) = (
        [
            new_coordinate - old_coordinate
            for new_coordinate, old_coordinate in zip(
                ship.advance(4).bounds[:2], ship.bounds, strict=False
            )
        ]
        for ship in (initial_state, final_state)
    )
    assert ax * bx + ay * by == 0


@pytest.mark.parametrize("name", list_names_in_category("Conduit"))
def test_conduit_outputs_herschel_at_documented_generation(name):
    [generation_count] = parse_description_numbers(name, r"in (\d+) generations")
    result = load(name).advance(generation_count)
    herschel = find(load("herschel"), result, isolated=name == "syringe")
    remainder = result.replace(pattern=result.pattern - herschel.pattern).advance(600).pattern
    static_pattern = remainder & get_generation(name, 0)
    assert herschel.count == 1
    assert (get_generation(name, 0) - static_pattern).population == (5 if name == "syringe" else 7)
    assert set(census(remainder - static_pattern).objects) <= {"xq4_153"}


@pytest.mark.parametrize("name", list_names_in_category("Divider"))
def test_divider_outputs_one_of_two_gliders(name):
    static_pattern = get_generation(name, 1000) & get_generation(name, 2000)
    assert census(get_generation(name, 0) - static_pattern).objects == {"xq4_153": 2}
    assert census(get_generation(name, 1000) - static_pattern).objects == {"xq4_153": 1}
