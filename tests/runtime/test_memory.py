"""The memory budget and the engines' reservations."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import run_python

from sparse_life import SparseLifeError
from sparse_life.runtime.memory import MemoryReservation, memory_budget
from sparse_life.runtime.progress import set_progress_callback


@pytest.fixture
def _set_small_budget(monkeypatch):
    monkeypatch.setattr(memory_budget, "limit_bytes", 1000)
    monkeypatch.setattr(memory_budget, "store_bytes", 100)
    monkeypatch.setattr(memory_budget, "reservation_refs", set())


@pytest.mark.usefixtures("_set_small_budget")
def test_total_reservations_do_not_exceed_engine_limit():
    first_reservation = MemoryReservation()
    second_reservation = MemoryReservation()
    with ThreadPoolExecutor(1) as executor:
        assert executor.submit(first_reservation.reserve_bytes, 10, 500).result() == 500
    assert second_reservation.reserve_bytes(10, 500) == 100
    with pytest.raises(SparseLifeError, match="memory limit"):
        second_reservation.reserve_bytes(700, 700)
    del first_reservation
    assert (
        second_reservation.reserve_bytes(200, 900),
        memory_budget.used_bytes,
        memory_budget.max_store_bytes,
    ) == (600, 700, 400)


@pytest.mark.usefixtures("_set_small_budget")
def test_reservation_blocks_until_other_thread_releases_memory():
    reservations = [MemoryReservation()]
    waiting_event = threading.Event()
    reserved_sizes = []
    reservations[0].reserve_bytes(500, 500)

    def reserve_memory():
        with set_progress_callback(lambda progress: waiting_event.set()):
            reserved_sizes.append(MemoryReservation().reserve_bytes(400, 400))

    thread = threading.Thread(target=reserve_memory)
    thread.start()
    assert (waiting_event.wait(60), reserved_sizes) == (True, [])
    reservations.clear()
    thread.join()
    assert reserved_sizes == [400]


def test_sweep_with_six_jobs_stays_within_memory_limit():
    code = """if True:
        import threading
        from sparse_life import *
        from sparse_life.runtime.memory import MemoryReservation, memory_budget
        peak_bytes = 0
        thread_ids = set()
        original_record_activity = MemoryReservation.record_activity
        def record_activity(reservation):
            global peak_bytes
            peak_bytes = max(peak_bytes, memory_budget.used_bytes)
            thread_ids.add(threading.get_ident())
            original_record_activity(reservation)
        MemoryReservation.record_activity = record_activity
        set_memory_limit(64)
        job = (5000, 5000), [0.7], 20, 8
        print(sweep(*job, seed=1, jobs=6).to_csv() == sweep(*job, seed=1, jobs=1).to_csv())
        print(peak_bytes <= memory_budget.limit_bytes, len(thread_ids) >= 6)
    """
    assert run_python(code).split() == ["True"] * 3
