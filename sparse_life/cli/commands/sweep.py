"""`sparse-life sweep`: many runs for each combination of probabilities, densities and sizes."""

from pathlib import Path
from typing import Annotated

import typer

from ...errors import ParseError, escape_unprintable, quote_text
from ...experiments import parameter_grid, plots, sweeps
from ...experiments.journal import Journal
from ...values.parsers import parse_generations, parse_probabilities, parse_seed, parse_size
from .. import batch_options, options
from ..batch_options import (
    create_initial_conditions,
    run_batch_and_save,
    save_aggregate_result,
    validate_batch_options,
)
from ..options import (
    OptionalText,
    create_option,
    create_read_options,
    parse_optional_option,
    parse_rule_option,
    validate_csv_path,
    validate_output_path,
)
from ..outputs import OutputWriter
from ..terminal import parse_option, validate_option

_PROBABILITIES_HELP = "0.3,0.5 or 0.85:0.95:0.005; by default 1."


def sweep(
    generations: batch_options.GenerationsOption,
    runs: batch_options.RunsOption,
    output: Annotated[
        str, create_option("-o", "--output", metavar="OUT.csv", help="One row per combination.")
    ],
    file: batch_options.OptionalFileArgument = None,
    probabilities: Annotated[
        str, create_option("-p", "--probabilities", metavar="LIST", help=_PROBABILITIES_HELP)
    ] = "1",
    birth: Annotated[
        OptionalText, create_option("--birth", metavar="LIST", help="Overrides -p for births.")
    ] = None,
    death: Annotated[
        OptionalText, create_option("--death", metavar="LIST", help="Overrides -p for deaths.")
    ] = None,
    table: options.TableOption = None,
    vary: Annotated[
        list[str] | None, create_option("--vary", metavar="b2=LIST", help="Vary a table entry.")
    ] = None,
    size: Annotated[
        OptionalText,
        create_option("--size", metavar="WxH,...", help="Torus sizes, for random soups or FILE."),
    ] = None,
    density: Annotated[
        OptionalText, create_option("--density", metavar="LIST", help="Soup densities: 0.5.")
    ] = None,
    burn_in: Annotated[
        OptionalText,
        create_option("--burn-in", metavar="N", help="Generations excluded from means: half."),
    ] = None,
    seed: batch_options.NewSeedOption = None,
    rule: options.RuleOption = None,
    jobs: options.JobsOption = None,
    scheduler: options.SchedulerOption = None,
    plot: batch_options.PlotOption = None,
    runs_path: Annotated[
        OptionalText,
        create_option("--each", metavar="RUNS.csv", help="Also write one row per run."),
    ] = None,
    rules: options.RuleDirectoriesOption = None,
) -> None:
    """Measure density, activity and final state over a grid. An interrupted sweep resumes."""
    read_options = create_read_options(rules)
    probability_values = parse_option("-p", parse_probabilities, probabilities)
    generation_count = parse_option("-g", parse_generations, generations)
    birth_probabilities = parse_optional_option("--birth", parse_probabilities, birth)
    death_probabilities = parse_optional_option("--death", parse_probabilities, death)
    burn_in_generations = parse_optional_option("--burn-in", parse_generations, burn_in)
    seed_value = parse_optional_option("--seed", parse_seed, seed)
    densities = parse_optional_option("--density", parse_probabilities, density)
    parsed_rule = parse_rule_option(rule, read_options)
    sizes = [parse_option("--size", parse_size, text) for text in size.split(",")] if size else []
    entries = [parse_option("--vary", _parse_entry, text) for text in vary or ()]
    with validate_option("--vary"):
        parameter_grid.validate_distinct_entries(name for name, _ in entries)
    if runs_path is not None and Path(runs_path).resolve() == Path(output).resolve():
        raise typer.BadParameter("it must differ from the path of -o", param_hint="--each")
    if burn_in_generations is not None and burn_in_generations >= generation_count:
        message = f"it must be less than -g ({generation_count:,}), got {burn_in_generations:,}"
        raise typer.BadParameter(message, param_hint="--burn-in")
    validate_batch_options(runs, jobs, output, plot)
    validate_output_path("--each", runs_path, validate_csv_path)

    starts = create_initial_conditions(file, sizes, parsed_rule, density is not None, read_options)
    with validate_option():
        experiments = parameter_grid.create_experiments(
            starts, generation_count, seed_value, burn_in_generations, parsed_rule, densities
        )
        points = parameter_grid.build_parameter_grid(
            experiments,
            probability_values,
            birth_probabilities,
            death_probabilities,
            table or "",
            dict(entries),
        )
    with validate_option("--plot"):
        plots.validate_axes(list(sweeps.compute_axes(points)) if plot else [])
    with validate_option("--runs"):
        batch = sweeps.SweepBatch(points, runs, Journal(output + ".runs"), seed_value is not None)

    def save_result(outputs: OutputWriter, result: sweeps.SweepResult) -> None:
        save_aggregate_result(file, output, plot, outputs, result)
        if runs_path is not None:
            outputs.save_bytes(lambda: [result.each_run.to_csv().encode()], runs_path)

    result = run_batch_and_save(batch, "Sweeping", jobs, scheduler, save_result)
    clauses = [f"{result.runs.sum():,} runs", f"seed {result.parameters['seed']}"]
    if result.critical_point is not None:
        clauses.append(
            f"half of the runs are still active at p = {result.critical_point:.4f}, which"
            " depends on the size and the length"
        )
    if critical_estimate := result.critical:
        clauses.append(f"by finite-size scaling the critical point is {critical_estimate}")
    elif "probability" in result.axes:
        clauses.append(f"no critical point was fitted: {result.why_no_critical}")
    print(f"{escape_unprintable(output)}: {'; '.join(clauses)}", flush=True)


def _parse_entry(text: str) -> tuple[str, list[float]]:
    name, has_values, values = text.partition("=")
    if not has_values:
        raise ParseError(f"expected ENTRY=LIST, such as b2=0:0.01:0.002, got {quote_text(text)}")
    return name.strip(), parse_probabilities(values)
