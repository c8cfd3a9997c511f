"""`sparse-life search`: a census of many soups."""

import json
import re
import time
from pathlib import Path
from typing import Annotated

import typer

from ...errors import FileAccessError, escape_unprintable
from ...experiments import soup_search
from ...experiments.journal import Journal
from ...objects.names import get_object_name
from ...objects.soup_census.hauls import compute_haul
from ...objects.soup_census.named_soups import validate_soup_name, validate_symmetry
from ...rule import LIFE_RULESTRING, Rule
from ..batch_options import run_batch_and_save, validate_batch_options
from ..options import (
    JobsOption,
    OptionalText,
    SchedulerOption,
    SymmetryOption,
    create_option,
    validate_output_path,
)
from ..outputs import OutputWriter
from ..terminal import parse_option, validate_option

_MAX_COMMON_OBJECTS = 5


def search(
    soups: Annotated[
        str, create_option("--soups", metavar="N", help="Number of soups: 1000, 1e6 or 2**20.")
    ],
    output: Annotated[
        str, create_option("-o", "--output", metavar="OUT.csv", help="One row per object.")
    ],
    seed: Annotated[
        OptionalText,
        create_option("--seed", metavar="TEXT", help="Prefix of the soup names. By default new."),
    ] = None,
    symmetry: SymmetryOption = "C1",
    rule: Annotated[
        str, create_option("--rule", metavar="R", help="Such as B36/S23.")
    ] = LIFE_RULESTRING,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    soup_directory: Annotated[
        OptionalText,
        create_option(
            "--save", metavar="DIR", help="Write the rarest and longest-lived soups here."
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON.")] = False,
) -> None:
    """Count the objects that random soups make. An interrupted search resumes."""
    soup_count = parse_option("--soups", soup_search.parse_soup_count, soups)
    parse_option("--symmetry", validate_symmetry, symmetry)
    with validate_option("--seed"):
        validate_soup_name(seed or "", "seed")
    validate_batch_options(1, jobs, output)
    with validate_option("--rule"):
        parsed_rule = soup_search.validate_search_rule(rule)
    batch = soup_search.SoupSearchBatch(
        soup_count, parsed_rule, seed, symmetry, Journal(output + ".soups")
    )
    validate_output_path("--save", soup_directory, _create_directory)
    compute_haul(Rule(), "", "C1", range(1))  # Exclude compilation from the timing.
    resumed_count = batch.finished_count
    start_time = time.perf_counter()
    seconds = 0.0

    def save_result(outputs: OutputWriter, result: soup_search.SoupSearchResult) -> None:
        nonlocal seconds
        seconds = time.perf_counter() - start_time
        outputs.save_bytes(lambda: [result.to_csv().encode()], output)
        if soup_directory:
            for name in {*map(result.samples.__getitem__, result.rarest), *result.longest_lived}:
                path = Path(soup_directory, re.sub(r"[^\w-]", "_", name) + ".rle")
                outputs.save_simulation(result.soup(name), str(path))

    result = run_batch_and_save(batch, "Searching", jobs, scheduler, save_result)
    if as_json:
        fields = {
            "soups": soup_count,
            "seconds": round(seconds, 6),
            **batch.soup_parameters.parameters,
        }
        keys = "objects", "samples", "rarest", "longest_lived"
        print(json.dumps(fields | {key: getattr(result, key) for key in keys}), flush=True)
    else:
        lines = _format_summary(result, output, (soup_count - resumed_count) / seconds)
        print("\n".join(map(escape_unprintable, lines)), flush=True)


def _create_directory(directory: str) -> None:
    try:
        Path(directory).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileAccessError(str(error.strerror).lower()) from None


def _format_summary(
    result: soup_search.SoupSearchResult, output: str, soups_per_second: float
) -> list[str]:
    def format_object_line(apgcode: str) -> str:
        name = f" ({get_object_name(apgcode)})" if get_object_name(apgcode) else ""
        count = result.objects[apgcode]
        return f"{count:>15,}  {apgcode}{name}, first in {result.samples[apgcode]}"

    object_summary = f"{sum(result.objects.values()):,} objects of {len(result.objects):,} kinds"
    return [
        f"{output}: {result.soups:,} soups; {object_summary}; seed {result.seed};"
        f" {soups_per_second:,.0f} soups a second",
        "Commonest:",
        *map(format_object_line, list(result.objects)[:_MAX_COMMON_OBJECTS]),
        "Rarest:",
        *map(format_object_line, result.rarest),
        *(["Longest-lived, in generations:"] if result.longest_lived else []),
        *(f"{lifespan:>15,}  {name}" for name, lifespan in result.longest_lived.items()),
    ]
