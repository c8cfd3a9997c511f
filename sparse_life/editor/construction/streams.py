"""Finding the streams of spaceships on a document's board, for any board size and rule."""

from collections.abc import Iterable

from ...finders.circuits.lanes import Route, Stream, find_streams
from ...geometry import Box
from ...rule import Rule
from ...rule_change import strip_markings
from ...simulation import Simulation
from ..model.clip import Clip
from ..model.object_index import can_index_objects, can_recognise_objects

MAX_STREAMS = 10  # Only the nearest streams are traced and displayed.


def extract_unmarked_cells(board: Simulation, box: Box | None = None) -> Simulation | None:
    """Return the live cells of `board`, cropped to `box`, or None if they cannot be indexed."""
    pattern = board.pattern.crop(box) if box else board.pattern
    if not (can_recognise_objects(board) and can_index_objects(pattern)):
        return None
    return Simulation(pattern, strip_markings(board).rule)


def find_board_streams(board: Simulation, box: Box | None = None) -> list[Stream]:
    unmarked_board = extract_unmarked_cells(board, box)
    return find_streams(unmarked_board) if unmarked_board else []


def trace_routes(streams: Iterable[Stream]) -> dict[Stream, Route]:
    return {stream: stream.route for stream in streams}


def isolate_clip(clip: Clip, rule: Rule) -> Simulation:
    """Return a simulation of the live cells of `clip`, under `rule` without markings or bounds."""
    return Simulation(clip.pattern, rule.to_unmarked().to_unbounded())
