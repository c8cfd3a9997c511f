"""Export of one generation as a PNG, or of a run as an animated GIF."""

import io
from base64 import b64encode
from collections.abc import Callable, Mapping
from functools import reduce
from pathlib import Path

from ..errors import ArgumentError, LimitError, add_error_context
from ..geometry import Box
from ..pattern import Pattern
from ..rendering.palette import DEFAULT_RENDER_STYLE, RenderStyle
from ..runtime.progress import run_checkpoint, scale_progress, suppress_progress
from ..simulation import Simulation, SimulationRunner, as_simulation
from ..states import States
from ..storage.paths import FileName, validate_file_name
from ..values.formatters import format_integer
from ..values.limits import MAX_FRAMES, MAX_IMAGE_SIDE
from ..values.validation import IntegerLike, validate_generations, validate_size
from .writer import validate_writable, write_bytes
lazy from ..rendering import images as image_encoding  # Pillow is slow to import.

DEFAULT_IMAGE_SIZE = 800, 600
DEFAULT_ANIMATION_GENERATIONS = 100

# Maps a generation to the function that modifies the simulation at that generation.
type ChangesByGeneration = Mapping[int, Callable[[Simulation], Simulation]]

_SIMULATION_PROGRESS_FRACTION = 0.7
_MIN_IMAGE_SIDE = 16
_DEFAULT_MAX_FRAMES = 200
_MAX_TOTAL_PIXELS = 1 << 30  # Pillow holds every frame in memory.


def validate_image_path(path: FileName) -> None:
    if Path(validate_file_name(path)).suffix.lower() not in (".png", ".gif"):
        raise ArgumentError("the file name must end in .png or .gif")
    validate_writable(path)


def validate_image_size(size: tuple[int, int] | int) -> tuple[int, int]:
    size = validate_size(size, "the image")
    if not all(_MIN_IMAGE_SIDE <= side <= MAX_IMAGE_SIDE for side in size):
        error_type = LimitError if max(size) > MAX_IMAGE_SIDE else ArgumentError
        raise error_type(
            f"each side must be from {_MIN_IMAGE_SIDE} to {MAX_IMAGE_SIDE:,} pixels, got"
            f" {format_integer(size[0])} by {format_integer(size[1])}"
        )
    return size


def resolve_frame_step(generations: int, step: IntegerLike | None, size: tuple[int, int]) -> int:
    """Return the generations per frame: the validated `step`, or a default if it is None."""
    if step is None:
        return max(-(-generations // min(_DEFAULT_MAX_FRAMES, _compute_max_frames(size) - 1)), 1)
    step = validate_generations(step)
    if not 1 <= step <= max(generations, 1):
        raise ArgumentError(f"step must be from 1 to the number of generations, got {step:,}")
    if generations // step >= (max_frames := _compute_max_frames(size)):
        raise LimitError(
            f"a GIF of this size is limited to {max_frames:,} frames: use a larger step"
        )
    return step


def _compute_max_frames(size: tuple[int, int]) -> int:
    return min(MAX_FRAMES, _MAX_TOTAL_PIXELS // (size[0] * size[1]))


def render(
    subject: Simulation | Pattern,
    path: FileName,
    generations: IntegerLike | None = None,
    *,
    step: IntegerLike | None = None,
    size: tuple[int, int] | int = DEFAULT_IMAGE_SIZE,
) -> None:
    """Write a PNG of one generation, or an animated GIF of a run. No display is required.

    Args:
        subject: The simulation or pattern to draw.
        path: The output file. Its extension, `.png` or `.gif`, selects the format.
        generations: The number of generations to advance. A PNG shows the last generation, and a
            GIF the whole run. The default is 0 for a PNG and 100 for a GIF.
        step: The number of generations per frame of a GIF. The default gives about 200 frames
            at most.
        size: The maximum (width, height) in pixels, or one integer for both.

    Raises:
        ArgumentError: The extension or another argument is invalid.
        LimitError: A side exceeds 4,096 pixels, or a GIF exceeds 1,000 frames (fewer if it is
            large).
        FileAccessError: The file cannot be written.

    Example:
        >>> render(load("gosper-gun"), "gun.gif", 120)
    """
    start = as_simulation(subject)
    with add_error_context(f"cannot write {validate_file_name(path)}"):
        validate_image_path(path)
    content = render_to_bytes(
        start, is_animation_path(path), generations, step, validate_image_size(size)
    )
    with add_error_context(f"cannot write {validate_file_name(path)}"):
        write_bytes(path, [content])


def is_animation_path(path: FileName) -> bool:
    return Path(path).suffix.lower() == ".gif"


def render_to_bytes(
    start: Simulation,
    as_animation: bool,
    generations: IntegerLike | None,
    step: IntegerLike | None,
    size: tuple[int, int],
    changes: ChangesByGeneration | None = None,
    style: RenderStyle = DEFAULT_RENDER_STYLE,
) -> bytes:
    """Run `start` and return a GIF or PNG. `changes` and `step` apply only to a GIF."""
    if not as_animation:
        states = start.advance(0 if generations is None else generations).states
        box = _compute_viewport(start, [states])
        return image_encoding.render_png(
            states.to_render_source(start.rule.transition), box, size, style
        )

    generations = (
        DEFAULT_ANIMATION_GENERATIONS if generations is None else validate_generations(generations)
    )
    step = resolve_frame_step(generations, step, size)
    with scale_progress(0, _SIMULATION_PROGRESS_FRACTION):
        frames = _simulate_frames(start, step, generations // step + 1, changes or {})
    box = _compute_viewport(start, frames)
    images = []
    data = io.BytesIO()
    with scale_progress(_SIMULATION_PROGRESS_FRACTION, 1 - _SIMULATION_PROGRESS_FRACTION):
        for index, states in enumerate(frames):
            run_checkpoint(index / len(frames))
            images.append(
                image_encoding.render_image(
                    states.to_render_source(start.rule.transition), box, size, style
                )
            )
    options = {"duration": style.frame_duration_ms, "loop": 0, "optimize": False}
    images[0].save(data, "GIF", save_all=True, append_images=images[1:], **options)
    return data.getvalue()


def _simulate_frames(
    start: Simulation, step: int, frame_count: int, changes: ChangesByGeneration
) -> list[States]:
    """Return up to `frame_count` frames, `step` generations apart.

    If the run returns to its initial state, return only complete periods, so that the GIF loops
    without a discontinuity.
    """
    runner = SimulationRunner(start)
    frames = [start.states]
    last_generation = validate_generations(start.generation + (frame_count - 1) * step)
    pending_generations = sorted(
        generation for generation in changes if generation <= last_generation
    )
    is_alternating = start.rule.transition.is_alternating
    can_loop = start.chance.is_deterministic and not pending_generations and not is_alternating
    for index in range(1, frame_count):
        target = start.generation + index * step
        run_checkpoint((index - 1) / frame_count)
        while pending_generations and pending_generations[0] <= target:
            with suppress_progress():
                runner = SimulationRunner(
                    changes[pending_generations[0]](runner.complete_run(pending_generations.pop(0)))
                )
        with scale_progress((index - 1) / frame_count, 1 / frame_count):
            states = runner.complete_run(target).states
        _ = states.bounds  # Cache the bounds now, so that progress includes their cost.
        if (can_loop or target == last_generation) and states == start.states:
            return frames * ((frame_count - 1) // index)
        frames.append(states)
    return frames


def _compute_viewport(start: Simulation, frames: list[States]) -> Box | None:
    """Return the box that all `frames` show: the bounded board, or else the union of bounds.

    Return None if the board is unbounded and every frame is empty.
    """
    boxes = [states.bounds for states in frames if states.bounds]
    return start.rule.topology.box or (reduce(Box.union, boxes) if boxes else None)


class NotebookAnimation:
    """An animated GIF that a notebook displays inline. `play` returns one."""

    def __init__(self, gif: bytes) -> None:
        self._gif = gif

    def _repr_html_(self) -> str:
        data = b64encode(self._gif).decode()
        return f'<img alt="A run of Life" src="data:image/gif;base64,{data}">'

    def __repr__(self) -> str:
        return "<An animation, which plays in a notebook>"


def play(
    subject: Simulation | Pattern,
    generations: IntegerLike = DEFAULT_ANIMATION_GENERATIONS,
    *,
    step: IntegerLike | None = None,
    size: tuple[int, int] | int = (600, 400),
) -> NotebookAnimation:
    """Return an animation of a run, which a notebook displays as a cell's last expression.

    Args:
        subject: The simulation or pattern to run.
        generations: The number of generations to run.
        step: The number of generations per frame. The default gives about 200 frames at most.
        size: The maximum (width, height) in pixels, or one integer for both.

    Returns:
        The animation.

    Raises:
        ArgumentError: An argument is invalid.
        LimitError: A side exceeds 4,096 pixels, or the animation exceeds 1,000 frames (fewer if
            it is large).
    """
    return NotebookAnimation(
        render_to_bytes(as_simulation(subject), True, generations, step, validate_image_size(size))
    )
