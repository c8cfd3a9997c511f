"""Detection of opposing spaceship streams, on which StreamLife is faster than HashLife."""

from collections import Counter
from itertools import product

from ...compiler.jit import is_compiled_or_cached
from ...kernels.hashlife import stages
from ...kernels.hashlife.lane_analysis import SHIP_PERIOD, StreamRule
from ...quadtree import convert, metrics
from ...quadtree.tree import Tree
from ...rules.transition import Transition
from ..compiled_rule import JumpRule, StreamVelocity
from ..hashlife.jump import Jump, JumpStatistics

# The velocities of gliders and of orthogonal c/2 spaceships.
STREAM_VELOCITIES: tuple[StreamVelocity, ...] = (1, 1), (-1, 1), (2, 0), (0, 2)

_SAMPLE_COUNT = 32
_MAX_NON_STREAM_SAMPLES = 5  # StreamLife is over twice as slow on a square without streams.
# A larger sample is too expensive to analyse.
_MAX_SAMPLE_LEVEL = 16
_MAX_SAMPLE_POPULATION = 2000
_MIN_LANE_GAP = 16  # in lanes
_ESTIMATED_COMPILE_SECONDS = 4  # An underestimate, since later runs reuse the compiled kernel.


def estimate_stream_compile_seconds() -> float:
    return (
        0
        if is_compiled_or_cached(stages.run_hashlife_worker, StreamRule)
        else _ESTIMATED_COMPILE_SECONDS
    )


class StreamDetector:
    """A classifier of samples of the squares that HashLife is computing."""

    def __init__(self, transition: Transition) -> None:
        self._transition = transition
        self._velocity_counts: Counter[StreamVelocity | None] = Counter()

    def add_sample(self, square: Tree) -> None:
        self._velocity_counts[detect_stream_velocity(square, self._transition)] += 1

    @property
    def is_finished(self) -> bool:
        return (
            self._velocity_counts.total() >= _SAMPLE_COUNT
            or self._velocity_counts[None] > _MAX_NON_STREAM_SAMPLES
        )

    @property
    def stream_velocity(self) -> StreamVelocity | None:
        """The velocity that nearly all samples share, or None if there is none."""
        return next(
            (
                velocity
                for velocity in STREAM_VELOCITIES
                if self._velocity_counts[velocity] >= _SAMPLE_COUNT - _MAX_NON_STREAM_SAMPLES
            ),
            None,
        )


def detect_stream_velocity(square: Tree, transition: Transition) -> StreamVelocity | None:
    """Return the stream velocity if `square` contains only two opposing streams, else None."""
    if (
        square.level > _MAX_SAMPLE_LEVEL
        or metrics.compute_population(square) > _MAX_SAMPLE_POPULATION
    ):
        return None
    jump = Jump([square], SHIP_PERIOD.bit_length() - 1, JumpRule(transition), JumpStatistics())
    while not (result := jump.run_slice()):
        pass
    initial_cells = _convert_to_cell_set(square)
    final_cells = _convert_to_cell_set(result[0])
    # Cells nearer the edge depend on cells outside `square`.
    valid_radius = square.root_box.width // 2 - SHIP_PERIOD
    final_cells = {(x, y) for x, y in final_cells if max(abs(x), abs(y)) < valid_radius}
    for dx, dy in STREAM_VELOCITIES:
        forward_cells = final_cells - {(x - dx, y - dy) for x, y in initial_cells}
        backward_cells = final_cells - {(x + dx, y + dy) for x, y in initial_cells}
        lanes = [{x * dy - y * dx for x, y in cells} for cells in (forward_cells, backward_cells)]
        if all(lanes) and all(
            abs(forward_lane - backward_lane) >= _MIN_LANE_GAP * max(dx, dy)
            for forward_lane, backward_lane in product(*lanes)
        ):
            return dx, dy
    return None


def _convert_to_cell_set(tree: Tree) -> set[tuple[int, int]]:
    return set(
        zip(*(coordinates.tolist() for coordinates in convert.convert_to_cells(tree)), strict=True)
    )
