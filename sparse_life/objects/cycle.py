"""The period, displacement and statistics of a periodic pattern."""

from typing import NamedTuple

from ..geometry import Cell


class Cycle(NamedTuple):
    """The recurrence of a pattern after `period` generations, translated by `displacement`."""

    period: int
    displacement: Cell


class CycleStatistics(NamedTuple):
    """The properties of a periodic pattern that are computed over all of its phases."""

    apgcode: str
    heat: float  # The mean number of births and deaths per generation.
    volatility: float  # The fraction of the envelope that is not alive in every phase.
    population_range: tuple[int, int]
