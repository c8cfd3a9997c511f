"""The thread pools for tasks that do not need a document's editor."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from ...runtime.log import format_error_message, get_logger, log_error
from ...runtime.progress import CancelledError
from ...runtime.tasks import Task
from ..model.render_preparation import precompute_metrics

type ResultCallback = Callable[[Any], object]

# Experiments, look-aheads and searches can be slow, and must not block other tasks.
_THREAD_COUNT = 8

_logger = get_logger(__name__)


class BackgroundExecutor:
    """Runs tasks on background threads, and delivers their results to the GUI thread.

    Call its methods on the GUI thread. `post_call` is `Workspace.post_call`.
    """

    def __init__(self, post_call: Callable[..., None]) -> None:
        self._post_call = post_call
        self._active_tasks: set[Task[Any]] = set()
        self._is_closed = False
        self._last_preview_errors: dict[str, str] = {}  # Error messages, keyed by task label.
        self._general_pool = ThreadPoolExecutor(_THREAD_COUNT, "Sparse Life background")
        # glibc retains freed memory per thread, so recurring tasks share one thread.
        self._routine_pool = ThreadPoolExecutor(1, "Sparse Life routine")

    def submit_task(
        self,
        function: Callable[[], Any],
        on_result: ResultCallback,
        on_error: Callable[[str], object],
        *,
        label: str,
        is_routine: bool,
        is_preview: bool,
    ) -> Task[Any]:
        """Run `function` on a background thread. See `Workspace.run_in_background`."""
        task = Task(lambda: precompute_metrics(function()))

        def deliver_result(future: Future[Any]) -> None:
            self._active_tasks.discard(task)
            if task.is_cancelled:
                return
            if error := future.exception():
                on_error(format_error_message(error))
            on_result(None if error else future.result())

        if not self._is_closed:
            self._active_tasks.add(task)
            task.future.add_done_callback(partial(self._log_task_error, label, is_preview))
            task.future.add_done_callback(partial(self._post_call, deliver_result))
            task.start(self._routine_pool if is_routine else self._general_pool)
        return task

    def submit_cleanup(self, function: Callable[[], object]) -> None:
        """Run `function` on a background thread. It cannot be cancelled, and has no result."""
        future = self._general_pool.submit(function)
        future.add_done_callback(partial(self._log_task_error, "Cleaning up", False))

    def close(self) -> None:
        """Cancel all active tasks without waiting for them, and start no new ones."""
        self._is_closed = True
        for task in self._active_tasks:
            task.cancel()

    def join_threads(self) -> None:
        """Wait for all background threads to exit. Call `close` first."""
        self._general_pool.shutdown()
        self._routine_pool.shutdown()

    def _log_task_error(self, label: str, is_preview: bool, future: Future[Any]) -> None:
        """Log the exception of `future`, if any. It can run on any thread, even after `close`."""
        if (error := future.exception()) is None:
            return
        is_frequent = is_preview
        if is_preview and not isinstance(error, CancelledError):
            is_frequent = self._last_preview_errors.get(label) == str(error)
            self._last_preview_errors[label] = str(error)
        log_error(_logger, label, error, is_frequent=is_frequent)
