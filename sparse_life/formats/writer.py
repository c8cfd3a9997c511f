"""Writing pattern files. The extension selects the format."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from ..errors import ArgumentError, FileAccessError, SparseLifeError
from ..simulation import Simulation
from ..storage import atomic_write
from ..storage.paths import STANDARD_OUTPUT, FileName, format_os_error
from . import life, macrocell, plaintext, rle_writer
from .header import WriteWarnings


class PatternWriter(Protocol):
    """The interface of a module that writes one file format."""

    def validate_simulation(self, simulation: Simulation) -> WriteWarnings:
        """Return the warnings for `simulation`. Raise an error if the format cannot store it."""

    def encode_simulation(self, simulation: Simulation) -> Iterator[bytes]: ...


WRITERS_BY_EXTENSION: dict[str, PatternWriter] = {
    ".rle": rle_writer,
    ".mc": macrocell,
    ".cells": plaintext,
    ".lif": life,
    ".life": life,
}


def _get_extension(path: FileName) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def can_write(path: FileName) -> bool:
    return _get_extension(path) in WRITERS_BY_EXTENSION


def can_save_in_format(simulation: Simulation, path: FileName) -> bool:
    """Return True if the format that the extension of `path` selects can store `simulation`."""
    try:
        _get_writer(path).validate_simulation(simulation)
    except SparseLifeError:
        return False
    return True


def list_format_losses(simulation: Simulation, path: FileName) -> list[str]:
    """List the data that saving to `path` would omit. Raise an error if the format is unusable."""
    return _get_writer(path).validate_simulation(simulation).data_losses


def _get_writer(path: FileName) -> PatternWriter:
    if not can_write(path):
        raise ArgumentError(
            "the file name must end in .rle, .mc, .cells or .lif, optionally followed by .gz"
        )
    return WRITERS_BY_EXTENSION[_get_extension(path)]


def validate_save_path(path: FileName) -> None:
    """Raise an error if a pattern cannot be saved to `path`. Call this before a long run."""
    if path != STANDARD_OUTPUT:
        _get_writer(path)
        validate_writable(path)


def validate_writable(path: FileName) -> None:
    try:
        atomic_write.validate_writable_path(Path(path))
    except OSError as error:
        raise FileAccessError(format_os_error(error)) from error


def write_file(simulation: Simulation, path: FileName) -> list[str]:
    """Save `simulation` to `path`, or to standard output for "-". Return the warnings."""
    if path == STANDARD_OUTPUT:
        writer: PatternWriter = (
            rle_writer if rle_writer.is_preferred_format(simulation) else macrocell
        )
        sys.stdout.flush()
        sys.stdout.buffer.writelines(writer.encode_simulation(simulation))
        sys.stdout.buffer.flush()
        return []
    writer = _get_writer(path)
    warnings = writer.validate_simulation(simulation).messages
    write_bytes(path, writer.encode_simulation(simulation))
    return warnings


def write_bytes(path: FileName, chunks: Iterable[bytes]) -> None:
    """Write `chunks` to `path` atomically, with gzip compression if its name ends in `.gz`."""
    try:
        atomic_write.write_file_atomically(Path(path), chunks, Path(path).suffix.lower() == ".gz")
    except OSError as error:
        raise FileAccessError(format_os_error(error)) from error
