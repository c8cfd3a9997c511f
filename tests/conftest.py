import os
import shutil
import subprocess

import pytest
from hypothesis import settings

from sparse_life.finders.synthesis import glider_index
from sparse_life.kernels.store.nodes import EMPTY_NODE
from sparse_life.precompile import precompile_common_kernels
from sparse_life.quadtree.store import node_store
from sparse_life.runtime.memory import memory_budget

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["SPARSE_LIFE_COMPILE_AHEAD"] = "0"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _precompile_kernels():
    precompile_common_kernels(print)


@pytest.fixture(scope="session", autouse=True)
def _isolate_glider_index_cache(tmp_path_factory):
    """Use a temporary cache directory that the test processes share, instead of the user's."""
    base_directory = tmp_path_factory.getbasetemp()
    cache_directory = (
        base_directory.parent if os.environ.get("PYTEST_XDIST_WORKER") else base_directory
    ) / "collisions"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(glider_index, "get_cache_directory", lambda: cache_directory)
        yield


@pytest.fixture(autouse=True)
def _restore_memory_limit(monkeypatch):
    monkeypatch.setattr(memory_budget, "limit_bytes", memory_budget.limit_bytes)


@pytest.fixture(autouse=True)
def _assert_empty_node_unmodified():
    """Fail the test that corrupts the empty node, instead of later tests that get stray cells."""
    yield
    assert not node_store.arrays.words[EMPTY_NODE].any()


@pytest.fixture
def bgolly():
    """A function that runs bgolly and returns its standard output."""
    if not shutil.which("bgolly"):
        assert not os.environ.get("CI"), "CI must compare with bgolly"
        pytest.skip("bgolly is not installed")

    def run_bgolly(*arguments):
        command = ["bgolly", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    return run_bgolly
