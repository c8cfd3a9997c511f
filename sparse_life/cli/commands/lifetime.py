"""`sparse-life lifetime`: estimate an object's lifetime under noise."""

import json
import math
from typing import Annotated

import typer

from ...errors import add_error_context, quote_text
from ...experiments import plots
from ...experiments.lifetime import lifetimes
from ...experiments.parameter_grid import validate_run_count
from ...values.parsers import parse_generations, parse_probabilities, parse_probability, parse_seed
from .. import batch_options, options
from ..options import (
    FILE_HELP,
    OptionalText,
    SimulationOverrides,
    create_option,
    create_read_options,
    parse_optional_option,
    parse_rule_option,
    validate_csv_path,
    validate_output_path,
)
from ..outputs import OutputWriter
from ..terminal import parse_option, show_progress, validate_option


def lifetime(
    file: Annotated[str, typer.Argument(metavar="FILE", help=FILE_HELP)],
    probabilities: Annotated[
        OptionalText,
        create_option("-p", "--probabilities", metavar="LIST", help="Such as 0.99,0.999,1-1e-12."),
    ] = None,
    runs: Annotated[
        int, create_option("--runs", metavar="R", help="Runs per probability, if needed: 400.")
    ] = lifetimes.DEFAULT_RUN_COUNT,
    seed: batch_options.NewSeedOption = None,
    birth: options.BirthOption = None,
    death: options.DeathOption = None,
    table: options.TableOption = None,
    limit: Annotated[
        str, create_option("--limit", metavar="N", help="Maximum generations per run: 10,000.")
    ] = str(lifetimes.DEFAULT_GENERATION_LIMIT),
    method: Annotated[
        str, create_option("--method", metavar="NAME", help="auto (the default), runs or faults.")
    ] = lifetimes.AUTO_METHOD,
    rule: options.RuleOption = None,
    output: Annotated[
        OptionalText,
        create_option("-o", "--output", metavar="OUT.csv", help="One row per probability."),
    ] = None,
    plot: batch_options.PlotOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line per probability.")] = False,
    rules: options.RuleDirectoriesOption = None,
) -> None:
    """Estimate the lifetime of a still life, oscillator, ship or gun under noise."""
    read_options = create_read_options(rules)
    probability_values = parse_optional_option("-p", parse_probabilities, probabilities)
    seed_value = parse_optional_option("--seed", parse_seed, seed)
    birth_probability = parse_optional_option("--birth", parse_probability, birth)
    death_probability = parse_optional_option("--death", parse_probability, death)
    generation_limit = parse_option(
        "--limit", lambda text: lifetimes.validate_generation_limit(parse_generations(text)), limit
    )
    overrides = SimulationOverrides(
        parse_rule_option(rule, read_options), read_options=read_options
    )
    with validate_option("--runs"):
        validate_run_count(runs, len(probability_values or [1]))
    if method not in lifetimes.METHODS:
        message = f"expected one of {', '.join(lifetimes.METHODS)}, got {quote_text(method)}"
        raise typer.BadParameter(message, param_hint="--method")
    validate_output_path("-o", output, validate_csv_path)
    validate_output_path("--plot", plot, plots.validate_plot_path)
    with add_error_context(file):
        simulation = overrides.read_simulation(file)
        noise_options = probability_values, birth_probability, death_probability, table
        if noise_options == (None,) * 4 and simulation.chance.is_deterministic:
            raise typer.BadParameter("give a probability, since the file has none", param_hint="-p")
        with show_progress("Running"):
            result = lifetimes.lifetime(
                simulation,
                probability_values,
                runs=runs,
                seed=seed_value,
                birth=birth_probability,
                death=death_probability,
                table=table or "",
                limit=generation_limit,
                method=method,
            )
    for estimate in result.lives if as_json else ():
        measurements = {
            key: _convert_to_json_number(getattr(estimate, key))
            for key in ("probability", "mean", "error", "at_least")
        }
        failure_times = [
            int(time) if math.isfinite(time) else None for time in estimate.failure_times.tolist()
        ]
        parameters = {
            "chance": str(estimate.chance),
            "method": estimate.method,
            "seed": result.seed,
        }
        print(json.dumps(measurements | parameters | {"times": failure_times}))
    if not as_json:
        print(f"{result}\nseed {result.seed}" if lifetimes.RUNS_METHOD in result.method else result)
    outputs = OutputWriter()
    if output:
        outputs.save_bytes(lambda: [result.to_csv().encode()], output)
    if plot:
        outputs.save_bytes(lambda: [plots.encode_figure(result.plot(), plot)], plot)
    outputs.raise_errors()


def _convert_to_json_number(number: float) -> float | None:
    """Return `number`, or None if it is infinite or NaN, which JSON cannot represent."""
    return number if math.isfinite(number) else None
