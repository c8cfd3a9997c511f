"""`sparse-life census`: count the objects that patterns settle into."""

import json
from typing import Annotated

from ...errors import escape_unprintable
from ...objects import census as census_module
from ...rule import Rule
from ...values.parsers import parse_generations
from ..options import (
    FilesArgument,
    JsonOption,
    RuleOption,
    SimulationOverrides,
    create_option,
    parse_optional_option,
    remove_noise,
)
from ..terminal import process_files, show_progress, validate_option


def census(
    files: FilesArgument,
    limit: Annotated[
        str, create_option("--limit", metavar="N", help="Maximum generations to run: 65,536.")
    ] = str(census_module.DEFAULT_CENSUS_LIMIT),
    rule: RuleOption = None,
    as_json: JsonOption = False,
) -> None:
    """Count the objects that a pattern settles into."""
    with validate_option("--limit"):
        generation_limit = census_module.validate_generation_limit(parse_generations(limit))
    overrides = SimulationOverrides(parse_optional_option("--rule", Rule, rule))

    def describe_file(file: str) -> str:
        simulation = remove_noise(file, overrides.read_simulation(file))
        with show_progress(f"Running {file}"):
            result = census_module.census(simulation, limit=generation_limit)
            generation = result.generation
        if as_json:
            fields = {
                "objects": result.objects,
                "settled": result.settled,
                "generation": generation,
            }
            return json.dumps({"file": file} | fields)
        generation_suffix = f"; from generation {generation:,}" if generation else ""
        return f"{escape_unprintable(file)}: {result}{generation_suffix}"

    process_files(files, describe_file, as_json)
