"""Validation of path arguments, and descriptions of file system errors."""

import os

from ..errors import ArgumentError, quote_value

type FileName = str | os.PathLike[str]
STANDARD_INPUT = STANDARD_OUTPUT = "-"


def validate_file_name(path: object) -> str:
    """Return `path` as a string. Raise `ArgumentError` if it has an invalid type or a NUL."""
    name = os.fsdecode(path) if isinstance(path, str | os.PathLike) else "\0"
    if "\0" in name:
        raise ArgumentError(f"expected a file name, got {quote_value(path)}")
    return name


def format_os_error(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
