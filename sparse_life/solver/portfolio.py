"""Two SAT solvers that run in parallel on one formula, each with a different encoding.

Each round is limited by a conflict budget, not by time, and the first solver wins a tie. The result
is therefore deterministic, regardless of the machine and its load.
"""

import pickle
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self

from ..errors import ExecutionError, MemoryLimitError
from ..runtime.log import get_logger
from ..runtime.memory import MEGABYTE, MemoryReservation, memory_budget
from ..runtime.tasks import wait_cancellable
from ..runtime.worker_process import WorkerProcess
from .formula import ENCODING_COUNT, Formula

_INITIAL_CONFLICT_BUDGET = 3000
_MAX_CONFLICT_BUDGET = 40_000
_IDLE_WORKER_BYTES = 20 * MEGABYTE

_logger = get_logger(__name__)


class _SolverWorker:
    def __init__(self) -> None:
        self._process = WorkerProcess(f"{__package__}.worker")
        self._executor = ThreadPoolExecutor(1, "Sparse Life solver")
        self._is_closed = False

    def submit_request(self, message: object) -> Future[Any]:
        return self._executor.submit(self._exchange_messages, message)

    def _exchange_messages(self, message: object) -> Any:
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except OSError, EOFError, pickle.UnpicklingError:
            if not self._is_closed:
                _logger.warning("The SAT solver process %d exited unexpectedly", self._process.pid)
            raise ExecutionError(
                "the SAT solver process (python-sat) exited unexpectedly"
            ) from None

    @property
    def memory_bytes(self) -> int:
        return max(self._process.resident_bytes - _IDLE_WORKER_BYTES, 0)

    def close(self) -> None:
        self._is_closed = True
        self._process.kill()
        self._executor.shutdown(cancel_futures=True)
        self._process.close()


class SolverPortfolio:
    """A context manager for one solver process per encoding. They are killed on exit."""

    def __init__(self) -> None:
        self._workers = [_SolverWorker() for _ in range(ENCODING_COUNT)]
        self._formula: Formula | None = None
        self._reservation = MemoryReservation()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.close()
        self._reservation.reserved_bytes = 0

    def solve_formula(self, formula: Formula) -> set[int] | None:
        """Return the true literals of a model of `formula`, or None if it is unsatisfiable.

        If `formula` is that of the previous call with clauses added, the solvers keep their learnt
        clauses.
        """
        conflict_budget = _INITIAL_CONFLICT_BUDGET
        while True:
            is_new_formula = formula is not self._formula
            self._formula = formula
            worker_clauses = zip(self._workers, formula.pop_pending_clauses(), strict=True)
            replies = [
                worker.submit_request((is_new_formula, clauses, conflict_budget))
                for worker, clauses in worker_clauses
            ]
            for reply in replies:
                while not reply.done():
                    if any(
                        other_reply.done() and other_reply.result()[0] is False
                        for other_reply in replies
                    ):
                        return None
                    self._wait_for_replies(
                        [other_reply for other_reply in replies if not other_reply.done()]
                    )
                is_satisfiable, model = reply.result()
                if is_satisfiable is not None:
                    return set(model) if is_satisfiable else None
            conflict_budget = min(conflict_budget * 5 // 4, _MAX_CONFLICT_BUDGET)

    def _wait_for_replies(self, replies: list[Future[Any]]) -> None:
        if not wait_cancellable(replies):
            resident_bytes = sum(worker.memory_bytes for worker in self._workers)
            if resident_bytes > self._reservation.available_bytes:
                limit_text = f"{memory_budget.limit_bytes // MEGABYTE:,} MB"
                raise MemoryLimitError(
                    f"the problem does not fit in the memory limit of {limit_text}"
                )
            self._reservation.reserved_bytes = resident_bytes
