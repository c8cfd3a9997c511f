"""`sparse-life find`: find or replace the copies of a part."""

import json
from typing import Annotated

import typer

from ...errors import add_error_context, escape_unprintable
from ...finders import find_replace
from ...formats.options import ReadOptions
from ...formats.writer import validate_save_path
from ...simulation import Simulation
from .. import options
from ..options import (
    FILE_HELP,
    OptionalText,
    SimulationOverrides,
    create_option,
    create_read_options,
    validate_output_path,
)
from ..outputs import OutputWriter
from ..terminal import print_result, show_progress

_MAX_PRINTED_MATCHES = 20
_MAX_JSON_MATCHES = 1_000_000


def find(
    part: Annotated[str, typer.Argument(metavar="PART", help=FILE_HELP)],
    file: Annotated[str, typer.Argument(metavar="FILE", help="The pattern to search in.")],
    touching: Annotated[
        bool, typer.Option("--touching", help="Include copies that touch other cells.")
    ] = False,
    replacement: Annotated[
        OptionalText,
        create_option("--replace", metavar="NEW", help="Replace each copy with NEW, in OUT."),
    ] = None,
    output: options.OutputOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON.")] = False,
    rules: options.RuleDirectoriesOption = None,
) -> None:
    """Find every copy of a part, in any orientation and phase. OUT gets only the copies."""
    read_options = create_read_options(rules)
    if replacement is not None and output is None:
        raise typer.BadParameter("it requires -o, for the result", param_hint="--replace")
    validate_output_path("-o", output, validate_save_path)
    part_simulation = _read_simulation(part, read_options)
    board = _read_simulation(file, read_options)
    replacement_simulation = (
        None if replacement is None else _read_simulation(replacement, read_options)
    )
    with show_progress(f"Searching {file}"):
        matches = find_replace.find(part_simulation, board, isolated=not touching)
    if output is not None:
        if replacement_simulation is None:
            result = board.replace(states=board.states - (board.states.occupied - matches.pattern))
        else:
            result = find_replace.replace_matches(matches, replacement_simulation, board)
        outputs = OutputWriter()
        outputs.save_simulation(result, output)
        outputs.raise_errors()
    if as_json:
        match_records = (
            [match._asdict() for match in matches] if matches.count <= _MAX_JSON_MATCHES else None
        )
        print_result(
            json.dumps({"file": file, "count": matches.count, "copies": match_records}), output
        )
        return
    noun = "copy" if matches.count == 1 else "copies"
    lines = [f"{escape_unprintable(file)}: {matches.count:,} {noun}"]
    lines += map(_format_match, matches if matches.count <= _MAX_PRINTED_MATCHES else ())
    print_result("\n".join(lines), output)


def _read_simulation(file: str, read_options: ReadOptions) -> Simulation:
    with add_error_context(file):
        return SimulationOverrides(read_options=read_options).read_simulation(file)


def _format_match(match: find_replace.Match) -> str:
    clauses = [f"  at ({match.x}, {match.y})"]
    clauses += [f"phase {match.phase}"] if match.phase else []
    clauses += ["flipped"] if match.flipped else []
    clauses += [f"turned {90 * match.quarter_turns} degrees"] if match.quarter_turns else []
    return ", ".join(clauses)
