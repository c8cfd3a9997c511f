"""A per-thread clock for timing work, which excludes the time spent waiting for a compiler."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter


class _PausedTime(threading.local):
    seconds = 0.0


_paused_time = _PausedTime()


def read_work_clock() -> float:
    return perf_counter() - _paused_time.seconds


@contextmanager
def pause_work_clock() -> Iterator[None]:
    pause_time = read_work_clock()
    try:
        yield
    finally:
        _paused_time.seconds = perf_counter() - pause_time
