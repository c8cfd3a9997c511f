"""Construction guides on the canvas: spaceship lanes, snap targets and placement hints."""

import heapq
from collections.abc import Iterable

from sparse_life.editor.construction.hints import PlacementHint, create_ship_hint, create_snap_hint
from sparse_life.editor.construction.snap import SnapTargets, compute_snap_targets
from sparse_life.editor.construction.streams import (
    MAX_STREAMS,
    extract_unmarked_cells,
    find_board_streams,
    isolate_clip,
    trace_routes,
)
from sparse_life.editor.model.clip import Clip
from sparse_life.editor.model.identity_key import IdentityKey
from sparse_life.editor.operations.edits import SnappedPasteEdit
from sparse_life.editor.workspace.latest_task import AsyncCachedValue
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.finders.circuits.lanes import Lane, Route, Stream
from sparse_life.geometry import Box
from sparse_life.objects.ash import AshObject

from .canvas import Canvas
from .hover_controller import HoverController

_MAX_CLIP_POPULATION = 5000


class GuideController:
    """Computes streams, routes, snap targets and hints in the background while paused.

    Each of these is computed from the preceding one, and is cached.
    """

    def __init__(
        self, workspace: Workspace, canvas: Canvas, hover_controller: HoverController
    ) -> None:
        self._workspace = workspace
        self._canvas = canvas
        self._hover_controller = hover_controller
        self._streams_cache: AsyncCachedValue[list[Stream]] = AsyncCachedValue(
            workspace, "Finding streams", self.update_guides
        )
        self._routes_cache: AsyncCachedValue[dict[Stream, Route]] = AsyncCachedValue(
            workspace, "Tracing routes", self.update_guides
        )
        self._snap_targets_cache: AsyncCachedValue[SnapTargets] = AsyncCachedValue(
            workspace, "Finding snap targets", self.update_guides
        )
        self._clip_streams_cache: AsyncCachedValue[list[Stream]] = AsyncCachedValue(
            workspace, "Finding the clip's streams", self.update_guides
        )
        self._hint_cache: AsyncCachedValue[PlacementHint] = AsyncCachedValue(
            workspace, "Computing a placement hint", self.update_guides
        )
        self._are_routes_complete = False
        hover_controller.hover_updated.connect(self.update_guides)

    def update_guides(self) -> None:
        canvas = self._canvas
        snapshot = self._canvas.snapshot
        clip = snapshot.floating_clip or (
            snapshot.floating_selection.clip if snapshot.floating_selection else None
        )
        if clip and clip.states.occupied.population > _MAX_CLIP_POPULATION:
            clip = None
        hovered_object = self._hover_controller.hovered_object
        ship = hovered_object if hovered_object and hovered_object.is_ship else None
        shows_all_lanes = bool(clip) or self._workspace.options.shows_lanes
        routes = self._get_nearest_routes() if shows_all_lanes or ship else {}
        if self._update_snap_targets(clip if snapshot.floating_clip else None, routes):
            # This calls update_guides again, with the clip at its snapped position.
            canvas.refresh_view()
            return
        hint = self._get_hint(clip, routes) if clip else PlacementHint([], "")
        lanes = _collect_lanes(routes.values() if shows_all_lanes else ())
        highlighted_lanes = hint.lanes + _collect_lanes(
            _find_ship_routes(ship, routes) if ship else ()
        )
        if (lanes, highlighted_lanes) != (canvas.lanes, canvas.highlighted_lanes):
            canvas.lanes = lanes
            canvas.highlighted_lanes = highlighted_lanes
            canvas.viewport().update()
        if hint.text != canvas.hint_text:
            canvas.hint_text = hint.text
            canvas.hint_changed.emit()

    @property
    def _analysis_box(self) -> Box | None:
        """The visible box if the board has too many cells to analyse, otherwise None."""
        return self._canvas.camera.visible_box if self._hover_controller.is_viewport_only else None

    def _get_nearest_routes(self) -> dict[Stream, Route]:
        """Return the routes of the `MAX_STREAMS` streams nearest the pointer.

        More routes would obscure the board.
        """
        canvas = self._canvas
        object_index = self._hover_controller.object_index
        self._are_routes_complete = False
        if not object_index:
            return {}
        board = canvas.snapshot.simulation
        floating_selection = canvas.snapshot.floating_selection
        states = floating_selection.background if floating_selection else board.states
        cache_key = (IdentityKey(object_index), IdentityKey(states))
        box = self._analysis_box
        streams = self._streams_cache.get_value(
            cache_key, lambda: find_board_streams(board.replace(states=states), box)
        )
        cached_routes = self._routes_cache.cached_value or {}
        cell = canvas.cell_under_pointer or canvas.camera.centre

        def estimate_distance(stream: Stream) -> int:
            segments = (
                cached_routes[stream].segments
                if stream in cached_routes
                else [stream.first_segment]
            )
            return min(segment.lane.estimate_distance(cell) for segment in segments)

        nearest_streams = heapq.nsmallest(MAX_STREAMS, streams or [], estimate_distance)
        routes = (
            self._routes_cache.get_value(
                frozenset(nearest_streams), lambda: trace_routes(nearest_streams)
            )
            if nearest_streams
            else {}
        )
        self._are_routes_complete = streams is not None and routes is not None
        return routes or {
            stream: cached_routes[stream] for stream in nearest_streams if stream in cached_routes
        }

    def _update_snap_targets(self, floating_clip: Clip | None, routes: dict[Stream, Route]) -> bool:
        """Set the mouse's snap targets for `floating_clip`. Return True if they changed."""
        mouse_controller = self._canvas.mouse_controller
        snap_targets = None
        board = self._canvas.snapshot.simulation
        box = self._analysis_box
        if floating_clip and (object_index := self._hover_controller.object_index):

            def compute_targets() -> SnapTargets | None:
                unmarked_board = extract_unmarked_cells(board, box)
                return (
                    compute_snap_targets(floating_clip, unmarked_board, routes)
                    if unmarked_board
                    else None
                )

            snap_targets = self._snap_targets_cache.get_value(
                (IdentityKey(floating_clip), IdentityKey(object_index), frozenset(routes)),
                compute_targets,
            )
        mouse_controller.are_snap_targets_complete = (
            snap_targets is not None and self._are_routes_complete
        )
        has_changed = snap_targets is not mouse_controller.snap_targets
        mouse_controller.snap_targets = snap_targets
        return has_changed

    def _get_hint(self, clip: Clip, routes: dict[Stream, Route]) -> PlacementHint:
        """Return the placement hint for `clip`, or the previous hint while it is being computed."""
        paste_edit = self._canvas.mouse_controller.paste_edit
        rule = self._canvas.snapshot.simulation.rule
        if isinstance(paste_edit, SnappedPasteEdit):
            snap = paste_edit.snap
            self._hint_cache.get_value(snap, lambda: create_snap_hint(snap, routes))
            return self._hint_cache.cached_value or PlacementHint([], "")
        clip_streams = self._clip_streams_cache.get_value(
            IdentityKey(clip),
            lambda: find_board_streams(isolate_clip(clip.with_position(0, 0), rule)),
        )
        x, y, _, _ = (self._canvas.floating_clip or clip).box
        if clip_streams and routes:
            cache_key = IdentityKey(clip), x, y, frozenset(routes)
            self._hint_cache.get_value(
                cache_key,
                lambda: create_ship_hint(isolate_clip(clip.with_position(x, y), rule), routes),
            )
        else:
            self._hint_cache.clear()
        lanes = [stream.first_segment.lane.translate(x, y) for stream in clip_streams or ()]
        if (
            snap_targets := self._canvas.mouse_controller.snap_targets
        ) and snap_targets.rejection_reason:
            return PlacementHint(lanes, snap_targets.rejection_reason)
        return PlacementHint(
            lanes, self._hint_cache.cached_value.text if self._hint_cache.cached_value else ""
        )


def _collect_lanes(routes: Iterable[Route]) -> list[Lane]:
    return sorted(
        {segment.lane for route in routes for segment in route.segments}, key=lambda lane: lane[:2]
    )


def _find_ship_routes(ship: AshObject, routes: dict[Stream, Route]) -> list[Route]:
    """Return a list with the route that starts at `ship`, or [] if it is not yet computed."""
    x, y = ship.cells[0].tolist()
    cell = x + ship.origin[0], y + ship.origin[1]
    parallel_streams = [
        stream
        for stream in routes
        if stream.first_segment.trajectory.displacement == ship.cycle.displacement
    ]
    nearest_streams = heapq.nsmallest(
        1, parallel_streams, lambda stream: stream.first_segment.lane.estimate_distance(cell)
    )
    return [routes[stream] for stream in nearest_streams]
