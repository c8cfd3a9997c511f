"""The parent's side of the child process that runs scripts for the window."""

import codecs
import pickle
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, Queue, ShutDown, SimpleQueue

from ..runtime.log import get_logger
from ..runtime.memory import MEGABYTE, memory_budget
from ..runtime.progress import CancelledError, run_checkpoint, set_progress_callback
from ..runtime.watchdog import Watchdog
from ..runtime.worker_process import WorkerProcess
from ..simulation import Simulation
from . import protocol
from .protocol import (
    FinishingMessage,
    ProgressMessage,
    ScriptExit,
    ScriptJob,
    ScriptSource,
    StopMessage,
    WorkspaceState,
    serialise_message,
)

_STOP_TIMEOUT_SECONDS = 0.5  # Applies to each of the two `StopMessage`s.
_FINISH_TIMEOUT_SECONDS = 30  # For sending the final state, which may be large.
_OUTPUT_TIMEOUT_SECONDS = 0.5
_POLL_INTERVAL_SECONDS = 0.02
# These limit the rate of output, and so the time for which its reader holds the GIL.
_OUTPUT_CHUNK_BYTES = 1 << 16
_OUTPUT_INTERVAL_SECONDS = 0.01
_GLOBALS_RESET_MESSAGE = "The console's names were reset.\n"

_logger = get_logger(__name__)


class _ChildProcess:
    """One script process, with a thread for each pipe so that no caller blocks on one."""

    def __init__(self, write_output: Callable[[str], object]) -> None:
        self._process = WorkerProcess(f"{__package__}.interpreter", working_directory=Path())
        self._watchdog = Watchdog(self._process.pid)
        self._write_output = write_output
        self.sent_boards: dict[int, Simulation] = {}  # Keyed by tab id.
        self.request_queue: SimpleQueue[bytes | None] = SimpleQueue()
        self.reply_queue: Queue[bytes] = Queue(protocol.MAX_QUEUED_MESSAGES)
        self.output_ended = threading.Event()  # Set when the last script's output has been read.
        for target in self._write_requests, self._read_replies, self._read_output:
            threading.Thread(target=target, name="script pipe", daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive

    def kill(self) -> None:
        """Kill the process and all of its descendants."""
        self._process.kill()
        self._watchdog.close()
        self._process.wait()
        self.request_queue.put(None)
        self.reply_queue.shutdown(immediate=True)

    def _write_requests(self) -> None:
        with suppress(OSError), self._process.stdin as pipe:
            while (request := self.request_queue.get()) is not None:
                protocol.write_message(pipe, request)

    def _read_replies(self) -> None:
        with suppress(ShutDown), self._process.stdout as pipe:
            for reply in protocol.iter_messages(pipe):
                self.reply_queue.put(reply)
        self.reply_queue.shutdown()

    def _read_output(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with self._process.stderr as pipe:
            while chunk := pipe.read1(_OUTPUT_CHUNK_BYTES):
                if text := decoder.decode(chunk.replace(protocol.END_OF_OUTPUT, b"")):
                    self._write_output(text)
                if protocol.END_OF_OUTPUT in chunk:
                    self.output_ended.set()
                time.sleep(_OUTPUT_INTERVAL_SECONDS)
        self.output_ended.set()


class ScriptProcess:
    """A runner for one script at a time. `write_output` receives printed text, on any thread."""

    def __init__(self, write_output: Callable[[str], object]) -> None:
        self._write_output = write_output
        self._child_process: _ChildProcess | None = None
        self._child_lock = threading.RLock()

    def start(self) -> _ChildProcess:
        """Start the process unless it is running. Call this early: its imports take a second."""
        with self._child_lock:
            if self._child_process and not self._child_process.is_alive:
                _logger.warning("The script process exited while idle, and is being restarted")
                self.close()
                self._write_output(f"The script process was restarted. {_GLOBALS_RESET_MESSAGE}")
            self._child_process = self._child_process or _ChildProcess(self._write_output)
            return self._child_process

    def close(self) -> None:
        with self._child_lock:
            if child := self._child_process:
                self._child_process = None
                child.kill()

    def send_message(self, message: object) -> None:
        """Send `message` to the running script. Any thread may call this."""
        if child := self._child_process:
            child.request_queue.put(serialise_message(message))

    def run_script(
        self,
        script: ScriptSource,
        initial_state: WorkspaceState,
        on_message: Callable[[object], None],
    ) -> ScriptExit:
        """Run `script` until it ends or a checkpoint raises CancelledError.

        `on_message` receives the script's messages and requests, and may also raise CancelledError.
        """
        child = self.start()
        tabs = [
            replace(tab, simulation=None)
            if tab.simulation is child.sent_boards.get(tab.tab_id)
            else tab
            for tab in initial_state.tabs
        ]
        child.output_ended.clear()
        self.send_message(
            ScriptJob(
                script, replace(initial_state, tabs=tabs), memory_budget.limit_bytes // MEGABYTE
            )
        )
        child.sent_boards = {
            tab.tab_id: tab.simulation for tab in initial_state.tabs if tab.simulation
        }
        try:
            script_exit = self._handle_messages(child, on_message)
        except BaseException:
            self.close()  # Its next reply would be attributed to the next script.
            raise
        child.output_ended.wait(_OUTPUT_TIMEOUT_SECONDS)
        return script_exit

    def _handle_messages(
        self, child: _ChildProcess, on_message: Callable[[object], None]
    ) -> ScriptExit:
        is_finishing = False
        with suppress(CancelledError):
            while not isinstance(message := self._receive_message(child), ScriptExit):
                is_finishing |= isinstance(message, FinishingMessage)
                _dispatch_message(message, on_message)
                run_checkpoint(message.fraction if isinstance(message, ProgressMessage) else None)
            return message
        self.send_message(StopMessage())
        if script_exit := self._wait_for_end(child, on_message, is_finishing):
            return script_exit._replace(was_stopped=True)
        self.send_message(StopMessage(is_forced=True))
        script_exit = self._wait_for_end(child, on_message, is_finishing=False)
        _logger.warning("The script did not stop, so its process is being killed")
        self.close()
        error_message = (
            f"The script did not stop, so its process was killed. {_GLOBALS_RESET_MESSAGE}"
        )
        return ScriptExit(
            script_exit.workspace_state if script_exit else None, error_message, was_stopped=True
        )

    def _wait_for_end(
        self, child: _ChildProcess, on_message: Callable[[object], None], is_finishing: bool
    ) -> ScriptExit | None:
        """Handle messages until a `ScriptExit` arrives, and return it. Return None on a timeout."""
        start_time = time.perf_counter()
        while not isinstance(message := self._receive_message(child), ScriptExit):
            is_finishing |= isinstance(message, FinishingMessage)
            with suppress(CancelledError):
                _dispatch_message(message, on_message)
            timeout = _FINISH_TIMEOUT_SECONDS if is_finishing else _STOP_TIMEOUT_SECONDS
            if time.perf_counter() - start_time > timeout:
                return None
        return message

    def _receive_message(self, child: _ChildProcess) -> object:
        """Return the next message, or None after _POLL_INTERVAL_SECONDS without one."""
        try:
            data = child.reply_queue.get(timeout=_POLL_INTERVAL_SECONDS)
        except Empty:
            if child.is_alive:  # A forked descendant can keep a dead process's pipe open.
                return None
        except ShutDown:
            pass
        else:
            with set_progress_callback(None):  # A cancellation here would lose the message.
                return pickle.loads(data)
        self.close()
        return ScriptExit(None, f"The script process ended unexpectedly. {_GLOBALS_RESET_MESSAGE}")


def _dispatch_message(message: object, on_message: Callable[[object], None]) -> None:
    if not isinstance(message, ProgressMessage | FinishingMessage | None):
        on_message(message)
