"""`sparse-life identify`: classify patterns."""

import json
from typing import Annotated

from ...errors import escape_unprintable
from ...objects.census import validate_generation_limit
from ...objects.identification import identifier
from ...values.parsers import parse_generations
from .. import options
from ..options import (
    OptionalText,
    SimulationOverrides,
    create_option,
    create_read_options,
    parse_optional_option,
    parse_rule_option,
    remove_noise,
)
from ..terminal import process_files, show_progress


def identify(
    files: options.FilesArgument,
    limit: Annotated[
        OptionalText,
        create_option("--limit", metavar="N", help="Maximum generations, and maximum period."),
    ] = None,
    period: Annotated[
        OptionalText,
        create_option("--period", metavar="P", help="Test only this period, however long."),
    ] = None,
    rule: options.RuleOption = None,
    as_json: options.JsonOption = False,
    rules: options.RuleDirectoriesOption = None,
) -> None:
    """Classify a pattern, or what it becomes."""
    read_options = create_read_options(rules)
    generation_limit = parse_optional_option(
        "--limit", lambda text: validate_generation_limit(parse_generations(text)), limit
    )
    requested_period = parse_optional_option(
        "--period", lambda text: identifier.validate_period(parse_generations(text)), period
    )
    overrides = SimulationOverrides(
        parse_rule_option(rule, read_options), read_options=read_options
    )

    def describe_file(file: str) -> str:
        simulation = remove_noise(file, overrides.read_simulation(file))
        with show_progress(f"Identifying {file}"):
            classification = identifier.identify(
                simulation, limit=generation_limit, period=requested_period
            )
        prefix = f"{escape_unprintable(file)}: "
        if not as_json and requested_period and not classification.period:
            return f"{prefix}it does not come back after {requested_period:,} generations"
        if not as_json:
            return "; ".join([f"{prefix}{classification}", *classification.format_details()])
        keys = ["kind", "period", "displacement", "speed", "generation", "apgcode", "name"]
        keys += ["objects", "heat", "volatility", "population_range", "growth"]
        keys += ["mod", "min_rule", "max_rule"]
        return json.dumps({"file": file} | {key: getattr(classification, key) for key in keys})

    process_files(files, describe_file, as_json)
