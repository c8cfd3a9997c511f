"""A client of a Dask scheduler, which reports cluster failures as one-line errors."""

import logging
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from typing import Any
from weakref import WeakValueDictionary

lazy from distributed import get_worker

from ..errors import (
    ArgumentError,
    ExecutionError,
    MemoryLimitError,
    SparseLifeWarning,
    escape_unprintable,
    quote_text,
    quote_value,
)
from ..runtime.log import get_logger, suppress_and_log
from ..runtime.memory import MEGABYTE, memory_budget, set_memory_limit
from ..runtime.throttle import Throttle
from ..values.limits import MIN_MEMORY_MB

CONNECT_TIMEOUT_SECONDS = 10
NO_WORKER_WARNING_SECONDS = 5  # The delay before warning that there are no workers.
PAUSE_TIMEOUT_SECONDS = 20  # A batch fails if all workers are paused and idle for this long.

_STATUS_INTERVAL_SECONDS = 1
# Dask pauses a worker at 80% of its memory limit. The engines get this fraction of that limit,
# minus the memory of the interpreter, Dask and the compiled kernels.
_WORKER_MEMORY_FRACTION = 0.7
_WORKER_OVERHEAD_MB = 256
_DASK_LOGGER_NAMES = "distributed", "distributed.client", "tornado", "asyncio"

_logger = get_logger(__name__)


class DaskCluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        self._executor = client.get_executor(pure=False)
        self._futures: WeakValueDictionary[str, Future[Any]] = WeakValueDictionary()  # by task key
        self._local_version = _create_version_getter()()
        self._checked_workers: set[str] = set()
        self._reported_paused_workers: set[str] = set()
        self._status_throttle = Throttle(_STATUS_INTERVAL_SECONDS)
        self._last_active_time = time.perf_counter()
        # None once the warning about missing workers has been issued.
        self._last_worker_seen_time: float | None = time.perf_counter()
        self._check_version("scheduler", client.run_on_scheduler(_create_version_getter()))
        self.check_workers()

    def submit[Item, Result](
        self, function: Callable[[Item], Result], item: Item
    ) -> Future[Result]:
        """Schedule `function(item)` on a worker, within that worker's memory limit."""
        key = f"sparse_life-{uuid.uuid4().hex}"
        future: Future[Result] = self._executor.submit(_run_on_worker, function, item, key=key)
        self._futures[key] = future
        return future

    def check_workers(self) -> list[Future[Any]]:
        """Check the versions of new workers, and warn after `NO_WORKER_WARNING_SECONDS` with none.

        Cancel and return the futures that are queued on paused workers, for the caller to resubmit.
        """
        if self._client.status != "running":
            raise ConnectionError
        workers = set(self._client.nthreads())
        for worker in sorted(self._checked_workers - workers):
            _logger.warning("The Dask worker at %s has left the cluster", quote_text(worker))
        self._checked_workers &= workers
        current_time = time.perf_counter()
        if workers:
            self._last_worker_seen_time = current_time
        elif (
            self._last_worker_seen_time
            and current_time > self._last_worker_seen_time + NO_WORKER_WARNING_SECONDS
        ):
            self._last_worker_seen_time = None
            message = (
                f"the Dask scheduler at {quote_text(self._address)} has no workers: waiting for one"
            )
            warnings.warn(message, SparseLifeWarning, stacklevel=2)
        if new_workers := sorted(workers - self._checked_workers):
            versions = self._client.run(
                _create_version_getter(), workers=new_workers, on_error="ignore"
            )
            for worker, version in versions.items():
                self._check_version(f"worker at {quote_text(worker)}", version)
                self._checked_workers.add(worker)
        if not self._status_throttle.try_start_work():
            return []
        return self._cancel_tasks_on(self._check_paused_workers(current_time))

    def _check_paused_workers(self, current_time: float) -> list[str]:
        """Return the addresses of the workers that are paused and idle, and warn once of each.

        Raise ExecutionError if all workers have been paused and idle for `PAUSE_TIMEOUT_SECONDS`.
        """
        workers = self._client.scheduler_info(n_workers=-1).get("workers", {})
        paused_workers = [
            address
            for address, worker in workers.items()
            if worker["status"] == "paused"
            and not worker["metrics"].get("task_counts", {}).get("executing")
        ]
        for address in sorted(set(paused_workers) - self._reported_paused_workers):
            self._reported_paused_workers.add(address)
            limit_mb = int(workers[address]["memory_limit"] or 0) // MEGABYTE
            message = (
                f"Dask has paused the worker at {quote_text(address)}, which is near its memory"
                f" limit of {limit_mb:,} MB: its runs go to other workers"
            )
            warnings.warn(message, SparseLifeWarning, stacklevel=2)
        if not paused_workers or len(paused_workers) < len(workers):
            self._last_active_time = current_time
        elif current_time > self._last_active_time + PAUSE_TIMEOUT_SECONDS:
            raise ExecutionError(
                f"all workers of the Dask scheduler at {quote_text(self._address)} have been paused"
                f" for {PAUSE_TIMEOUT_SECONDS} seconds: restart them with a larger --memory-limit"
            )
        return paused_workers

    def _cancel_tasks_on(self, workers: list[str]) -> list[Future[Any]]:
        """Cancel and return the futures assigned to `workers`. Dask does not reassign them."""
        if not workers:
            return []
        keys_by_worker = self._client.processing()
        keys = (key for worker in workers for key in keys_by_worker.get(worker, ()))
        futures = (self._futures.pop(key, None) for key in keys)
        return [future for future in futures if future and future.cancel()]

    def _check_version(self, process: str, version: str) -> None:
        if version != self._local_version:
            raise ExecutionError(
                f"the Dask {process} has another version of Sparse Life"
                f" ({escape_unprintable(version[:80])}, but locally {self._local_version}):"
                " install the same version on every computer"
            )


def _compute_engine_limit_mb(worker_limit_bytes: int) -> int:
    """Return the engines' memory limit on a worker that Dask limits to `worker_limit_bytes`."""
    limit_mb = int(worker_limit_bytes * _WORKER_MEMORY_FRACTION) // MEGABYTE - _WORKER_OVERHEAD_MB
    return max(limit_mb, MIN_MEMORY_MB)


def _run_on_worker[Item, Result](function: Callable[[Item], Result], item: Item) -> Result:
    """Lower this process's memory limit to fit its Dask worker's, and return `function(item)`."""
    if worker_limit_bytes := get_worker().memory_manager.memory_limit:
        limit_mb = _compute_engine_limit_mb(worker_limit_bytes)
        if limit_mb * MEGABYTE < memory_budget.limit_bytes:
            set_memory_limit(limit_mb)
    try:
        with memory_budget.reserve_engine_memory():
            return function(item)
    except MemoryLimitError as error:
        message = f"{error}, on a Dask worker"
    # Dask retains an exception, so it must not reference the frames that hold the engine's memory.
    raise MemoryLimitError(message)


def _create_version_getter() -> Callable[[], str]:
    """Return a function that reports the installed version.

    It is nested so that Dask sends its code, which then runs even where Sparse Life is missing.
    """

    def get_version() -> str:
        import hashlib
        import importlib.metadata
        import importlib.util
        import pathlib

        package = importlib.util.find_spec("sparse_life")
        if not (package and package.origin):
            return "none"
        package_directory = pathlib.Path(package.origin).parent
        relative_paths = sorted(
            path.relative_to(package_directory).as_posix()
            for path in package_directory.rglob("*.py")
        )
        # An editable install has gui/ elsewhere. Text mode normalises Windows line endings.
        texts = (
            (package_directory / relative_path).read_text("utf-8")
            for relative_path in relative_paths
            if relative_path[:4] != "gui/"
        )
        source_digest = hashlib.sha256("".join(texts).encode()).hexdigest()[:8]
        return f"{importlib.metadata.version('sparse-life')} with source {source_digest}"

    return get_version


@contextmanager
def connect_cluster(address: str) -> Iterator[DaskCluster]:
    if not isinstance(address, str):
        raise ArgumentError(f"scheduler must be an address string, got {quote_value(address)}")
    try:
        import distributed
    except ImportError:
        raise ExecutionError(
            "a scheduler needs the extra 'cluster': pip install '.[cluster]'"
        ) from None
    dask: Any = distributed
    with ExitStack() as stack:
        # These loggers would print every traceback.
        for logger in map(logging.getLogger, _DASK_LOGGER_NAMES):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        try:
            client = dask.Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            reason = f"cannot reach a Dask scheduler at {quote_text(address)}"
            raise ExecutionError(f"{reason}: {escape_unprintable(str(error)[:200])}") from None
        try:
            yield DaskCluster(client, address)
        except dask.KilledWorker as error:
            _logger.warning("A run has crashed several Dask workers: %r", str(error))
            raise ExecutionError("one run has crashed several Dask workers") from None
        except (OSError, dask.client.ClosedClientError, CancelledError) as error:
            _logger.warning("Lost the Dask scheduler at %s: %r", quote_text(address), error)
            raise ExecutionError(f"lost the Dask scheduler at {quote_text(address)}") from None
        finally:
            with suppress_and_log(_logger, "Closing the Dask client"):
                client.close()
