"""The public functions that read and write patterns."""

import warnings

from ..errors import (
    ArgumentError,
    SparseLifeWarning,
    add_error_context,
    quote_text,
    quote_value,
)
from ..pattern import Pattern
from ..rule import DirectoryPaths
from ..simulation import Simulation, as_simulation
from ..storage.paths import FileName, validate_file_name
from . import rle
from .bundled import find_bundled_pattern, list_bundled_patterns, suggest_name
from .file_reader import read_description, read_file, read_named_object
from .options import ReadOptions
from .text_reader import read_text
from .writer import WRITERS_BY_EXTENSION, write_file


def load(source: FileName, *, rules: DirectoryPaths = ()) -> Simulation:
    """Read a pattern, with its rule, position, generation and probabilities.

    The format is detected from the content. Rule files are searched for in the pattern's text, in
    its zip, in its directory, in `rules`, and in the default directories.

    Args:
        source: The path of a file in any format in docs/formats.md, the name of a bundled pattern
            or of a common object, an apgcode, or "-" for standard input.
        rules: A directory of rule files, or a list of such directories.

    Returns:
        The simulation that `source` describes.

    Raises:
        FileAccessError: The file does not exist or cannot be read.
        ParseError: The content is malformed. The message gives the line number if it is known.
        UnsupportedError: The rule, or a feature of the file, is not supported.
        LimitError: The file or the pattern exceeds a limit.
        ArgumentError: An argument is invalid, or `source` is a zip with several patterns.

    Warns:
        SparseLifeWarning: Part of the content was omitted or is ambiguous.

    Example:
        >>> load("acorn").population
        7
    """
    with add_error_context(validate_file_name(source)):
        result = read_file(source, ReadOptions.from_directories(rules))
    _emit_warnings(result.warnings)
    return result.simulation


def load_with_options(source: FileName, options: ReadOptions) -> Simulation:
    """Read `source` as `load` does, but with explicit `options`."""
    with add_error_context(validate_file_name(source)):
        result = read_file(source, options)
    _emit_warnings(result.warnings)
    return result.simulation


def save(simulation: Simulation | Pattern, path: FileName) -> None:
    """Write a simulation or a pattern to a file. If this fails, an existing file is unchanged.

    Args:
        simulation: The simulation or pattern to write.
        path: The output file. Its extension selects the format: `.rle`, `.mc`, `.cells` or `.lif`,
            optionally followed by `.gz`. Only the first two store all that is needed to resume
            a run.

    Raises:
        ArgumentError: The extension or an argument's type is invalid.
        UnsupportedError: The format cannot store the pattern's states.
        LimitError: The pattern is too large for the format.
        FileAccessError: The file cannot be written.

    Warns:
        SparseLifeWarning: The format omits some data, or another program may misread the file.

    Example:
        >>> save(load("acorn").advance(100), "later.rle")
    """
    simulation = as_simulation(simulation)
    with add_error_context(f"cannot write {validate_file_name(path)}"):
        messages = write_file(simulation, path)
    _emit_warnings(messages)


def loads(text: str, *, rules: DirectoryPaths = ()) -> Simulation:
    """Read a pattern from a string.

    Args:
        text: A pattern in any text format that `load` reads, or an apgcode.
        rules: A directory of rule files, or a list of such directories.

    Returns:
        The simulation that `text` describes.

    Raises:
        ParseError: `text` is malformed. The message gives the line number if it is known.
        UnsupportedError: The rule, or a feature of the text, is not supported.
        LimitError: The pattern exceeds a limit.
        ArgumentError: `text` is not a string, or `rules` is invalid.

    Warns:
        SparseLifeWarning: Part of `text` was omitted or is ambiguous.

    Example:
        >>> loads("bo$2bo$3o!").population
        5
    """
    if not isinstance(text, str):
        raise ArgumentError(f"text must be a string, got {quote_value(text)}")
    if simple_simulation := rle.read_simple_rle(text):
        return simple_simulation
    result = read_text(text, ReadOptions.from_directories(rules))
    _emit_warnings(result.warnings)
    return result.simulation


def dumps(simulation: Simulation | Pattern, format: str = "rle") -> str:
    """Encode a simulation or a pattern as a string.

    Args:
        simulation: The simulation or pattern to encode.
        format: "rle", "mc", "cells" or "lif".

    Returns:
        The text that `save` would write in that format.

    Raises:
        ArgumentError: `format` is unknown, or `simulation` has an invalid type.
        UnsupportedError: The format cannot store the pattern's states.
        LimitError: The pattern is too large for the format.

    Warns:
        SparseLifeWarning: The format omits some data, or another program may misread the text.

    Example:
        >>> dumps(Pattern([(0, 0), (1, 0)])).splitlines()[-1]
        '2o!'
    """
    simulation = as_simulation(simulation)
    writer = WRITERS_BY_EXTENSION.get(f".{format}".lower().replace("..", "."))
    if writer is None:
        raise ArgumentError(
            f"unknown format {quote_text(str(format))}: expected rle, mc, cells or lif"
        )
    _emit_warnings(writer.validate_simulation(simulation).messages)
    return b"".join(writer.encode_simulation(simulation)).decode()


def list_patterns() -> dict[str, str]:
    """List the bundled patterns.

    Returns:
        A one-line description of each pattern, by the name that `load` accepts.
    """
    descriptions = {name: read_description(path) for name, path in list_bundled_patterns().items()}
    return {name: next(iter(comments), title) for name, (title, comments) in descriptions.items()}


def _emit_warnings(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, SparseLifeWarning, stacklevel=3)


def load_named(name: str) -> Simulation:
    """Load a bundled pattern, named object or apgcode as `load` does, ignoring the user's files."""
    path = find_bundled_pattern(name)
    options = ReadOptions.from_directories()
    if not (result := read_file(path, options) if path else read_named_object(name, options)):
        raise ArgumentError(
            f"{quote_text(name)} is neither an apgcode nor the name of an object"
            f"{suggest_name(name)}"
        )
    return result.simulation
