"""Termination of a child process and its descendants, even if this process is killed.

A child that holds the GIL cannot react to the exit of its parent. So a second child, the watchdog,
runs this module: it reads a PID from standard input, and kills that process tree at end of file.
"""

import sys

from .worker_process import WorkerProcess, kill_process_tree


class Watchdog:
    """A process that kills the process tree of `pid` when this process exits."""

    def __init__(self, pid: int) -> None:
        self._process = WorkerProcess(__name__)
        self._process.stdin.write(b"%d" % pid)
        self._process.stdin.flush()

    def close(self) -> None:
        """Terminate the watchdog, after which the monitored PID may safely be reused."""
        self._process.kill()
        self._process.close()


if __name__ == "__main__":
    kill_process_tree(int(sys.stdin.buffer.read()))
