"""Parsers for the numbers that users type: generations, probabilities, seeds and sizes."""

import re
from decimal import Decimal

from ..errors import LimitError, ParseError, quote_text
from .limits import MAX_DECIMAL_DIGITS, MAX_GENERATION_EXPONENT, MAX_PROBABILITIES
from .validation import GENERATION_LIMIT_MESSAGE, validate_generations, validate_seed

_INTEGER_REGEX = re.compile(r"\d+|\d{1,3}(,\d{3})+|\d+(_\d+)+", re.ASCII)
_SCIENTIFIC_REGEX = re.compile(r"(\d+(?:\.\d*)?)e\+?(\d+)", re.ASCII | re.IGNORECASE)
_POWER_REGEX = re.compile(r"(\d+) *(?:\^|\*\*) *(\d+)", re.ASCII)
_PROBABILITY_REGEX = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?) *(%?)", re.ASCII | re.I)
_ONE_MINUS_REGEX = re.compile(r"1 *[-−] *(\d+(?:\.\d*)?e-\d{1,3})", re.ASCII | re.I)
_PROBABILITY_TOLERANCE = Decimal("0.01")


def parse_integer(text: str, argument_name: str) -> int:
    """Parse a signed decimal integer. `argument_name` identifies it in error messages."""
    if not re.fullmatch(r"[-+]?\d+", text, re.ASCII):
        raise ParseError(f"{argument_name} must be an integer, got {quote_text(text)}")
    if len(text) > MAX_DECIMAL_DIGITS:
        raise LimitError(f"{argument_name} has more than {MAX_DECIMAL_DIGITS:,} digits")
    return int(text)


def parse_generations(text: str) -> int:
    """Parse an exact generation count such as 1000, 1,000, 1e9, 2**64 or 2^64."""
    text = text.strip()
    if len(text) > 2 * MAX_DECIMAL_DIGITS:
        raise LimitError(GENERATION_LIMIT_MESSAGE)
    if _INTEGER_REGEX.fullmatch(text):
        return validate_generations(int(text.replace(",", "")))
    if power_match := _POWER_REGEX.fullmatch(text):
        base, exponent = map(int, power_match.groups())
        if (base.bit_length() - 1) * exponent > MAX_GENERATION_EXPONENT:
            raise LimitError(GENERATION_LIMIT_MESSAGE)
        return validate_generations(base**exponent)
    if scientific_match := _SCIENTIFIC_REGEX.fullmatch(text):
        if int(scientific_match[2]) > MAX_DECIMAL_DIGITS:
            raise LimitError(GENERATION_LIMIT_MESSAGE)
        numerator, denominator = Decimal(text).as_integer_ratio()
        if denominator == 1:
            return validate_generations(numerator)
    raise ParseError(
        f"{quote_text(text)} is not a number of generations: expected 1000, 1,000, 1e9 or 2**64"
    )


def parse_probability(text: str) -> float:
    """Parse a probability such as 0.7, 70% or 1-1e-12. Equivalent forms give identical floats.

    Raise `LimitError` if a float cannot represent its distance from 0 or 1 to within 1%.
    """
    if complement_match := _ONE_MINUS_REGEX.fullmatch(text.strip()):
        complement = Decimal(complement_match[1])
        value = 1 - complement
    elif match := _PROBABILITY_REGEX.fullmatch(text.strip()):
        scale = 100 if match[2] else 1
        value = Decimal(match[1]) / scale
        complement = (scale - Decimal(match[1])) / scale
    if not (complement_match or match) or min(value, complement) < 0:
        raise ParseError(
            f"{quote_text(text)} is not a probability: expected 0 to 1, such as 0.7, or 0% to 100%"
        )
    rounded = Decimal(repr(float(value)))
    for limit, exact, actual in (0, value, rounded), (1, complement, 1 - rounded):
        if abs(actual - exact) > exact * _PROBABILITY_TOLERANCE:
            raise LimitError(
                f"the probability {quote_text(text)} is too close to {limit} for double precision,"
                f" which would round it to {rounded}"
            )
    return float(value)


def parse_seed(text: str) -> int:
    return validate_seed(parse_integer(text.strip(), "the seed"))


def parse_size(text: str) -> tuple[int, int]:
    """Parse a width and a height such as 640x480."""
    if match := re.fullmatch(r"\s*(\d{1,18})\s*[x×]\s*(\d{1,18})\s*", text, re.ASCII | re.I):
        return int(match[1]), int(match[2])
    raise ParseError(f"{quote_text(text)} is not a size: expected width x height, such as 640x480")


def parse_shift(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"\s*\(?([-+]?\d{1,18})\s*,\s*([-+]?\d{1,18})\)?\s*", text, re.ASCII):
        return int(match[1]), int(match[2])
    raise ParseError(f"{quote_text(text)} is not a shift: expected dx,dy, such as 1,1 or 0,-2")


def parse_probabilities(text: str) -> list[float]:
    """Parse a list of probabilities and inclusive ranges, such as 0.3,0.5,0.85:0.95:0.005."""
    probabilities: list[float] = []
    for item in text.split(","):
        has_dash_range = re.search(r"[0-9%] *(-|\.\.)", _ONE_MINUS_REGEX.sub("", item))
        parts = [] if has_dash_range else re.split(":| to | by ", item)
        numbers = [Decimal(repr(parse_probability(part))) for part in parts]
        if len(numbers) == 1:
            probabilities.append(float(numbers[0]))
        elif len(numbers) == 3 and numbers[2] > 0 and numbers[0] <= numbers[1]:
            first, last, step = numbers
            count = min(int((last - first) / step) + 1, MAX_PROBABILITIES + 1)
            probabilities += (float(first + index * step) for index in range(count))
        else:
            raise ParseError(
                f"{quote_text(item)} is not a range: expected first:last:step, in ascending order"
            )
        if len(probabilities) > MAX_PROBABILITIES:
            raise LimitError(f"a sweep is limited to {MAX_PROBABILITIES:,} probabilities")
    return probabilities
