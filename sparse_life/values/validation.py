"""Validation of numeric arguments: integers, sizes, generation counts, seeds and probabilities."""

import operator
from numbers import Real
from typing import Any, SupportsIndex

from ..errors import ArgumentError, LimitError, quote_text, quote_value
from .formatters import format_integer
from .limits import (
    MAX_GENERATION,
    MAX_GENERATION_EXPONENT,
    MAX_SEED,
    MAX_SOUP_AREA,
)

_SOUP_TILE_SIDE = 64  # Soups are generated in square tiles with this side length.
_MAX_EXACT_FLOAT = 2**53

GENERATION_LIMIT_MESSAGE = f"generations are limited to 2^{MAX_GENERATION_EXPONENT}"


# An integer argument accepts any type with `__index__`, or an integral float such as 1e3.
type IntegerLike = SupportsIndex | float


def validate_integer(value: Any, argument_name: str) -> int:
    """Convert an `IntegerLike` to an int. `argument_name` identifies it in error messages."""
    try:
        return operator.index(value)
    except TypeError:
        if not (isinstance(value, Real) and float(value).is_integer()):
            message = f"{argument_name} must be an integer, got {quote_value(value)}"
            raise ArgumentError(message) from None
    if abs(float(value)) > _MAX_EXACT_FLOAT:
        raise ArgumentError(
            f"{argument_name} is too large to be exact as the float {value}:"
            " pass an int, such as 10**30"
        )
    return int(float(value))


def as_list(values: Any, argument_name: str) -> list[Any]:
    """Convert an iterable or a single value to a list. Raise `ArgumentError` for a string."""
    if isinstance(values, str | bytes):
        raise ArgumentError(f"{argument_name} must not be a string, got {quote_value(values)}")
    try:
        return list(values)
    except TypeError:
        return [values]


def validate_size(size: Any, argument_name: str) -> tuple[int, int]:
    """Return (width, height) from a pair or one side. `argument_name` identifies it in errors."""
    sides = [
        validate_integer(side, f"a side of {argument_name}")
        for side in as_list(size, f"the size of {argument_name}")
    ]
    if len(sides) not in (1, 2):
        raise ArgumentError(
            f"the size of {argument_name} must be (width, height), got {quote_value(size)}"
        )
    return sides[0], sides[-1]


def validate_generations(count: IntegerLike) -> int:
    """Return `count` as an int from 0 to `MAX_GENERATION`."""
    count = validate_integer(count, "the generation count")
    if count < 0:
        raise ArgumentError(f"the generation count cannot be negative, got {format_integer(count)}")
    if count > MAX_GENERATION:
        raise LimitError(GENERATION_LIMIT_MESSAGE)
    return count


def validate_seed(seed: int) -> int:
    """Return `seed` as an int from 0 to `MAX_SEED`."""
    seed = validate_integer(seed, "the seed")
    if not 0 <= seed <= MAX_SEED:
        raise ArgumentError(f"the seed must be from 0 to 2^64 - 1, got {format_integer(seed, 20)}")
    return seed


def validate_probability(value: object, argument_name: str) -> float:
    """Return `value` as a float from 0 to 1. `argument_name` identifies it in error messages."""
    if not isinstance(value, Real) or not (value <= 1 and float(value) >= 0):
        raise ArgumentError(
            f"{argument_name} must be a number from 0 to 1, got {quote_text(str(value))}"
        )
    return abs(float(value))  # Otherwise -0.0 would be saved with its sign.


def validate_timeout(seconds: object) -> float:
    """Return `seconds` as a float. Raise `ArgumentError` unless it is a positive int or float."""
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds > 0:
        raise ArgumentError(f"seconds must be a positive number, got {quote_value(seconds)}")
    return float(seconds)


def validate_soup_size(width: IntegerLike, height: IntegerLike) -> tuple[int, int]:
    """Return (`width`, `height`) as positive ints whose area is within `MAX_SOUP_AREA`."""
    width = validate_integer(width, "the soup width")
    height = validate_integer(height, "the soup height")
    if min(width, height) < 1:
        raise ArgumentError(
            "a soup must be at least one cell wide and high, got"
            f" {format_integer(width)} by {format_integer(height)}"
        )
    if max(width, _SOUP_TILE_SIDE) * max(height, _SOUP_TILE_SIDE) > MAX_SOUP_AREA:
        raise LimitError(
            f"a soup of {format_integer(width)} by {format_integer(height)} is too large;"
            f" the limit is {MAX_SOUP_AREA:,} cells (16,384 by 16,384)"
        )
    return width, height
