"""`sparse-life collide`: list the collisions of a ship with a target."""

import json
from typing import Annotated

import typer

from ...errors import add_error_context
from ...finders import collisions
from ...formats.api import dumps
from ...rule import Rule
from ...simulation import Simulation
from ..options import (
    FILE_HELP,
    ProductsOption,
    RuleOption,
    SimulationOverrides,
    parse_optional_option,
)
from ..terminal import format_single_line_rle, show_progress, validate_option


def collide(
    ship: Annotated[str, typer.Argument(metavar="A", help=f"The ship. {FILE_HELP}")],
    target: Annotated[str, typer.Argument(metavar="B", help="The target, in the same forms.")],
    makes: ProductsOption = None,
    rule: RuleOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line per collision.")] = False,
) -> None:
    """List the distinct collisions of a ship with an object or another ship."""
    overrides = SimulationOverrides(parse_optional_option("--rule", Rule, rule))
    with validate_option("--makes"):
        collisions.parse_products(makes)
    with add_error_context(ship):
        ship_simulation = overrides.read_simulation(ship)
    with add_error_context(target):
        target_simulation = overrides.read_simulation(target)
    with show_progress("Colliding"):
        results = collisions.collide(ship_simulation, target_simulation, makes=makes)
    for collision in results:
        rle = dumps(Simulation(collision.pattern, ship_simulation.rule))
        if as_json:
            keys = "objects", "generations", "target_survives"
            print(json.dumps({key: getattr(collision, key) for key in keys} | {"rle": rle}))
        else:
            print(f"{collision}: {format_single_line_rle(rle)}")
    if not as_json:
        print(f"{len(results):,} collision{'' if len(results) == 1 else 's'}", flush=True)
