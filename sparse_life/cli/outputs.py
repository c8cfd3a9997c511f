"""Writing output files, with fallback paths for those that cannot be written."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from ..errors import FileAccessError, SparseLifeError, add_error_context
from ..simulation import Simulation
from .terminal import print_diagnostic, show_progress
lazy from ..formats.writer import can_save_in_format, write_bytes, write_file


class OutputWriter:
    """A writer of one job's output files, which collects errors so that every file is tried."""

    def __init__(self, is_fallback_enabled: bool = True) -> None:
        self._is_fallback_enabled = is_fallback_enabled
        self.written_paths: list[str] = []
        self.error_messages: list[str] = []

    def save_simulation(self, result: Simulation, path: str) -> None:
        def write_simulation(destination: str) -> None:
            for warning in write_file(result, destination):
                print_diagnostic(f"{destination}: warning: {warning}")

        seed_suffix = (
            "" if result.chance.is_deterministic else f" (of the run with seed {result.seed})"
        )
        self._write_output(
            path,
            write_simulation,
            Path(path).name if can_save_in_format(result, path) else "",
            seed_suffix,
        )

    def save_bytes(self, get_chunks: Callable[[], Iterable[bytes]], path: str) -> None:
        self._write_output(
            path, lambda destination: write_bytes(destination, get_chunks()), Path(path).name
        )

    def save_partial_result(self, result: Simulation, path: str, reason: str) -> None:
        """Save an unfinished `result` to a fallback file, and leave `path` unchanged."""
        self.error_messages.append(f"{reason}, so {path} was not written")
        self._write_fallback(path, lambda destination: write_file(result, destination), "")

    def raise_errors(self) -> None:
        if self.error_messages:
            raise FileAccessError("; ".join(self.error_messages))

    def _write_output(
        self, path: str, write_output: Callable[[str], None], file_name: str, error_suffix: str = ""
    ) -> None:
        """Call `write_output(path)`. On failure, record the error and write a fallback file.

        The fallback's name derives from `file_name`, or is a .mc file if that is empty.
        `error_suffix` follows the path in the error message.
        """
        try:
            with (
                add_error_context(f"cannot write {path}{error_suffix}"),
                show_progress(f"Writing {path}"),
            ):
                write_output(path)
        except SparseLifeError as error:
            self.error_messages.append(str(error))
        else:
            self.written_paths.append(path)
            return
        self._write_fallback(path, write_output, file_name)

    def _write_fallback(
        self, path: str, write_output: Callable[[str], object], file_name: str
    ) -> None:
        if not self._is_fallback_enabled:
            return
        stem, _, extension = (file_name or f"{Path(path).name.partition('.')[0]}.mc").partition(".")
        for fallback_path in _iter_fallback_paths(Path(path).parent, stem, extension):
            with suppress(SparseLifeError), show_progress(f"Writing {fallback_path}"):
                write_output(str(fallback_path))
                self.error_messages[-1] += f"; it is saved in {fallback_path} instead"
                return


def _iter_fallback_paths(output_directory: Path, stem: str, extension: str) -> Iterator[Path]:
    """Yield an unused path in `output_directory`, then in the working and temporary ones."""
    for directory in output_directory, Path(), Path(tempfile.gettempdir()):
        paths = (directory / f"{stem[:100]}-rescued-{index}.{extension}" for index in count(1))
        with suppress(OSError):
            yield next(path for path in paths if not path.exists())
