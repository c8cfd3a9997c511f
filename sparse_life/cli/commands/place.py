"""`sparse-life place`: search for placements of a part near a reaction."""

import json
from typing import Annotated

import typer

from ...errors import add_error_context
from ...finders import placements
from ...finders.collisions import parse_products
from ...formats.api import dumps
from ...rule import Rule
from ...simulation import Simulation
from ...values.parsers import parse_generations
from ..options import (
    FILE_HELP,
    ProductsOption,
    RuleOption,
    SimulationOverrides,
    create_option,
    parse_optional_option,
    remove_noise,
)
from ..terminal import (
    format_single_line_rle,
    parse_option,
    print_diagnostic,
    show_progress,
    validate_option,
)


def place(
    part: Annotated[str, typer.Argument(metavar="PART", help=f"Such as eater. {FILE_HELP}")],
    file: Annotated[str, typer.Argument(metavar="FILE", help="The reaction, in the same forms.")],
    within: Annotated[
        str,
        create_option("--within", metavar="N", help="Maximum generations until contact: 100."),
    ] = str(placements.DEFAULT_CONTACT_GENERATIONS),
    also: Annotated[
        list[str] | None, create_option("--also", metavar="PART", help="Another part to try.")
    ] = None,
    count: Annotated[int, create_option("--count", metavar="K", help="Combine up to 3 parts.")] = 1,
    makes: ProductsOption = None,
    rule: RuleOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line per placement.")] = False,
) -> None:
    """List the placements in which a part survives a reaction and changes its products."""
    overrides = SimulationOverrides(parse_optional_option("--rule", Rule, rule))
    contact_generations = parse_option("--within", parse_generations, within)
    with validate_option():
        placements.validate_search_limits(contact_generations, count)
    with validate_option("--makes"):
        parse_products(makes)
    simulations = []
    for name in file, part, *(also or ()):
        with add_error_context(name):
            simulations.append(remove_noise(name, overrides.read_simulation(name)))
    reaction, first_part, *other_parts = simulations
    search = placements.PlacementSearch(
        first_part, reaction, contact_generations, other_parts, count, makes
    )
    placement_count = 0
    try:
        with show_progress("Placing"):
            for placement in search:
                rle = dumps(Simulation(placement.pattern, search.rule))
                fields = {
                    key: getattr(placement, key) for key in ("objects", "products", "generation")
                }
                text_line = f"{placement}: {format_single_line_rle(rle)}"
                print(json.dumps(fields | {"rle": rle}) if as_json else text_line, flush=True)
                placement_count += 1
    finally:
        print_diagnostic(f"{placement_count or 'none'} found: {search.coverage_description}")
