"""One execution of a script in the window.

The script works on a copy of the workspace's state. Each `UpdateRequest` commits that state, and so
does the end of the script, for any reason.

The script locks each tab that it makes current, until it ends. The user's edits to a locked tab are
rejected, so they never conflict with a commit. Other tabs stay editable.
"""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from ...errors import ExecutionError
from ...runtime.log import get_logger, log_error
from ...runtime.progress import (
    CancelledError,
    add_checkpoint_callback,
    set_progress_callback,
)
from ...runtime.tasks import Task, wait_cancellable
from ...runtime.throttle import Throttle
from ...scripts import protocol
from ...scripts.process import ScriptProcess
from ...scripts.protocol import (
    Response,
    ScriptExit,
    ScriptSource,
    ScriptView,
    TabState,
    WorkspaceState,
)
from ...simulation import Simulation
from ...states import States
from ..editor import Editor
from ..model.render_preparation import precompute_metrics
from ..model.timeline import TimelineEvent
from ..playback import speed
from ..snapshot import ProgressStatus, Snapshot
from ..viewport.camera import MAX_ZOOM, MIN_ZOOM
from .background import ResultCallback
from .tab import Tab
from .workspace import Workspace

_UNDO_LABEL = "Script"
_TASK_LABEL = "Running a script"
_POLL_INTERVAL_SECONDS = 0.02
_PROGRESS_INTERVAL_SECONDS = 0.3
_CURSOR_NAMES = {"draw": "Draw", "pick": "Pick", "select": "Select", "move": "Move"}
_NOTIFICATIONS = protocol.SetClipboardMessage, protocol.InputCaptureMessage

_logger = get_logger(__name__)


class ScriptFrontend(Protocol):
    """The window's interface for a script. All methods are called on the GUI thread."""

    def handle_message(self, message: object) -> None: ...

    def handle_request(self, request: object, on_response: ResultCallback) -> None: ...

    def dispatch_event(self, event: str) -> None: ...

    def close_tab(self, tab: Tab) -> None: ...

    def on_script_finished(self, script_exit: ScriptExit) -> None:
        """Handle the end of the script. Its changes are committed, and its tabs are unlocked."""


class ScriptExecution:
    """Runs one script, and commits its changes to the workspace.

    `start` and `stop` are called on the GUI thread. A background thread exchanges messages with the
    script's process, and posts calls to the GUI thread, which submits commits to the tabs' worker
    threads.
    """

    def __init__(
        self, workspace: Workspace, process: ScriptProcess, frontend: ScriptFrontend
    ) -> None:
        self._workspace = workspace
        self._process = process
        self._frontend = frontend
        self.is_stopping = False
        self._task: Task[Any] | None = None
        self._script_exit = ScriptExit(None)
        self._end_callbacks: list[Callable[[], object]] = []
        self._progress_throttle = Throttle(_PROGRESS_INTERVAL_SECONDS)
        self._pending_status: protocol.StatusMessage | None = None
        # The latest state, with every board included.
        self._current_state = WorkspaceState([], 0, {})
        self._applied_options: dict[str, int | str] = {}
        self._active_tab_id = 0
        # These are keyed by `TabState.tab_id`.
        self._tabs_by_id: dict[int, Tab] = {}
        self._initial_tab_states: dict[
            int, TabState
        ] = {}  # No entry for a tab that the script opened.
        self._committed_tab_states: dict[int, TabState] = {}
        self._acquired_tab_states: dict[
            int, TabState
        ] = {}  # Kept until the script confirms `LockTabRequest`.
        self._initial_events: dict[int, TimelineEvent] = {}
        self._script_views: dict[int, ScriptView] = {}  # As the script last sent or received them.

    def start(self, script: ScriptSource, tab: Tab) -> None:
        """Run `script` with `tab` as its current layer, after the tab's queued requests."""
        self._tabs_by_id = {id(open_tab): open_tab for open_tab in self._workspace.tabs}
        self._active_tab_id = id(tab)
        self._lock_tab(tab)
        run_script = partial(self._run_script, script)
        self._task = self._workspace.run_in_background(
            run_script, lambda _: None, "Cannot run the script", label=_TASK_LABEL
        )
        self._task.future.add_done_callback(
            partial(self._workspace.post_call, self._finish_execution)
        )

    def stop(self, on_end: Callable[[], object] | None = None) -> None:
        """Interrupt the script. Call `on_end` on the GUI thread once its changes are committed."""
        self.is_stopping = True
        if on_end:
            self._end_callbacks.append(on_end)

    # The following methods run on a background thread.

    def _run_script(self, script: ScriptSource) -> None:
        self._progress_throttle.set_delay(_PROGRESS_INTERVAL_SECONDS)
        self._script_exit = ScriptExit(None, was_stopped=True)
        with add_checkpoint_callback(self._handle_checkpoint):
            try:
                self._call_on_gui_thread(self._create_initial_state)
            except CancelledError:
                return
            self._script_exit = self._process.run_script(
                script, self._current_state, self._handle_message
            )
        if self._script_exit.workspace_state:
            self._store_state(self._script_exit.workspace_state)

    def _handle_checkpoint(self) -> None:
        if self.is_stopping:
            raise CancelledError
        if self._progress_throttle.try_start_work():
            self._workspace.post_call(self._show_progress)

    def _call_on_gui_thread(self, function: Callable[[ResultCallback], object]) -> Any:
        """Call `function` on the GUI thread, and return the value it passes to its callback."""
        result: Future[Any] = Future()
        self._workspace.post_call(function, result.set_result)
        while not result.done():
            wait_cancellable([result], _POLL_INTERVAL_SECONDS)
        return result.result()

    def _handle_message(self, message: object) -> None:
        if isinstance(message, protocol.StatusMessage):  # A loop may send thousands.
            was_pending = self._pending_status is not None
            self._pending_status = message
            if not was_pending:
                self._workspace.post_call(self._show_status)
        elif isinstance(message, _NOTIFICATIONS):
            self._workspace.post_call(self._frontend.handle_message, message)
        else:
            self._process.send_message(Response(self._handle_request(message)))

    def _handle_request(self, request: object) -> object:
        match request:
            case protocol.UpdateRequest(state, event):
                self._store_state(state)
                return self._call_on_gui_thread(
                    partial(self._apply_update, self._current_state, event)
                )
            case protocol.LockTabRequest(tab_id):
                return self._call_on_gui_thread(partial(self._acquire_tab, tab_id))
            case protocol.InitialBoardRequest(tab_id):
                latest_event = self._initial_events[tab_id]
                return latest_event.find_last_edit(latest_event.first_generation)
        return self._call_on_gui_thread(partial(self._frontend.handle_request, request))

    def _store_state(self, state: WorkspaceState) -> None:
        """Store `state`, filling in the boards that it omits because they are unchanged."""
        boards = {tab.tab_id: tab.simulation for tab in self._current_state.tabs}
        for tab in state.tabs:
            if tab.is_locked and (
                acquired_state := self._acquired_tab_states.pop(tab.tab_id, None)
            ):
                self._initial_tab_states[tab.tab_id] = self._committed_tab_states[tab.tab_id] = (
                    acquired_state
                )
                boards[tab.tab_id] = acquired_state.simulation
        tabs = [replace(tab, simulation=tab.simulation or boards[tab.tab_id]) for tab in state.tabs]
        with set_progress_callback(None):
            self._current_state = precompute_metrics(replace(state, tabs=tabs))

    # The following methods run on the GUI thread.

    def _lock_tab(self, tab: Tab) -> None:
        if tab.stop_script is None:
            tab.stop_script = self.stop
            self._workspace.submit_action(_lock_document, tab=tab)

    def _get_locked_tabs(self) -> list[Tab]:
        return [tab for tab in self._workspace.tabs if tab.stop_script]

    def _get_open_tab(self, tab_id: int) -> Tab | None:
        tab = self._tabs_by_id.get(tab_id)
        return tab if tab in self._workspace.tabs else None

    def _call_when_idle(self, tabs: list[Tab], callback: Callable[[], object]) -> None:
        """Call `callback` once each of `tabs` has completed its queued requests."""
        busy_tabs = [
            tab
            for tab in tabs
            if tab in self._workspace.tabs and tab.is_request_pending(tab.worker.sent_request_count)
        ]
        if busy_tabs:
            wait_for_remaining_tabs = partial(self._call_when_idle, busy_tabs[1:], callback)
            self._workspace.submit_action(
                lambda editor: None,
                on_success=lambda _: wait_for_remaining_tabs(),
                tab=busy_tabs[0],
            )
        else:
            callback()

    def _read_tab(self, tab_id: int) -> TabState:
        """Return the current state of the tab `tab_id`, and record its timeline and view."""
        tab = self._tabs_by_id[tab_id]
        state = _create_tab_state(tab)
        self._initial_events[tab_id] = tab.latest_snapshot.latest_event
        self._script_views[tab_id] = replace(state.view)
        return state

    def _create_initial_state(self, callback: ResultCallback) -> None:
        def read_tabs() -> None:
            self._applied_options = _get_options(self._workspace)
            tab_states = list(map(self._read_tab, self._tabs_by_id))
            self._initial_tab_states = {state.tab_id: state for state in tab_states}
            self._committed_tab_states = self._initial_tab_states.copy()
            self._current_state = WorkspaceState(
                tab_states, list(self._tabs_by_id).index(self._active_tab_id), self._applied_options
            )
            callback(None)

        self._call_when_idle(self._get_locked_tabs(), read_tabs)

    def _acquire_tab(self, tab_id: int, callback: ResultCallback) -> None:
        """Lock the tab `tab_id`, and pass its state to `callback`, or None if it is closed."""

        def read_tab() -> None:
            current_state = self._read_tab(tab_id)
            initial_state = self._initial_tab_states[tab_id]
            was_renamed = self._committed_tab_states[tab_id].name != initial_state.name
            self._acquired_tab_states[tab_id] = (
                replace(current_state, name=initial_state.name) if was_renamed else current_state
            )
            is_board_unchanged = current_state.simulation is initial_state.simulation
            callback(
                replace(current_state, simulation=None) if is_board_unchanged else current_state
            )

        if tab := self._get_open_tab(tab_id):
            self._lock_tab(tab)
            self._call_when_idle([tab], read_tab)
        else:
            callback(None)

    def _show_progress(self) -> None:
        assert self._task
        for tab in self._get_locked_tabs():
            tab.show_script_activity(ProgressStatus(_TASK_LABEL, self._task.progress, self._task))

    def _show_status(self) -> None:
        status = self._pending_status
        self._pending_status = None
        self._frontend.handle_message(status)

    def _apply_update(self, state: WorkspaceState, event: str, callback: ResultCallback) -> None:
        def send_response() -> None:
            if event:
                self._frontend.dispatch_event(event)
            view = self._script_views[self._active_tab_id] = _get_view(
                self._tabs_by_id[self._active_tab_id]
            )
            callback(view)

        self._call_when_idle(self._commit_state(state), send_response)

    def _commit_state(self, state: WorkspaceState) -> list[Tab]:
        """Apply `state` to the workspace. Return the tabs for which a commit has been queued."""
        changed_tabs = []
        for tab_state in state.tabs:
            previous_state = self._committed_tab_states.get(tab_state.tab_id)
            if not previous_state or _has_changed(previous_state, tab_state):
                changed_tabs.append(self._commit_tab(tab_state))
            if tab := self._get_open_tab(tab_state.tab_id):
                self._move_view(tab, tab_state)
        self._arrange_tabs(state)
        changed_options = dict(state.options.items() - self._applied_options.items())
        self._applied_options = state.options
        _set_options(self._workspace, changed_options)
        return changed_tabs

    def _commit_tab(self, state: TabState) -> Tab:
        """Queue a commit of `state`, in a new tab if the script added it or the user closed it."""
        assert state.simulation
        tab_id = state.tab_id
        if not (tab := self._get_open_tab(tab_id)):
            empty_board = Simulation(States(), state.simulation.rule)
            tab = self._tabs_by_id[tab_id] = self._workspace.open_tab(empty_board)
            self._active_tab_id = tab_id
            self._initial_tab_states.pop(tab_id, None)
            self._committed_tab_states.pop(tab_id, None)
        self._lock_tab(tab)
        initial_state = self._initial_tab_states.get(tab_id)
        commit_document = partial(
            _commit_document, initial_state, self._committed_tab_states.get(tab_id), state
        )
        self._workspace.submit_action(
            commit_document, error_prefix="Cannot apply the script's changes", tab=tab
        )
        self._committed_tab_states[tab_id] = state
        return tab

    def _arrange_tabs(self, state: WorkspaceState) -> None:
        """Close the tabs that the script added and then deleted, and apply its tab order."""
        workspace = self._workspace
        tab_ids = [tab.tab_id for tab in state.tabs]
        for tab_id in self._tabs_by_id.keys() - self._initial_tab_states.keys() - set(tab_ids):
            if tab := self._get_open_tab(tab_id):
                workspace.close_tab(tab)
            del self._tabs_by_id[tab_id]
            self._committed_tab_states.pop(tab_id, None)
        ordered_tabs = list(filter(None, map(self._get_open_tab, tab_ids)))
        workspace.tabs[:] = ordered_tabs + [
            tab for tab in workspace.tabs if tab not in ordered_tabs
        ]
        workspace.tabs_changed.emit()
        active_tab_id = tab_ids[state.active_tab_index]
        if active_tab_id != self._active_tab_id and (tab := self._get_open_tab(active_tab_id)):
            workspace.activate_tab(tab)
        self._active_tab_id = active_tab_id

    def _move_view(self, tab: Tab, state: TabState) -> None:
        view = state.view
        previous_view = self._script_views.get(state.tab_id)
        if not previous_view or view.centre != previous_view.centre:
            tab.view.centre_on_cell(*view.centre)
        if not previous_view or view.zoom != previous_view.zoom:
            zoom = min(max(view.zoom, MIN_ZOOM), MAX_ZOOM)
            tab.view.move_camera(replace(tab.view.camera, zoom=zoom))
        if (
            view.is_fit_requested
            and state.simulation
            and not (previous_view and previous_view.is_fit_requested)
        ):
            tab.view.fit_camera(state.simulation.states.bounds)
        self._script_views[state.tab_id] = replace(view)

    def _finish_execution(self, future: Future[Any]) -> None:
        if future.exception() is None:  # Otherwise the background executor has logged it.
            _log_script_exit(self._script_exit)
        if self._script_exit.workspace_state:
            self._commit_state(self._current_state)
        locked_tabs = self._get_locked_tabs()
        for tab in locked_tabs:
            tab.show_script_activity(None)
            self._workspace.submit_action(lambda editor: editor.document.unlock(), tab=tab)
        self._call_when_idle(locked_tabs, self._notify_end)

    def _notify_end(self) -> None:
        for tab in self._get_locked_tabs():
            tab.stop_script = None
        for tab_id in self._initial_tab_states.keys() - {
            tab.tab_id for tab in self._current_state.tabs
        }:
            if deleted_tab := self._get_open_tab(tab_id):
                self._frontend.close_tab(deleted_tab)
        self._frontend.on_script_finished(self._script_exit)
        for callback in self._end_callbacks:
            callback()


def _log_script_exit(script_exit: ScriptExit) -> None:
    if script_exit.was_stopped:
        log_error(_logger, _TASK_LABEL, CancelledError())
    elif script_exit.error_message:
        log_error(_logger, _TASK_LABEL, ExecutionError(" ".join(script_exit.error_message.split())))


def _lock_document(editor: Editor) -> None:
    """Stop playback and lock the document. This runs on the tab's worker thread."""
    editor.player.stop()
    editor.document.lock()


def _has_changed(old_state: TabState, new_state: TabState) -> bool:
    """Return True if `old_state` and `new_state` differ in anything but the view."""
    return old_state.simulation is not new_state.simulation or any(
        getattr(old_state, name) != getattr(new_state, name)
        for name in ("selection", "name", "step_size", "is_replaced", "saved_path")
    )


def _commit_document(
    initial_state: TabState | None, previous_state: TabState | None, state: TabState, editor: Editor
) -> None:
    """Replace the script's undo step with one that leads from `initial_state` to `state`.

    `previous_state` is the state of the last commit. Both it and `initial_state` are None for a tab
    that the script opened. This runs on the tab's worker thread.
    """
    is_selection_unchanged = previous_state and state.selection == previous_state.selection
    selection = editor.selection if is_selection_unchanged else state.selection
    with editor.document.amend_undo_step():
        is_board_unchanged = initial_state and state.simulation is initial_state.simulation
        simulation = editor.simulation if is_board_unchanged else state.simulation
        assert simulation
        is_renamed = not initial_state or state.name != initial_state.name
        has_new_path = initial_state and state.saved_path not in ("", initial_state.path)
        if state.is_replaced or is_renamed or has_new_path:
            editor.document.start_new_timeline(_UNDO_LABEL, simulation)
            editor.document.detach_from_file("" if state.name == "untitled" else state.name)
            editor.set_selection(selection)
        else:
            editor.set_board(_UNDO_LABEL, simulation, selection, state.has_only_advanced)
        if state.saved_path:
            editor.document.attach_file(Path(state.saved_path))
    if state.step_size != (previous_state.step_size if previous_state else 1):
        editor.player.set_speed(
            *speed.convert_step_to_speed(state.step_size, editor.player.speed_level)
        )


def _get_view(tab: Tab) -> ScriptView:
    camera = tab.view.camera
    return ScriptView(camera.centre, camera.zoom, (camera.width, camera.height))


def _get_layer_name(snapshot: Snapshot) -> str:
    if snapshot.path:
        return snapshot.path.name
    return snapshot.display_name or snapshot.simulation.name or "untitled"


def _create_tab_state(tab: Tab) -> TabState:
    snapshot = tab.latest_snapshot
    return TabState(
        id(tab),
        snapshot.simulation,
        snapshot.selection,
        _get_view(tab),
        _get_layer_name(snapshot),
        str(snapshot.path or ""),
        speed.compute_step_size(snapshot.speed_level, snapshot.step_unit),
        has_history=snapshot.simulation.generation > snapshot.first_generation,
    )


def _get_options(workspace: Workspace) -> dict[str, int | str]:
    return {
        "cursor": _CURSOR_NAMES.get(workspace.options.tool, "Draw"),
        "drawingstate": workspace.drawing_state,
        "showgrid": int(workspace.options.shows_grid),
        "autofit": int(workspace.view.is_following),
    }


def _set_options(workspace: Workspace, options: dict[str, int | str]) -> None:
    if (tool := str(options.get("cursor")).lower()) in _CURSOR_NAMES:
        workspace.set_options(tool=tool)
    if state := max(int(options.get("drawingstate", 0)), 0):
        workspace.set_options(drawing_state=state)
    if "showgrid" in options:
        workspace.set_options(shows_grid=bool(options["showgrid"]))
    if "autofit" in options:
        workspace.view.set_following(bool(options["autofit"]))
