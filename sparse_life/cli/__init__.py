"""The `sparse-life` command."""

import io
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from difflib import get_close_matches
from importlib import import_module
from typing import Annotated, Any
lazy from importlib.metadata import version

import typer
from typer.core import TyperArgument, TyperCommand

from ..errors import SparseLifeError, SparseLifeWarning
from ..runtime.fatal_error import show_fatal_error
from ..runtime.startup import defer_gc_and_interrupts
from .terminal import EXIT_FAILURE, EXIT_INTERRUPTED, EXIT_USAGE_ERROR, print_diagnostic
lazy from ..compiler.precompile_workers import (
    notify_before_compile,
    on_first_compile,
    start_precompile_workers,
)
lazy from ..formats.file_reader import is_pattern_name

# A command's module is imported only when it runs, since most import Numba, which is slow.
_COMMAND_SUMMARIES = {
    "run": "Advance patterns, and report or save the result.",
    "soup": "Write a random pattern.",
    "identify": "Classify a pattern, or what it becomes.",
    "census": "Count the objects that a pattern settles into.",
    "search": "Count the objects that random soups make.",
    "find": "Find or replace every copy of a part.",
    "collide": "List the collisions of a ship with a target.",
    "place": "Try a part at every position near a reaction.",
    "synthesise": "List ways to make an object out of gliders.",
    "solve": "Find a predecessor, or fill in unknown cells.",
    "script": "Run a script, such as one of Golly's.",
    "render": "Draw a pattern as a PNG, or its run as a GIF.",
    "sweep": "Measure density, activity and final state over a grid.",
    "ensemble": "Measure how activity decays and spreads.",
    "lifetime": "Estimate an object's lifetime under noise.",
    "list": "List the bundled patterns.",
    "install-launcher": "Add a menu entry and file associations.",
}
_WINDOW_COMMAND = "window"

_COMMAND_EXAMPLES = {
    "run": ["acorn -g 5206", "breeder -g 2**1000 --json", "soup.rle -g 1e4 -p 0.7 -o later.mc"],
    "soup": ["512x512 --rule B3/S23:T512,512 -o soup.rle", "--named k_shared17 -o -"],
    "identify": ["pulsar xq4_153"],
    "census": ["r-pentomino acorn"],
    "search": ["--soups 1e5 -o census.csv", "--soups 1e6 --symmetry D2_+1 --save soups -o out.csv"],
    "find": ["block gosper-gun", "old.rle circuit.mc --replace new.rle -o better.mc"],
    "collide": ["glider glider --makes pond", "lightweight-spaceship block --json"],
    "place": ["eater herschel", "block glider --also eater --count 2 --makes glider --json"],
    "synthesise": ["pentadecathlon", "xs8_3pm --seconds 20 --json"],
    "solve": ["glider --back 3 -o earlier.rle", "6x6 --period 4 --shift 1,1 --fewest"],
    "script": ["oscar.py --open pulsar", "tile.py --open a.rle --select 0,0,99,99 -o tiled.rle"],
    "render": ["gosper-gun -g 120 -o gun.gif"],
    "sweep": [
        "--size 128x128 -p 0.5:0.95:0.05 -g 1e4 --runs 8 -o densities.csv",
        "--size 128x128 --birth 0.1:1:0.1 --death 0.1:1:0.1 -g 1e4 --runs 4 -o phases.csv",
    ],
    "ensemble": ["--size 512x512 -p 0.908:0.914:0.001 -g 1e4 --runs 16 -o decay.csv"],
    "lifetime": ["glider -p 0.99,0.999,1-1e-12", "pulsar -p 0.999 --death 1 --plot survival.png"],
    "list": [""],
    "install-launcher": ["", "--remove"],
}


def _format_examples(*commands: str, max_count: int = 9) -> str:
    """Return up to `max_count` examples per command, marked to prevent line wrapping."""
    examples = (
        f"{name} {arguments}".rstrip()
        for name in commands
        for arguments in _COMMAND_EXAMPLES[name][:max_count]
    )
    return "\n".join(["\b", "Examples:", *(f"  sparse-life {example}" for example in examples)])


class _PlainHelpCommand(TyperCommand):
    """A command whose help shows arguments by metavar, without Typer's braces and type names."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*(str(argument.metavar) for argument in self._arguments), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        arguments = [(str(argument.metavar), argument.help) for argument in self._arguments]
        options = [
            parameter.get_help_record(ctx)
            for parameter in self.get_params(ctx)
            if parameter not in self._arguments
        ]
        for title, rows in ("Arguments", arguments), ("Options", options):
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)

    @property
    def _arguments(self) -> list[TyperArgument]:
        return [parameter for parameter in self.params if isinstance(parameter, TyperArgument)]


def _create_app(command_name: str) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        rich_markup_mode=None,
        epilog=_format_examples(*_COMMAND_SUMMARIES, max_count=1),
    )
    app.callback()(_handle_global_options)
    for name, summary in _COMMAND_SUMMARIES.items():
        command = _import_command(name) if name == command_name else lambda: None
        app.command(name, cls=_PlainHelpCommand, short_help=summary, epilog=_format_examples(name))(
            command
        )
    if command_name == _WINDOW_COMMAND:
        app.command(_WINDOW_COMMAND, hidden=True)(_import_command(_WINDOW_COMMAND))
    return app


def _import_command(name: str) -> Any:
    """Import a command's function, from the module of the same name."""
    name = "list_bundled" if name == "list" else name.replace("-", "_")
    with defer_gc_and_interrupts():
        module = import_module(f".commands.{name}", __name__)
    return getattr(module, name)


@contextmanager
def _install_compile_hooks(command_name: str) -> Iterator[None]:
    with ExitStack() as stack:
        if command_name in (*_COMMAND_SUMMARIES, _WINDOW_COMMAND):
            with defer_gc_and_interrupts():  # This may be the first import of Numba.
                stack.enter_context(
                    on_first_compile(lambda: start_precompile_workers("sparse_life.precompile"))
                )
            # The window shows its own compilation notifications.
            if command_name != _WINDOW_COMMAND:
                stack.enter_context(notify_before_compile(print_diagnostic, all_threads=True))
        yield


def _show_version(is_requested: bool) -> None:
    if is_requested:
        print(f"Sparse Life {version('sparse-life')}")
        raise typer.Exit


def _handle_global_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Conway's Game of Life on an unbounded board, deterministic or probabilistic.

    With no command, `sparse-life` or `sparse-life FILE` opens the window.
    """


def run_cli(arguments: list[str]) -> int:
    if not arguments or (len(arguments) == 1 and _is_file_name(arguments[0])):
        arguments = [_WINDOW_COMMAND, *arguments]
    arguments = ["--help"] if arguments == ["help"] else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # On Windows, redirected output is not Unicode.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(action="always", category=SparseLifeWarning):
            warnings.showwarning = lambda message, *_: print_diagnostic(f"warning: {message}")
            command_name = next(
                (argument for argument in arguments if not argument.startswith("-")), ""
            )
            app = _create_app(command_name)
            with _install_compile_hooks(command_name):
                return int(app(arguments, prog_name="sparse-life", standalone_mode=False) or 0)
    except typer.TyperException as error:
        show_fatal_error(" ".join(error.format_message().split()))
        return EXIT_USAGE_ERROR
    except SparseLifeError as error:
        show_fatal_error(str(error))
        return EXIT_FAILURE
    except MemoryError:
        show_fatal_error("the computer is out of memory")
        return EXIT_FAILURE
    except KeyboardInterrupt, typer.Abort:
        return EXIT_INTERRUPTED
    except OSError as error:  # File errors are SparseLifeErrors, so this one is from stdout.
        if not isinstance(error, BrokenPipeError):
            print_diagnostic(f"cannot write the results: {error.strerror}")
        # Redirect stdout, so that the flush at exit does not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_FAILURE


def _is_file_name(argument: str) -> bool:
    """Return True if `argument` is a file name, not a flag, a command or a misspelt command."""
    if argument in (*_COMMAND_SUMMARIES, _WINDOW_COMMAND) or (
        argument.startswith("-") and argument != "-"
    ):
        return False
    resembles_command = get_close_matches(argument.lower(), [*_COMMAND_SUMMARIES, "help"])
    exists = os.path.lexists(argument) or is_pattern_name(argument)
    return exists or not resembles_command or "." in argument
