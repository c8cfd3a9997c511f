"""One open document: its worker thread, its view, and the snapshots that pass between them."""

import threading
from collections.abc import Callable
from dataclasses import replace

from ...simulation import Simulation
from ..model.file_status import FileCheck, FileStatus
from ..snapshot import Notification, ProgressStatus, Snapshot
from ..viewport.view import DocumentView
from .document_worker import DocumentWorker


class Tab:
    """A document's `worker` and `view`. Use its public members on the GUI thread.

    The worker thread calls `post_call` and `post_notification`, which are those of `Workspace`.
    The GUI thread calls `on_view_changed` and `on_snapshot_displayed`.
    """

    def __init__(
        self,
        initial_simulation: Simulation | None,
        *,
        post_call: Callable[[Callable[[], object]], None],
        post_notification: Callable[[Notification], None],
        on_view_changed: Callable[[], object],
        on_snapshot_displayed: Callable[[Tab], object],
    ) -> None:
        self._post_call = post_call
        self._on_snapshot_displayed = on_snapshot_displayed
        self._delivery_posted_event = threading.Event()
        # The tab that this one is a duplicate of, or else this one's first duplicate.
        self.linked_tab: Tab | None = None
        self.worker = DocumentWorker(self._receive_snapshot, post_notification, initial_simulation)
        self._latest_snapshot = self.displayed_snapshot = self.worker.initial_snapshot
        # Set while a script has locked the tab. It stops the script, and then calls its argument.
        self.stop_script: Callable[[Callable[[], object]], None] | None = None
        self._script_progress: ProgressStatus | None = None
        self._file_check: FileCheck | None = None
        self.view = DocumentView(self._latest_snapshot, on_view_changed)

    @property
    def latest_snapshot(self) -> Snapshot:
        """The worker's most recent snapshot, which may not be displayed yet."""
        return self._latest_snapshot

    @property
    def is_up_to_date(self) -> bool:
        """True if the view's snapshot includes the result of every submitted request."""
        return self.view.snapshot.completed_request_count == self.worker.sent_request_count

    @property
    def file_status(self) -> FileStatus:
        """The status of the tab's file, or UNKNOWN if it was not checked since the last save."""
        check = self._file_check
        if (
            check
            and check.path == self.displayed_snapshot.path
            and check.expected_digest == self.displayed_snapshot.file_digest
        ):
            return check.status
        return FileStatus.UNKNOWN

    @property
    def title_suffix(self) -> str:
        return f" ({self.file_status.value} on disk)" if self.file_status.is_outdated else ""

    def set_file_check(self, check: FileCheck) -> None:
        previous_suffix = self.title_suffix
        self._file_check = check
        if self.title_suffix != previous_suffix:
            self._deliver_snapshot()

    def is_request_pending(self, request_number: int) -> bool:
        """Return True if the request `request_number` is still queued or running."""
        return self._latest_snapshot.completed_request_count < request_number

    def show_script_activity(self, progress_status: ProgressStatus | None) -> None:
        """Display a script's `progress_status` whenever the worker reports no progress."""
        self._script_progress = progress_status
        self._deliver_snapshot()

    def _receive_snapshot(self, snapshot: Snapshot) -> None:
        """Store `snapshot`, and post a delivery unless one is pending. Worker thread only."""
        self._latest_snapshot = snapshot
        if not self._delivery_posted_event.is_set():
            self._delivery_posted_event.set()
            self._post_call(self._deliver_snapshot)

    def _deliver_snapshot(self) -> None:
        """Pass the latest snapshot to the view. GUI thread only."""
        self._delivery_posted_event.clear()
        snapshot = self.displayed_snapshot = self._latest_snapshot
        if self._script_progress and not snapshot.progress_status:
            snapshot = replace(snapshot, progress_status=self._script_progress)
        self.view.set_snapshot(snapshot)
        self._on_snapshot_displayed(self)
