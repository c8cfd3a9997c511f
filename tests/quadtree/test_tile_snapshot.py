"""A tile snapshot has the same metrics and pixels as its tree, and converts to it on demand."""

import numpy as np
from helpers import run_python
from hypothesis import given
from hypothesis import strategies as st

from sparse_life import Pattern, Simulation
from sparse_life.editor.editor import Editor
from sparse_life.editor.model.render_preparation import precompute_metrics
from sparse_life.engines import allow_tile_snapshots
from sparse_life.engines.tiles import engine
from sparse_life.simulation import SimulationRunner


@given(
    st.integers(0, 8),
    st.integers(-500, 500) | st.just(10**30),
    st.integers(-500, 500),
    st.sampled_from([0.08, 0.5]),
    st.sampled_from([1, 0.7]),
)
def test_snapshot_renders_same_pixels_as_tree_at_any_scale(scale_log2, x, y, density, chance):
    soup = Pattern.soup(700, 500, density, seed=scale_log2).translate(y, 2 * y + 1)
    # Enlarge the tree, since a small one is rasterised approximately.
    soup |= Pattern.soup(70, 70, seed=1).translate(-40_000, 0)
    simulation = Simulation(soup, chance=chance, seed=1)
    runner = SimulationRunner(simulation, "tiles")
    expected = simulation.advance(2, engine="tiles").pattern
    runner.run_to_generation(2)
    with allow_tile_snapshots(ignore_min_tiles=True):
        pattern = precompute_metrics(runner.get_simulation().pattern)
    viewport = (x >> scale_log2) - 40, (y >> scale_log2) - 30, 83, 61, scale_log2
    assert (pattern.population, pattern.bounds) == (expected.population, expected.bounds)
    assert np.array_equal(
        pattern.render_intensities(*viewport), expected.render_intensities(*viewport)
    )
    assert np.array_equal(pattern.to_array((x, y, 70, 9)), expected.to_array((x, y, 70, 9)))
    translated_pattern = pattern.translate(y, 3)
    assert translated_pattern.bounds == expected.translate(y, 3).bounds
    assert np.array_equal(
        translated_pattern.render_intensities(*viewport),
        expected.translate(y, 3).render_intensities(*viewport),
    )
    assert pattern.tile_snapshot
    assert translated_pattern.tile_snapshot
    assert pattern == expected
    assert not pattern.tile_snapshot
    assert np.array_equal(
        pattern.render_intensities(*viewport), expected.render_intensities(*viewport)
    )


def test_editor_uses_snapshots_only_during_playback(monkeypatch):
    monkeypatch.setattr(engine, "MIN_SNAPSHOT_TILES", 1)
    simulation = Simulation(Pattern.soup(300, 300, seed=1), chance=0.7, seed=1)
    editor = Editor(print, simulation)
    editor.player.start()
    while not editor.simulation.pattern.tile_snapshot:
        editor.player.run_slice()
    editor.player.stop()
    assert not editor.simulation.pattern.tile_snapshot
    assert editor.simulation == simulation.advance(editor.simulation.generation)
    editor.document.undo()
    assert editor.simulation == simulation


def test_snapshot_converts_to_tree_beyond_memory_limit():
    code = """if True:
        import numpy as np
        from sparse_life.quadtree.metrics import compute_population
        from sparse_life.quadtree.tile_snapshot import TileSnapshot
        from sparse_life.runtime.memory import memory_budget
        memory_budget.limit_bytes = 1_000_000
        cells = np.random.default_rng(1).integers(0, 2**63, (4000, 64), np.uint64)
        xs, ys = np.divmod(np.arange(4000), 50)
        snapshot = TileSnapshot(xs, ys, cells.ravel(), np.arange(4000) * 64)
        print(compute_population(snapshot.to_tree()) == np.bitwise_count(cells).sum())
    """
    assert run_python(code).strip() == "True"
