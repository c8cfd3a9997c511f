"""Options, validation, execution and output shared by the commands that run batches."""

from collections.abc import Callable
from typing import Annotated

import typer

from ..errors import add_error_context
from ..experiments import parameter_grid, plots
from ..experiments.aggregate_result import AggregateResult
from ..experiments.batch import ResumableBatch
from ..experiments.results import PlottableResult, format_csv
from ..formats.options import ReadOptions
from ..parallel.executor import validate_job_count
from ..rule import Rule
from ..rule_change import apply_rule
from ..rules.topology import Torus, create_topology
from ..simulation import Simulation
from .options import (
    FILE_HELP,
    SimulationOverrides,
    create_option,
    validate_csv_path,
    validate_output_path,
)
from .outputs import OutputWriter
from .terminal import EXIT_INTERRUPTED, print_diagnostic, show_progress, validate_option

OptionalFileArgument = Annotated[str | None, typer.Argument(metavar="[FILE]", help=FILE_HELP)]
GenerationsOption = Annotated[
    str, create_option("-g", "--generations", metavar="N", help="Generations per run.")
]
RunsOption = Annotated[
    int, create_option("--runs", metavar="R", help="Runs per probability or combination.")
]
NewSeedOption = Annotated[
    str | None, create_option("--seed", metavar="S", help="Random seed. By default a new one.")
]
PlotOption = Annotated[
    str | None, create_option("--plot", metavar="OUT.png", help="Write a plot: .png, .pdf or .svg.")
]


def create_initial_conditions(
    file: str | None,
    sizes: list[tuple[int, int]],
    rule: Rule | None,
    has_density: bool,
    read_options: ReadOptions,
) -> list[Simulation] | list[tuple[int, int]]:
    if file is None:
        if not sizes:
            raise typer.BadParameter("give a FILE, or a size for random soups", param_hint="--size")
        return sizes
    if has_density:
        raise typer.BadParameter("it applies only to soups, not to a FILE", param_hint="--density")
    with add_error_context(file):
        start = SimulationOverrides(rule, read_options=read_options).read_simulation(file)
        conversions = [
            apply_rule(start, start.rule.with_topology(create_topology(Torus, *size)))
            for size in sizes
        ]
    warnings = [parameter_grid.TABLE_IGNORED_WARNING] if start.chance.is_rule_override else []
    warnings += [warning for _, rule_warnings in conversions for warning in rule_warnings]
    for warning in warnings:
        print_diagnostic(f"{file}: warning: {warning}")
    return [simulation for simulation, _ in conversions] or [start]


def validate_batch_options(
    runs: int, jobs: int | None, output: str, plot: str | None = None
) -> None:
    with validate_option("--runs"):
        parameter_grid.validate_run_count(runs, 1)
    with validate_option("--jobs"):
        validate_job_count(1 if jobs is None else jobs)
    validate_output_path("-o", output, validate_csv_path)
    validate_output_path("--plot", plot, plots.validate_plot_path)


def run_batch_and_save[Result: PlottableResult](
    batch: ResumableBatch[Result],
    label: str,
    jobs: int | None,
    scheduler: str | None,
    save_result: Callable[[OutputWriter, Result], None],
) -> Result:
    """Run `batch` and call `save_result`. Delete the journal once all outputs are written."""
    assert batch.journal
    journal_description = f"finished {batch.unit_name} in {batch.journal.path}"
    if batch.finished_count:
        print_diagnostic(f"resuming with the {batch.finished_count:,} {journal_description}")
    try:
        with show_progress(label):
            result = batch.run(jobs, scheduler)
    except KeyboardInterrupt:
        print_diagnostic(f"interrupted; the same command resumes from the {journal_description}")
        raise typer.Exit(EXIT_INTERRUPTED) from None
    outputs = OutputWriter()
    save_result(outputs, result)
    outputs.raise_errors()
    batch.journal.delete_if_all_matching(batch.experiment_parameters)
    return result


def save_aggregate_result(
    file: str | None, output: str, plot: str | None, outputs: OutputWriter, result: AggregateResult
) -> None:
    outputs.save_bytes(lambda: [format_csv(result.get_columns(file or "soup")).encode()], output)
    if plot is not None:
        outputs.save_bytes(lambda: [plots.encode_figure(result.plot(), plot)], plot)
