"""Tests of `find_growth_period`, on sequences that are constructed with a known period."""

import numpy as np
import pytest

from sparse_life.objects.growth_period import find_growth_period


@pytest.mark.parametrize("period", [1, 2, 30, 100])
def test_find_growth_period_returns_minimal_period(period):
    populations = 50 + 5 * (np.arange(301) // period)
    assert find_growth_period(populations) == period


@pytest.mark.parametrize(
    "populations", [np.full(301, 7), np.arange(301) % 4, 400 - np.arange(301), np.arange(301) ** 2]
)
def test_find_growth_period_returns_none_without_linear_growth(populations):
    assert find_growth_period(populations) is None
