"""The census of a range of named soups, which Catagolue calls a haul."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from ...kernels.arena.classification import SETTLED, STILL_GROWING, TOO_LARGE
from ...rule import Rule
from ...rules.random_stream import derive_seeds
from ...simulation import Simulation
from ..arena_analyser import get_default_analyser
from ..ash import Ash
from ..census import CODE_BY_OUTCOME, DEFAULT_CENSUS_LIMIT
from .generations import count_stabilised_objects, is_generations_rule
from .linear_growth import compute_linear_growth_codes
from .named_soups import generate_soup_cells, named_soup

MAX_LONG_LIVED_CANDIDATES = 15  # The number of soups retained with the longest lifespans.

_LARGE_SOUP_COUNT = 4
_LARGE_SOUP_SIDE = 64


@dataclass
class Haul:
    """The object counts of some indexed soups. `merge_haul` is commutative and associative."""

    soup_count: int = 0
    object_counts: Counter[str] = field(default_factory=Counter)
    # The lowest soup index for each apgcode.
    first_soups: dict[str, int] = field(default_factory=dict)
    # Pairs of (estimated lifespan, soup index).
    longest_lived: list[tuple[int, int]] = field(default_factory=list)

    def add_objects(self, apgcode: str, count: int, soup_index: int) -> None:
        self.object_counts[apgcode] += count
        self.first_soups[apgcode] = min(self.first_soups.get(apgcode, soup_index), soup_index)

    def add_lifespans(self, lifespans: list[tuple[int, int]]) -> None:
        sorted_lifespans = sorted(
            self.longest_lived + lifespans, key=lambda entry: (-entry[0], entry[1])
        )
        self.longest_lived = sorted_lifespans[:MAX_LONG_LIVED_CANDIDATES]

    def merge_haul(self, other: Haul) -> None:
        self.soup_count += other.soup_count
        for apgcode, count in other.object_counts.items():
            self.add_objects(apgcode, count, other.first_soups[apgcode])
        self.add_lifespans(other.longest_lived)


@lru_cache(maxsize=16)
def _is_explosive_rule(rule: Rule) -> bool:
    """Return True if all of `_LARGE_SOUP_COUNT` fixed large soups explode under `rule`."""
    for soup_index in range(_LARGE_SOUP_COUNT):
        soup_rows = derive_seeds(soup_index, _LARGE_SOUP_SIDE).reshape(1, _LARGE_SOUP_SIDE, 1)
        [progress] = get_default_analyser(rule).stabilise_soups(
            soup_rows, _LARGE_SOUP_SIDE, DEFAULT_CENSUS_LIMIT, False
        )
        if progress["outcome"] != TOO_LARGE:
            return False
    return True


def compute_haul(rule: Rule, seed: str, symmetry: str, soup_indices: range) -> Haul:
    if is_generations_rule(rule):
        return _compute_generations_haul(rule, seed, symmetry, soup_indices)
    cells = generate_soup_cells((f"{seed}{soup_index}" for soup_index in soup_indices), symmetry)
    side = cells.shape[1]
    packed_cells = np.packbits(cells, axis=2, bitorder="little")
    soups = packed_cells.view(f"u{side // 8}").astype(np.uint64)
    haul = Haul()
    is_explosive_rule = _is_explosive_rule(rule)
    analyser = get_default_analyser(rule)
    while haul.soup_count < len(soups):
        first_index = soup_indices[haul.soup_count]
        progress_records = analyser.stabilise_soups(
            soups[haul.soup_count :], side, DEFAULT_CENSUS_LIMIT, is_explosive_rule
        )
        haul.soup_count += len(progress_records)
        ash = Ash(rule, *analyser.copy_clusters())
        soup_offsets = (
            np.searchsorted(progress_records["first_cluster"], np.arange(len(ash.records)), "right")
            - 1
        )
        for apgcode, count, cluster_index in ash.iter_object_counts():
            haul.add_objects(apgcode, count, first_index + int(soup_offsets[cluster_index]))
        for index in np.flatnonzero(progress_records["outcome"] != SETTLED).tolist():
            outcome = int(progress_records[index]["outcome"])
            apgcodes = []
            if outcome == STILL_GROWING:
                soup = named_soup(f"{seed}{first_index + index}", symmetry)
                apgcodes = compute_linear_growth_codes(Simulation(soup, rule))
            for apgcode in apgcodes or [CODE_BY_OUTCOME[outcome]]:
                haul.add_objects(apgcode, 1, first_index + index)
        longest_offsets = np.argsort(-progress_records["lifespan"], kind="stable")[
            :MAX_LONG_LIVED_CANDIDATES
        ]
        longest_offsets = longest_offsets[progress_records["outcome"][longest_offsets] == SETTLED]
        lifespans = progress_records["lifespan"][longest_offsets].tolist()
        haul.add_lifespans(
            list(zip(lifespans, (longest_offsets + first_index).tolist(), strict=True))
        )
    return haul


def _compute_generations_haul(rule: Rule, seed: str, symmetry: str, soup_indices: range) -> Haul:
    haul = Haul(len(soup_indices))
    for soup_index in soup_indices:
        objects = count_stabilised_objects(
            Simulation(named_soup(f"{seed}{soup_index}", symmetry), rule)
        )
        for apgcode, count in objects.items():
            haul.add_objects(apgcode, count, soup_index)
    return haul
