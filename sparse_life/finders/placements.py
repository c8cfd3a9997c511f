"""Search for placements of parts that survive a reaction and change its products.

Parts are added in the order in which the reaction reaches them. A placement is extended only if all
of its parts have recovered since the last one was reached, and the next part must be reached before
they are permanently destroyed. This prunes most combinations.

A bait is a common object, such as a block, that the reaction destroys, and that a subsequent part
may cause it to recreate. There are too many such pairs to test exhaustively, so they are tested
last, in order of their first interaction.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..errors import ArgumentError, quote_value
from ..kernels.arena.interactions import PLACEMENT_RECORD
from ..objects.arena_cells import convert_to_arena_cells
from ..objects.census import DEFAULT_CENSUS_LIMIT, Census, census, warn_noise_ignored
from ..objects.names import format_object_counts, sort_by_count
from ..objects.orientation import ORIENTATIONS
from ..objects.parts import Part, union_patterns
from ..objects.rule_validation import convert_to_two_state_simulation
from ..parallel.executor import map_ordered
from ..pattern import Pattern
from ..runtime.arrays import Array
from ..runtime.progress import run_checkpoint
from ..simulation import Simulation, as_simulation
from ..values.validation import IntegerLike, as_list, validate_integer
from .circuits.components import recognise_component
from .collisions import has_products, parse_products
from .trials import MAX_CONTACT_GENERATIONS, PartVariants, Reaction

DEFAULT_CONTACT_GENERATIONS = 100
MAX_PARTS = 3

# A part must recover within this many generations plus its population.
_BASE_RECOVERY_TIMEOUT = 32
_MULTI_PART_RECOVERY_TIMEOUT = 120
_MAX_COMMON_OBJECT_POPULATION = 8
_TRIALS_PER_WORK_ITEM = 2048
_MAX_BAIT_TRIALS = 300_000


@dataclass(frozen=True)
class Placement:
    """One placement of parts beside a reaction, as returned by `place`.

    Attributes:
        pattern: The reaction, in its original position, together with the parts.
        parts: The cells of each placed part.
        objects: The count for each apgcode that `pattern` settles into.
        products: The same counts, excluding the surviving parts.
        generation: The generation at which the reaction first interacts with a part.
    """

    pattern: Pattern = field(repr=False)
    parts: tuple[Pattern, ...] = field(repr=False)
    objects: Mapping[str, int] = field(hash=False)
    products: Mapping[str, int] = field(hash=False)
    generation: int
    census: Census = field(repr=False, compare=False)  # Internal.

    def __str__(self) -> str:
        products_text = format_object_counts(self.products)
        return f"leaves {products_text}; met at generation {self.generation:,}"


def get_placement_sort_key(placement: Placement) -> tuple[object, ...]:
    """Return a key that sorts by debris, part count, descending ship count, then generation."""
    products = placement.products
    ship_count = sum(count for apgcode, count in products.items() if apgcode.startswith("xq"))
    ranking = (
        sum(products.values()) - ship_count,
        len(placement.parts),
        -ship_count,
        placement.generation,
    )
    return *ranking, sorted(union_patterns(placement.parts).cells())


def validate_search_limits(within: IntegerLike, count: IntegerLike) -> tuple[int, int]:
    within = validate_integer(within, "within")
    count = validate_integer(count, "count")
    if not 1 <= within <= MAX_CONTACT_GENERATIONS:
        raise ArgumentError(
            f"within must be from 1 to {MAX_CONTACT_GENERATIONS:,} generations,"
            f" got {quote_value(within)}"
        )
    if not 1 <= count <= MAX_PARTS:
        raise ArgumentError(f"count must be from 1 to {MAX_PARTS}, got {quote_value(count)}")
    return within, count


class _SearchNode(NamedTuple):
    """A node of the search tree: the reaction with `parts`, to which another may be added."""

    parts: tuple[Part, ...]
    placement_records: Array  # The placements of `parts`, relative to the search's origin.
    deadline_generation: int  # The latest generation for the next part's first interaction.
    is_bait: bool = False  # True if its only part is destroyed, and a second part may restore it.


class _WorkItem(NamedTuple):
    """A batch of trial placements for one thread."""

    node: _SearchNode
    initial_simulation: Simulation
    reaction: Reaction
    placements: Array


def _is_common_object(body: Part) -> bool:
    is_small = body.start.population <= _MAX_COMMON_OBJECT_POPULATION
    return is_small and not body.is_ship and len(list(body.iter_orientations())) < len(ORIENTATIONS)


class PlacementSearch:
    """An iterable of placements in order of discovery, starting with those of one part."""

    def __init__(
        self,
        part: Simulation | Pattern,
        subject: Simulation | Pattern,
        within: IntegerLike = DEFAULT_CONTACT_GENERATIONS,
        also: Iterable[Simulation | Pattern] = (),
        count: IntegerLike = 1,
        makes: str | Iterable[str] | None = None,
    ) -> None:
        self._max_contact_generation, self._max_part_count = validate_search_limits(within, count)
        self._required_products = parse_products(makes)
        start = convert_to_two_state_simulation(as_simulation(subject), "placing")
        self.rule = start.rule
        self._initial_simulation = Simulation(start.pattern, start.rule)
        if not start.pattern:
            raise ArgumentError("the reaction has no cells")
        other_parts = [also] if isinstance(also, Simulation | Pattern) else as_list(also, "also")
        patterns = dict.fromkeys(
            as_simulation(candidate).pattern for candidate in (part, *other_parts)
        )
        bodies = [recognise_component(pattern, start.rule).body for pattern in patterns]
        self._is_cleanup = bodies[0].is_ship
        if any(body.is_ship != self._is_cleanup for body in bodies):
            raise ArgumentError("the parts must be either all ships or all stationary")
        self._variants = PartVariants(bodies)
        self._recovery_timeout = max(map(self._compute_recovery_timeout, bodies))
        self._origin = convert_to_arena_cells(start.pattern)[1]
        variant_indices = range(len(self._variants.records) if self._max_part_count > 1 else 0)
        self._bait_variant_indices = [
            variant_index
            for variant_index in variant_indices
            if _is_common_object(self._variants.get_part(variant_index, 0, 0))
        ]
        self.trial_count = 0
        self._skipped_bait_count = 0

    def _compute_recovery_timeout(self, body: Part) -> int:
        """Return the number of generations within which `body` must recover.

        The timeout is longer if `body` is a common object, which a reaction can recreate by chance.
        """
        if body.is_ship:
            return 0
        if _is_common_object(body):
            return (
                DEFAULT_CENSUS_LIMIT if self._max_part_count == 1 else _MULTI_PART_RECOVERY_TIMEOUT
            )
        return _BASE_RECOVERY_TIMEOUT + body.start.population

    @property
    def coverage_description(self) -> str:
        """A description of the trials so far, for display."""
        parts_text = (
            "one part" if self._max_part_count == 1 else f"up to {self._max_part_count} parts"
        )
        limit_text = f"each met within {self._max_contact_generation:,} generations"
        skipped_text = (
            f"; {self._skipped_bait_count:,} places where a part is destroyed were not built on"
        )
        suffix = skipped_text if self._skipped_bait_count else ""
        return f"{self.trial_count:,} placements of {parts_text} were tried, {limit_text}{suffix}"

    def __iter__(self) -> Iterator[Placement]:
        nodes = [_SearchNode((), np.zeros(0, PLACEMENT_RECORD), self._max_contact_generation)]
        seen_keys = set()
        baits: list[_SearchNode] = []
        while nodes or baits:
            work_items = (
                self._iter_work_items(nodes) if nodes else self._iter_bait_work_items(baits)
            )
            baits = baits if nodes else []
            nodes = []
            for results in map_ordered(self._process_work_item, work_items):
                for key, (placement, node) in results.items():
                    if key not in seen_keys:
                        seen_keys.add(key)
                        if node:
                            (baits if node.is_bait else nodes).append(node)
                        yield from [placement] if placement else []

    def _iter_bait_work_items(self, baits: list[_SearchNode]) -> Iterator[_WorkItem]:
        initial_trial_count = self.trial_count
        for index, bait in enumerate(baits):
            if self.trial_count - initial_trial_count > _MAX_BAIT_TRIALS:
                self._skipped_bait_count = len(baits) - index
                return
            yield from self._iter_work_items([bait])

    def _iter_work_items(self, nodes: list[_SearchNode]) -> Iterator[_WorkItem]:
        for node_index, node in enumerate(nodes):
            cells = union_patterns(
                [self._initial_simulation.pattern, *(part.get_pattern(0) for part in node.parts)]
            )
            reaction = Reaction(cells, self._variants, node.deadline_generation, self._origin)
            placements = reaction.find_interacting_placements(
                int(node.placement_records["time"].max(initial=0))
            )
            for start_index in range(0, len(placements), _TRIALS_PER_WORK_ITEM):
                run_checkpoint((node_index + start_index / len(placements)) / len(nodes))
                batch = placements[start_index : start_index + _TRIALS_PER_WORK_ITEM]
                self.trial_count += len(batch)
                yield _WorkItem(
                    node, self._initial_simulation.replace(pattern=cells), reaction, batch
                )

    def _process_work_item(
        self, work_item: _WorkItem
    ) -> dict[object, tuple[Placement | None, _SearchNode | None]]:
        """Run the trials of `work_item`. Map each deduplication key to (placement, child node).

        The placement is None if the trial is no solution, and the node if it cannot be extended.
        """
        node, initial_simulation, reaction, candidates = work_item
        results: dict[object, tuple[Placement | None, _SearchNode | None]] = {}
        baseline_census = census(initial_simulation) if self._is_cleanup else None
        trial_results = reaction.iter_trial_results(
            candidates,
            DEFAULT_CENSUS_LIMIT,
            recovery_timeout=self._recovery_timeout,
            previous_placements=node.placement_records,
        )
        for placements, outcomes, _ in trial_results:
            is_solution, is_expandable = self._classify_outcomes(outcomes, baseline_census)
            is_expandable &= len(node.parts) + 1 < self._max_part_count
            is_bait = (
                np.isin(placements["pose"], [] if node.parts else self._bait_variant_indices)
                & ~is_expandable
            )
            for index in np.flatnonzero(is_solution | is_expandable | is_bait).tolist():
                records = np.concatenate([node.placement_records, placements[index : index + 1]])
                if (
                    key := self._compute_deduplication_key(records, outcomes[index])
                ) not in results:
                    parts = *node.parts, reaction.get_part(placements[index])
                    placement = (
                        self._verify_placement(parts, records, initial_simulation)
                        if is_solution[index]
                        else None
                    )
                    deadline_generation = (
                        self._max_contact_generation
                        if is_bait[index]
                        else self._compute_deadline(outcomes[index])
                    )
                    child_node = _SearchNode(
                        parts, records, deadline_generation, bool(is_bait[index])
                    )
                    results[key] = (
                        placement,
                        child_node if is_expandable[index] or is_bait[index] else None,
                    )
        return results

    def _classify_outcomes(
        self, outcomes: Array, baseline_census: Census | None
    ) -> tuple[Array, Array]:
        """Return two masks of `outcomes`: the possible solutions, and the extendable trials."""
        is_settled = outcomes["is_settled"] > 0
        if baseline_census is None:
            return is_settled & (outcomes["is_intact"] > 0), outcomes["last_intact_time"] > 0
        baseline_population = len(baseline_census.ash.cells) if baseline_census.ash else np.inf
        is_reduced = is_settled & (outcomes["population"] < baseline_population)
        return is_settled if self._required_products else is_reduced, is_reduced.copy()

    def _compute_deadline(self, outcome: Array) -> int:
        """Return the latest generation at which another part can still prevent destruction."""
        if self._is_cleanup or outcome["is_intact"]:
            return self._max_contact_generation
        return min(int(outcome["last_intact_time"]) + 8, self._max_contact_generation)

    def _compute_deduplication_key(self, records: Array, outcome: Array) -> object:
        """Return a key for removing duplicates.

        It ignores the order of the parts, and the timing of a ship whose lane and ash are the same.
        """
        if not self._is_cleanup:
            return frozenset(records[["pose", "x", "y"]].tolist())
        last_record = records[-1]
        lane_key = (
            int(last_record["first_frame"]),
            int(last_record["x"] * last_record["dy"] - last_record["y"] * last_record["dx"]),
        )
        ash_key = outcome["key"] if outcome["is_rigid"] else outcome["population"]
        return records[:-1].tobytes(), lane_key, int(ash_key), int(outcome["cluster_count"])

    def _verify_placement(
        self, parts: tuple[Part, ...], records: Array, initial_simulation: Simulation
    ) -> Placement | None:
        """Run a placement from generation 0, and return it if it meets all search constraints."""
        start = initial_simulation.replace(
            pattern=initial_simulation.pattern | parts[-1].get_pattern(0)
        )
        result = census(start)
        if not result.settled:
            return None
        end_generation = result.ash_after
        products = Counter(result.objects)
        ash = start.advance(end_generation).pattern
        surviving_parts = [] if self._is_cleanup else parts
        if any(part.get_pattern(end_generation) - ash for part in surviving_parts):
            return None
        if ash == initial_simulation.advance(end_generation).pattern | parts[-1].get_pattern(
            end_generation
        ):
            return None
        for part in surviving_parts:
            products -= Counter(census(part.start).objects)
        if not has_products(self._required_products, products):
            return None
        part_patterns = tuple(part.get_pattern(0) for part in parts)
        first_generation = int(records["time"].min())
        return Placement(
            start.pattern,
            part_patterns,
            result.objects,
            sort_by_count(products),
            first_generation,
            result,
        )


def place(
    part: Simulation | Pattern,
    subject: Simulation | Pattern,
    *,
    within: IntegerLike = DEFAULT_CONTACT_GENERATIONS,
    also: Iterable[Simulation | Pattern] = (),
    count: IntegerLike = 1,
    makes: str | Iterable[str] | None = None,
) -> list[Placement]:
    """List each placement in which a part survives a reaction and changes its result.

    A part that is a ship need not survive. It must instead reduce the final population, or produce
    `makes`.

    Args:
        part: The periodic part to place, in every position, orientation and phase.
        subject: The reaction. Its rule is used.
        within: The latest generation at which the reaction may first interact with each part, from
            1 to 10,000.
        also: Additional types of part.
        count: The maximum number of parts to combine, from 1 to 3.
        makes: Names or apgcodes of objects that must be among the products, or "nothing".

    Returns:
        A `Placement` for each solution, in ascending order of debris.

    Raises:
        ArgumentError: If `subject` is empty, a part is not periodic, only some parts are ships, or
            `within`, `count` or `makes` is invalid.
        UnsupportedError: If `collide` does not support the rule.
        LimitError: If a part has over 2,000 cells, or the reaction is too large to search.

    Example:
        >>> str(place(load("eater"), load("glider"), within=12)[0])
        'leaves nothing; met at generation 0'
    """
    warn_noise_ignored(as_simulation(subject))
    return sorted(
        PlacementSearch(part, subject, within, also, count, makes), key=get_placement_sort_key
    )
