"""Garbage collection: multiple threads, cancellation and memo retention."""

import sys
from contextlib import suppress
from random import Random

import numpy as np
import pytest
from helpers import run_python
from hypothesis import given, settings
from hypothesis import strategies as st

from sparse_life import Pattern, Simulation, load
from sparse_life.kernels.store.nodes import FREE
from sparse_life.kernels.thread_pool import set_thread_count
from sparse_life.quadtree import garbage_collector
from sparse_life.quadtree.capacity_policy import MemoRetention
from sparse_life.quadtree.store import node_store
from sparse_life.runtime.progress import CancelledError, set_progress_callback
from sparse_life.simulation import SimulationRunner


def cancel_after_checkpoints(checkpoint_count):
    remaining_checkpoints = iter(range(checkpoint_count))

    def on_progress(fraction):
        if next(remaining_checkpoints, None) is None:
            raise CancelledError

    return set_progress_callback(on_progress)


@settings(max_examples=25)
@given(st.integers(0, 9999), st.sampled_from([1, 2, 16]))
def test_cancelled_collection_or_resize_preserves_patterns(seed, thread_count):
    random = Random(seed)
    node_store.shrink_capacity()
    simulation = Simulation(Pattern.soup(200, 200, seed=seed))
    cells = simulation.pattern.to_array((-100, -100, 200, 200))
    runner = SimulationRunner(simulation, "hashlife")
    with pytest.MonkeyPatch.context() as patch, set_thread_count(thread_count):
        patch.setattr(
            garbage_collector, "NODES_PER_SLICE", node_store.capacity // (4 * thread_count)
        )
        patch.setattr(garbage_collector, "MIN_NODES_PER_THREAD", 10)
        for _ in range(4):
            if runner.generation < 512:
                runner.run_slice(512)
            with (
                cancel_after_checkpoints(random.randrange(6)),
                suppress(CancelledError),
                node_store.lock,
            ):
                if random.random() < 0.3:
                    node_store.resize_arrays(node_store.capacity + 100)
                else:
                    node_store.collect_garbage(retention=random.choice(list(MemoRetention)))
            assert simulation.pattern.population == cells.sum()
        assert runner.complete_run(512) == simulation.advance(512, engine="tiles")
    # Equality requires the hash table to find every existing node.
    assert Pattern.from_array(cells, -100, -100) == simulation.pattern


def test_collection_is_cancellable_at_first_checkpoint(monkeypatch):
    pinned_pattern = Pattern.soup(1000, 1000, seed=1)
    monkeypatch.setattr(garbage_collector, "NODES_PER_SLICE", 100)
    with cancel_after_checkpoints(0), pytest.raises(CancelledError):
        node_store.collect_garbage()
    monkeypatch.undo()
    assert Pattern.soup(1000, 1000, seed=1) == pinned_pattern


def test_parallel_collection_retains_same_nodes_as_serial(monkeypatch):
    monkeypatch.setattr(garbage_collector, "MIN_NODES_PER_THREAD", 10)
    simulation = Simulation(Pattern.soup(500, 500, seed=3))
    result = simulation.advance(256, engine="hashlife")
    for _ in range(20):  # Under load, no worker thread may be scheduled.
        with set_thread_count(16) as thread_usage:
            node_store.collect_garbage()
        used_node_mask = node_store.arrays.node_types != FREE
        free_count = node_store.free_count
        with set_thread_count(1):
            node_store.collect_garbage()
        assert np.array_equal(node_store.arrays.node_types != FREE, used_node_mask)
        assert node_store.free_count == free_count
        if thread_usage.helper_chunk_count:
            break
    assert thread_usage.helper_chunk_count
    assert simulation.advance(256, engine="hashlife") == result


def test_full_store_retains_expensive_memos_of_long_run():
    code = """if True:
        from sparse_life import *
        from sparse_life.quadtree import capacity_policy
        from sparse_life.quadtree.capacity_policy import MemoRetention
        from sparse_life.quadtree.store import node_store
        from sparse_life.runtime.memory import memory_budget
        from sparse_life.simulation import SimulationRunner
        memory_budget.limit_bytes = 2_000_000
        simulation = load("ten-cell-growth")
        def list_baseline_policies(*_):
            return [MemoRetention.REACHABLE, MemoRetention.NONE]
        for list_policies in capacity_policy.list_retention_policies, list_baseline_policies:
            capacity_policy.list_retention_policies = list_policies
            node_store.collect_garbage(retention=MemoRetention.NONE)
            runner = SimulationRunner(simulation, "hashlife")
            statistics = runner.engine.statistics
            while runner.generation < 2**200 and statistics.node_count < 4_000_000:
                runner.run_slice(2**200)
            print(statistics.node_count, node_store.capacity, runner.get_simulation().population)
    """
    (node_count, capacity, population), (baseline_node_count, _, _) = (
        map(int, line.split()) for line in run_python(code).splitlines()
    )
    assert 2 * capacity < node_count < baseline_node_count / 2
    assert population == load("ten-cell-growth").advance(2**200).population


@pytest.mark.skipif(sys.platform != "linux", reason="requires memory overcommit")
@pytest.mark.parametrize("capacity", [2**31, 2**32])
def test_store_supports_maximum_node_ids(capacity, tmp_path):
    code = f"""if True:
        import mmap, pickle, numpy as np
        from sparse_life import *
        from sparse_life.quadtree import store
        def allocate_uncommitted(count, dtype):
            flags = mmap.MAP_PRIVATE | 0x4000  # MAP_NORESERVE
            return np.frombuffer(mmap.mmap(-1, count * np.dtype(dtype).itemsize, flags), dtype)
        store.allocate_aligned_zeros = allocate_uncommitted
        try:
            records = allocate_uncommitted({capacity}, store.BRANCH_RECORD)
            arrays = store._create_node_arrays(records)
        except (OSError, MemoryError):
            raise SystemExit(print("allocation failed"))
        store.node_store.arrays = arrays
        arrays.next_block[0] = {capacity} - 200_000
        soup = Pattern.soup(280, 20, seed=1)
        cells = soup.cells()
        assert soup.tree.root >= {capacity} - 200_000
        difference = soup.translate(5, 3).rotate() ^ pickle.loads(pickle.dumps(soup))
        assert difference.cells() == {{(-y - 3, x + 5) for x, y in cells}} ^ cells
        for file_name in 'soup.rle', 'soup.mc':
            save(soup, file_name)
            assert load(file_name).pattern == soup
        for rule in "B3/S23", "/2/3":
            simulation = Simulation(soup, rule)
            engines = "hashlife", "tiles", "sets"
            results = [simulation.advance(24, engine=engine) for engine in engines]
            assert results[0] == results[1] == results[2]
        print("passed")
    """
    outcome = run_python(code, cwd=tmp_path).strip()
    if outcome == "allocation failed":
        pytest.skip("this system does not overcommit memory")
    assert outcome == "passed"
