"""Tests of `WorkerProcess`, and of logging when a worker process dies."""

import pytest

from sparse_life.errors import ExecutionError
from sparse_life.runtime.worker_process import WorkerProcess
from sparse_life.solver.portfolio import _SolverWorker


def test_kill_ends_process():
    process = WorkerProcess("sparse_life.solver.worker")
    assert process.is_alive
    assert process.resident_bytes > 0
    process.kill()
    process.close()
    assert not process.is_alive
    assert process.resident_bytes == 0


def test_solver_exit_is_logged(caplog):
    worker = _SolverWorker()
    with pytest.raises(ExecutionError, match="exited unexpectedly"):
        worker.submit_request("an invalid request").result()
    worker.close()
    [record] = caplog.records
    assert record.levelname == "WARNING"
    assert "SAT solver process" in record.message
