"""`sparse-life solve`: find a predecessor, or fill in unknown cells."""

import json
import os
from contextlib import closing, suppress
from dataclasses import replace
from typing import Annotated

import typer

from ...errors import SparseLifeError, add_error_context
from ...formats.api import dumps
from ...formats.file_reader import read_file
from ...formats.options import ReadOptions
from ...formats.writer import validate_save_path
from ...rule import Rule
from ...runtime.progress import Deadline, DeadlineExceededError
from ...simulation import Simulation
from ...solver.problems import SYMMETRIES
from ...solver.solve import (
    DEFAULT_TIMEOUT_SECONDS,
    UNDECIDED,
    Solution,
    create_problem,
    iter_solutions,
)
from ...values.parsers import parse_generations, parse_shift, parse_size
from ...values.validation import validate_timeout
from .. import options
from ..options import (
    FILE_HELP,
    OptionalText,
    SimulationOverrides,
    create_option,
    create_read_options,
    parse_optional_option,
    parse_rule_option,
    remove_noise,
    validate_output_path,
)
from ..outputs import OutputWriter
from ..terminal import (
    format_single_line_rle,
    print_diagnostic,
    print_result,
    show_progress,
    validate_option,
)

_SYMMETRY_HELP = f"One of {', '.join(SYMMETRIES)}."


def solve(
    file: Annotated[
        str, typer.Argument(metavar="FILE|WxH", help=f"{FILE_HELP} Or a box of unknown cells.")
    ],
    back: Annotated[
        OptionalText, create_option("--back", metavar="N", help="Go back N generations.")
    ] = None,
    period: Annotated[
        OptionalText,
        create_option("--period", metavar="P", help="Fill in each ? or History state 2."),
    ] = None,
    shift: Annotated[
        OptionalText, create_option("--shift", metavar="DX,DY", help="Displacement per period.")
    ] = None,
    symmetry: Annotated[
        str, create_option("--symmetry", metavar="S", help=_SYMMETRY_HELP)
    ] = "none",
    widen: Annotated[
        bool, typer.Option("--widen", help="Add cells around FILE's, as needed.")
    ] = False,
    fewest: Annotated[bool, typer.Option("--fewest", help="Minimise the population.")] = False,
    unlike: Annotated[
        list[str] | None,
        create_option("--unlike", metavar="FILE", help="A solution to exclude."),
    ] = None,
    seconds: Annotated[
        float, create_option("--seconds", metavar="S", help="Timeout in seconds: 60.")
    ] = DEFAULT_TIMEOUT_SECONDS,
    rule: options.RuleOption = None,
    output: options.OutputOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON.")] = False,
    rules: options.RuleDirectoriesOption = None,
) -> None:
    """Find a predecessor, or a still life, oscillator or ship that fits an area."""
    read_options = create_read_options(rules)
    if (back is None) == (period is None):
        raise typer.BadParameter("give either --back or --period")
    parsed_rule = parse_rule_option(rule, read_options)
    displacement = parse_optional_option("--shift", parse_shift, shift) or (0, 0)
    generation_counts = (
        parse_optional_option("--back", parse_generations, back),
        parse_optional_option("--period", parse_generations, period),
    )
    with validate_option("--seconds"):
        validate_timeout(seconds)
    validate_output_path("-o", output, validate_save_path)
    with add_error_context(file):
        pattern_or_size = _read_pattern_or_size(
            file, parsed_rule, replace(read_options, allow_unknown_cells=period is not None)
        )
        problem = create_problem(
            pattern_or_size, *generation_counts, displacement, symmetry, widen, parsed_rule
        )
    excluded_patterns = []
    for name in unlike or ():
        with add_error_context(name):
            excluded_patterns.append(
                SimulationOverrides(read_options=read_options).read_simulation(name).pattern
            )
    best_solution = Solution(UNDECIDED)
    solutions = iter_solutions(problem, fewest, excluded_patterns)
    try:
        with (
            suppress(DeadlineExceededError),
            show_progress("Solving"),
            Deadline(seconds).enforce_timeout(),
            closing(solutions),
        ):
            for best_solution in solutions:
                if fewest and best_solution.simulation and not best_solution.is_least:
                    rle = format_single_line_rle(dumps(best_solution.simulation))
                    print_diagnostic(f"{best_solution}: {rle}")
    except BaseException:
        if best_solution.simulation:  # Output the best solution so far.
            _output_solution(best_solution, output, as_json)
        raise
    _output_solution(best_solution, output, as_json)


def _read_pattern_or_size(
    file: str, rule: Rule | None, read_options: ReadOptions
) -> Simulation | tuple[int, int]:
    with suppress(SparseLifeError):
        if not os.path.lexists(file):
            return parse_size(file)
    # Only a default: converting to `rule` would erase the states that mark unknown cells.
    file_contents = read_file(file, read_options.with_default_rule(rule))
    for warning in file_contents.warnings:
        print_diagnostic(f"{file}: warning: {warning}")
    return remove_noise(file, file_contents.simulation)


def _output_solution(solution: Solution, output: str | None, as_json: bool) -> None:
    simulation = solution.simulation
    outputs = OutputWriter()
    fields: dict[str, object] = {"outcome": solution.outcome}
    if simulation:
        fields |= {
            "population": simulation.population,
            "is_least": solution.is_least,
            "rle": dumps(simulation),
        }
        if output:
            outputs.save_simulation(simulation, output)
    text_line = (
        f"{solution}: {format_single_line_rle(dumps(simulation))}"
        if simulation and not output
        else str(solution)
    )
    print_result(json.dumps(fields) if as_json else text_line, output)
    outputs.raise_errors()
