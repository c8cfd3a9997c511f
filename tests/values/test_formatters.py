"""The formatting of numbers for messages."""

from sparse_life.values.formatters import format_integer


def test_format_integer_inserts_thousands_separators():
    assert format_integer(-1234) == "-1,234"


def test_format_integer_supports_values_beyond_float_range():
    assert format_integer(12346 * 10**400) == "1.235e+404"
