"""A document's worker thread, which owns the editor and runs requests between playback slices."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from ...compiler.precompile_workers import notify_before_compile
from ...errors import MemoryLimitError
from ...runtime.log import format_error_message, get_logger, log_error
from ...runtime.progress import CancelledError, set_progress_callback
from ...runtime.tasks import Task
from ...runtime.throttle import Throttle
from ...simulation import Simulation
from ...values.formatters import format_integer
from ..editor import Editor
from ..model.render_preparation import precompute_metrics
from ..playback.player import TimelineStartError
from ..snapshot import Notification, ProgressStatus, Snapshot, create_snapshot

_PROGRESS_DELAY_SECONDS = 0.3
_PROGRESS_INTERVAL_SECONDS = 0.1
_PLAYBACK_LABEL = "Running"
_PLAYBACK_ERROR_PREFIX = "The run stopped"
_FIND_PREDECESSOR_ACTION = "Find a Possible Past", "predecessor"

_logger = get_logger(__name__)


@dataclass(frozen=True)
class EditorRequest:
    """An `action` to run on the worker thread, and how to report its progress and result."""

    action: Callable[[Editor], Any]
    progress_label: str = ""  # Set for a slow request. Only labelled requests can be cancelled.
    error_prefix: str = ""  # The start of the error message if `action` raises.
    on_success: Callable[[Any], None] | None = None  # Receives the result on the worker thread.
    must_finish: bool = False  # If True, it can be cancelled only while its progress is displayed.


def describe_error(error: BaseException) -> str:
    """Return the message for `error`, with a hint if it is a MemoryLimitError."""
    hint = ". Control > Memory Limit changes it" if isinstance(error, MemoryLimitError) else ""
    return format_error_message(error) + hint


def _describe_seek(target_generation: int) -> str:
    return f"Going to generation {format_integer(target_generation)}"


def _cancel_playback(editor: Editor) -> None:
    if seek := editor.player.active_seek:
        log_error(_logger, _describe_seek(seek.target_generation), CancelledError())
    editor.player.stop()


class DocumentWorker:
    """A thread that owns an `Editor` and executes `EditorRequest`s in order.

    The GUI thread calls `submit_request` and `cancel`. `on_snapshot`, `on_notification`, each
    request's callbacks and all private methods run on the worker thread.
    """

    def __init__(
        self,
        on_snapshot: Callable[[Snapshot], None],
        on_notification: Callable[[Notification], None],
        initial_simulation: Simulation | None = None,
    ) -> None:
        self.sent_request_count = self._completed_request_count = 0
        self._on_snapshot = on_snapshot
        self._notification_callback = on_notification
        self._editor = Editor(
            lambda text: self._on_notification(Notification(text, is_error=False)),
            initial_simulation,
        )
        self._request_queue: SimpleQueue[tuple[EditorRequest, Task[Any]]] = SimpleQueue()
        self._cancellable_tasks: set[Task[Any]] = set()
        self._progress_throttle = Throttle(_PROGRESS_INTERVAL_SECONDS)
        self._is_closing = False
        self.initial_snapshot = create_snapshot(self._editor, None, 0)
        self._thread = threading.Thread(
            target=self._serve_requests, name="Sparse Life worker", daemon=True
        )
        self._thread.start()

    def submit_request(self, request: EditorRequest) -> int:
        """Queue `request`, from the GUI thread, and return its sequence number.

        `Snapshot.completed_request_count` reaches that number once the request has finished.
        """

        def run_request() -> Any:
            self._editor.player.sync_document()
            result = request.action(self._editor)
            # No progress snapshot may be published until the floating cells are ready to render.
            with set_progress_callback(None):
                precompute_metrics((self._editor.floating_selection, self._editor.floating_clip))
            return precompute_metrics(result)

        def show_progress() -> None:
            self._show_progress(
                ProgressStatus(request.progress_label or "Working", task.progress, cancellable_task)
            )

        task: Task[Any] = Task(run_request, show_progress)
        cancellable_task = task if request.progress_label else None
        if cancellable_task and not request.must_finish:
            self._cancellable_tasks.add(task)
        self.sent_request_count += 1
        self._request_queue.put((request, task))
        return self.sent_request_count

    def cancel(self, displayed_progress: ProgressStatus | None = None) -> None:
        """Stop playback, and cancel the labelled requests that are not `must_finish`.

        The task of `displayed_progress`, which the user can see, is cancelled even if it is
        `must_finish`. The GUI thread calls this, and so does `close`.
        """
        for task in self._cancellable_tasks.copy():
            task.cancel()
        if displayed_progress and displayed_progress.task:
            displayed_progress.task.cancel()
        self.submit_request(EditorRequest(_cancel_playback))

    def close(self) -> None:
        """Call `cancel`, and wait for the thread to exit. Call this from any other thread."""
        self._is_closing = True
        self.cancel()
        self._thread.join()

    def show_status(self, text: str) -> None:
        """Show `text` instead of progress until the request or slice ends. Worker thread only."""
        self._progress_throttle.set_delay(math.inf)
        self._publish_snapshot(ProgressStatus(text, None))

    def _serve_requests(self) -> None:
        while not (self._is_closing and self._request_queue.empty()):
            try:
                self._process_request(
                    *self._request_queue.get(timeout=self._editor.player.get_idle_timeout())
                )
            except Empty:
                self._run_playback_slice()

    def _process_request(self, request: EditorRequest, task: Task[Any]) -> None:
        self._progress_throttle.set_delay(_PROGRESS_DELAY_SECONDS)
        has_succeeded = self._run_task(
            task,
            request.progress_label or request.error_prefix or "Editing",
            request.error_prefix,
            is_important=request.must_finish,
        )
        if request.must_finish and task.is_cancelled and not has_succeeded:
            self._on_notification(
                Notification(f"{request.error_prefix}: it was cancelled", True, is_important=True)
            )
        self._completed_request_count += 1
        self._publish_snapshot(self._get_seek_progress())
        if has_succeeded and request.on_success:
            request.on_success(task.future.result())

    def _run_playback_slice(self) -> None:
        player = self._editor.player
        previous_simulation = self._editor.simulation
        slice_task = Task(player.run_slice)
        self._cancellable_tasks.add(slice_task)
        if not self._run_task(slice_task, _PLAYBACK_LABEL, _PLAYBACK_ERROR_PREFIX):
            stop_playback = (
                partial(_cancel_playback, self._editor) if slice_task.is_cancelled else player.stop
            )
            self._run_task(Task(stop_playback), _PLAYBACK_LABEL, _PLAYBACK_ERROR_PREFIX)
        if self._editor.simulation is not previous_simulation or player.active_seek is None:
            self._publish_snapshot(self._get_seek_progress())
        elif progress_status := self._get_seek_progress():
            self._show_progress(progress_status)

    def _run_task(
        self, task: Task[Any], label: str, error_prefix: str, is_important: bool = True
    ) -> bool:
        """Run `task`, and return True on success.

        An error is logged with `label`, and reported to the user with `error_prefix`.
        """
        with notify_before_compile(self.show_status):
            task.run()
        self._cancellable_tasks.discard(task)
        self._progress_throttle.limit_delay(_PROGRESS_DELAY_SECONDS)
        if error := task.future.exception():
            is_pause = label == _PLAYBACK_LABEL and isinstance(error, CancelledError)
            log_error(_logger, label, error, is_frequent=is_pause)
        if error and not isinstance(error, CancelledError):
            error_message = describe_error(error)
            suggested_action = (
                _FIND_PREDECESSOR_ACTION if isinstance(error, TimelineStartError) else None
            )
            text = f"{error_prefix}: {error_message}" if error_prefix else error_message
            self._on_notification(Notification(text, True, is_important, suggested_action))
        if error:
            error.__traceback__ = None  # Its frames would keep the failed task's memory alive.
        return error is None

    def _get_seek_progress(self) -> ProgressStatus | None:
        seek = self._editor.player.active_seek
        if seek and time.perf_counter() - seek.start_time > _PROGRESS_DELAY_SECONDS:
            remaining_time = self._editor.player.remaining_time_text
            time_suffix = f": {remaining_time} at this pace" if remaining_time else ""
            return ProgressStatus(
                _describe_seek(seek.target_generation) + time_suffix, seek.progress
            )
        return None

    def _show_progress(self, progress_status: ProgressStatus) -> None:
        if self._progress_throttle.try_start_work():
            self._publish_snapshot(progress_status)

    def _on_notification(self, notification: Notification) -> None:
        self._notification_callback(
            notification._replace(document=self._editor.document.identity_token)
        )

    def _publish_snapshot(self, progress_status: ProgressStatus | None) -> None:
        self._on_snapshot(
            create_snapshot(self._editor, progress_status, self._completed_request_count)
        )
