"""Argument validation and error conversion for Golly's functions."""

from collections.abc import Callable, Sequence
from functools import wraps

from ...errors import SparseLifeError
from ...geometry import Box
from ..context import script_context


def wrap_golly_command[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Decorate `function` to convert SparseLifeError to RuntimeError and to apply `autoupdate`."""

    @wraps(function)
    def wrapper(*arguments: P.args, **keywords: P.kwargs) -> R:
        try:
            result = function(*arguments, **keywords)
        except SparseLifeError as error:
            raise RuntimeError(f"{function.__name__}: {error}") from None
        if script_context.is_auto_update_enabled:
            script_context.update_host()
        return result

    return wrapper


def validate_rect(rect: Sequence[int]) -> Box:
    if len(rect) != 4:
        raise RuntimeError(f"a rectangle must be [x, y, width, height], got {len(rect)} values")
    box = Box(*map(int, rect))  # Golly also accepts floats in a list.
    if box.width <= 0 or box.height <= 0:
        raise RuntimeError(
            f"a rectangle's width and height must be positive, got {box.width} and {box.height}"
        )
    script_context.universe.validate_box(box)
    return box


def require_selection() -> Box:
    if not script_context.active_layer.selection:
        raise RuntimeError("there is no selection")
    return script_context.active_layer.selection


def validate_string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected a string, got {type(value).__name__}")
    return value


def parse_golly_integer(text: str) -> int:
    """Parse `text` as Golly does: an optional sign and digits, ignoring any punctuation."""
    if any(map(str.isalpha, validate_string(text))):
        raise RuntimeError(f"an integer cannot contain letters, got {text!r}")
    digits = "".join(filter(str.isdecimal, text))
    return int(digits or 0) * (-1 if text.lstrip().startswith("-") else 1)


def format_with_separator(number: int, separator: str | bytes) -> str:
    separator_text = separator.decode() if isinstance(separator, bytes) else separator
    return f"{number:,}".replace(",", separator_text.strip("\0"))
