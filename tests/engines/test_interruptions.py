"""Results are independent of threads, garbage collection, cancellation and engine switches."""

import itertools
from random import Random
from types import SimpleNamespace

import pytest
from helpers import GLIDER, parse_cells, posix_only, run_python, translate_cells
from hypothesis import given, settings
from hypothesis import strategies as st

from sparse_life import Chance, Pattern, Simulation, load, series
from sparse_life.engines.auto import engine as auto_engine
from sparse_life.engines.auto import policy
from sparse_life.engines.auto.stream_detector import STREAM_VELOCITIES
from sparse_life.engines.hashlife import jump
from sparse_life.engines.tiles import engine as tile_engine
from sparse_life.kernels.thread_pool import set_thread_count
from sparse_life.quadtree.capacity_policy import MemoRetention
from sparse_life.quadtree.store import node_store
from sparse_life.simulation import SimulationRunner

RULES = ["B3/S23", "B36/S23", "B3/S2-i34q", "B2-a/S12"]


def run_with_worker_threads(thread_count, task):
    """Retry `task` until a worker thread takes part, which under load may not happen at once."""
    for _ in range(20):
        node_store.collect_garbage(retention=MemoRetention.NONE)
        with set_thread_count(thread_count) as thread_usage:
            result = task()
        if thread_usage.helper_chunk_count:
            return result
    pytest.fail("no worker thread processed a chunk")


def apply_random_interruption(runner, random, target_generation):
    """Apply one event that can occur between slices, and return the runner to continue with."""
    engine = runner.engine
    action = random.choice(["collect", "grow", "shrink", "cancel", "switch"])
    if action == "collect":
        node_store.collect_garbage(retention=random.choice(list(MemoRetention)))
    elif action == "grow":
        with node_store.lock:
            node_store.resize_arrays(node_store.capacity + random.randrange(5000))
    elif action == "shrink":
        node_store.shrink_capacity()
    elif action == "cancel":
        return SimulationRunner(runner.get_simulation())
    elif engine.name == "tiles" or random.random() < 0.4:
        engine.switch_to_hashlife(0, random.choice([None, *STREAM_VELOCITIES]))
    elif runner.generation < target_generation:
        engine.switch_to_tiles()
    return runner


@settings(max_examples=40)
@given(
    st.integers(0, 9999), st.integers(1, 90), st.sampled_from(RULES), st.sampled_from([1, 2, 3, 16])
)
def test_randomly_interrupted_run_matches_reference(seed, generations, rule, thread_count):
    random = Random(seed)
    soups = [
        Pattern.soup(12, 12, seed=seed + index).translate(index * 57, index * index)
        for index in range(3)
    ]
    simulation = Simulation(soups[0] | soups[1] | soups[2], rule)
    runner = SimulationRunner(simulation)
    interruption_count = 0
    with pytest.MonkeyPatch.context() as patch, set_thread_count(thread_count):
        patch.setattr(jump, "FRAMES_PER_SLICE", random.choice([1, 9, 200]))
        patch.setattr(jump, "MAX_WAVE_SIZE", random.choice([1, 4, 64]))
        patch.setattr(jump, "MIN_PARALLEL_COST", random.choice([1, 128]))
        patch.setattr(tile_engine, "TILES_PER_SLICE", random.choice([1, 50]))
        patch.setattr(policy, "FIRST_EVALUATION_SECONDS", random.choice([0, 1e-4, 1]))
        patch.setattr(policy, "FIRST_DETECTION_SECONDS", random.choice([0, 1]))
        while runner.generation < generations:
            runner.run_slice(generations)
            if interruption_count < 6 and random.random() < 0.15:
                runner = apply_random_interruption(runner, random, generations)
                interruption_count += 1
    assert runner.get_simulation() == simulation.advance(generations, engine="sets")


@pytest.mark.parametrize("thread_count", [2, 3, 16])
@pytest.mark.parametrize(
    ("rule", "chance", "engine"),
    [
        ("B3/S23", 1, "hashlife"),
        ("B3/S2-i34q", 1, "hashlife"),
        ("B3/S23", 1, "tiles"),
        ("B3/S23", Chance(0.7, 0.9), "tiles"),
        ("B2-a/S12:T700,650", 0.8, "tiles"),
    ],
)
def test_result_is_independent_of_thread_count(rule, chance, engine, thread_count):
    simulation = Simulation(Pattern.soup(700, 650, seed=thread_count), rule, chance=chance, seed=1)
    parallel_result = run_with_worker_threads(
        thread_count, lambda: simulation.advance(200, engine=engine)
    )
    with set_thread_count(1):
        assert parallel_result == simulation.advance(200, engine="tiles")


def test_change_counts_are_independent_of_thread_count():
    simulation = Simulation(Pattern.soup(700, 700, seed=1), chance=0.8, seed=1)
    parallel_result = run_with_worker_threads(3, lambda: series(simulation, 100))
    with set_thread_count(1):
        serial_result = series(simulation, 100)
    assert parallel_result.births.tolist() == serial_result.births.tolist()
    assert parallel_result.population[-1] == serial_result.final.population


@pytest.mark.parametrize("generations", [2**500, 2**500 + 1])
def test_inactive_blinker_preserves_phase(generations):
    horizontal_blinker = parse_cells("OOO")
    vertical_blinker = translate_cells(parse_cells("O O O"), 1, -1)
    simulation = Simulation(Pattern(translate_cells(horizontal_blinker, 62, 63)), "B3/S23:T256")
    assert simulation.advance(generations).pattern.cells() == translate_cells(
        vertical_blinker if generations % 2 else horizontal_blinker, 62, 63
    )


@pytest.mark.parametrize("offset_y", range(4))
def test_glider_reactivates_inactive_blinker(offset_y):
    cells = translate_cells(parse_cells("OOO"), 67, 66 + offset_y) | translate_cells(GLIDER, 3, 3)
    simulation = Simulation(Pattern(cells))
    assert simulation.advance(300, engine="tiles") == simulation.advance(300, engine="sets")


def test_auto_selects_tiles_for_soup_and_hashlife_for_ash(monkeypatch):
    """The fake clock advances at each read, by more before the first switch to tiles."""
    current_time = 0.0
    engine_names = []

    def read_fake_clock():
        nonlocal current_time
        current_time += 0.001 if "tiles" in engine_names else 1
        return current_time

    monkeypatch.setattr(auto_engine, "read_work_clock", read_fake_clock)
    monkeypatch.setattr(auto_engine, "estimate_tile_compile_seconds", lambda: 0)
    simulation = Simulation(Pattern.soup(256, 256, seed=77))
    runner = SimulationRunner(simulation)
    while runner.generation < 10**12:
        runner.run_slice(10**12)
        engine_names.append(runner.engine.name)
    assert ("tiles" in engine_names, engine_names[-1]) == (True, "hashlife")
    assert runner.get_simulation() == simulation.advance(10**12, engine="hashlife")


@pytest.mark.parametrize("name", ["spacefiller", "breeder", "glider"])
def test_auto_leaves_tiles_for_infeasibly_long_run(name):
    simulation = load(name)
    runner = SimulationRunner(simulation)
    runner.engine.switch_to_tiles()
    while runner.engine.name == "tiles":
        runner.run_slice(2**200)
    assert runner.complete_run(2**200) == simulation.advance(2**200, engine="hashlife")


def test_hashlife_retains_memos_across_step_sizes():
    def count_created_nodes(*steps):
        runner = SimulationRunner(load("breeder"), "hashlife")
        for step in steps:
            runner.run_to_generation(runner.generation + step)
        return runner.engine.statistics.node_count

    node_store.collect_garbage(retention=MemoRetention.NONE)
    node_store.reserve_nodes(500_000)
    initial_node_count = count_created_nodes(4096)
    count_created_nodes(1, 2, 64)
    assert count_created_nodes(4096) < initial_node_count / 20


@pytest.mark.parametrize("checkpoint_count", [1, 4, 15])
def test_cancellation_at_any_checkpoint_returns_completed_generation(checkpoint_count):
    simulation = Simulation(Pattern.soup(400, 400, seed=5))
    poll_indices = itertools.count()
    cancel = SimpleNamespace(is_set=lambda: next(poll_indices) >= checkpoint_count)
    partial_result = simulation.advance(10**9 - 1, cancel=cancel)
    assert partial_result.generation < 10**9 - 1
    assert partial_result == simulation.advance(partial_result.generation, engine="hashlife")


@pytest.mark.parametrize("engine", ["auto", "hashlife", "tiles"])
def test_memory_limit_error_has_last_completed_generation(engine, tmp_path):
    code = f"""if True:
        from sparse_life import *
        from sparse_life.runtime.memory import memory_budget
        memory_budget.limit_bytes = 2_000_000
        try:
            Simulation(Pattern.soup(900, 900, seed=1), "B2/S").advance(10**6, engine="{engine}")
        except MemoryLimitError as error:
            print(error)
            save(error.simulation, "last.mc")
    """
    message = run_python(code, cwd=tmp_path)
    last_simulation = load(tmp_path / "last.mc")
    assert "does not fit in the memory limit" in message
    assert f"stopped at generation {last_simulation.generation:,}" in message
    assert last_simulation.generation > 100
    simulation = Simulation(Pattern.soup(900, 900, seed=1), "B2/S")
    assert (
        last_simulation.pattern
        == simulation.advance(last_simulation.generation, engine="tiles").pattern
    )


def test_probabilistic_run_fits_in_memory_after_hashlife_fills_store():
    code = """if True:
        from sparse_life import *
        set_memory_limit(64)
        soup = Pattern.soup(4500, 4500, seed=1)
        hashlife_result = Simulation(soup).advance(256, engine="hashlife")
        print(Simulation(soup, chance=0.9, seed=1).advance().generation)
    """
    assert run_python(code).strip() == "1"


def test_keyboard_interrupt_after_slice_keeps_cells_and_generation_consistent(monkeypatch):
    def run_then_interrupt(*arguments, run_tile_worker=tile_engine.tile_step.run_tile_worker):
        run_tile_worker(*arguments)
        raise KeyboardInterrupt

    simulation = Simulation(Pattern.soup(20, 20, seed=1))
    monkeypatch.setattr(tile_engine.tile_step, "run_tile_worker", run_then_interrupt)
    runner = SimulationRunner(simulation, "tiles")
    with pytest.raises(KeyboardInterrupt):
        runner.run_to_generation(7)
    assert runner.get_simulation() == simulation.advance(7, engine="sets")


def test_lowering_memory_limit_releases_memory():
    code = """if True:
        from sparse_life import *
        from sparse_life.runtime.memory import memory_budget
        acorn = load("acorn")
        Pattern.soup(16000, 16000, seed=1).rotate()
        initial_bytes = memory_budget.used_bytes
        set_memory_limit(64)
        print(initial_bytes >> 20, memory_budget.used_bytes >> 20, acorn.advance(5206).population)
    """
    initial_megabytes, final_megabytes, population = map(int, run_python(code).split())
    assert (initial_megabytes > 64, final_megabytes < 64, population) == (True, True, 633)


@posix_only
def test_forked_process_can_use_threads():
    code = """if True:
        import multiprocessing, warnings
        from sparse_life import *
        warnings.simplefilter("ignore")
        def compute_population(seed):
            return Simulation(Pattern.soup(600, 600, seed=seed)).advance(300).population
        expected = compute_population(1)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map(compute_population, [1]) == [expected])
    """
    assert run_python(code).strip() == "True"


@posix_only
def test_fork_during_background_run_does_not_deadlock_child():
    code = """if True:
        import os, signal, threading, warnings
        from sparse_life import *
        warnings.simplefilter("ignore")
        cancel = threading.Event()
        soup = Simulation(Pattern.soup(600, 600, seed=1), "B2/S")
        options = {"engine": "hashlife", "cancel": cancel}
        threading.Thread(target=soup.advance, args=[10**9], kwargs=options).start()
        for _ in range(5):
            if not (child_pid := os.fork()):
                signal.alarm(60)
                os._exit(load("acorn").advance(5206).population != 633)
            print(os.waitpid(child_pid, 0)[1])
        cancel.set()
    """
    assert run_python(code).split() == ["0"] * 5
