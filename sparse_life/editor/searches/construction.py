"""The Finder's construction searches: collisions, crossings, placements and syntheses."""

import heapq
from bisect import bisect
from collections.abc import Callable
from functools import partial
from typing import Any

from ...errors import (
    ArgumentError,
)
from ...finders.circuits.crossings import APPROACH_GENERATIONS, CollisionTiming, iter_timings
from ...finders.collisions import collide
from ...finders.placements import Placement, PlacementSearch, get_placement_sort_key
from ...finders.synthesis.recipes import Recipe, SynthesisSearch
from ...formats.api import load_named
from ...geometry import Box
from ...objects.census import Census
from ...objects.names import format_object_counts
from ...objects.parts import union_patterns
from ...objects.recognition import rewind_simulation
from ...objects.rule_validation import convert_to_two_state_simulation
from ...pattern import Pattern
from ...runtime.progress import run_checkpoint
from ...simulation import Simulation
from ...state_conversion import get_live_cells
from ..construction.hints import find_first_crossing
from ..construction.streams import MAX_STREAMS, find_board_streams, isolate_clip, trace_routes
from ..editor import Editor
from ..model.clip import Clip
from ..model.document import FloatingSelection
from ..model.render_preparation import precompute_metrics
from ..operations.paste import begin_paste
from .results import (
    SearchBaseline,
    SearchFunction,
    SearchProgress,
    SearchResult,
    create_edit_action,
    create_paste_action,
    format_captions,
    render_thumbnails,
)

SELECTION_LABEL = "The selection"

_MAX_RETAINED_PLACEMENTS = 2000
_PREVIEW_LEAD_GENERATIONS = 16  # A thumbnail shows the ships this long before they cross.
_CROSSING_SEARCH_RADIUS = 2000
_SYNTHESIS_CLEARANCE_RADIUS = 64

type ProgressCallback = Callable[[SearchProgress], None]


def _advance_until_settled(simulation: Simulation, census: Census) -> Simulation | None:
    return simulation.advance(census.generation or 0) if census.settled else None


def create_collision_search(editor: Editor, ship: str, target: str) -> SearchFunction:
    """Create a search for collisions of `ship` with `target`: names, or `SELECTION_LABEL`."""
    rule = convert_to_two_state_simulation(
        Simulation(Pattern(), editor.simulation.rule.to_unbounded()), "a collision"
    ).rule
    patterns = [
        editor.copy_selection().pattern if name == SELECTION_LABEL else load_named(name).pattern
        for name in (ship, target)
    ]

    def run_search(report_progress: ProgressCallback) -> None:
        results = []
        collisions = collide(Simulation(patterns[0], rule), patterns[1])
        for collision in sorted(collisions, key=lambda collision: not collision.objects):
            run_checkpoint()
            simulation = Simulation(collision.pattern, rule)
            captions = format_captions(str(collision.census), sum(collision.objects.values()))
            thumbnails = render_thumbnails(
                simulation, _advance_until_settled(simulation, collision.census)
            )
            search_text = " ".join(collision.objects)
            results.append(
                SearchResult(
                    captions,
                    f"makes {collision}",
                    thumbnails,
                    create_paste_action(simulation),
                    search_text,
                )
            )
        report_progress(SearchProgress(results, f"{len(results):,} collisions"))

    return run_search


def create_crossing_search(editor: Editor, placed_clip: Clip | None) -> SearchFunction:
    """Create a search for the collision timings of the selection at a lane crossing.

    If there is a floating clip, it is first pasted as `placed_clip` and becomes the selection.
    """
    rule = convert_to_two_state_simulation(editor.simulation, "timing a crossing").rule
    if placed_clip and editor.floating_clip:
        background = editor.simulation.states
        states = placed_clip.convert_states(editor.simulation.rule)
        editor.set_cells(
            "Paste",
            background | states,
            placed_clip.box,
            FloatingSelection(placed_clip, background),
        )
        editor.floating_clip = None
    baseline = SearchBaseline(editor)
    if not baseline.floating_selection:
        raise ArgumentError("select a ship or a gun, or pick one up, and press C")
    clip, background = baseline.floating_selection
    part = isolate_clip(clip, rule)

    def compute_timed_pattern(timing: CollisionTiming) -> Pattern:
        return part.advance(timing.generations).pattern.translate(*timing.shift)

    def run_search(report_progress: ProgressCallback) -> None:
        board_streams = find_board_streams(
            baseline.board.replace(states=background), clip.box.with_margin(_CROSSING_SEARCH_RADIUS)
        )
        nearest_streams = heapq.nsmallest(
            MAX_STREAMS,
            board_streams,
            lambda stream: stream.first_segment.lane.estimate_distance(clip.box[:2]),
        )
        if not (
            crossing := find_first_crossing(find_board_streams(part), trace_routes(nearest_streams))
        ):
            raise ArgumentError("no lane of the selection crosses another")
        results = []
        timings = list(iter_timings(crossing))
        timings.sort(key=_get_timing_sort_key)
        for timing in timings:
            census = timing.census
            action = baseline.create_replace_action(
                "Timing", partial(compute_timed_pattern, timing), background
            )
            thumbnails = render_thumbnails(
                timing.initial_simulation.advance(APPROACH_GENERATIONS - _PREVIEW_LEAD_GENERATIONS),
                _advance_until_settled(timing.initial_simulation, census),
            )
            captions = format_captions(str(census), sum(census.objects.values()))
            if not timing.is_repeatable:
                captions = f"{captions[0]} at first", f"{captions[1]} at first"
            search_text = " ".join(census.objects)
            highlight_cells = precompute_metrics(compute_timed_pattern(timing))
            results.append(
                SearchResult(
                    captions,
                    f"{timing}. {_describe_move(timing)}",
                    thumbnails,
                    action,
                    search_text,
                    highlight_cells,
                )
            )
        report_progress(SearchProgress(results, f"{len(results):,} collisions at this crossing"))

    return run_search


def _describe_move(timing: CollisionTiming) -> str:
    if any(timing.shift) or timing.generations:
        return f"It moves the selection by {timing.shift} and advances it by {timing.generations}"
    return "The selection is there now"


def _get_timing_sort_key(timing: CollisionTiming) -> tuple[object, ...]:
    census = timing.census
    return not timing.is_repeatable, not census.settled, sum(census.objects.values()), str(census)


def create_placement_search(
    editor: Editor, parts: list[Clip], max_generation: int, max_part_count: int
) -> SearchFunction:
    """Create a search for placements of `parts` near the selection, or else the whole board."""
    if not parts:
        raise ArgumentError("pick up a part, such as an eater from the Library, and press P")
    baseline = SearchBaseline(editor)
    board = convert_to_two_state_simulation(editor.simulation, "placing")
    reaction = (
        isolate_clip(baseline.floating_selection.clip, board.rule)
        if baseline.floating_selection
        else board
    )
    first_part, *other_parts = (clip.pattern for clip in parts)
    editor.floating_clip = None

    def create_result(placement: Placement) -> SearchResult:
        simulation = Simulation(placement.pattern, board.rule)
        cells = union_patterns(placement.parts)
        captions = format_captions(
            format_object_counts(placement.products), sum(placement.products.values())
        )
        thumbnails = render_thumbnails(
            simulation, _advance_until_settled(simulation, placement.census)
        )
        action = baseline.create_add_action("Placing", cells)
        search_text = " ".join(placement.products)
        x, y, width, height = placement.parts[-1].bounds or (0, 0, 0, 0)
        marker_cell = x + width // 2, y + height // 2
        return SearchResult(
            captions,
            str(placement),
            thumbnails,
            action,
            search_text,
            precompute_metrics(cells),
            marker_cell,
        )

    def run_search(report_progress: ProgressCallback) -> None:
        placement_search = PlacementSearch(
            first_part, reaction, max_generation, other_parts, max_part_count
        )
        sort_keys: list[Any] = []
        results: list[SearchResult] = []
        marker_cells = Pattern()
        placement_count = 0
        for placement in placement_search:
            # It overlaps other cells on the board.
            if union_patterns(placement.parts) & board.pattern:
                continue
            index = bisect(sort_keys, get_placement_sort_key(placement))
            placement_count = placement_count + 1
            if index < _MAX_RETAINED_PLACEMENTS:
                sort_keys.insert(index, get_placement_sort_key(placement))
                results.insert(index, create_result(placement))
                del sort_keys[_MAX_RETAINED_PLACEMENTS:], results[_MAX_RETAINED_PLACEMENTS:]
                marker_cells = precompute_metrics(
                    marker_cells | Pattern(filter(None, [results[index].marker_cell]))
                )
            status = f"{placement_count:,} found so far"
            report_progress(
                SearchProgress(
                    results.copy(),
                    status,
                    marker_cells,
                    f"{status}: {placement_search.coverage_description}",
                )
            )
        report_progress(
            SearchProgress(
                results,
                f"{placement_count or 'None'} found: {placement_search.coverage_description}",
                marker_cells,
            )
        )

    return run_search


def create_synthesis_search(
    editor: Editor, name: str, get_rewind_generations: Callable[[], int]
) -> SearchFunction:
    """Create a search for syntheses of the object `name` or, if that is empty, the selection.

    `get_rewind_generations` returns the number of generations to rewind a recipe when it is
    applied.
    """
    baseline = SearchBaseline(editor)
    rule = convert_to_two_state_simulation(editor.simulation, "a synthesis").rule
    if not (name or baseline.floating_selection):
        raise ArgumentError("select an object, or type its name or apgcode")
    target = load_named(name).pattern if name else editor.copy_selection().pattern
    replaced_selection = None if name else baseline.floating_selection
    background_cells = (
        get_live_cells(replaced_selection.background, baseline.board.rule.transition)
        if replaced_selection
        else Pattern()
    )

    def is_unobstructed(gliders: Pattern, generations: int) -> bool:
        """Return True if `gliders` produce `target` and leave the nearby cells unaffected."""
        box = (gliders | target).bounds or Box(0, 0, 0, 0)
        surroundings = Simulation(
            background_cells.crop(box.with_margin(_SYNTHESIS_CLEARANCE_RADIUS)), rule
        )
        final_pattern = (
            surroundings.replace(pattern=surroundings.pattern | gliders)
            .advance(generations)
            .pattern
        )
        return final_pattern == surroundings.advance(generations).pattern | target

    def is_blocked(recipe: Recipe) -> bool:
        return bool(background_cells) and not is_unobstructed(recipe.pattern, recipe.generations)

    def create_result(recipe: Recipe) -> SearchResult:
        simulation = Simulation(recipe.pattern, rule)

        def rewind_recipe() -> Simulation:
            return rewind_simulation(simulation, get_rewind_generations())

        def create_glider_pattern() -> Pattern:
            if not is_unobstructed(
                cells := rewind_recipe().pattern, get_rewind_generations() + recipe.generations
            ):
                raise ArgumentError("other cells are in the way of these gliders")
            return cells

        if replaced_selection:
            action = baseline.create_replace_action(
                "Synthesis", create_glider_pattern, replaced_selection.background
            )
        else:
            action = create_edit_action(
                lambda editor: begin_paste(editor, Clip.from_simulation(rewind_recipe()))
            )
        thumbnails = render_thumbnails(simulation, simulation.replace(pattern=target))
        highlight_cells = None if name else precompute_metrics(recipe.pattern)
        caption = f"{recipe.gliders} gliders"
        description = f"takes {caption}, and {recipe.generations:,} generations as it is shown"
        if is_blocked(recipe):
            caption += ", blocked"
            description += ", but other cells are in its way"
        return SearchResult(
            (caption,), description, thumbnails, action, highlight_cells=highlight_cells
        )

    def run_search(report_progress: ProgressCallback) -> None:
        synthesis_search = SynthesisSearch(target, rule)
        results = list[SearchResult]()
        report_progress(
            SearchProgress([], "Colliding all sets of three gliders, which is done only once")
        )
        if indexed_recipes := sorted(synthesis_search.find_indexed_recipes(), key=is_blocked):
            report_progress(
                SearchProgress(
                    [create_result(recipe) for recipe in indexed_recipes],
                    "These take three gliders or fewer",
                )
            )
            return
        report_progress(SearchProgress([], "Three gliders cannot make it, so more are being tried"))
        for recipe in synthesis_search.iter_incremental_recipes():
            results = [create_result(recipe), *results]
            report_progress(
                SearchProgress(results, "Looking for a cheaper recipe, until you stop it")
            )
        outcome = "None is cheaper" if results else "None was found"
        status = f"{outcome}: {synthesis_search.coverage_description}"
        report_progress(SearchProgress(results, status))

    return run_search
