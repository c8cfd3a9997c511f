"""Conversion of a `Chance` or a `ChanceTable` to the kernels' representation."""

import numpy as np

from ..chance import NEIGHBOUR_COUNTS, AnyChance, Chance, ChanceTable
from ..kernels.tiles.noise import BirthDeathProbability, CompiledProbability
from ..kernels.tiles.probability_tables import CompiledTable, compute_function_offsets
from ..kernels.tiles.random_bits import CERTAIN_THRESHOLD
from ..rules.random_stream import PROBABILITY_BITS, compute_stream_key, compute_threshold

_NO_FUNCTION_OFFSETS = np.zeros((0, 0), np.uint64)


def compile_probability(chance: AnyChance, seed: int) -> CompiledProbability:
    seed_key = np.uint64(compute_stream_key(seed))
    if isinstance(chance, Chance):
        birth_threshold = np.uint64(compute_threshold(chance.birth))
        death_threshold = np.uint64(compute_threshold(chance.death))
        return BirthDeathProbability(
            chance.is_deterministic,
            seed_key,
            birth_threshold | death_threshold,
            birth_threshold,
            death_threshold,
        )
    return _compile_table(chance, seed_key)


def _compile_table(table: ChanceTable, seed_key: np.uint64) -> CompiledTable:
    thresholds = np.zeros((2, 10), np.uint64)  # [state, live cells in the 3x3 neighbourhood]
    for is_alive in False, True:
        for neighbour_count in NEIGHBOUR_COUNTS:
            thresholds[int(is_alive), neighbour_count + is_alive] = compute_threshold(
                table.get_change_probability(is_alive, neighbour_count)
            )
    threshold_bit_union = np.bitwise_or.reduce(thresholds, axis=None)
    distinct_thresholds = np.unique(thresholds[thresholds % CERTAIN_THRESHOLD != 0])
    ranks = np.searchsorted(distinct_thresholds, thresholds)
    lookup_tables = np.array(
        [thresholds == CERTAIN_THRESHOLD, ranks % 2 == 1, ranks > 1]
    ) * ~np.uint64(0)
    threshold_bits = (
        thresholds >> np.arange(PROBABILITY_BITS + 1, dtype=np.uint64).reshape(-1, 1, 1) & 1
    )
    function_offsets = (
        compute_function_offsets(np.insert(threshold_bits, 0, 0, axis=0))
        if len(distinct_thresholds) > 4
        else _NO_FUNCTION_OFFSETS
    )
    lowest_thresholds = np.pad(distinct_thresholds, (0, 4))[:4]
    first_threshold, second_threshold, third_threshold, fourth_threshold = lowest_thresholds
    return CompiledTable(
        table.is_deterministic,
        seed_key,
        threshold_bit_union,
        first_threshold,
        second_threshold,
        third_threshold,
        fourth_threshold,
        lookup_tables,
        function_offsets,
    )
