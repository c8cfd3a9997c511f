"""Separation of a periodic cluster into objects: minimal subsets that evolve independently.

An island is a set of cells, over all phases, that are adjacent or give birth to one another.
Islands interact only at gaps: cells that are adjacent to several islands and stay dead. A group of
islands is independent unless, without the other islands, it would cause a birth in a gap.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from itertools import pairwise

from ..geometry import Cell
from ..rules.rulestring import TruthTable
from ..runtime.progress import run_checkpoint

type PhaseCell = tuple[int, Cell]  # A phase, and a cell that is alive in that phase.
type Gap = dict[PhaseCell, int]  # The neighbourhood bits that each island contributes.

_NEIGHBOUR_BITS = [(dx, dy, 1 << 4 + dx + 3 * dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]
_MAX_PARTITION_ISLANDS = 12


class _DisjointSet[Item: Hashable]:
    """A union-find structure. Each set is identified by its root item."""

    def __init__(self) -> None:
        self._parents: dict[Item, Item] = {}

    def find_root(self, item: Item) -> Item:
        parents = self._parents
        while item in parents:
            parent = parents[item]
            parents[item] = parents.get(parent, parent)
            item = parent
        return item

    def merge_sets(self, items: Iterable[Item]) -> None:
        first_root, *other_roots = {self.find_root(item) for item in items}
        for root in other_roots:
            self._parents[root] = first_root


def separate_objects(
    phases: Sequence[set[Cell]], displacement: Cell, truth_table: TruthTable
) -> list[list[Cell]]:
    """Split the cells of `phases[0]` into objects, under the rule with `truth_table`.

    `phases` covers one period, and ends with the first phase translated by `displacement`.
    """
    islands, gaps = _find_islands_and_gaps(phases, displacement)
    cells_by_island: dict[PhaseCell, list[Cell]] = defaultdict(list)
    for cell in sorted(phases[0]):
        cells_by_island[islands.find_root((0, cell))].append(cell)
    return [
        [cell for island in group for cell in cells_by_island[island]]
        for dependent_islands in _group_dependent_islands(list(cells_by_island), gaps, truth_table)
        for group in _find_finest_partition(dependent_islands, gaps, truth_table)
    ]


def _find_islands_and_gaps(
    phases: Sequence[set[Cell]], displacement: Cell
) -> tuple[_DisjointSet[PhaseCell], list[Gap]]:
    islands: _DisjointSet[PhaseCell] = _DisjointSet()
    period = len(phases) - 1
    dead_neighbourhoods = []
    for phase, (live_cells, next_live_cells) in enumerate(pairwise(phases)):
        run_checkpoint()
        neighbourhoods: dict[Cell, dict[PhaseCell, int]] = defaultdict(dict)
        for x, y in live_cells:
            phase_cell = phase, (x, y)
            for dx, dy, bit in _NEIGHBOUR_BITS:
                neighbourhoods[x + dx, y + dy][phase_cell] = bit
        for (x, y), neighbour_bits in neighbourhoods.items():
            if (x, y) in next_live_cells:
                first_phase_cell = 0, (x - displacement[0], y - displacement[1])
                islands.merge_sets(
                    [
                        *neighbour_bits,
                        (phase + 1, (x, y)) if phase + 1 < period else first_phase_cell,
                    ]
                )
            elif (x, y) in live_cells:
                islands.merge_sets(neighbour_bits)
            elif len(neighbour_bits) > 1:
                dead_neighbourhoods.append(neighbour_bits)
    gaps = []
    for neighbour_bits in dead_neighbourhoods:
        gap: Gap = defaultdict(int)
        for phase_cell, bit in neighbour_bits.items():
            gap[islands.find_root(phase_cell)] |= bit
        if len(gap) > 1:
            gaps.append(gap)
    return islands, gaps


def _group_dependent_islands(
    islands: list[PhaseCell], gaps: list[Gap], truth_table: TruthTable
) -> list[list[PhaseCell]]:
    """Merge `islands` into groups until no group in isolation causes a birth in a gap."""
    groups: _DisjointSet[PhaseCell] = _DisjointSet()
    has_changed = True
    while has_changed:
        has_changed = False
        for gap in gaps:
            bits_by_group: Gap = defaultdict(int)
            for island, bits in gap.items():
                bits_by_group[groups.find_root(island)] |= bits
            if not truth_table.isdisjoint(bits_by_group.values()):
                groups.merge_sets(gap)
                has_changed = True
    islands_by_group = defaultdict(list)
    for island in islands:
        islands_by_group[groups.find_root(island)].append(island)
    return list(islands_by_group.values())


def _find_finest_partition(
    islands: list[PhaseCell], gaps: list[Gap], truth_table: TruthTable
) -> list[list[PhaseCell]]:
    """Partition `islands` into the maximum number of independent groups, by exhaustive search."""
    if not 2 < len(islands) <= _MAX_PARTITION_ISLANDS:
        return [islands]
    island_masks = {island: 1 << index for index, island in enumerate(islands)}
    gap_contributions = {
        tuple(
            (island_masks[island], bits) for island, bits in gap.items() if island in island_masks
        )
        for gap in gaps
    }
    independent_subsets = [
        subset
        for subset in range(1, 1 << len(islands))
        if not any(
            sum(bits for mask, bits in contributions if mask & subset) in truth_table
            for contributions in gap_contributions
        )
    ]

    @cache
    def find_partition(remaining_mask: int) -> tuple[int, ...] | None:
        if not remaining_mask:
            return ()
        lowest_bit = remaining_mask & -remaining_mask
        partitions = (
            (subset, *other_subsets)
            for subset in independent_subsets
            if subset & lowest_bit
            and not subset & ~remaining_mask
            and (other_subsets := find_partition(remaining_mask ^ subset)) is not None
        )
        return max(partitions, key=len, default=None)

    subsets = find_partition((1 << len(islands)) - 1) or ()
    return [[island for island in islands if island_masks[island] & subset] for subset in subsets]
