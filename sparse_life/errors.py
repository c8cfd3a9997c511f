"""The exception and warning types, and helpers for their one-line messages."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any


class SparseLifeError(ValueError):
    """The base class of every error that Sparse Life raises. The subclass gives the cause."""

    _line_number: int | None = None

    def __str__(self) -> str:
        reason = super().__str__()
        return reason if self._line_number is None else f"line {self._line_number}: {reason}"


class ArgumentError(SparseLifeError):
    """An argument has an invalid type or value, or conflicts with another argument."""


class ParseError(SparseLifeError):
    """A file or a string is malformed: a pattern, a rule, a journal or a number."""


class FileAccessError(SparseLifeError):
    """The operating system cannot read or write a file: for example, the disk is full."""


class UnsupportedError(SparseLifeError):
    """The input is valid, but this operation, engine or format does not support it."""


class ExecutionError(SparseLifeError):
    """A script, a child process or a cluster failed, or a required library is missing."""


class LimitError(SparseLifeError):
    """The input or the work exceeds a documented limit."""


class MemoryLimitError(LimitError):
    """The work does not fit in the memory limit.


    Attributes:
        simulation: The last completed generation, if a run raised the error, or else None.
        series: The statistics recorded up to that generation, if any, or else None.
    """

    simulation: Any = None
    series: Any = None


class LineError(ParseError):
    """A `ParseError` at a known line. Pickles store this class's name and positional arguments."""

    def __init__(self, line_number: int, reason: str) -> None:
        super().__init__(reason)
        self._line_number = line_number

    def __reduce__(self) -> tuple[Any, ...]:
        return LineError, (self._line_number, *self.args)


# Each subclass precedes its base class.
_EXPORTED_ERROR_TYPES = (
    MemoryLimitError,
    LimitError,
    ArgumentError,
    ParseError,
    FileAccessError,
    UnsupportedError,
    ExecutionError,
    SparseLifeError,
)


class SparseLifeWarning(UserWarning):
    """A file was read or written, but some of its data was omitted or is ambiguous."""


def _get_exported_type(error: SparseLifeError) -> type[SparseLifeError]:
    return next(error_type for error_type in _EXPORTED_ERROR_TYPES if isinstance(error, error_type))


@contextmanager
def add_error_context(prefix: str) -> Iterator[None]:
    """Prepend `prefix`, such as a file name, to the message of a `SparseLifeError`."""
    try:
        yield
    except SparseLifeError as error:
        raise _get_exported_type(error)(f"{prefix}: {error}") from None


@contextmanager
def convert_argument_errors() -> Iterator[None]:
    """Re-raise an `ArgumentError` as a `ParseError`, for values that were read from a file."""
    try:
        yield
    except ArgumentError as error:
        raise ParseError(str(error)) from None


@contextmanager
def add_line_context(line_number: int) -> Iterator[None]:
    """Prepend `line_number` to the message of a `SparseLifeError`.

    The error keeps its exported type, except that an `ArgumentError` becomes a `ParseError`.
    """
    try:
        yield
    except SparseLifeError as error:
        error_type = ParseError if isinstance(error, ArgumentError) else _get_exported_type(error)
        line_error = error_type(str(error))
        line_error._line_number = line_number
        raise line_error from None


@contextmanager
def offset_line_numbers(offset: int) -> Iterator[None]:
    """Add `offset` to the line number of a `SparseLifeError` that has one."""
    try:
        yield
    except SparseLifeError as error:
        if error._line_number is not None:
            error._line_number += offset
        raise


def escape_unprintable(text: str) -> str:
    """Escape the unprintable characters in `text`, which a terminal might interpret."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def replace_control_characters(text: str) -> str:
    """Replace the control characters in `text` with spaces, except for tabs and line endings."""
    return re.sub(r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f]", " ", text)


def quote_text(text: str, max_length: int = 40) -> str:
    """Truncate untrusted `text` to `max_length`, then escape and quote it for a message."""
    return f"'{escape_unprintable(text[:max_length])}{'…' if len(text) > max_length else ''}'"


def quote_value(value: object) -> str:
    """Format `value` for a message: a string in quotes, any other type as a truncated repr."""
    return quote_text(value) if isinstance(value, str) else quote_text(repr(value))[1:-1]


def check_keywords(function_name: str, keywords: Iterable[str], allowed: Collection[str]) -> None:
    """Raise `ArgumentError`, listing `allowed`, if one of `keywords` is not in `allowed`."""
    for keyword in keywords:
        if keyword not in allowed:
            is_probability_keyword = keyword in ("birth", "death", "survival", "probability", "p")
            hint = (
                "; for probabilities, pass chance=Chance(birth, death)"
                if is_probability_keyword
                else ""
            )
            raise ArgumentError(
                f"{function_name} takes no argument {quote_text(keyword)}: expected one of"
                f" {', '.join(allowed)}{hint}"
            )


def validate_callback(callback: object, argument_name: str) -> None:
    """Raise `ArgumentError` unless `callback` is callable or None."""
    if callback is not None and not callable(callback):
        raise ArgumentError(f"{argument_name} must be a function, got {quote_value(callback)}")
