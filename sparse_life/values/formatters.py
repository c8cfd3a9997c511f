"""Formatting of large integers and durations for messages."""

from decimal import Decimal
from fractions import Fraction

_TIME_UNITS = ("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60)


def format_integer(number: int, max_digits: int = 15) -> str:
    """Format `number` with thousands separators, or as 1.235e+40 if it exceeds `max_digits`."""
    return f"{number:,}" if abs(number) < 10**max_digits else f"{Decimal(number):.3e}"


def format_duration(seconds: Fraction) -> str:
    """Format `seconds` approximately, in minutes or a larger unit, such as "about 3 days"."""
    candidate_units = (time_unit for time_unit in _TIME_UNITS if seconds >= 2 * time_unit[1])
    unit, unit_seconds = next(candidate_units, _TIME_UNITS[-1])
    count = Decimal(round(seconds / unit_seconds))
    count_text = f"{count:,}" if count < 1000 else f"{count:.0e}".replace("+", "")
    return f"about {count_text} {unit}"
