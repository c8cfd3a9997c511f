"""Messages, progress display and exit statuses. Everything but results goes to stderr."""

import glob
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import typer
lazy from rich import progress
lazy from rich.console import Console

from ..errors import SparseLifeError, escape_unprintable
from ..runtime.progress import set_progress_callback
from ..runtime.throttle import Throttle

EXIT_FAILURE = 1
EXIT_USAGE_ERROR = 2
EXIT_INTERRUPTED = 130

_PROGRESS_BAR_DELAY_SECONDS = 0.5
_PROGRESS_LOG_INTERVAL_SECONDS = 10  # Used instead of the bar when stderr is not a terminal.


def print_diagnostic(message: str) -> None:
    print(f"sparse-life: {escape_unprintable(message)}", file=sys.stderr)


@contextmanager
def validate_option(flag: str | None = None) -> Iterator[None]:
    """Turn a SparseLifeError in the block into a usage error, which names `flag` if given."""
    try:
        yield
    except SparseLifeError as error:
        raise typer.BadParameter(str(error), param_hint=flag) from None


def parse_option[Value](flag: str, parse: Callable[[str], Value], text: str) -> Value:
    with validate_option(flag):
        return parse(text)


def expand_globs(files: list[str]) -> list[str]:
    """Expand `*` and `?` in file names, since Windows leaves that to each program."""
    matches = (
        sorted(glob.glob(name)) if re.search(r"[*?]", name) and not os.path.lexists(name) else []  # noqa: PTH207
        for name in files
    )
    return [file for name, paths in zip(files, matches, strict=True) for file in paths or [name]]


def format_single_line_rle(rle: str) -> str:
    """Return the body of a deterministic, unnamed pattern's RLE, without its two header lines."""
    return "".join(rle.splitlines()[2:])


def print_result(line: str, output: str | None = None) -> None:
    """Print a line on standard output, or on standard error if `output` is "-"."""
    print(line, file=sys.stderr if output == "-" else sys.stdout, flush=True)


def process_files(
    files: list[str], describe_file: Callable[[str], str], as_json: bool, output: str | None = None
) -> None:
    """Print `describe_file(file)` for each of `files`, then exit with 1 if any failed, or else 0.

    A file's error goes to stderr. With `as_json` it is also printed as a JSON result. Nothing is
    written to `output`, but if it is "-" the results go to stderr too.
    """
    has_failure = False
    for file in expand_globs(files):
        try:
            print_result(describe_file(file), output)
        except SparseLifeError as error:
            has_failure = True
            print_diagnostic(f"{file}: {error}")
            if as_json:
                print_result(json.dumps({"file": file, "error": str(error)}), output)
    raise typer.Exit(EXIT_FAILURE if has_failure else 0)


@contextmanager
def show_progress(label: str) -> Iterator[None]:
    """Show the progress of the `with` block on stderr, once it has run longer than a delay."""
    is_terminal = sys.stderr.isatty()
    throttle = Throttle()
    throttle.set_delay(
        _PROGRESS_BAR_DELAY_SECONDS if is_terminal else _PROGRESS_LOG_INTERVAL_SECONDS
    )
    update_bar: Callable[[float], None] | None = None
    fraction = 0.0

    def report_progress(reported_fraction: float | None) -> None:
        nonlocal update_bar, fraction
        fraction = max(fraction, reported_fraction or 0)
        if not throttle.is_due:
            return
        if is_terminal:
            update_bar = update_bar or stack.enter_context(_open_progress_bar(label))
            update_bar(fraction)
        else:
            print_diagnostic(f"{label}: {fraction:.0%}")
            throttle.set_delay(_PROGRESS_LOG_INTERVAL_SECONDS)

    with ExitStack() as stack, set_progress_callback(report_progress):
        yield


@contextmanager
def _open_progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task(escape_unprintable(label), total=1)
        yield lambda fraction: bar.update(task, completed=fraction)
