"""`sparse-life soup`: write a random pattern."""

from functools import partial
from typing import Annotated

import typer

from ...errors import escape_unprintable
from ...formats.writer import validate_save_path
from ...geometry import create_centred_box
from ...objects.soup_census.named_soups import named_soup
from ...pattern import Pattern
from ...rule import LIFE_RULESTRING, Rule, parse_rule
from ...rules.random_stream import generate_seed
from ...simulation import Simulation
from ...values.parsers import parse_probability, parse_seed, parse_size
from ...values.validation import validate_soup_size
from .. import options
from ..options import (
    OUTPUT_HELP,
    RULE_HELP,
    OptionalText,
    create_option,
    create_read_options,
    validate_output_path,
)
from ..outputs import OutputWriter
from ..terminal import parse_option, print_result, validate_option


def soup(
    output: Annotated[str, typer.Option("-o", "--output", metavar="OUT", help=OUTPUT_HELP)],
    size: Annotated[
        OptionalText, typer.Argument(metavar="[WxH]", help="Width and height, such as 640x480.")
    ] = None,
    name: Annotated[
        OptionalText,
        create_option("--named", metavar="NAME", help="A soup from a search, instead of a size."),
    ] = None,
    symmetry: options.SymmetryOption = "C1",
    density: Annotated[
        str, typer.Option("--density", metavar="D", help="Probability that a cell is alive.")
    ] = "0.5",
    seed: Annotated[
        OptionalText, typer.Option("--seed", metavar="S", help="Random seed. By default a new one.")
    ] = None,
    rule: Annotated[str, typer.Option("--rule", metavar="R", help=RULE_HELP)] = LIFE_RULESTRING,
    rules: options.RuleDirectoriesOption = None,
) -> None:
    """Write a random pattern, centred on the origin."""
    parse_rule_text = partial(parse_rule, options=create_read_options(rules))
    if (size is None) == (name is None):
        raise typer.BadParameter("give either a size, such as 640x480, or --named")
    if size is None:
        _write_named_soup(
            name or "", symmetry, parse_option("--rule", parse_rule_text, rule), output
        )
        return
    if symmetry != "C1":
        raise typer.BadParameter("it requires --named", param_hint="--symmetry")
    with validate_option("WxH"):
        width, height = validate_soup_size(*parse_size(size))
    soup_density = parse_option("--density", parse_probability, density)
    seed_value = generate_seed() if seed is None else parse_option("--seed", parse_seed, seed)
    parsed_rule = parse_option("--rule", parse_rule_text, rule)
    box = create_centred_box(width, height)
    if parsed_rule.topology.clip_box(box) != box:
        raise typer.BadParameter(
            f"a soup of {width}x{height} does not fit on the board of {parsed_rule}"
        )
    validate_output_path("-o", output, validate_save_path)

    pattern = Pattern.soup(width, height, soup_density, seed=seed_value)
    comment = f"A {width}x{height} soup of density {soup_density} from seed {seed_value}."
    _save_soup(Simulation(pattern, parsed_rule, seed=seed_value, comments=[comment]), output)
    print_result(
        f"{escape_unprintable(output)}: population {pattern.population:,}; seed {seed_value}",
        output,
    )


def _write_named_soup(name: str, symmetry: str, rule: Rule, output: str) -> None:
    with validate_option():
        simulation = Simulation(named_soup(name, symmetry), rule, name=name)
    validate_output_path("-o", output, validate_save_path)
    _save_soup(simulation, output)
    print_result(f"{escape_unprintable(output)}: population {simulation.population:,}", output)


def _save_soup(simulation: Simulation, output: str) -> None:
    outputs = OutputWriter(is_fallback_enabled=False)
    outputs.save_simulation(simulation, output)
    outputs.raise_errors()
