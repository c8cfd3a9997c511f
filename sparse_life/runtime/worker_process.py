"""A child process that is controlled through pipes, and is killed with its descendants."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

import psutil

from .processes import start_module_process


def _list_process_tree(pid: int) -> list[psutil.Process]:
    """Return the descendants of `pid` and then that process, or [] if it does not exist."""
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        return [*root.children(recursive=True), root]
    return []


def kill_process_tree(pid: int) -> None:
    """Kill the process `pid`, which `start_module_process` started, and all of its descendants."""
    processes = _list_process_tree(pid)
    for process in processes[:-1]:
        with suppress(psutil.Error):
            process.kill()
    if sys.platform != "win32":  # Orphaned descendants remain in the process group.
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    for process in processes[-1:]:
        with suppress(psutil.Error):
            process.kill()


class WorkerProcess:
    """A process that runs `module_name`. Its PID stays reserved until `wait` or `close`."""

    def __init__(self, module_name: str, working_directory: Path | None = None) -> None:
        self._process = start_module_process(
            module_name, stdio=subprocess.PIPE, working_directory=working_directory
        )
        self.pid = self._process.pid
        self.stdin = cast(IO[bytes], self._process.stdin)
        self.stdout = cast(IO[bytes], self._process.stdout)
        self.stderr = cast(BufferedReader, self._process.stderr)

    @property
    def is_alive(self) -> bool:
        # `Popen.poll` would release the PID, which `kill` needs as the id of the process group.
        with suppress(psutil.Error):
            return psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE
        return False

    @property
    def resident_bytes(self) -> int:
        """The memory of the whole tree. On Windows, a virtual environment's Python has a child."""
        with suppress(psutil.Error):
            return sum(process.memory_info().rss for process in _list_process_tree(self.pid))
        return 0

    def kill(self) -> None:
        """Kill the process and all of its descendants."""
        kill_process_tree(self.pid)

    def wait(self) -> None:
        """Wait for the process to exit. The caller must close the pipes."""
        self._process.wait()

    def close(self) -> None:
        """Wait for the process to exit, and close the pipes, which no other thread may be using."""
        with suppress(OSError):
            self._process.communicate()
