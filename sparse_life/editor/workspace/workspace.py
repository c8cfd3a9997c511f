"""The open tabs, with the commands and background tasks that act on them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from ...errors import ArgumentError, quote_text
from ...pattern import Pattern
from ...runtime.tasks import Task
from ...simulation import Simulation
from .. import document_io
from ..editor import Editor
from ..model.render_preparation import precompute_metrics
from ..snapshot import Notification, Snapshot
from ..viewport.view import DocumentView, ViewOptions
from .background import BackgroundExecutor, ResultCallback
from .command import Command
from .document_worker import DocumentWorker, EditorRequest
from .signals import Signal
from .tab import Tab


class Workspace:
    """The open tabs, and the view options and commands that they share.

    It belongs to the GUI thread, which emits all its signals, and which waits for other threads
    only in `close`. Other threads may call only `post_call` and `post_notification`. Those pass a
    function to `post_callback`, which must be thread-safe and queue it for the GUI thread.
    """

    def __init__(
        self,
        post_callback: Callable[[Callable[[], None]], object],
        commands: Iterable[Command] = (),
    ) -> None:
        self.snapshot_changed: Signal[[Snapshot]] = Signal()  # For the active tab only.
        self.view_changed: Signal[[]] = Signal()  # A camera or `options` has changed.
        self.tabs_changed: Signal[[]] = Signal()  # `tabs` or any tab's snapshot has changed.
        self.tab_about_to_switch: Signal[[]] = Signal()  # Before `active_tab` changes.
        self.tab_switched: Signal[[]] = Signal()  # After `active_tab` changes.
        self.notification_posted: Signal[[Notification]] = Signal()
        self.commands: dict[str, Command] = {}
        self.add_commands(commands)
        self.options = ViewOptions()
        self.is_closed = False
        self._post_callback = post_callback
        self.active_tab = self._create_tab(None)
        self.tabs = [self.active_tab]
        # The `LatestTaskRunner`s that are waiting for a kernel to compile.
        self.compiling_task_runners: set[object] = set()
        self._background_executor = BackgroundExecutor(self.post_call)

    # Tabs

    @property
    def worker(self) -> DocumentWorker:
        return self.active_tab.worker

    @property
    def view(self) -> DocumentView:
        return self.active_tab.view

    @property
    def snapshot(self) -> Snapshot:
        return self.active_tab.view.snapshot

    @property
    def is_up_to_date(self) -> bool:
        return self.active_tab.is_up_to_date

    def open_tab(self, initial_simulation: Simulation | None = None) -> Tab:
        """Open and activate a tab that contains `initial_simulation`, or else an empty board.

        The tab copies the current view's camera.
        """
        tab = self._create_tab(initial_simulation)
        tab.view.camera = self.view.camera
        self.tabs.append(tab)
        self.activate_tab(tab)
        return tab

    def _create_tab(self, initial_simulation: Simulation | None) -> Tab:
        return Tab(
            initial_simulation,
            post_call=self.post_call,
            post_notification=self.post_notification,
            on_view_changed=self.view_changed.emit,
            on_snapshot_displayed=self._emit_snapshot_signals,
        )

    def _emit_snapshot_signals(self, tab: Tab) -> None:
        if tab is self.active_tab:
            self.snapshot_changed.emit(tab.view.snapshot)
        self.tabs_changed.emit()

    def open_empty_tab(self) -> None:
        """Open a tab with an empty, unbounded board under the rule of the active tab."""
        self.open_tab(
            Simulation(Pattern(), self.snapshot.simulation.rule.to_unbounded())
        ).view.fit_camera()

    def duplicate_tab(self) -> None:
        """Copy the active tab, with its timeline and view but without its file."""
        source_tab = self.active_tab

        def open_duplicate(_: object) -> None:
            snapshot = source_tab.latest_snapshot
            tab = self.open_tab(snapshot.simulation)
            tab.linked_tab = source_tab
            source_tab.linked_tab = source_tab.linked_tab or tab

            def copy_bookmarks(_: object) -> None:
                tab.view.bookmarks = source_tab.view.bookmarks.copy()

            def restore_timeline(editor: Editor) -> None:
                document_io.restore_document(
                    editor, snapshot.latest_event, snapshot.simulation, snapshot.last_generation
                )
                editor.document.restore_modified_flags(
                    snapshot.is_modified, has_run_since_saved=False
                )
                editor.document.display_name = f"{snapshot.short_name.removesuffix(' copy')} copy"

            self.submit_action(restore_timeline, on_success=copy_bookmarks)

        # The empty request makes the copy wait for the edits that are already queued.
        self.submit_action(lambda editor: None, on_success=open_duplicate)

    def get_tab_title(self, tab: Tab) -> str:
        """Return the title of `tab`, with a number if an earlier tab has the same title."""
        title = tab.view.snapshot.title
        earlier_tabs = self.tabs[: self.tabs.index(tab)]
        duplicate_count = sum(
            other_tab.view.snapshot.title.lstrip("*") == title.lstrip("*")
            for other_tab in earlier_tabs
        )
        return f"{title} {duplicate_count + 1}" if duplicate_count else title

    def cycle_tabs(self, offset: int) -> None:
        self.activate_tab(self.tabs[(self.tabs.index(self.active_tab) + offset) % len(self.tabs)])

    def activate_tab(self, tab: Tab) -> None:
        self.tab_about_to_switch.emit()
        tab.view.pointer_pixel = self.view.pointer_pixel
        self.active_tab = tab
        self.tab_switched.emit()
        self.snapshot_changed.emit(self.snapshot)
        self.view_changed.emit()
        self.tabs_changed.emit()

    def close_tab(self, tab: Tab) -> None:
        """Close `tab`. If it is the only tab, it is replaced by an empty one."""
        if len(self.tabs) == 1:
            self.open_tab()
        index = self.tabs.index(tab)
        self.tabs.remove(tab)
        for other_tab in self.tabs:
            other_tab.linked_tab = None if other_tab.linked_tab is tab else other_tab.linked_tab
        self.activate_tab(
            self.tabs[min(index, len(self.tabs) - 1)] if tab is self.active_tab else self.active_tab
        )
        self._background_executor.submit_cleanup(tab.worker.close)

    @property
    def drawing_state(self) -> int:
        """The state that the user selected, or 1 if the active tab's rule has no such state."""
        state = self.options.drawing_state
        return state if state < self.snapshot.simulation.rule.states else 1

    def set_options(self, **changes: Any) -> None:
        self.options = replace(self.options, **changes)
        self.view_changed.emit()

    # Commands

    def add_commands(self, commands: Iterable[Command]) -> None:
        self.commands |= {command.name: command for command in commands}

    def execute_command(self, name: str) -> None:
        if name not in self.commands:
            raise ArgumentError(f"there is no command {quote_text(name)}")
        self.commands[name].action(self)

    # Communication with other threads

    def submit_action(
        self,
        action: Callable[[Editor], Any],
        progress_label: str = "",
        *,
        error_prefix: str = "",
        on_success: ResultCallback | None = None,
        must_finish: bool = False,
        tab: Tab | None = None,
    ) -> int:
        """Queue `action` for the worker thread of `tab`, or else of the active tab.

        Return the request's sequence number. The other arguments are those of `EditorRequest`,
        except that `on_success` runs on the GUI thread.
        """
        post_result = partial(self.post_call, on_success) if on_success else None
        return (tab or self.active_tab).worker.submit_request(
            EditorRequest(action, progress_label, error_prefix, post_result, must_finish)
        )

    def cancel_active_work(self) -> None:
        """Stop the active tab's playback, and cancel its cancellable requests."""
        self.worker.cancel(self.snapshot.progress_status)

    def run_in_background(
        self,
        function: Callable[[], Any],
        on_result: ResultCallback,
        error_handler: str | Callable[[str], object] = "Something went wrong",
        *,
        label: str,
        is_routine: bool = False,
        is_preview: bool = False,
    ) -> Task[Any]:
        """Run `function` on a background thread, and call `on_result` on the GUI thread.

        If `function` raises, `error_handler` receives the error message, and then `on_result`
        receives None. If `error_handler` is a string, it is the prefix of an error notification. If
        the task is cancelled, neither is called. All tasks with `is_routine` share one thread.

        `label` names the task in the log. A task with `is_preview` can restart at each pointer
        movement, so its cancellations and repeated failures are logged at DEBUG.
        """

        def report_error(message: str) -> None:
            if isinstance(error_handler, str):
                notification = Notification(f"{error_handler}: {message}", is_error=True)
                self.notification_posted.emit(notification)
            else:
                error_handler(message)

        return self._background_executor.submit_task(
            function,
            on_result,
            report_error,
            label=label,
            is_routine=is_routine,
            is_preview=is_preview,
        )

    def post_notification(self, notification: Notification) -> None:
        """Queue `notification` for display. Any thread may call this."""
        self.post_call(self.notification_posted.emit, notification)

    def post_call(self, function: Callable[..., object], *arguments: object) -> None:
        """Queue `function(*arguments)` for the GUI thread. Any thread may call this.

        The call is dropped if the workspace has closed.
        """

        def call_if_open() -> None:
            if not self.is_closed:
                function(*arguments)

        precompute_metrics(arguments)
        self._post_callback(call_if_open)

    def close(self) -> None:
        """Wait for requests that must finish, such as saves, and cancel all other tasks."""
        self.is_closed = True
        self._background_executor.close()
        for tab in self.tabs:
            tab.worker.close()
        self._background_executor.join_threads()
