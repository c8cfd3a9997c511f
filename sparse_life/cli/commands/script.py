"""`sparse-life script`: run a script, such as one of Golly's, with no window."""

import sys
from contextlib import nullcontext, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ...errors import (
    FileAccessError,
    ParseError,
    add_error_context,
    escape_unprintable,
    quote_text,
)
from ...formats.file_reader import find_file
from ...formats.writer import validate_save_path
from ...geometry import Box
from ...runtime.clock import read_work_clock
from ...runtime.signals import handle_sigterm_as_interrupt
from ...scripts.headless import ScriptResult, run_script_file
from ...simulation import Simulation
from ...storage import archives
from ...values.parsers import parse_integer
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
from ..terminal import (
    EXIT_FAILURE,
    EXIT_INTERRUPTED,
    parse_option,
    print_diagnostic,
    print_result,
    validate_option,
)
from .run import format_json_line, format_text_line


def script(
    file: Annotated[str, typer.Argument(metavar="FILE.py", help="A script in Python 3.")],
    pattern_file: Annotated[
        OptionalText, create_option("--open", metavar="PATTERN", help=f"Open first. {FILE_HELP}")
    ] = None,
    select: Annotated[
        OptionalText,
        create_option("--select", metavar="all|X,Y,W,H", help="The initial selection."),
    ] = None,
    clipboard: Annotated[
        OptionalText,
        create_option("--clipboard", metavar="FILE", help="A file of initial clipboard text."),
    ] = None,
    answers: Annotated[
        list[str] | None, create_option("--answer", metavar="TEXT", help="Answer the next prompt.")
    ] = None,
    output: options.OutputOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="End with one line of JSON.")] = False,
    rules: options.RuleDirectoriesOption = None,
) -> None:
    """Run a script, which may import golly, with no window."""
    read_options = create_read_options(
        [str(Path(directory).absolute()) for directory in rules or ()]
    )
    validate_output_path("-o", output, validate_save_path)
    selection = (
        None if select in (None, "all") else parse_option("--select", _parse_box, select or "")
    )
    with validate_option("--clipboard"):
        clipboard_text = _read_text_file(clipboard) if clipboard else ""
    overrides = SimulationOverrides(read_options=read_options)
    with add_error_context(pattern_file or ""):
        start = overrides.read_simulation(pattern_file) if pattern_file else None
    selection = start.states.bounds if start and select == "all" else selection
    pattern_path = str(find_file(pattern_file).absolute()) if pattern_file else ""
    show_message = None if as_json else _print_message
    start_time = read_work_clock()
    outputs = OutputWriter()
    with handle_sigterm_as_interrupt():
        with redirect_stdout(sys.stderr) if output == "-" else nullcontext():
            result = run_script_file(
                file,
                start,
                selection,
                clipboard_text,
                answers or (),
                show_message,
                pattern_path,
                read_options.rule_sources,
            )
        seconds = read_work_clock() - start_time
        if output is not None:
            _write_result(result, start, output, outputs)
    if result.error_message:
        *traceback_lines, error_summary = result.error_message.split("\n")
        _print_message("\n".join(traceback_lines))
        print_diagnostic(f"{file}: {error_summary}")
        for write_error in outputs.error_messages:
            print_diagnostic(write_error)
        raise typer.Exit(EXIT_FAILURE)
    format_json = partial(format_json_line, clipboard=result.clipboard, messages=result.messages)
    format_line = format_json if as_json else format_text_line
    print_result(format_line(file, result.simulation, seconds), output)
    if result.was_stopped:
        print_diagnostic("; ".join(outputs.error_messages) or "the script was stopped")
        raise typer.Exit(EXIT_INTERRUPTED)
    outputs.raise_errors()


def _write_result(
    result: ScriptResult, start: Simulation | None, output: str, outputs: OutputWriter
) -> None:
    """Write `result` to `output`, or to a fallback file if the script was stopped or failed."""
    simulation = result.simulation
    if result.was_stopped:
        outputs.save_partial_result(simulation, output, "the script was stopped")
    elif not result.error_message:
        outputs.save_simulation(simulation, output)
    elif simulation.states and simulation is not start:
        outputs.save_partial_result(simulation, output, "the script failed")


def _print_message(text: str) -> None:
    for line in text.splitlines():
        print(escape_unprintable(line.expandtabs()), file=sys.stderr)


def _read_text_file(file: str) -> str:
    try:
        with Path(file).open("rb") as stream:
            return archives.decode_text(archives.decompress_stream(stream).data).replace(
                "\r\n", "\n"
            )
    except OSError as error:
        raise FileAccessError(f"cannot read {file}: {(error.strerror or '').lower()}") from None


def _parse_box(text: str) -> Box:
    numbers = [parse_integer(part.strip(), "each number") for part in text.split(",")]
    if len(numbers) != 4 or min(numbers[2:]) <= 0:
        raise ParseError(f"expected all, or X,Y,W,H with W and H above 0, got {quote_text(text)}")
    return Box(*numbers)
