"""Atomic file replacement: write a temporary file, flush it to disk, and rename it."""

import gzip
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from pathlib import Path

from ..errors import FileAccessError, LimitError
from ..values.limits import MAX_FILE_BYTES
from .temporary_files import create_temporary_path

_MAX_REPLACE_ATTEMPTS = 20
_RETRY_INTERVAL_SECONDS = 0.025


def create_size_error() -> LimitError:
    return LimitError(
        f"the file is too large: the limit is {MAX_FILE_BYTES >> 20:,} MB uncompressed, and a"
        " regular pattern is far smaller as macrocell (.mc)"
    )


def validate_writable_path(path: Path) -> None:
    path = Path(os.path.realpath(path))
    if not path.parent.is_dir():
        raise FileAccessError("the directory does not exist")
    if path.exists() and not path.is_file():
        raise FileAccessError("the path is a directory or a device, not a file")
    if not os.access(path.parent, os.W_OK):
        raise FileAccessError("the directory is read-only")
    if path.exists() and not os.access(path, os.W_OK):
        raise FileAccessError("the file is read-only")


def write_file_atomically(path: Path, chunks: Iterable[bytes], is_gzipped: bool) -> None:
    """Write `chunks` to a temporary file and rename it to `path`, so no partial file appears."""
    path = Path(os.path.realpath(path))  # Replace a symbolic link's target, not the link.
    validate_writable_path(path)
    temporary_path = create_temporary_path(path.parent)
    try:
        with temporary_path.open("xb") as file:
            # Omit the name and time from the gzip header, so that the output is reproducible.
            output_context = (
                gzip.GzipFile("", "wb", 6, file, mtime=0) if is_gzipped else nullcontext(file)
            )
            with output_context as output:
                for chunk in chunks:
                    output.write(chunk)
                    if output.tell() > MAX_FILE_BYTES:  # The reader would reject the file.
                        raise create_size_error()
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, temporary_path)
        _replace_file(temporary_path, path)
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def _replace_file(temporary_path: Path, path: Path) -> None:
    """Rename `temporary_path` to `path`, with retries for a Windows virus scanner's file lock."""
    for _ in range(_MAX_REPLACE_ATTEMPTS - 1):
        with suppress(PermissionError):
            temporary_path.replace(path)
            return
        time.sleep(_RETRY_INTERVAL_SECONDS)
    temporary_path.replace(path)
