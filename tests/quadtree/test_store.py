"""Garbage collection and growth of the node store."""

import threading
from random import Random

from helpers import run_python
from hypothesis import given
from hypothesis import strategies as st

from sparse_life import Pattern, Simulation, load
from sparse_life.engines.hashlife import jump
from sparse_life.quadtree.capacity_policy import MemoRetention
from sparse_life.quadtree.store import node_store
from sparse_life.simulation import SimulationRunner


def test_collection_frees_unreferenced_nodes_and_retains_pinned_patterns():
    pinned_pattern = Pattern.soup(100, 100, seed=1).translate(3, 5)
    cells = pinned_pattern.cells()
    node_store.collect_garbage(retention=MemoRetention.NONE)
    initial_free_offset = node_store.free_count - node_store.capacity
    temporary_pattern = Pattern.soup(640, 640, seed=2)
    assert node_store.free_count - node_store.capacity <= initial_free_offset - 1600
    del temporary_pattern
    node_store.collect_garbage(retention=MemoRetention.NONE)
    assert node_store.free_count - node_store.capacity >= initial_free_offset
    Pattern.soup(640, 640, seed=3)  # Reuses the freed records.
    assert pinned_pattern.cells() == cells
    assert pinned_pattern == Pattern(cells)


@given(
    st.integers(0, 999),
    st.integers(1, 400),
)
def test_collection_between_slices_does_not_change_result(seed, generations):
    random = Random(seed)
    simulation = Simulation(Pattern.soup(24, 24, seed=seed))
    runner = SimulationRunner(simulation, "hashlife")
    collection_count = 0
    original_frames_per_slice = jump.FRAMES_PER_SLICE
    jump.FRAMES_PER_SLICE = 11
    try:
        while runner.generation < generations:
            runner.run_slice(generations)
            if collection_count < 3 and random.random() < 0.2:
                node_store.collect_garbage(retention=random.choice(list(MemoRetention)))
                collection_count += 1
    finally:
        jump.FRAMES_PER_SLICE = original_frames_per_slice
    assert runner.get_simulation() == simulation.advance(generations, engine="tiles")


def test_results_are_correct_when_store_is_constantly_full():
    """With a capacity of 30,000 nodes, garbage collection interrupts every type of operation."""
    code = """if True:
        import pickle
        from sparse_life import *
        from sparse_life.quadtree.store import node_store
        from sparse_life.runtime.memory import memory_budget
        memory_budget.limit_bytes = 1_500_000
        for seed in range(12):
            soup = Pattern.soup(300, 300, seed=seed)
            cells = soup.cells()
            difference = soup.translate(5, 3).rotate() ^ pickle.loads(pickle.dumps(soup))
            assert difference.cells() == {(-y - 3, x + 5) for x, y in cells} ^ cells
        simulation = Simulation(Pattern.soup(128, 128, seed=1))
        assert simulation.advance(1500) == simulation.advance(1500, engine="tiles")
        print(load("acorn").advance(5206).population, node_store.capacity)
        try:
            Pattern.soup(4000, 4000, seed=1)
        except MemoryLimitError as error:
            print(error)
        print(simulation.advance(3) == simulation.advance(3, engine="tiles"))
    """
    result, error_message, is_usable_after_error = run_python(code).splitlines()
    population, capacity = map(int, result.split())
    assert (population, is_usable_after_error) == (633, "True")
    assert capacity < 32_000
    assert "memory limit" in error_message


def test_repeated_steps_do_not_grow_store_to_limit():
    code = """if True:
        from sparse_life import *
        from sparse_life.quadtree import capacity_policy, store
        capacity_policy.SMALL_STORE_CAPACITY = 1 << 15
        simulation = Simulation(Pattern.soup(256, 256, seed=1), "B3/S23:T256", chance=0.7)
        for _ in range(1500):
            simulation = simulation.advance()
        print(store.node_store.capacity)
    """
    assert int(run_python(code)) < 1500 * 256 // 3


def test_concurrent_threads_share_store_safely():
    results = {}

    def compare_engines(seed):
        simulation = Simulation(Pattern.soup(150, 150, seed=seed))
        results[seed] = simulation.advance(700) == simulation.advance(700, engine="tiles")
        node_store.collect_garbage()

    threads = [threading.Thread(target=compare_engines, args=(seed,)) for seed in range(4)]
    for thread in threads:
        thread.start()
    acorn = load("acorn").advance(5206)
    for thread in threads:
        thread.join()
    assert results == dict.fromkeys(range(4), True)
    assert acorn.population == 633


def test_pattern_translated_during_collection_stays_pinned():
    """Translation acquires no lock, so the collector may have only the original pattern's pin."""
    pattern = Pattern.soup(20, 20, seed=1)
    pin_refs = node_store.pins.copy()
    pattern = pattern.translate(1, 1)
    assert any(
        pin and pattern.tree.root in pin.nodes for pin in (pin_ref() for pin_ref in pin_refs)
    )


def test_pattern_that_fills_store_can_be_saved(tmp_path):
    code = """if True:
        from sparse_life import *
        set_memory_limit(64)
        soup = Pattern.soup(14000, 14000, 0.005, seed=1)
        save(soup, "full.mc")
        print(soup.population)
    """
    assert int(run_python(code, cwd=tmp_path)) == load(tmp_path / "full.mc").population
