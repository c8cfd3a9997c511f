"""`sparse-life ensemble`: averages over many runs as a function of time."""

import math
from functools import partial
from typing import Annotated

from ...errors import escape_unprintable
from ...experiments import parameter_grid
from ...experiments.analysis.power_law_fit import DIRECTED_PERCOLATION_EXPONENTS
from ...experiments.ensemble import ensembles
from ...experiments.journal import Journal
from ...values.parsers import (
    parse_generations,
    parse_probabilities,
    parse_probability,
    parse_seed,
    parse_size,
)
from .. import batch_options
from ..batch_options import (
    create_initial_conditions,
    run_batch_and_save,
    save_aggregate_result,
    validate_batch_options,
)
from ..options import (
    BirthOption,
    DeathOption,
    JobsOption,
    OptionalText,
    RuleDirectoriesOption,
    RuleOption,
    SchedulerOption,
    TableOption,
    create_option,
    create_read_options,
    parse_optional_option,
    parse_rule_option,
)
from ..terminal import parse_option, validate_option


def ensemble(
    generations: batch_options.GenerationsOption,
    runs: batch_options.RunsOption,
    output: Annotated[
        str,
        create_option(
            "-o", "--output", metavar="OUT.csv", help="One row per probability and generation."
        ),
    ],
    file: batch_options.OptionalFileArgument = None,
    probabilities: Annotated[
        str,
        create_option("-p", "--probabilities", metavar="LIST", help="0.91 or 0.908:0.914:0.001."),
    ] = "1",
    birth: BirthOption = None,
    death: DeathOption = None,
    table: TableOption = None,
    size: Annotated[
        OptionalText,
        create_option("--size", metavar="WxH", help="Torus size, for random soups or FILE."),
    ] = None,
    density: Annotated[
        OptionalText, create_option("--density", metavar="D", help="Soup density: 0.5.")
    ] = None,
    seed: batch_options.NewSeedOption = None,
    rule: RuleOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    plot: batch_options.PlotOption = None,
    rules: RuleDirectoriesOption = None,
) -> None:
    """Measure how activity decays and spreads, and fit exponents. It resumes if interrupted."""
    read_options = create_read_options(rules)
    probability_values = parse_option("-p", parse_probabilities, probabilities)
    generation_count = parse_option("-g", parse_generations, generations)
    seed_value = parse_optional_option("--seed", parse_seed, seed)
    parsed_rule = parse_rule_option(rule, read_options)
    soup_density = parse_optional_option("--density", parse_probability, density)
    board_size = parse_optional_option("--size", parse_size, size)
    birth_probability = parse_optional_option("--birth", parse_probability, birth)
    death_probability = parse_optional_option("--death", parse_probability, death)
    validate_batch_options(runs, jobs, output, plot)

    start = create_initial_conditions(
        file, [board_size] if board_size else [], parsed_rule, density is not None, read_options
    )[0]
    with validate_option():
        experiment = parameter_grid.create_experiment(
            start,
            generation_count,
            seed_value,
            0,
            parsed_rule,
            soup_density,
            allows_multiple_rings=True,
        )
        points = parameter_grid.build_parameter_grid(
            [experiment], probability_values, birth_probability, death_probability, table or ""
        )
    with validate_option("--runs"):
        journal = Journal(output + ".runs")
        batch = ensembles.EnsembleBatch(points, runs, journal, seed_value is not None)
    result = run_batch_and_save(
        batch, "Running", jobs, scheduler, partial(save_aggregate_result, file, output, plot)
    )
    summary = f"{runs * len(points):,} runs; seed {result.parameters['seed']}"
    lines = [f"{escape_unprintable(output)}: {summary}"]
    lines += (_format_summary_line(result, row, file is not None) for row in range(len(points)))
    if critical_fit := result.critical:
        lines.append(f"The critical point is {critical_fit.point}")
        lines += (
            f"{name} = {getattr(critical_fit, name)}; in directed percolation {reference_value}"
            for name, reference_value in DIRECTED_PERCOLATION_EXPONENTS[
                result.dimension_count
            ].items()
        )
    elif file is None and len(points) > 1:
        lines.append(f"No critical point: {result.why_no_critical}")
    print("\n".join(lines), flush=True)


def _format_summary_line(result: ensembles.EnsembleResult, row: int, is_pattern: bool) -> str:
    """Return a one-line summary of `row`, with exponents fitted over the last two decades."""
    probability = result.probability[row]
    quantities = ("activity", "survival", "spread") if is_pattern else ("activity",)
    clauses = []
    for name in quantities if len(result.generation) > 1 else ():
        if math.isfinite((slope := result.slope(name, probability)).value):
            clauses.append(f"{name} ~ t^({slope})")
    if is_pattern and math.isfinite((departure := result.departure(probability)).value):
        clauses.append(f"leaves the exact run after {departure} generations")
    return f"{result.format_label(row)}: {'; '.join(clauses) or 'no power law can be fitted'}"
