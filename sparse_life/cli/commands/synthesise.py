"""`sparse-life synthesise`: search for glider syntheses of an object."""

import json
from typing import Annotated

import typer

from ...errors import add_error_context
from ...finders.synthesis.recipes import Recipe, SynthesisSearch, get_recipe_sort_key
from ...formats.api import dumps
from ...rule import Rule
from ...simulation import Simulation
from ...values.validation import validate_timeout
from ..options import (
    OptionalText,
    RuleOption,
    SimulationOverrides,
    create_option,
    parse_optional_option,
    remove_noise,
)
from ..terminal import format_single_line_rle, print_diagnostic, show_progress, validate_option


def synthesise(
    target: Annotated[
        str, typer.Argument(metavar="TARGET", help="An object's name or apgcode, or a file.")
    ],
    seconds: Annotated[
        float | None,
        create_option("--seconds", metavar="S", help="Time to search for cheaper long recipes."),
    ] = None,
    ship: Annotated[
        OptionalText, create_option("--ship", metavar="FILE", help="A ship instead of the glider.")
    ] = None,
    rule: RuleOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line per recipe.")] = False,
) -> None:
    """List ways to make a still life, oscillator or ship out of gliders, the cheapest first."""
    overrides = SimulationOverrides(parse_optional_option("--rule", Rule, rule))
    with validate_option("--seconds"):
        timeout = None if seconds is None else validate_timeout(seconds)
    with add_error_context(ship or "the ship"):
        ship_simulation = None if ship is None else overrides.read_simulation(ship)
    with add_error_context(target):
        search = SynthesisSearch(
            remove_noise(target, overrides.read_simulation(target)), ship=ship_simulation
        )
    recipes: list[Recipe] = []
    try:
        with show_progress("Colliding gliders"):
            for recipe in search.iter_recipes(timeout):
                recipes.append(recipe)
                if timeout and recipe.gliders > 3:
                    print_diagnostic(f"found one of {recipe}")
    finally:
        for recipe in sorted(recipes, key=get_recipe_sort_key):
            rle = dumps(Simulation(recipe.pattern, search.rule))
            fields = {"gliders": recipe.gliders, "generations": recipe.generations, "rle": rle}
            text_line = f"{recipe}: {format_single_line_rle(rle)}"
            print(json.dumps(fields) if as_json else text_line, flush=True)
    if not recipes:
        print_diagnostic(f"none found: {search.coverage_description}")
