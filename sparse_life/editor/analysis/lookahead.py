"""Computing a board's future state, and describing how an edit affects it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...chance import DETERMINISTIC_CHANCE
from ...experiments.occupancy import OccupancyMap, cloud
from ...geometry import Box
from ...objects.census import census
from ...objects.identification.identifier import classify_by_stepping
from ...objects.names import format_object_count, get_object_name
from ...pattern import Pattern
from ...simulation import Simulation
from ...state_conversion import clip_to_board
from ...values.formatters import format_integer
from ..model.object_index import ObjectIndex, ObjectKey, can_index_objects, can_recognise_objects
from ..operations.edits import Edit
from ..snapshot import Snapshot

MAX_SETTLING_GENERATIONS = 10_000
OCCUPANCY_RUN_COUNT = 24
RUN_CHANGE_LABEL = "the run"  # The `change_label` if there is no edit.

_MARGIN_CELLS = 24  # The margin around changed cells, so that their objects are not cropped.
_MAX_NAMED_OBJECT_TYPES = 5
_UNNAMED_OBJECT_LABELS = {"s": "unnamed still life", "p": "unnamed oscillator", "q": "unnamed ship"}
_EXTRA_SAMPLE_OFFSETS = 13, 27  # In generations.


class LookaheadRequest(NamedTuple):
    """The input of a look-ahead. `baseline` is the board without the edit, if there is one."""

    get_board: Callable[[], Simulation]
    baseline: Simulation | None
    change_label: str
    generations: int | None  # None means until the board has settled.

    @staticmethod
    def from_snapshot(
        snapshot: Snapshot, edit: Edit | None, generations: int | None
    ) -> LookaheadRequest:
        """Create a request that compares the board's future with and without `edit`.

        `edit` has not been applied yet. If it is None, the last edit is used, if there is one.
        """
        current = snapshot.simulation
        previous_simulation = snapshot.pre_edit_simulation
        if edit is None:
            change_label = "the last edit" if previous_simulation else RUN_CHANGE_LABEL
            return LookaheadRequest(lambda: current, previous_simulation, change_label, generations)

        def apply_edit() -> Simulation:
            return current.replace(
                states=clip_to_board(edit.compute_result_states(snapshot), current.rule)
            )

        return LookaheadRequest(apply_edit, current, edit.description, generations)


@dataclass(frozen=True)
class LookaheadResult:
    """The result of a look-ahead, ready to render. `baseline` is the board to compare it with."""

    simulation: Simulation
    heading: str
    baseline: Simulation | None = None
    occupancy_map: OccupancyMap | None = None
    gained_cells: Pattern | None = None  # Alive only with the edit.
    lost_cells: Pattern | None = None  # Alive only without the edit.
    added_cells: Pattern | None = None  # The cells that the edit itself added.


class LookaheadCalculator:
    """Computes look-aheads. It caches the baseline's result, which is constant during a drag."""

    def __init__(self) -> None:
        self._baseline_cache: tuple[Simulation, Simulation] | None = None

    def compute_lookahead(self, request: LookaheadRequest) -> LookaheadResult:
        board = request.get_board()
        generation_count = request.generations
        if not board.chance.is_deterministic:
            generation_count = (
                MAX_SETTLING_GENERATIONS // 10 if generation_count is None else generation_count
            )
            occupancy_map = cloud(board, generation_count, OCCUPANCY_RUN_COUNT, jobs=1)
            generation_text = format_integer(board.generation + generation_count)
            heading = (
                f"How often each cell is alive at generation {generation_text},"
                f" in {occupancy_map.runs} futures."
            )
            return LookaheadResult(board, heading, occupancy_map=occupancy_map)
        heading = "At"
        if generation_count is None:
            settling_times = [
                _compute_settling_time(simulation)
                for simulation in (board, request.baseline)
                if simulation
            ]
            heading = "Not settled by" if settling_times[0] is None else "Settled by"
            generation_count = (
                MAX_SETTLING_GENERATIONS
                if settling_times[0] is None
                else max(settling_time or 0 for settling_time in settling_times)
            )
        advanced = board.advance(generation_count)
        advanced_baseline = (
            self._advance_baseline(request.baseline, generation_count)
            if request.baseline
            else board
        )
        result = LookaheadResult(
            advanced,
            f"{heading} generation {format_integer(advanced.generation)}:",
            advanced_baseline,
        )
        if not request.baseline:
            return result
        new_cells = advanced.pattern
        old_cells = advanced_baseline.pattern
        added_cells = board.pattern - request.baseline.pattern
        return replace(
            result,
            gained_cells=new_cells - old_cells,
            lost_cells=old_cells - new_cells,
            added_cells=added_cells,
        )

    def _advance_baseline(self, baseline: Simulation, generation_count: int) -> Simulation:
        cache_entry = self._baseline_cache
        target_generation = baseline.generation + generation_count
        if (
            not cache_entry
            or cache_entry[0] is not baseline
            or cache_entry[1].generation != target_generation
        ):
            cache_entry = self._baseline_cache = baseline, baseline.advance(generation_count)
        return cache_entry[1]


def _compute_settling_time(board: Simulation) -> int | None:
    board = board.replace(chance=DETERMINISTIC_CHANCE)
    if not (can_recognise_objects(board) and can_index_objects(board.pattern)):
        classification = classify_by_stepping(board, MAX_SETTLING_GENERATIONS // 8)
        return (
            None
            if classification.kind == "unknown"
            else classification.generation - board.generation
        )
    generation = census(board, limit=MAX_SETTLING_GENERATIONS).generation
    return None if generation is None else generation - board.generation


def format_caption(result: LookaheadResult, change_label: str) -> str:
    """Describe the effect of `change_label`: "the stamp adds a pond and a glider going NE"."""
    if result.baseline is None:
        return ""
    new_cells = result.simulation.pattern
    old_cells = result.baseline.pattern
    if not (bounds := (new_cells ^ old_cells).bounds):
        has_markings = result.simulation.rule.transition.has_markings
        is_same = has_markings or result.simulation.states == result.baseline.states
        return "nothing changes." if is_same else f"{change_label} changes only states."
    x, y, width, height = bounds
    box = Box(
        x - _MARGIN_CELLS, y - _MARGIN_CELLS, width + 2 * _MARGIN_CELLS, height + 2 * _MARGIN_CELLS
    )
    # A wall prevents naming objects, and the edit may have added or removed one.
    has_names = can_recognise_objects(result.simulation) and can_recognise_objects(result.baseline)
    if not (
        has_names and all(can_index_objects(cells.crop(box)) for cells in (new_cells, old_cells))
    ):
        return f"{change_label} {_describe_cell_changes(new_cells, old_cells)}."
    indexes_after = [ObjectIndex(result.simulation, box)]
    indexes_before = [ObjectIndex(result.baseline, box)]
    # A catalyst may be reacting in this generation, so later generations are sampled too.
    if indexes_after[0].active_cell_count or indexes_before[0].active_cell_count:
        for indexes, simulation in (
            (indexes_after, result.simulation),
            (indexes_before, result.baseline),
        ):
            indexes += (
                ObjectIndex(simulation.advance(offset), box) for offset in _EXTRA_SAMPLE_OFFSETS
            )
    gained_objects = _count_extra_objects(indexes_after, indexes_before)
    lost_objects = _count_extra_objects(indexes_before, indexes_after)
    effects = [
        f"{verb} {_format_object_list(object_counts)}"
        for verb, object_counts in (("adds", gained_objects), ("removes", lost_objects))
        if object_counts
    ]
    if result.added_cells and _is_destroyed(
        result.simulation.replace(pattern=result.added_cells), indexes_after
    ):
        effects.insert(0, "is destroyed")
    is_active = any(index.active_cell_count for index in indexes_after)
    was_active = any(index.active_cell_count for index in indexes_before)
    if is_active != was_active:
        effects.append("is still at work there" if is_active else "stops what was at work")
    return (
        f"{change_label} {'; '.join(effects) or 'moves things on, but adds and removes nothing'}."
    )


def _count_extra_objects(
    indexes: list[ObjectIndex], other_indexes: list[ObjectIndex]
) -> Counter[ObjectKey]:
    """Count the objects that are in `indexes` but not in `other_indexes`.

    Each list samples one run at several generations. A stationary object counts if it has the same
    position in a majority of `indexes`, and in none of `other_indexes`. Spaceships move, so only
    their counts are compared.
    """
    position_counts = Counter(
        position for index in indexes for position in index.stationary_positions
    )
    other_positions = {
        position for index in other_indexes for position in index.stationary_positions
    }
    extra_counts = Counter(
        ObjectKey(position[0], "")
        for position, count in position_counts.items()
        if 2 * count > len(indexes) and position not in other_positions
    )
    for key in (key for key in indexes[0].objects_by_key if key.heading):
        index_pairs = zip(indexes, other_indexes, strict=True)
        extra_counts[key] = min(
            len(index.objects_by_key.get(key, ())) - len(other_index.objects_by_key.get(key, ()))
            for index, other_index in index_pairs
        )
    return +extra_counts


def _is_destroyed(added_cells: Simulation, indexes: list[ObjectIndex]) -> bool:
    """Return True if `added_cells` has still lifes, and none of them is in any of `indexes`."""
    if not can_index_objects(added_cells.pattern):
        return False
    still_lifes = {
        position
        for position in ObjectIndex(added_cells).stationary_positions
        if position[0].startswith("xs")
    }
    return bool(still_lifes) and all(
        still_lifes.isdisjoint(index.stationary_positions) for index in indexes
    )


def _describe_cell_changes(new_cells: Pattern, old_cells: Pattern) -> str:
    gained_count = (new_cells - old_cells).population
    lost_count = (old_cells - new_cells).population
    return (
        f"adds {format_integer(gained_count)} live cells and removes {format_integer(lost_count)}"
    )


def _format_object_list(object_counts: Counter[ObjectKey]) -> str:
    """Format `object_counts` as in "2 blocks, a glider going NE and 3 other objects"."""
    merged_counts: Counter[ObjectKey] = Counter()
    for (apgcode, heading), count in object_counts.items():  # Unnamed objects are grouped by type.
        name = (
            apgcode
            if get_object_name(apgcode)
            else _UNNAMED_OBJECT_LABELS[apgcode.removeprefix("ov")[1]]
        )
        merged_counts[ObjectKey(name, heading)] += count
    phrases = [
        _format_object_count(*item) for item in merged_counts.most_common(_MAX_NAMED_OBJECT_TYPES)
    ]
    if other_count := sum(
        count for _, count in merged_counts.most_common()[_MAX_NAMED_OBJECT_TYPES:]
    ):
        phrases.append("1 other object" if other_count == 1 else f"{other_count:,} other objects")
    return " and ".join(", ".join(phrases).rsplit(", ", 1))


def _format_object_count(key: ObjectKey, count: int) -> str:
    name = get_object_name(key.apgcode) or key.apgcode
    if count == 1:
        text = f"{'an' if name[0] in 'aeiouR' else 'a'} {name}"
    elif name in _UNNAMED_OBJECT_LABELS.values():
        text = f"{count:,} {name}s"
    else:
        text = format_object_count(key.apgcode, count).replace(
            " × ", "\N{NO-BREAK SPACE}×\N{NO-BREAK SPACE}"
        )
    return f"{text} going {key.heading}" if key.heading else text
