"""The kernel cache, compile locks, precompile workers, and SIGINT during compilation."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from helpers import run_python

from sparse_life import kernels
from sparse_life.compiler import precompile_workers
from sparse_life.compiler.cache import CONSTANT_MODULES
from sparse_life.compiler.jit import is_compiled_or_cached
from sparse_life.compiler.locks import (
    CompileLockBusyError,
    acquire_compile_lock,
    disable_lock_wait,
    try_acquire_lock,
)
from sparse_life.kernels.hashlife import stages
from sparse_life.kernels.hashlife.lane_analysis import StreamRule

# Calls one small kernel, and prints its result and whether it was compiled.
KERNEL_SCRIPT = """if True:
    import numpy as np
    from sparse_life.compiler.jit import on_compile
    from sparse_life.quadtree import metrics, tree
    compile_events = []
    with on_compile(lambda: compile_events.append(1)):
        print(metrics.count_occupied_squares(tree.Tree(), 4, 9), bool(compile_events))
"""


def run_kernel_script(directory, setup_code=""):
    return run_python(
        setup_code + KERNEL_SCRIPT, env=os.environ | {"NUMBA_CACHE_DIR": str(directory)}
    ).strip()


def test_corrupt_cache_file_is_recompiled(tmp_path):
    assert run_kernel_script(tmp_path) == "0 True"
    [path] = tmp_path.rglob("*.nbc")
    valid_content = path.read_bytes()
    for corrupt_content in (
        b"",
        valid_content[: len(valid_content) // 2],
        valid_content[:999] + bytes(999) + valid_content[1998:],
    ):
        path.write_bytes(corrupt_content)
        assert run_kernel_script(tmp_path) == "0 True"
    assert run_kernel_script(tmp_path) == "0 False"


def test_kernel_runs_with_unwritable_cache_directory(tmp_path):
    (tmp_path / "file").touch()
    assert run_kernel_script(tmp_path / "file") == "0 True"


@pytest.mark.parametrize("is_cached", [False, True])
def test_sigint_in_llvm_callback_raises_keyboard_interrupt(tmp_path, is_cached):
    setup_code = """if True:
    import signal, sys
    from llvmlite.binding import ExecutionEngine
    signal.signal(signal.SIGINT, signal.default_int_handler)
    def find(*arguments, find=ExecutionEngine._find_module_ptr):
        signal.raise_signal(signal.SIGINT)
        return find(*arguments)
    ExecutionEngine._find_module_ptr = find
try:
    """
    if is_cached:
        run_kernel_script(tmp_path)
    code = f"{setup_code}exec(compile({KERNEL_SCRIPT!r}, '', 'exec'))\n"
    code += "except KeyboardInterrupt:\n    print('interrupted')"
    assert (
        run_python(code, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}).strip()
        == "interrupted"
    )


def test_concurrent_processes_compile_kernel_once(tmp_path):
    code = """if True:
    from sparse_life.compiler import cache
    save = cache.KernelCache.save_overload
    cache.KernelCache.save_overload = lambda *arguments: (print("saved"), save(*arguments))
"""
    with ThreadPoolExecutor() as pool:
        outputs = list(pool.map(run_kernel_script, [tmp_path] * 2, [code] * 2))
    assert sorted(output.count("saved") for output in outputs) == [0, 1]
    assert all(output.splitlines()[-1].startswith("0 ") for output in outputs)


def test_busy_compile_lock_raises_if_non_blocking_and_otherwise_waits(tmp_path):
    path = tmp_path / "kernel.nbc"
    wait_calls = []

    def create_cache_file():
        wait_calls.append(1)
        path.touch()

    with ExitStack() as stack:
        assert try_acquire_lock(path, stack)
        with (
            disable_lock_wait(),
            pytest.raises(CompileLockBusyError),
            acquire_compile_lock(path, create_cache_file),
        ):
            pass
        with acquire_compile_lock(path, create_cache_file):
            assert wait_calls == [1]


def test_precompile_workers_start_once_and_run_their_jobs(tmp_path, monkeypatch):
    commands = []
    monkeypatch.setattr(precompile_workers, "CACHE_DIRECTORY", tmp_path / "kernels")
    monkeypatch.setattr(precompile_workers, "get_cpu_count", lambda: 3)
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "Popen", lambda command, **_: commands.append(command))
        precompile_workers.start_precompile_workers("sparse_life.precompile")
        assert not commands  # conftest.py disables the workers.
        patch.delenv(precompile_workers.PRECOMPILE_ENV_VAR)
        precompile_workers.start_precompile_workers("sparse_life.precompile")
        precompile_workers.start_precompile_workers("sparse_life.precompile")
    assert len(commands) == 2
    (tmp_path / "psutil.py").write_text("raise SystemExit('a stray module has run')")
    assert subprocess.run(commands[0], capture_output=True, cwd=tmp_path).stderr == b""
    assert is_compiled_or_cached(stages.run_hashlife_worker, StreamRule)


def test_pruning_deletes_only_stale_cache_directories(tmp_path):
    run_kernel_script(tmp_path)
    [current_cache] = tmp_path.iterdir()
    stale_cache, recent_cache, unrelated_directory = (
        tmp_path / f"kernels-{suffix}" for suffix in ("0" * 16, "1" * 16, "mine")
    )
    for directory in stale_cache, recent_cache, unrelated_directory:
        directory.mkdir()
    for directory in current_cache, stale_cache, unrelated_directory:
        os.utime(directory, (0, 0))
    assert run_kernel_script(tmp_path) == "0 False"
    assert set(tmp_path.iterdir()) == {current_cache, recent_cache, unrelated_directory}


def test_cache_key_covers_all_modules_with_compiled_constants():
    source = "".join(path.read_text() for path in Path(kernels.__file__).parent.rglob("*.py"))
    imported_modules = set(re.findall(r"from \.+(rules\.\w+) import", source))
    assert {f"{name.replace('.', '/')}.py" for name in imported_modules} == set(CONSTANT_MODULES)
