"""Background compilation of the kernels on idle cores, the most commonly needed first.

Each worker is a separate process, since Numba compiles under a global lock. Workers run at low
priority, and outlive the command that started them by about a minute.
"""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache

import psutil

from ..runtime.processes import start_module_process
from ..runtime.progress import run_checkpoint
from ..runtime.system_resources import get_cpu_count
from .cache import CACHE_DIRECTORY
from .jit import on_compile
from .locks import CompileLockBusyError, disable_lock_wait

PRECOMPILE_ENV_VAR = "SPARSE_LIFE_COMPILE_AHEAD"  # The value 0 disables the workers.
COMPILING_MESSAGE = (
    "Compiling for this computer. Each part is compiled once, which takes some seconds."
)

_MAX_WORKER_PROCESSES = 3
_LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)


@contextmanager
def notify_before_compile(
    announce: Callable[[str], object], all_threads: bool = False
) -> Iterator[None]:
    """Call `announce` with COMPILING_MESSAGE before the first compilation in this context.

    `run_checkpoint` is called before every compilation, so the work can be cancelled there.
    """
    announce_once = cache(announce)

    def notify_and_checkpoint() -> None:
        announce_once(COMPILING_MESSAGE)
        run_checkpoint()

    with on_compile(notify_and_checkpoint, all_threads):
        yield


def on_first_compile(callback: Callable[[], None]) -> AbstractContextManager[None]:
    """Within this context, call `callback` before the first compilation on any thread."""
    return on_compile(cache(callback), all_threads=True)


def start_precompile_workers(module: str) -> None:
    """Run `module` in worker processes, once per cache directory.

    Do nothing if the environment variable PRECOMPILE_ENV_VAR is "0".
    """
    if os.environ.get(PRECOMPILE_ENV_VAR) == "0":
        return
    with suppress(OSError):
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        (CACHE_DIRECTORY / "helpers-started").touch(exist_ok=False)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(CACHE_DIRECTORY.parent.resolve())}
        for _ in range(min(get_cpu_count() - 1, _MAX_WORKER_PROCESSES)):
            start_module_process(module, stdio=subprocess.DEVNULL, environment=environment)


def run_precompile_jobs(jobs: list[Callable[[], object]]) -> None:
    """Run `jobs` at low priority, deferring any whose kernel another process is compiling."""
    with suppress(psutil.AccessDenied):  # The priority is already lower.
        psutil.Process().nice(_LOW_PRIORITY)
    jobs[0]()  # The first job compiles the kernels that all the others depend on.
    for job in jobs:
        with disable_lock_wait(), suppress(CompileLockBusyError):
            job()
    for job in jobs:
        job()
