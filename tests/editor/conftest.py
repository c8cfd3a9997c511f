import pytest

from sparse_life.editor.model import document, timeline
from sparse_life.editor.playback import scheduler
from sparse_life.engines.hashlife import jump
from sparse_life.engines.tiles import engine
from sparse_life.quadtree.store import BYTES_PER_NODE


@pytest.fixture
def minimal_slices(monkeypatch):
    """Minimise slice sizes and cache limits, to exercise interruption and eviction."""
    monkeypatch.setattr(jump, "FRAMES_PER_SLICE", 2)
    monkeypatch.setattr(engine, "TILES_PER_SLICE", 1)
    for name in "CHECKPOINT_INTERVAL_SECONDS", "PREVIEW_INTERVAL_SECONDS":
        monkeypatch.setattr(scheduler, name, 0)
    for name in "compute_checkpoint_interval", "compute_preview_interval":
        monkeypatch.setattr(scheduler, name, lambda seconds: 0)
    monkeypatch.setattr(timeline, "MAX_CHECKPOINTS", 4)
    monkeypatch.setattr(document, "get_cache_budget_bytes", lambda: 30 * BYTES_PER_NODE)
