"""The thread pool that supplies the helper threads of a `work_queue`."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import Array, allocate_aligned_zeros
from ..runtime.system_resources import get_cpu_count
from .work_queue import FINISHED_COUNT_COLUMN, LEADER_INDEX, ROW_SIZE, SHUTDOWN_FLAG_COLUMN


@dataclass
class ThreadConfig:
    thread_count: int
    helper_chunk_count: int = 0


# At least 16, so that tests can use many threads on any host.
MAX_WORKERS = max(get_cpu_count(), 16)

_DEFAULT_THREAD_CONFIG = ThreadConfig(get_cpu_count())
_thread_config = ContextVar("threads", default=_DEFAULT_THREAD_CONFIG)


def _create_thread_pool() -> None:
    global _thread_pool, _thread_pool_lock
    _thread_pool = ThreadPoolExecutor(MAX_WORKERS - 1, "Sparse Life helper")
    _thread_pool_lock = threading.Lock()


_thread_pool: ThreadPoolExecutor
_thread_pool_lock: threading.Lock
_create_thread_pool()
if hasattr(os, "register_at_fork"):  # Threads do not survive a fork.
    os.register_at_fork(after_in_child=_create_thread_pool)


@contextmanager
def set_thread_count(count: int) -> Iterator[ThreadConfig]:
    """Within this context, use `count` threads per run instead of one per core."""
    with _thread_config.set(config := ThreadConfig(min(count, MAX_WORKERS))):
        yield config


def get_thread_count() -> int:
    """Return the maximum number of threads per run in the current context."""
    return _thread_config.get().thread_count


@contextmanager
def open_work_queue(
    run_helper: Callable[[Array, int], object], max_workers: int
) -> Iterator[Array]:
    """Yield a work queue for one slice, shared by at most `max_workers` threads.

    Each helper thread calls `run_helper(queue, worker)`, and the caller must run as the worker
    LEADER_INDEX. The queue has no helpers while another queue is using the pool.
    """
    config = _thread_config.get()
    with ExitStack() as stack:
        worker_count = min(max_workers, config.thread_count)
        if worker_count > 1 and _thread_pool_lock.acquire(blocking=False):
            stack.callback(_thread_pool_lock.release)
        else:
            worker_count = 1
        queue = allocate_aligned_zeros(worker_count * ROW_SIZE, np.int64).reshape(
            worker_count, ROW_SIZE
        )
        stack.callback(queue[LEADER_INDEX].put, SHUTDOWN_FLAG_COLUMN, True)
        with suppress(RuntimeError):  # If no thread can start, the leader runs every chunk.
            for worker in range(LEADER_INDEX + 1, worker_count):
                _thread_pool.submit(run_helper, queue, worker)
        yield queue
        config.helper_chunk_count += sum(queue[LEADER_INDEX + 1 :, FINISHED_COUNT_COLUMN].tolist())


def submit_background_job(job: Callable[[], object]) -> None:
    """Submit the optional `job` to the pool. Skip it if the thread count is 1."""
    if get_thread_count() > 1:
        with suppress(RuntimeError):
            _thread_pool.submit(job)
