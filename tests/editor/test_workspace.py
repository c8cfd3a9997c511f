"""Tests of the workspace's tabs, commands and tasks, without Qt."""

import sys
import threading
from queue import SimpleQueue

import pytest
from helpers import GLIDER, translate_cells

from sparse_life import SparseLifeError, load
from sparse_life.editor.input.commands import create_editor_commands
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.runtime.progress import run_checkpoint


class FakeEventLoop:
    """A replacement for the window's event loop, with a workspace that posts calls to it."""

    def __init__(self):
        self.posted_calls = SimpleQueue()
        self.notification_texts = []
        self.workspace = Workspace(self.posted_calls.put, create_editor_commands())
        self.workspace.notification_posted.connect(
            lambda notification: self.notification_texts.append(notification.text)
        )

    def wait_until(self, condition):
        while not condition():
            self.posted_calls.get(timeout=60)()

    def execute_commands(self, *command_names):
        for name in command_names:
            self.workspace.execute_command(name)
        self.wait_until(lambda: self.workspace.is_up_to_date)
        return self.workspace.snapshot.simulation.pattern.cells()


@pytest.fixture
def event_loop():
    event_loop = FakeEventLoop()
    yield event_loop
    event_loop.workspace.close()


def run_until_cancelled():
    while True:
        run_checkpoint(0.5)


def test_commands_apply_to_active_tab(event_loop):
    workspace = event_loop.workspace
    first_tab = workspace.open_tab(load("glider"))
    assert event_loop.execute_commands("select all", "nudge right", "zoom out") == translate_cells(
        GLIDER, 1, 0
    )
    second_tab = workspace.open_tab(workspace.snapshot.simulation)
    assert event_loop.execute_commands(
        "undo", "select all", "nudge down", "zoom out"
    ) == translate_cells(GLIDER, 1, 1)
    assert first_tab.view.camera.zoom == second_tab.view.camera.zoom + 1
    workspace.close_tab(second_tab)
    assert event_loop.execute_commands("undo") == GLIDER
    with pytest.raises(SparseLifeError, match="no command 'fly'"):
        workspace.execute_command("fly")


def test_system_exit_in_request_does_not_stop_worker(event_loop):
    event_loop.workspace.open_tab(load("glider"))
    event_loop.workspace.submit_action(lambda editor: sys.exit(3))
    assert event_loop.execute_commands("select all", "clear") == set()
    assert event_loop.notification_texts == ["an internal error in Sparse Life (SystemExit(3))"]


def test_save_is_cancellable_only_while_progress_is_displayed(event_loop):
    workspace = event_loop.workspace
    workspace.submit_action(
        lambda editor: run_until_cancelled(), "Saving", error_prefix="Cannot save", must_finish=True
    )
    workspace.cancel_active_work()
    event_loop.wait_until(lambda: workspace.snapshot.progress_status)
    assert (workspace.snapshot.progress_status[:2], event_loop.notification_texts) == (
        ("Saving", 0.5),
        [],
    )
    workspace.cancel_active_work()
    event_loop.wait_until(lambda: event_loop.notification_texts)
    assert event_loop.notification_texts == ["Cannot save: it was cancelled"]


def test_background_tasks_are_cancelled_independently(event_loop):
    results = []
    first_task, second_task = (
        event_loop.workspace.run_in_background(run_until_cancelled, results.append, label="Test")
        for _ in range(2)
    )
    event_loop.workspace.run_in_background(threading.current_thread, results.append, label="Test")
    first_task.cancel()
    event_loop.wait_until(lambda: results)
    assert first_task.future.exception(60)
    assert not second_task.future.done()
    assert results != [threading.current_thread()]
