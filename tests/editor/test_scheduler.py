"""Tests of the policy for step times, frame skipping and checkpoint intervals."""

import pytest

from sparse_life.editor.playback import scheduler


@pytest.mark.parametrize(
    ("scheduled_time", "display_seconds", "expected"),
    [
        (10.0, 0, 10.1),
        (9.95, 0, 10.05),  # A short delay keeps the schedule.
        (5.0, 0, 10.1),  # A long delay restarts the schedule.
        (9.6, 0.02, 9.7),  # A delay that is caused by displaying is caught up.
        (5.0, 0.5, 9.1),  # At most one second is caught up.
    ],
)
def test_compute_next_step_time_limits_catch_up(scheduled_time, display_seconds, expected):
    actual = scheduler.compute_next_step_time(scheduled_time, 10, 0.1, display_seconds)
    assert actual == pytest.approx(expected)


@pytest.mark.parametrize(
    ("step_seconds", "display_seconds", "undisplayed_seconds", "expected"),
    [
        (0.01, 0.04, 0.1, True),
        (0.05, 0.04, 0.1, False),
        (0.01, 0.04, 0.2, False),
        (0, 1, 0.3, False),
    ],
)
def test_should_skip_frame_requires_slow_display_and_recent_frame(
    step_seconds, display_seconds, undisplayed_seconds, expected
):
    actual = scheduler.should_skip_frame(step_seconds, display_seconds, undisplayed_seconds)
    assert actual == expected


@pytest.mark.parametrize(
    ("cost_seconds", "preview_interval", "checkpoint_interval"), [(0, 0.03, 0.2), (0.1, 0.4, 1.6)]
)
def test_intervals_grow_with_cost(cost_seconds, preview_interval, checkpoint_interval):
    assert scheduler.compute_preview_interval(cost_seconds) == pytest.approx(preview_interval)
    assert scheduler.compute_checkpoint_interval(cost_seconds) == pytest.approx(checkpoint_interval)
