"""Simulation of boards that are given and returned as NumPy arrays."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from ..chance import AnyChance
from ..engines.batches import can_run_batch, run_batch
from ..errors import ArgumentError, LimitError, check_keywords
from ..geometry import Box
from ..pattern import Pattern, as_box
from ..rule import LIFE_RULESTRING, Rule, as_rule
from ..rules.random_stream import derive_seeds, generate_seed
from ..rules.topology import Plane, Torus
from ..runtime.arrays import Array
from ..runtime.progress import run_checkpoint, suppress_progress
from ..simulation import Simulation, as_simulation, get_parameters
from ..state_conversion import is_complement_stored
from ..values.limits import MAX_ARRAY_AREA, MAX_SEED, MAX_SERIES_GENERATIONS
from ..values.validation import IntegerLike, as_list, validate_generations, validate_seed

# Above this, an engine is faster, since it skips boards that have settled.
_MAX_BATCH_GENERATIONS = 1 << 16
_RUNNABLE_TYPES = Simulation, Pattern


def step_arrays(
    arrays: ArrayLike,
    generations: IntegerLike = 1,
    *,
    wrap: bool = True,
    rule: Rule | str = LIFE_RULESTRING,
    chance: AnyChance | float = 1.0,
    seed: np.random.Generator | int | Iterable[int] | None = None,
    generation: IntegerLike | None = None,
) -> Array:
    """Advance a batch of boards that is stored in one array.

    Args:
        arrays: The boards [..., row, column], as numbers or booleans.
        generations: The number of generations to advance.
        wrap: True for a torus, or False for dead cells beyond the edges.
        rule: The rule. Under a W rule each row is an independent ring, and `arrays` may be a
            single row.
        chance: The probability of each change, a `Chance` or a `ChanceTable`.
        seed: A NumPy `Generator`, from which each call draws new seeds; or one integer per
            board, which then evolves like `Simulation.from_array` with that seed; or one integer
            from which the boards' seeds are derived. By default the seeds are random.
        generation: The current generation of the boards. A noisy step requires it if `seed` is
            numeric, since the two determine the random numbers. A loop must increase it.

    Returns:
        The advanced boards, with the shape and dtype of `arrays`.

    Raises:
        ArgumentError: An argument is invalid, or `generation` is required but missing.
        ParseError: `rule` is malformed.

    Example:
        >>> boards = np.random.default_rng(1).random((10_000, 32, 32)) < 0.5
        >>> step_arrays(boards, 4).shape
        (10000, 32, 32)
    """
    generation_count = validate_generations(generations)
    first_generation = 0 if generation is None else generation
    input_array, template = _validate_batch(
        arrays, rule, wrap=wrap, chance=chance, generation=first_generation
    )
    boards = input_array.reshape(-1, *_get_board_shape(input_array))
    seeds = _create_seeds(len(boards), seed)
    has_fixed_seed = seed is not None and not isinstance(seed, np.random.Generator)
    if has_fixed_seed and generation is None and not template.chance.is_deterministic:
        raise ArgumentError(
            "with noise, a fixed seed needs generation= too, or each call would draw the same"
            " random numbers; or pass seed=np.random.default_rng(...)"
        )
    return (
        _advance_boards(boards, generation_count, template, seeds)
        .astype(input_array.dtype, copy=False)
        .reshape(input_array.shape)
    )


def _validate_batch(
    arrays: ArrayLike, rule: Rule | str, **options: Any
) -> tuple[Array, Simulation]:
    """Return `arrays` as one array, and an empty simulation with its topology and parameters."""
    try:
        input_array = np.asarray(np.ma.filled(np.asanyarray(arrays), 0))
    except ValueError:
        raise ArgumentError("the boards must all have the same shape") from None
    parsed_rule = as_rule(rule)
    shape = _get_board_shape(input_array)
    rule = parsed_rule.to_ring_form()
    min_dimension_count = 2 if rule is parsed_rule else 1
    has_valid_shape = input_array.ndim >= min_dimension_count and all(shape)
    if not has_valid_shape or input_array.dtype.kind not in "biuf":
        raise ArgumentError(
            "the boards must be an array [..., row, column] of numbers or booleans,"
            f" got shape {input_array.shape} and dtype {input_array.dtype.name}"
        )
    if input_array.dtype.kind == "f" and np.isnan(input_array).any():
        raise ArgumentError("the array contains NaN, which is neither alive nor dead")
    template = Simulation.from_array(np.zeros(shape, np.bool_), rule, **options)
    if template.rule.states > 2 and input_array.dtype.kind == "b":
        raise ArgumentError(f"booleans cannot represent the states of {template.rule.transition}")
    return input_array, template


def _get_board_shape(boards: Array) -> tuple[int, ...]:
    return (1, *boards.shape)[-2:]


def _advance_boards(
    boards: Array, generation_count: int, template: Simulation, seeds: Array
) -> Array:
    rule = template.rule
    has_live_background = rule.transition.has_b0 and isinstance(rule.topology, Plane)
    step_boards = _step_with_dead_margin if has_live_background else _step_boards
    return step_boards(boards, generation_count, template, seeds)


def _step_boards(boards: Array, generation_count: int, template: Simulation, seeds: Array) -> Array:
    """Advance `boards` [board, row, column] with the parameters and generation of `template`."""
    if (
        can_run_batch(parameters := get_parameters(template))
        and generation_count <= _MAX_BATCH_GENERATIONS
    ):
        cells = boards.astype(np.bool_, copy=False)
        generation_range = range(template.generation, template.generation + generation_count)
        if is_complement_stored(template.rule.transition, template.generation):
            return ~run_batch(~cells, parameters, seeds, generation_range)
        return run_batch(cells, parameters, seeds, generation_range)
    starts = (
        Simulation.from_array(
            board,
            template.rule,
            chance=template.chance,
            seed=board_seed,
            generation=template.generation,
        )
        for board, board_seed in zip(boards, seeds.tolist(), strict=True)
    )
    return np.array([start.advance(generation_count).to_array() for start in starts])


def _step_with_dead_margin(
    boards: Array, generation_count: int, template: Simulation, seeds: Array
) -> Array:
    """Advance B0 `boards`, padding them in each generation, since B0 fills a dead margin."""
    margin = template.rule.transition.radius
    (_, height, width) = boards.shape
    padded_template = Simulation(
        Pattern(), template.rule.with_topology(Torus(width + 2 * margin, height + 2 * margin))
    )
    boards = boards != 0
    for _ in range(generation_count if len(boards) else 0):
        run_checkpoint()
        padded = np.pad(boards, ((0, 0), (margin, margin), (margin, margin)))
        boards = _step_boards(padded, 1, padded_template, seeds)[:, margin:-margin, margin:-margin]
    return boards


def _create_seeds(
    board_count: int, seed: np.random.Generator | int | Iterable[int] | None
) -> Array:
    if isinstance(seed, np.random.Generator):
        return seed.integers(MAX_SEED, size=board_count, dtype=np.uint64, endpoint=True)
    if not isinstance(seed, Iterable):
        return derive_seeds(generate_seed() if seed is None else validate_seed(seed), board_count)
    seeds = np.array([validate_seed(board_seed) for board_seed in as_list(seed, "seed")], np.uint64)
    if len(seeds) != board_count:
        raise ArgumentError(f"seed has {len(seeds):,} seeds for {board_count:,} boards")
    return seeds


def frames(
    subject: Simulation | Pattern | Sequence[Simulation | Pattern] | ArrayLike,
    generations: IntegerLike,
    *,
    step: IntegerLike = 1,
    box: tuple[int, int, int, int] | None = None,
    **options: Any,
) -> Array:
    """Record a run, or a batch of runs, as one array of frames.

    Args:
        subject: A simulation or a pattern. A batch is a list of those, which share one box, or
            an array of boards.
        generations: The number of generations to advance.
        step: The number of generations per frame.
        box: The (x, y, width, height) of each frame. The default is the board if it is bounded,
            or else the union of all frames' bounds. An array of boards takes no box.
        **options: For an array of boards only: `wrap`, `rule`, `chance`, `seed` and
            `generation`, as for `step_arrays`.

    Returns:
        An array [time, row, column], or [board, time, row, column] for a batch.

    Raises:
        ArgumentError: An argument is invalid, or does not apply to `subject`.
        LimitError: The array would have over 2**32 elements or 10**7 frames.

    Example:
        >>> frames(load("blinker"), 2).shape
        (3, 3, 3)
        >>> frames(np.ones((100, 8, 8), bool), 20, chance=0.9, seed=1).shape
        (100, 21, 8, 8)
    """
    check_keywords(
        "frames", options, ("step", "box", "wrap", "rule", "chance", "seed", "generation")
    )
    if not (step := validate_generations(step)):
        raise ArgumentError("step must be at least 1, got 0")
    frame_count = validate_generations(generations) // step + 1
    is_single = isinstance(subject, _RUNNABLE_TYPES)
    is_list = isinstance(subject, list | tuple) and any(
        isinstance(item, _RUNNABLE_TYPES) for item in subject
    )
    if not is_single and not is_list:
        if box is not None:
            raise ArgumentError("an array of boards takes no box: slice the result")
        return _record_array_frames(cast(ArrayLike, subject), frame_count, step, options)
    if options:
        raise ArgumentError(f"{next(iter(options))}= is only for an array of boards")
    starts = [as_simulation(item) for item in ([subject] if is_single else cast(Any, subject))]
    frame_arrays = _record_simulation_frames(
        starts, frame_count, step, None if box is None else as_box(box)
    )
    return frame_arrays[0] if is_single else frame_arrays


def _validate_frames_size(frame_count: int, area: int, run_count: int) -> None:
    if (
        run_count * frame_count * max(area, 1) > MAX_ARRAY_AREA
        or frame_count > MAX_SERIES_GENERATIONS
    ):
        raise LimitError(
            f"the frames exceed the limit of {MAX_ARRAY_AREA:,} cells or"
            f" {MAX_SERIES_GENERATIONS:,} frames in one array: use a larger step or a smaller box"
        )


def _record_simulation_frames(
    starts: list[Simulation], frame_count: int, step: int, box: Box | None
) -> Array:
    union_box: Box | None = None
    # Simulations are stored instead of arrays until the box is known.
    recorded_frames: list[Array | Simulation] = []
    board_boxes = {start.rule.topology.box for start in starts}
    box = box or (board_boxes.pop() if len(board_boxes) == 1 else None)
    for current_simulation in starts:
        for frame_index in range(frame_count):
            run_checkpoint(len(recorded_frames) / (frame_count * len(starts)))
            with suppress_progress():
                current_simulation = (
                    current_simulation.advance(step) if frame_index else current_simulation
                )
            if (
                bounds := box
                or current_simulation.rule.topology.box
                or current_simulation.states.bounds
            ):
                union_box = bounds.union(union_box or bounds)
            _validate_frames_size(
                frame_count, union_box.width * union_box.height if union_box else 1, len(starts)
            )
            recorded_frames.append(current_simulation.to_array(box) if box else current_simulation)
    frame_box = union_box or (0, 0, 0, 0)
    frame_arrays = np.stack(
        [
            frame.to_array(frame_box) if isinstance(frame, Simulation) else frame
            for frame in recorded_frames
        ]
    )
    return frame_arrays.reshape(len(starts), frame_count, *frame_arrays.shape[1:])


def _record_array_frames(
    arrays: ArrayLike, frame_count: int, step: int, options: dict[str, Any]
) -> Array:
    rule = options.pop("rule", LIFE_RULESTRING)
    seed = options.pop("seed", None)
    input_array, template = _validate_batch(arrays, rule, **options)
    boards = input_array.reshape(-1, *_get_board_shape(input_array))
    _validate_frames_size(frame_count, boards.size, 1)
    seeds = _create_seeds(len(boards), seed)
    frame_arrays = np.empty((len(boards), frame_count, *boards.shape[1:]), input_array.dtype)
    for frame_index in range(frame_count if len(boards) else 0):
        run_checkpoint(frame_index / frame_count)
        with suppress_progress():
            frame_arrays[:, frame_index] = boards = _advance_boards(
                boards, step if frame_index else 0, template, seeds
            )
        template = template.replace(generation=template.generation + (step if frame_index else 0))
    return frame_arrays.reshape(*input_array.shape[:-2], frame_count, *input_array.shape[-2:])
