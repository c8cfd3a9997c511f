"""Parsing and formatting of probabilities as percentages."""

from decimal import Decimal

from sparse_life.errors import SparseLifeError
from sparse_life.values.parsers import parse_probability

_MIN_PERCENTAGE_COMPLEMENT = Decimal("1e-6")


def parse_percentage(text: str) -> float:
    """Parse `text` with `parse_probability`, or else as a percentage: "70" is 0.7."""
    try:
        return parse_probability(text)
    except SparseLifeError as error:
        try:
            return parse_probability(text + "%")
        except SparseLifeError:
            raise error from None


def format_percentage(probability: float) -> str:
    """Format `probability` as a percentage, or in the form 1-1e-9 if it is within 1e-6 of 1."""
    if 0 < (complement := 1 - Decimal(repr(probability))) <= _MIN_PERCENTAGE_COMPLEMENT:
        return f"1-{complement.normalize():e}"
    return f"{Decimal(repr(probability)).scaleb(2).normalize():f}%"
