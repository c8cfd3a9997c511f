"""Tests of `Throttle`, on a simulated clock."""

import math
from types import SimpleNamespace

import pytest

from sparse_life.runtime import throttle as throttle_module
from sparse_life.runtime.throttle import Throttle


@pytest.fixture
def clock(monkeypatch):
    state = SimpleNamespace(seconds=0)
    monkeypatch.setattr(throttle_module, "perf_counter", lambda: state.seconds)
    return state


def test_runs_are_one_interval_apart(clock):
    throttle = Throttle(3)
    start_times = []
    for seconds in range(10):
        clock.seconds = seconds
        if throttle.try_start_work():
            start_times.append(seconds)
    assert start_times == [0, 3, 6, 9]


@pytest.mark.parametrize(("work_seconds", "expected_time"), [(1, 1 + 20), (2, 2 + 30)])
def test_delay_is_interval_or_multiple_of_work_time(clock, work_seconds, expected_time):
    throttle = Throttle(20, idle_ratio=15)
    throttle.start_work()
    clock.seconds = work_seconds
    throttle.finish_work()
    assert throttle.next_time == expected_time


def test_limit_delay_never_extends_delay(clock):
    throttle = Throttle()
    throttle.set_delay(math.inf)
    throttle.limit_delay(2)
    throttle.limit_delay(5)
    assert throttle.next_time == 2
