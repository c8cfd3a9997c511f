"""Background tasks in which each request supersedes the previous one, such as previews."""

import time
from collections.abc import Callable
from typing import Any

from ...compiler.precompile_workers import notify_before_compile
from ...engines import set_thread_count
from ...runtime.progress import CancelledError, add_checkpoint_callback
from ...runtime.tasks import Task
from .background import ResultCallback
from .workspace import Workspace

# A superseded task may finish within this time, so a drag shows results.
_CANCEL_DELAY_SECONDS = 0.15


class LatestTaskRunner:
    """Runs one background task at a time, on one core, and reports errors to `on_error`.

    Call its methods on the GUI thread, which also runs `on_error` and each `on_result`. `label`
    names the tasks in the log.
    """

    def __init__(self, workspace: Workspace, label: str, on_error: Callable[[str], object]) -> None:
        self._workspace = workspace
        self._label = label
        self._on_error = on_error
        self._task: Task[Any] | None = None
        self._pending_request: tuple[Callable[[], Any], ResultCallback] | None = None
        self._deadline = 0.0

    def submit_task(self, function: Callable[[], Any], on_result: ResultCallback) -> None:
        """Queue `function` for a background thread, superseding earlier requests.

        `on_result` receives the result, unless that is None.
        """
        self._pending_request = function, on_result
        if self._task is None:
            self._start_next_task()

    def cancel(self) -> None:
        self._pending_request = None
        if self._task:
            self._task.cancel()

    def _set_compiling_state(self, is_compiling: bool) -> None:
        if is_compiling != (self in self._workspace.compiling_task_runners):
            self._workspace.compiling_task_runners ^= {self}
            self._workspace.view_changed.emit()

    def _start_next_task(self) -> None:
        self._task = None
        self._set_compiling_state(False)
        if self._pending_request is None:
            return
        (function, on_result) = self._pending_request
        self._pending_request = None
        self._deadline = time.perf_counter() + _CANCEL_DELAY_SECONDS

        def run_task() -> Any:
            with (
                set_thread_count(1),
                notify_before_compile(
                    lambda _: self._workspace.post_call(lambda: self._set_compiling_state(True))
                ),
                add_checkpoint_callback(self._cancel_if_superseded),
            ):
                return function()

        def report_error(error_message: str) -> None:
            if self._pending_request is None:
                self._on_error(error_message)

        self._task = self._workspace.run_in_background(
            run_task,
            lambda result: result is None or on_result(result),
            report_error,
            label=self._label,
            is_preview=True,
        )
        self._task.future.add_done_callback(
            lambda _: self._workspace.post_call(self._start_next_task)
        )

    def _cancel_if_superseded(self) -> None:
        """Raise CancelledError if a newer request is due. It runs on the background thread."""
        if self._pending_request is not None and time.perf_counter() > self._deadline:
            raise CancelledError


class AsyncCachedValue[Value]:
    """A value that is computed on a background thread, and recomputed when its key changes.

    Call its methods on the GUI thread, which also runs `on_ready`.
    """

    def __init__(self, workspace: Workspace, label: str, on_ready: Callable[[], object]) -> None:
        self._task_runner = LatestTaskRunner(workspace, label, lambda error_message: None)
        self._on_ready = on_ready
        self._requested_key: object = None
        self._cached_key: object = None
        self.cached_value: Value | None = None  # It may belong to an earlier key.

    def get_value(self, key: object, compute_value: Callable[[], Value | None]) -> Value | None:
        """Return the value for `key`, or None until it is ready or if `compute_value` failed."""
        if key != self._requested_key:
            self._requested_key = key
            self._task_runner.submit_task(lambda: (key, compute_value()), self._store_result)
        return self.cached_value if key == self._cached_key else None

    def clear(self) -> None:
        if self._requested_key is not None:
            self._task_runner.cancel()
        self._requested_key = self._cached_key = self.cached_value = None

    def _store_result(self, result: tuple[object, Value | None]) -> None:
        self._cached_key, self.cached_value = result
        self._on_ready()
