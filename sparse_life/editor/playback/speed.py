"""Speed levels, and their conversion to and from text.

A level up to 0 selects a rate in steps per second. A level k above 0 multiplies the step size by
2^k. The smallest step size is `step_unit`: one generation, unless the user has entered another
value, such as 30.
"""

import math
import re

from ...errors import ParseError, quote_text
from ...values.formatters import format_integer
from ...values.limits import MAX_GENERATION_EXPONENT
from ...values.parsers import parse_generations

_STEP_RATES = (1, 2, 4, 8, 15, 30, 60)  # Steps per second, for the levels from `MIN_SPEED` to 0.

MIN_SPEED = 1 - len(_STEP_RATES)
DEFAULT_SPEED = -1
MAX_SPEED = MAX_GENERATION_EXPONENT


def compute_step_size(speed_level: int, step_unit: int) -> int:
    return step_unit << max(speed_level, 0)


def get_step_interval(speed_level: int) -> float:
    return 1 / _STEP_RATES[min(speed_level, 0) - MIN_SPEED]


def format_speed(speed_level: int, step_unit: int) -> str:
    if speed_level <= 0:
        return f"{format_integer(step_unit)} at {_STEP_RATES[speed_level - MIN_SPEED]}/s"
    return (
        f"2^{speed_level}"
        if step_unit == 1
        else format_integer(compute_step_size(speed_level, step_unit))
    )


def parse_speed(text: str, current_level: int) -> tuple[int, int]:
    """Return the (speed level, step unit) for `text` such as "30", "15/s" or "30 at 15/s".

    `current_level`, capped at 0, is kept if `text` has no rate and its step size is not a power of
    two.
    """
    match = re.fullmatch(r"(?:step)? *(.*?) *(?:(?:at *)?(\d{1,9}) */ *s)?", text.strip().lower())
    step_size = parse_generations(match[1]) if match and (match[1] or not match[2]) else 1
    if not (match and step_size):
        raise ParseError(f"the step size must be at least one generation, got {quote_text(text)}")
    if match[2] and (rate := int(match[2])) <= _STEP_RATES[-1]:
        return MIN_SPEED + _STEP_RATES.index(
            min(_STEP_RATES, key=lambda step_rate: abs(step_rate - rate))
        ), step_size
    if match[2]:
        return round(math.log2(int(match[2]) / _STEP_RATES[-1])), step_size
    return convert_step_to_speed(step_size, current_level)


def convert_step_to_speed(step_size: int, current_level: int) -> tuple[int, int]:
    """Return the (speed level, step unit) for `step_size`. See `parse_speed` for the level."""
    return (
        (step_size.bit_length() - 1, 1)
        if step_size.bit_count() == 1
        else (min(current_level, 0), step_size)
    )
