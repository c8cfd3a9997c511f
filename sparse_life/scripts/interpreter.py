"""The script process. It runs one script at a time, and keeps their global names between runs.

Scripts run on the main thread. Two other threads read and write the message pipes, so that a
KeyboardInterrupt cannot truncate a message. Printed text goes to the standard error pipe instead,
where it cannot delay a message. A script blocks while that pipe is full.
"""

import io
import os
import pickle
import signal
import sys
import threading
import warnings
from collections import deque
from contextlib import suppress
from queue import Empty, Queue, SimpleQueue
from types import ModuleType
from typing import IO, Any

from ..errors import SparseLifeWarning
from ..geometry import Cell
from ..runtime.memory import set_memory_limit
from ..runtime.progress import set_progress_callback
from ..runtime.throttle import Throttle
from ..runtime.worker_process import kill_process_tree
from ..simulation import Simulation
from . import protocol, runner
from .protocol import (
    FinishingMessage,
    InputEventMessage,
    OutputMessage,
    PointerMessage,
    ProgressMessage,
    Response,
    ScriptExit,
    ScriptJob,
    StopMessage,
    UpdateRequest,
)

_POLL_INTERVAL_SECONDS = 0.1
_PROGRESS_INTERVAL_SECONDS = 0.1


class ScriptInterpreter:
    """The `ScriptHost` in the script process. Printed text is written to `output_descriptor`."""

    has_window = True

    def __init__(self, output_descriptor: int) -> None:
        self.events: deque[str] = deque()
        self.pointer_cell: Cell | None = None
        self.outgoing_queue: Queue[bytes] = Queue(protocol.MAX_QUEUED_MESSAGES)
        self._output_descriptor = output_descriptor
        self._incoming_queue: SimpleQueue[ScriptJob | Response] = SimpleQueue()
        # Keyed by tab id. The window omits unchanged simulations from a job.
        self._simulation_cache: dict[int, Simulation] = {}
        self._progress_throttle = Throttle(_PROGRESS_INTERVAL_SECONDS)
        self._is_script_running = False
        self._was_interrupted = False
        self._stop_request: StopMessage | None = None
        self._original_main = sys.modules["__main__"]  # This reference prevents its deallocation.
        main_module = sys.modules["__main__"] = ModuleType("__main__")
        self._script_globals: dict[str, Any] = vars(main_module)
        self._script_globals |= runner.create_script_globals()

    def send_message(self, message: object) -> None:
        if isinstance(message, OutputMessage):
            self._open_output().write(message.text)
            return
        if isinstance(message, FinishingMessage):
            self._is_script_running = False
        self.outgoing_queue.put(protocol.serialise_message(message))

    def send_request(self, request: object) -> Any:
        """Send `request` to the window and return the response.

        After a `StopMessage`, raise KeyboardInterrupt. An `UpdateRequest` returns None instead, so
        that a script's `finally` block can complete.
        """
        if self._stop_request is None:
            self.send_message(request)
        while self._stop_request is None:  # On Windows, a signal does not interrupt the wait.
            with suppress(Empty):
                return self._incoming_queue.get(timeout=_POLL_INTERVAL_SECONDS)[0]
        if isinstance(request, UpdateRequest):
            return None
        raise KeyboardInterrupt

    def receive_message(self, message: object) -> None:
        """Handle a message from the window. The pipe's reader thread calls this."""
        match message:
            case InputEventMessage(text):
                self.events.append(text)
            case PointerMessage(cell):
                self.pointer_cell = cell
            case StopMessage():
                self._stop_request = message
                _send_interrupt()
            case ScriptJob():
                self._stop_request = None
                self.events.clear()
                self._incoming_queue.put(message)
            case Response():
                self._incoming_queue.put(message)

    def handle_interrupt(self, *_: object) -> None:
        """Handle SIGINT: raise KeyboardInterrupt in the script, at most once per run.

        After a forced `StopMessage`, send the script's changes and block until this process is
        killed.
        """
        if not self._is_script_running:
            return
        if self._stop_request is not None and self._stop_request.is_forced:
            self.send_message(runner.finish_script(self, ScriptExit(None, was_stopped=True)))
            threading.Event().wait()
        if not self._was_interrupted:
            self._was_interrupted = True
            raise KeyboardInterrupt

    def serve_jobs(self) -> None:
        while True:
            # A stopped script may leave an unread `Response` in the queue.
            if isinstance(job := self._incoming_queue.get(), ScriptJob):
                try:
                    self.send_message(self._run_job(job))
                except KeyboardInterrupt:
                    self.send_message(ScriptExit(None, was_stopped=True))
                except Exception as error:
                    self.send_message(
                        ScriptExit(None, f"The script's result cannot be used: {error}\n")
                    )
                os.write(self._output_descriptor, protocol.END_OF_OUTPUT)

    def _open_output(self) -> IO[str]:
        """Return an unbuffered text stream. Closing it leaves the output descriptor open."""
        file = io.FileIO(self._output_descriptor, "w", closefd=False)
        return io.TextIOWrapper(file, "utf-8", "backslashreplace", "\n", write_through=True)

    def _run_job(self, job: ScriptJob) -> ScriptExit:
        set_memory_limit(job.memory_limit_megabytes)
        sys.stdout = sys.stderr = self._open_output()
        self._simulation_cache = {
            tab.tab_id: tab.simulation or self._simulation_cache[tab.tab_id]
            for tab in job.initial_state.tabs
        }
        for tab in job.initial_state.tabs:
            tab.simulation = self._simulation_cache[tab.tab_id]
        try:
            self._was_interrupted = False
            self._is_script_running = True
            if self._stop_request is not None:
                raise KeyboardInterrupt
            with set_progress_callback(self._report_progress):
                return runner.run_script(job.script, self, job.initial_state, self._script_globals)
        finally:
            self._is_script_running = False

    def _report_progress(self, fraction: float | None) -> None:
        if fraction is not None and self._progress_throttle.try_start_work():
            self.send_message(ProgressMessage(fraction))


def _send_interrupt() -> None:
    """Send SIGINT to the main thread and, like a terminal, to the process group if there is one."""
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:  # Only a signal to the main thread itself interrupts its blocking calls.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        os.killpg(os.getpid(), signal.SIGINT)


def _detach_message_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Return duplicates of stdin and stdout. Redirect stdin to null and stdout to stderr."""
    input_pipe = os.fdopen(os.dup(0), "rb")
    output_pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return input_pipe, output_pipe


def _read_messages(pipe: IO[bytes], interpreter: ScriptInterpreter) -> None:
    try:
        for message in protocol.iter_messages(pipe):
            interpreter.receive_message(pickle.loads(message))
    finally:
        kill_process_tree(os.getpid())  # The window has exited.


def _write_messages(pipe: IO[bytes], outgoing_queue: Queue[bytes]) -> None:
    with suppress(OSError):
        while True:
            protocol.write_message(pipe, outgoing_queue.get())


def main() -> None:
    input_pipe, output_pipe = _detach_message_pipes()
    interpreter = ScriptInterpreter(os.dup(2))
    signal.signal(signal.SIGINT, interpreter.handle_interrupt)
    warnings.simplefilter("always", SparseLifeWarning)
    warnings.showwarning = lambda message, *_: print(f"Warning: {message}")
    threading.Thread(target=_read_messages, args=(input_pipe, interpreter), daemon=True).start()
    threading.Thread(
        target=_write_messages, args=(output_pipe, interpreter.outgoing_queue), daemon=True
    ).start()
    interpreter.serve_jobs()


if __name__ == "__main__":
    main()
