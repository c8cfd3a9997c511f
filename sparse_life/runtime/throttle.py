"""Rate limiting of recurring work, such as progress reports and autosaves."""

import math
from time import perf_counter


class Throttle:
    """Tracks `next_time`, the `perf_counter` time before which the work must not run again.

    Runs are at least `interval_seconds` apart. After `finish_work`, the delay is also at least
    `idle_ratio` times the duration of that run. The first run is due immediately.
    """

    def __init__(self, interval_seconds: float = 0, *, idle_ratio: float = 0) -> None:
        self.next_time = -math.inf
        self._interval_seconds = interval_seconds
        self._idle_ratio = idle_ratio
        self._start_time = 0.0

    @property
    def is_due(self) -> bool:
        return perf_counter() >= self.next_time

    def try_start_work(self) -> bool:
        """If a run is due, call `start_work` and return True."""
        if is_due := self.is_due:
            self.start_work()
        return is_due

    def start_work(self) -> None:
        """Record the start of a run, even if none is due."""
        self._start_time = perf_counter()
        self.next_time = self._start_time + self._interval_seconds

    def finish_work(self) -> None:
        """Record the end of the run, so that the delay starts now."""
        work_seconds = perf_counter() - self._start_time
        self.set_delay(max(self._interval_seconds, self._idle_ratio * work_seconds))

    def set_delay(self, seconds: float) -> None:
        """Make the next run due `seconds` from now."""
        self.next_time = perf_counter() + seconds

    def limit_delay(self, seconds: float) -> None:
        """Make the next run due at most `seconds` from now."""
        self.next_time = min(self.next_time, perf_counter() + seconds)
