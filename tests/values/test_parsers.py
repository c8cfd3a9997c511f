"""The parsers for generation counts and probabilities."""

import pytest

from sparse_life.errors import LimitError, ParseError
from sparse_life.values.parsers import parse_generations, parse_probability


@pytest.mark.parametrize(
    ("text", "expected"),
    {"0": 0, "1,000": 1000, "1_000": 1000, "1e30": 10**30, "2.5E3": 2500, " 2^64 ": 2**64}.items(),
)
def test_parse_generations_returns_exact_integer(text, expected):
    assert parse_generations(text) == expected


@pytest.mark.parametrize("text", ["", "-1", "1.5", "1,00", "1.25e1", "ten"])
def test_parse_generations_rejects_malformed_text(text):
    with pytest.raises(ParseError, match="generations"):
        parse_generations(text)


@pytest.mark.parametrize("text", ["2^4097", "9^99999999999", "1e999999999"])
def test_parse_generations_rejects_count_above_limit(text):
    with pytest.raises(LimitError, match="generations"):
        parse_generations(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    {"0.7": 0.7, "70%": 0.7, "90.6 %": 0.906, ".5": 0.5, "1": 1, "1e-05": 0.00001}.items(),
)
def test_parse_probability_accepts_decimals_and_percentages(text, expected):
    assert parse_probability(text) == expected


@pytest.mark.parametrize("text", ["", "70", "101%", "-0.1", "nan", "0,7"])
def test_parse_probability_rejects_invalid_text(text):
    with pytest.raises(ParseError, match="not a probability"):
        parse_probability(text)
