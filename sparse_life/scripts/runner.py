"""Execution of one script: its globals, imports, working directory and error handling."""

import builtins
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path
from typing import Any

from ..errors import FileAccessError, UnsupportedError
from ..pattern import Pattern
from ..rules.files.search_path import (
    RuleSource,
    create_directory_source,
    find_golly_directories,
)
from ..rules.options import script_rule_sources
from ..simulation import Simulation, as_simulation
from .board import ScriptBoard
from .compilation import compile_script
from .context import ScriptHost, script_context
from .imports import isolate_local_imports, provide_golly_modules
from .protocol import FinishingMessage, ScriptExit, ScriptSource, WorkspaceState
from .tracebacks import CONSOLE_FILENAME, format_script_error
from .universe import Universe
from .workers import install_main_module

LUA_UNSUPPORTED_MESSAGE = "it is a Lua script, and only Python 3 scripts run here"

_GOLLY_SCRIPTS_PATH = Path("Scripts", "Python")

# Golly resolves the paths of `open` and `save` against this, even after `os.chdir`.
script_directory = ContextVar("script_directory", default=Path())


def create_script_globals() -> dict[str, Any]:
    library = import_module("sparse_life")
    library_globals = {name: getattr(library, name) for name in library.__all__}
    return library_globals | {
        "__builtins__": builtins,
        "__name__": "__main__",
        "input": _reject_input,
    }


def run_script(
    script: ScriptSource,
    host: ScriptHost,
    initial_state: WorkspaceState,
    script_globals: dict[str, Any],
) -> ScriptExit:
    """Run `script` in `script_globals`. Return its final state, even if it raises."""
    with script_context.preserve_state():
        script_context.initialise_state(host, initial_state)
        script_globals |= _create_board_globals()
        try:
            return finish_script(
                host, ScriptExit(None, _execute_catching_errors(script, script_globals))
            )
        except KeyboardInterrupt:
            return finish_script(host, ScriptExit(None, was_stopped=True))


def _execute_catching_errors(script: ScriptSource, script_globals: dict[str, Any]) -> str:
    """Execute `script`, and return its error message or "". KeyboardInterrupt propagates."""
    try:
        with provide_golly_modules():
            execute_script(script, script_globals)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        is_success = isinstance(error, SystemExit) and not error.code
        return "" if is_success else format_script_error(error)
    return ""


def finish_script(host: ScriptHost, script_exit: ScriptExit) -> ScriptExit:
    """Return `script_exit` with the final state of the running script."""
    host.send_message(FinishingMessage())
    try:
        return script_exit._replace(workspace_state=_export_final_state())
    except Exception as error:
        return script_exit._replace(
            error_message=script_exit.error_message + format_script_error(error)
        )


def _create_board_globals() -> dict[str, Any]:
    documents = [layer.universe.simulation for layer in script_context.layers]
    return {
        "board": ScriptBoard(),
        "view": script_context.active_layer.view,
        "documents": documents,
        "open_tab": _open_tab,
    }


def _initialise_worker_namespace(namespace: dict[str, Any]) -> None:
    namespace |= create_script_globals() | _create_board_globals()


def execute_script(script: ScriptSource, script_globals: dict[str, Any]) -> None:
    source = script.source
    if not isinstance(source, Path):
        mode = "single" if script.is_single_statement else "exec"
        _execute_source(source + "\n", CONSOLE_FILENAME, mode, script_globals)
        return
    source_bytes = _read_script(source)
    script_globals["__file__"] = str(source)
    try:
        with _enter_script_directory(source, script.rule_sources):
            _execute_source(source_bytes, str(source), "exec", script_globals)
    finally:
        script_globals.pop("__file__", None)
        # `from glife import *` shadows some of the library's names, which the console needs.
        script_globals |= create_script_globals()


def _execute_source(
    source: str | bytes, filename: str, mode: str, script_globals: dict[str, Any]
) -> None:
    code = compile_script(source, filename, mode)
    with install_main_module(
        script_globals, source, filename, _initialise_worker_namespace
    ) as namespace:
        exec(code, namespace)


def _read_script(path: Path) -> bytes:
    if path.suffix.lower() == ".lua":
        raise UnsupportedError(LUA_UNSUPPORTED_MESSAGE)
    try:
        return path.read_bytes()
    except OSError as error:
        raise FileAccessError(f"cannot read {path}: {(error.strerror or '').lower()}") from None


def _export_final_state() -> WorkspaceState:
    if any(layer is script_context.final_active_layer for layer in script_context.layers):
        script_context.activate_layer(
            script_context.final_active_layer or script_context.active_layer
        )
    return script_context.export_state()


def _open_tab(subject: Simulation | Pattern) -> None:
    simulation = as_simulation(subject)
    layer = script_context.final_active_layer = script_context.insert_layer(
        Universe(simulation), len(script_context.layers)
    )
    layer.view.fit()


def _reject_input(prompt: object = "") -> str:
    raise UnsupportedError("a script cannot use `input`: call golly.getstring to prompt for text")


@contextmanager
def _enter_script_directory(path: Path, rule_sources: tuple[RuleSource, ...]) -> Iterator[None]:
    """Set the working directory, `sys.argv`, `sys.path` and rule sources for the script `path`."""
    directory = path.parent
    # The scripts of a Golly installation share its `glife` and its rules.
    roots = [
        root for root in directory.parents if directory.is_relative_to(root / _GOLLY_SCRIPTS_PATH)
    ]
    if root := next(iter(roots or find_golly_directories("Patterns")), None):
        script_context.directories["app"] = root
    golly_sources = [create_directory_source(root / "Rules") for root in roots]
    previous_arguments = sys.argv
    sys.argv = [str(path)]
    try:
        with (
            chdir(directory),
            script_directory.set(directory),
            script_rule_sources.set((*golly_sources, *rule_sources, *script_rule_sources.get())),
            isolate_local_imports([directory, *(root / _GOLLY_SCRIPTS_PATH for root in roots)]),
        ):
            yield
    finally:
        sys.argv = previous_arguments
