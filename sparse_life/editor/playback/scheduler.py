"""The policy for when a run steps, displays a frame and checkpoints. Times are in seconds."""

DOUBLING_INTERVAL_SECONDS = 0.2  # Between doublings of a fast-forward's step size.
CHECKPOINT_INTERVAL_SECONDS = 0.2  # Of simulation time, which bounds the cost of a step back.
PREVIEW_INTERVAL_SECONDS = 0.03  # Between previews of an unfinished step.

# The minimum ratio of simulation time to the time spent on previews and checkpoints.
_WORK_TO_OVERHEAD_RATIO = 4
_MAX_FRAME_SKIP_SECONDS = 0.25
_MAX_LAG_FRAMES = 25
_MAX_LAG_SECONDS = 1


def compute_next_step_time(
    scheduled_time: float, current_time: float, interval: float, display_seconds: float
) -> float:
    """Return the due time of the next step, given the `scheduled_time` of the current one.

    A late run catches up, but by at most `_MAX_LAG_FRAMES` times `display_seconds`, the cost of
    displaying a frame, and at most `_MAX_LAG_SECONDS`.
    """
    earliest_time = current_time - min(_MAX_LAG_FRAMES * display_seconds, _MAX_LAG_SECONDS)
    return (
        scheduled_time if scheduled_time > earliest_time - interval else earliest_time
    ) + interval


def should_skip_frame(
    step_seconds: float, display_seconds: float, undisplayed_seconds: float
) -> bool:
    """Return True if a late run should skip a frame, as displaying is slower than stepping.

    `undisplayed_seconds` is the simulation time since the last frame. Skipping ends once it is
    large.
    """
    max_skip_seconds = min(_WORK_TO_OVERHEAD_RATIO * display_seconds, _MAX_FRAME_SKIP_SECONDS)
    return step_seconds < display_seconds and undisplayed_seconds < max_skip_seconds


def compute_preview_interval(display_seconds: float) -> float:
    return max(PREVIEW_INTERVAL_SECONDS, _WORK_TO_OVERHEAD_RATIO * display_seconds)


def compute_checkpoint_interval(checkpoint_seconds: float) -> float:
    return max(CHECKPOINT_INTERVAL_SECONDS, _WORK_TO_OVERHEAD_RATIO**2 * checkpoint_seconds)
