"""`sparse-life run`: advance pattern files."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import typer

from ... import change_counts
from ...engines import AUTO_ENGINE, validate_engine_name
from ...errors import MemoryLimitError, escape_unprintable
from ...runtime.clock import read_work_clock
from ...runtime.memory import set_memory_limit
from ...simulation import Simulation, SimulationRunner
from ...values.parsers import parse_generations
from ...values.validation import validate_generations
from .. import options
from ..options import (
    OptionalText,
    SimulationOverrides,
    create_option,
    create_read_options,
    validate_csv_path,
    validate_output_path,
)
from ..outputs import OutputWriter
from ..terminal import (
    EXIT_INTERRUPTED,
    expand_globs,
    parse_option,
    print_diagnostic,
    process_files,
    show_progress,
    validate_option,
)
lazy from ...experiments import time_series
lazy from ...formats.writer import validate_save_path


@dataclass(frozen=True)
class RunJob:
    """The options that apply to each input file."""

    overrides: SimulationOverrides
    generation_count: int
    engine_name: str
    output_path: str | None
    series_path: str | None


def run(
    files: options.FilesArgument,
    generations: Annotated[
        str,
        create_option(
            "-g", "--generations", metavar="N", help="Generations to run: 1,000, 1e9 or 2**64."
        ),
    ],
    probability: options.ProbabilityOption = None,
    birth: options.BirthOption = None,
    death: options.DeathOption = None,
    table: options.TableOption = None,
    seed: options.SeedOption = None,
    rule: options.RuleOption = None,
    engine: Annotated[
        str,
        create_option(
            "--engine", metavar="NAME", help="auto (the default), hashlife, tiles or sets."
        ),
    ] = AUTO_ENGINE,
    memory: Annotated[
        int | None, create_option("--memory", metavar="MB", help="Memory limit of the engines.")
    ] = None,
    output: options.OutputOption = None,
    series: Annotated[
        OptionalText,
        create_option("--series", metavar="OUT.csv", help="Record each generation's counts."),
    ] = None,
    as_json: options.JsonOption = False,
    rules: options.RuleDirectoriesOption = None,
) -> None:
    """Advance patterns, and report or save the result."""
    read_options = create_read_options(rules)
    job = RunJob(
        SimulationOverrides.parse(rule, probability, birth, death, table, seed, read_options),
        parse_option("-g", parse_generations, generations),
        parse_option("--engine", validate_engine_name, engine),
        output,
        series,
    )
    if memory is not None:
        parse_option("--memory", lambda text: set_memory_limit(int(text)), str(memory))
    job.overrides.validate_engine(engine)
    if series is not None:
        with validate_option("-g"):
            time_series.validate_series_length(job.generation_count)
    if output is not None:
        _validate_destination("-o", output, validate_save_path, files)
    if series is not None:
        _validate_destination("--series", series, validate_csv_path, files)
    format_line = format_json_line if as_json else format_text_line
    process_files(files, lambda file: format_line(file, *_run_file(file, job)), as_json, output)


def _validate_destination(
    flag: str, path: str, validate_path: Callable[[str], None], files: list[str]
) -> None:
    if len(expand_globs(files)) > 1:
        message = "it requires exactly one file as input, got several"
        raise typer.BadParameter(message, param_hint=flag)
    validate_output_path(flag, path, validate_path)


def _run_file(file: str, job: RunJob) -> tuple[Simulation, float]:
    start = job.overrides.read_simulation(file)
    recorded_series = None
    start_time = read_work_clock()
    runner = (
        change_counts.create_counting_runner(start, job.engine_name)
        if job.series_path
        else SimulationRunner(start, job.engine_name)
    )
    try:
        with show_progress(f"Running {file}"):
            if job.series_path:
                recorded_series = change_counts.record_change_counts(
                    runner, job.generation_count, time_series.TimeSeries
                )
            result = runner.complete_run(
                validate_generations(start.generation + job.generation_count)
            )
    except MemoryLimitError as error:
        if runner.generation == start.generation:
            raise
        outputs = _write_outputs(job, error.simulation, error.series)
        saved_suffix = (
            f", which is saved in {' and '.join(outputs.written_paths)}"
            if outputs.written_paths
            else ""
        )
        message = "; ".join([f"{error}{saved_suffix}", *outputs.error_messages])
        raise MemoryLimitError(message) from None
    except KeyboardInterrupt:
        seed_suffix = "" if start.chance.is_deterministic else f" with seed {start.seed}"
        output_suffix = f"; {job.output_path} was not written" if job.output_path else ""
        print_diagnostic(
            f"{file}: interrupted at generation {runner.generation:,}{seed_suffix}{output_suffix}"
        )
        raise typer.Exit(EXIT_INTERRUPTED) from None
    seconds = read_work_clock() - start_time
    del runner  # Free the engine's memory for saving.
    _write_outputs(job, result, recorded_series).raise_errors()
    return result, seconds


def _write_outputs(
    job: RunJob, result: Simulation, recorded_series: time_series.TimeSeries | None
) -> OutputWriter:
    # After 0 generations the result equals the input, so it needs no fallback file.
    outputs = OutputWriter(is_fallback_enabled=job.generation_count > 0)
    if job.output_path is not None:
        outputs.save_simulation(result, job.output_path)
    if job.series_path is not None and recorded_series:
        outputs.save_bytes(lambda: time_series.iter_series_csv(recorded_series), job.series_path)
    return outputs


def format_json_line(
    file: str, result: Simulation, elapsed_seconds: float, **extra_fields: object
) -> str:
    fields = {
        "file": file,
        "generation": result.generation,
        "population": result.population,
        "states": result.states.counts(),
        "bounds": result.pattern.bounds,
        "rule": str(result.rule),
        "seed": result.seed,
        "seconds": round(elapsed_seconds, 6),
    }
    return json.dumps(fields | extra_fields)


def format_text_line(file: str, result: Simulation, seconds: float) -> str:
    clauses = [f"generation {result.generation:,}", f"population {result.population:,}"]
    if bounds := result.pattern.bounds:
        clauses.append(f"{bounds.width:,} x {bounds.height:,} at ({bounds.x}, {bounds.y})")
    clauses.append(str(result.rule))
    if not result.chance.is_deterministic:
        clauses += [str(result.chance), f"seed {result.seed}"]
    return f"{escape_unprintable(file)}: {'; '.join(clauses)}; {seconds:.3f} s"
