"""Golly's functions for new patterns, files and directories."""

import os
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import platformdirs

from ...errors import ArgumentError, FileAccessError
from ...formats import macrocell, rle_writer
from ...formats.file_reader import read_file
from ...formats.options import ReadOptions
from ...objects.parts import translate_to_origin
from ...rules.files.search_path import find_golly_directories, get_user_rule_directory
from ...simulation import Simulation
from ...states import States
from ...storage.atomic_write import write_file_atomically
from .. import runner
from ..algorithms import select_algorithm
from ..context import SavedFile, read_file_signature, script_context
from ..protocol import FileDialogRequest, OutputMessage, ScriptSource
from .cell_lists import CellList, convert_to_cell_list, convert_to_states
from .comments import read_comments
from .control import setrule
from .validation import validate_string, wrap_golly_command
from .viewport import MAX_GOLLY_ZOOM, fit, getoption

_ALL_FILES_FILTER = "All files (*)|*"
_TEXT_EXTENSIONS = ".htm", ".html", ".txt", ".doc"
_SETTABLE_DIRECTORIES = "rules", "files", "download"
_LEGACY_DIRECTORY_NAMES = {"patterns": "files", "scripts": "files"}


def _replace_layer_contents(simulation: Simulation, name: str, path: str) -> None:
    layer = script_context.active_layer
    script_context.universe.set_initial_simulation(simulation)
    layer.name = name or layer.name
    for clone in script_context.list_clones():
        clone.is_replaced = True
    settings = layer.settings
    settings.path = path
    settings.selection = None
    settings.colours = {}
    algorithm = settings.algorithm
    settings.set_algorithm(
        select_algorithm(simulation.rule, path, algorithm) if path else algorithm
    )


@wrap_golly_command
def new(title: str) -> None:
    """Clear the board and name the layer `title`. Keep the rule, the probabilities and the seed."""
    script_context.universe.pending_cells.clear()
    previous_simulation = script_context.universe.simulation
    empty_simulation = Simulation(
        States(),
        previous_simulation.rule,
        chance=previous_simulation.chance,
        seed=previous_simulation.seed,
    )
    _replace_layer_contents(empty_simulation, validate_string(title), "")
    script_context.active_layer.view.centre = (0, 0)
    script_context.active_layer.view.zoom = MAX_GOLLY_ZOOM


def _resolve_script_path(name: str) -> str:
    """Return `name` as an absolute path, relative to the directory of the running script."""
    return str(Path(runner.script_directory.get(), validate_string(name)).absolute())


def _resolve_existing_file(name: str) -> Path:
    if not Path(validate_string(name)).is_file():
        raise FileAccessError(f"there is no file {name}")
    return Path(name).absolute()


def _read_simulation(path: Path) -> Simulation:
    read_result = read_file(path, ReadOptions.from_directories())
    for warning in read_result.warnings:
        script_context.host.send_message(OutputMessage(f"Warning: {path.name}: {warning}\n"))
    return read_result.simulation


@wrap_golly_command
def open(name: str, remember: bool = False) -> None:
    """Open the file `name`: load a pattern into the current layer, set a rule or run a script."""
    path = _resolve_existing_file(_resolve_script_path(name))
    if path.suffix.lower() in (".py", ".lua"):
        runner.execute_script(ScriptSource(path), runner.create_script_globals())
    elif path.suffix.lower() in _TEXT_EXTENSIONS or "readme" in path.name.lower():
        script_context.host.send_message(
            OutputMessage(f"The script would like you to read {path}\n")
        )
    elif path.suffix.lower() == ".rule":
        setrule(path.read_text("utf-8", "replace"))
    else:
        _replace_layer_contents(_read_simulation(path), path.name, str(path))
        fit()


@wrap_golly_command
def load(name: str) -> CellList:
    """Return the cells of the file `name`, with their bounding box translated to (0, 0)."""
    simulation = _read_simulation(_resolve_existing_file(name))
    return convert_to_cell_list(translate_to_origin(simulation.states), simulation.rule.states > 2)


def _encode_rle(simulation: Simulation) -> Iterable[bytes]:
    rle_writer.validate_simulation(simulation)
    bounds = simulation.states.bounds
    if getoption("savexrle") or simulation.rule.topology.is_bounded or not bounds:
        return rle_writer.encode_simulation(simulation)
    return rle_writer.encode_box(simulation.states, bounds, simulation.rule)


def _write_chunks(name: str, chunks: Iterable[bytes], compress: bool = False) -> None:
    try:
        write_file_atomically(Path(validate_string(name)), chunks, compress)
    except OSError as error:
        raise FileAccessError(f"cannot write {name}: {error.strerror}") from None


@wrap_golly_command
def save(name: str, format: str, remember: bool = False) -> None:
    base_format = format.lower().removesuffix(".gz")
    simulation = script_context.universe.simulation
    if base_format not in ("rle", "mc"):
        raise ArgumentError(f"format must be rle, rle.gz, mc or mc.gz, got {format!r}")
    chunks = (
        _encode_rle(simulation) if base_format == "rle" else macrocell.encode_simulation(simulation)
    )
    path = Path(_resolve_script_path(name))
    _write_chunks(str(path), chunks, format.lower().endswith(".gz"))
    layer = script_context.active_layer
    layer.name = path.name
    # As in Golly, the layer's path refers to the starting pattern.
    if script_context.universe.get_start is None:
        layer.settings.path = str(path)
    # The tab counts as saved only if the format is lossless, the extension matches it, and the file
    # is not in the temporary directory.
    is_complete = base_format == "mc" or getoption("savexrle")
    has_matching_name = path.name.lower().endswith(f".{format.lower()}")
    is_saved = is_complete and has_matching_name and not path.is_relative_to(getdir("temp"))
    layer.saved_file = SavedFile(path, simulation, read_file_signature(path)) if is_saved else None


@wrap_golly_command
def store(cells: CellList, name: str, description: str | None = None) -> None:
    universe = script_context.universe
    _write_chunks(
        name,
        _encode_rle(
            Simulation(convert_to_states(cells), universe.rule, generation=universe.generation)
        ),
    )


def getpath() -> str:
    return script_context.active_layer.settings.path


def getinfo() -> str:
    """Return the comments in the layer's file, or those of its pattern if it has no file."""
    if path := getpath():
        return read_comments(Path(path))
    simulation = script_context.universe.simulation
    lines = [f"#N {simulation.name}"] if simulation.name else []
    return "".join(
        f"{line}\n" for line in [*lines, *(f"#C {text}" for text in simulation.comments)]
    )


@cache
def _get_temporary_directory() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="sparse-life-")


def getdir(name: str) -> str:
    name = _LEGACY_DIRECTORY_NAMES.get(name, name)
    data_directory = get_user_rule_directory().parent
    golly_directory = script_context.directories.get("app") or next(
        iter(find_golly_directories("Patterns")), data_directory
    )
    default_directories = {
        "app": golly_directory,
        "files": golly_directory,
        "data": data_directory,
        "rules": get_user_rule_directory(),
    }
    if name == "temp":
        path = Path(_get_temporary_directory().name)
    elif name == "download":
        path = script_context.directories.get(name) or platformdirs.user_downloads_path()
    elif name in default_directories:
        path = script_context.directories.get(name) or default_directories[name]
        path.mkdir(parents=True, exist_ok=True)
    else:
        raise RuntimeError(f"getdir: there is no directory named {name!r}")
    return f"{path}{os.sep}"


def setdir(name: str, path: str) -> None:
    name = _LEGACY_DIRECTORY_NAMES.get(name, name)
    if name not in _SETTABLE_DIRECTORIES or not Path(path).is_dir():
        raise RuntimeError(
            "setdir: name must be rules, files or download, and path an existing directory,"
            f" got {name!r} and {path!r}"
        )
    script_context.directories[name] = Path(path).absolute()


def appdir() -> str:
    return getdir("app")


def datadir() -> str:
    return getdir("data")


def _prompt_for_file(title: str, file_types: str, directory: str, file_name: str, mode: str) -> str:
    """Show a file dialog, and return the selected path or "".

    `file_types` has the form "Text (*.txt)|*.txt;*.csv|All|*". `mode` is that of
    `FileDialogRequest`.
    """
    fields = file_types.split("|")
    pairs = zip(fields[::2], fields[1::2], strict=False)
    filters = [
        f"{label.partition('(')[0].strip()} ({globs.replace(';', ' ')})" for label, globs in pairs
    ]
    return str(
        script_context.host.send_request(
            FileDialogRequest(title, filters, str(Path(directory).absolute()), file_name, mode)
        )
    )


def opendialog(
    title: str = "Choose a file",
    types: str = _ALL_FILES_FILTER,
    folder: str = "",
    name: str = "",
    must_exist: bool = True,
) -> str:
    if types == "dir":
        directory = _prompt_for_file(title, "", folder, "", "folder")
        return directory and f"{Path(directory)}{os.sep}"
    return _prompt_for_file(title, types, folder, name, "existing" if must_exist else "any")


def savedialog(
    title: str = "Choose a save location and filename",
    types: str = _ALL_FILES_FILTER,
    folder: str = "",
    name: str = "",
    overwrites_silently: bool = False,
) -> str:
    return _prompt_for_file(title, types, folder, name, "new")
