"""Sweeps: statistics, reproducibility, resumption and execution on a Dask cluster."""

import csv
import json
import os
import signal
import socket
import subprocess
import sys
import time
import warnings
from contextlib import ExitStack
from functools import partial

import numpy as np
import pytest
from distributed import Client
from helpers import posix_only, restore_sigint_handler, step_with_numpy

from sparse_life import Pattern, SparseLifeError, SparseLifeWarning, ensemble, load, search, sweep
from sparse_life.cli import run_cli
from sparse_life.experiments import parameter_grid, sweeps
from sparse_life.experiments.experiment import Experiment
from sparse_life.parallel import dask_client
from sparse_life.values.parsers import parse_probabilities


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_sweep_reports_means_and_standard_errors():
    result = sweep((24, 16), [1], 12, 5, seed=3, burn_in=4)
    experiment = parameter_grid.create_experiment((24, 16), 12, 3, 4, "B3/S23", 0.5)
    densities = []
    activities = []
    for run_index in range(5):
        boards = [experiment.create_simulation(1, run_index).pattern.to_array((-12, -8, 24, 16))]
        for _ in range(12):
            boards.append(step_with_numpy(boards[-1], {3}, {2, 3}, is_wrapping=True))
        densities.append(np.mean(boards[5:]))
        activities.append(np.mean(np.diff(boards[4:], axis=0)))
    for name, values in ("density", densities), ("activity", activities):
        assert getattr(result, name) == pytest.approx([np.mean(values)])
        assert getattr(result, f"{name}_se") == pytest.approx([np.std(values, ddof=1) / 5**0.5])


def test_densities_match_blok_and_bergersen():
    result = sweep((128, 128), [0.3, 0.5, 0.7, 0.8, 0.95], 12_000, 4, seed=1)
    assert result.density == pytest.approx([0.42, 0.385, 0.30, 0.21, 0.026], abs=0.012)
    assert result.active.tolist() == [1, 1, 1, 1, 0]
    assert result.critical_point == pytest.approx(0.875)


def test_sweep_classifies_final_states():
    for name, expected_fractions in {
        "block": [0, 1, 0],
        "blinker": [0, 0, 1],
        "diehard": [1, 0, 0],
    }.items():
        result = sweep(load(name), [1], 200, 2)
        assert [result.died[0], result.froze[0], result.active[0]] == expected_fractions
        assert np.isnan(result.density[0])
    # An isolated cell survives 3 generations at p = 0.5 with probability 1/8.
    assert sweep(Pattern([(0, 0)]), [0.5], 3, 400, seed=1).died == pytest.approx([7 / 8], abs=0.05)


def test_row_is_independent_of_jobs_and_other_probabilities():
    result = sweep((32, 32), [0.5, 0.9], 100, 6, seed=7, jobs=1)
    assert result.to_csv() == sweep((32, 32), [0.9, 0.5], 100, 6, seed=7, jobs=4).to_csv()
    assert result.density[1] == sweep((32, 32), [0.9], 100, 6, seed=7).density[0]
    assert result.density[1] != sweep((32, 32), [0.9], 100, 6, seed=8).density[0]


def test_resumed_sweep_skips_only_journalled_runs(tmp_path, monkeypatch):
    journal = tmp_path / "runs"
    measured_runs = []
    measure_run = Experiment.measure_run
    monkeypatch.setattr(
        sweeps.SweepBatch,
        "_measure_run",
        lambda *arguments: measured_runs.append(arguments[1:]) or measure_run(*arguments),
    )
    seed = sweep((16, 16), [0.5], 50, 3, journal=journal).parameters["seed"]
    with journal.open("a") as file:
        file.write('\n{"version": 1, "of": {"ru')
    sweep((16, 16), [0.5], 60, 1, journal=journal, seed=seed)
    measured_runs.clear()
    resumed_result = sweep((16, 16), [0.5], 50, 5, journal=journal)
    assert sorted(measured_runs) == [(0.5, 3), (0.5, 4)]
    assert resumed_result.to_csv() == sweep((16, 16), [0.5], 50, 5, seed=seed).to_csv()


def test_parse_probabilities_accepts_lists_and_ranges():
    assert parse_probabilities("30%,0.85:0.87:0.005") == [0.3, 0.85, 0.855, 0.86, 0.865, 0.87]
    for text in "0.9:0.8:0.1", "0:1:0", "0:1", "0:1:1e-9", "0.5,":
        with pytest.raises(SparseLifeError):
            parse_probabilities(text)


def test_sweep_command_writes_parameters_and_plot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=cmd()").write_text("3o!")
    command = "sweep =cmd() --size 9x8 -p 0.5,1 -g 20 --runs 3 --seed 4 -o out.csv --plot out.png"
    assert run_cli(command.split()) == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["probability"] for row in rows] == ["0.5", "1.0"]
    expected = {"rule": "B3/S23:T9,8", "seed": "4", "generations": "20", "burn_in": "10"}
    assert rows[1].items() >= (expected | {"runs": "3", "source": "'=cmd()"}).items()
    assert (float(rows[1]["density"]), float(rows[1]["density_se"])) == pytest.approx((3 / 72, 0))
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
    assert not (tmp_path / "out.csv.runs").exists()


@pytest.mark.parametrize(
    "stop_signal", [pytest.param(signal.SIGINT, marks=posix_only), signal.SIGTERM]
)
def test_interrupted_sweep_command_resumes(tmp_path, monkeypatch, capsys, stop_signal):
    monkeypatch.chdir(tmp_path)
    arguments = [
        "sweep",
        "--size",
        "128x128",
        "-p",
        "0.7",
        "-g",
        "2e4",
        "--runs",
        "30",
        "-o",
        "a.csv",
    ]
    journal = tmp_path / "a.csv.runs"
    with subprocess.Popen(
        [sys.executable, "-m", "sparse_life", *arguments, "--jobs", "1"],
        stderr=subprocess.PIPE,
        preexec_fn=restore_sigint_handler if stop_signal == signal.SIGINT else None,
    ) as process:
        wait_until(lambda: journal.exists() and journal.read_text().count("\n") >= 2)
        process.send_signal(stop_signal)
        assert b"Traceback" not in process.stderr.read()
    seed = json.loads(journal.read_text().splitlines()[1])["of"]["seed"]
    assert run_cli(arguments) == 0
    assert "resuming" in capsys.readouterr().err
    expected = sweep((128, 128), [0.7], 20_000, 30, seed=seed).to_csv(source="soup")
    assert (tmp_path / "a.csv").read_text() == expected


class LocalCluster:
    """A Dask scheduler process, on a loopback port that the operating system assigns."""

    def __init__(self, directory, stack):
        self.directory = directory
        self.exit_stack = stack
        scheduler_file = directory / "scheduler.json"
        self.scheduler = self.start_process(
            "scheduler", "--port", "0", "--scheduler-file", scheduler_file
        )
        wait_until(
            lambda: scheduler_file.exists() and scheduler_file.read_text().strip().endswith("}")
        )
        self.address = json.loads(scheduler_file.read_text())["address"]

    def start_process(self, program, *flags):
        local_flags = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *flags, *local_flags]
        process = subprocess.Popen(command, cwd=self.directory, stderr=subprocess.DEVNULL)
        self.exit_stack.enter_context(process)
        self.exit_stack.callback(process.kill)
        return process

    def add_worker(self, *flags):
        return self.start_process("worker", self.address, "--nthreads", "1", "--no-nanny", *flags)


@pytest.fixture
def cluster(tmp_path):
    if "WINEDEBUG" in os.environ:
        pytest.skip("Dask's processes stall under Wine")
    with ExitStack() as stack:
        yield LocalCluster(tmp_path, stack)


def test_cluster_sweep_is_unaffected_by_killed_worker(cluster):
    def kill_first_worker_when_busy(partial_result):
        if (
            not task_counts_at_kill
            and len(client.scheduler_info()["workers"]) == 2
            and partial_result.runs.sum() >= 6
        ):
            task_counts_at_kill.append(sum(map(len, client.processing().values())))
            workers[0].kill()

    workers = [cluster.add_worker(), cluster.add_worker()]
    task_counts_at_kill = []
    with Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=90)
        arguments = load("acorn").replace(rule="B3/S23:T128"), [0.5, 0.7], 30_000, 20
        result = sweep(
            *arguments, seed=1, scheduler=cluster.address, progress=kill_first_worker_when_busy
        )
    assert task_counts_at_kill[0] > 2  # Some runs were unfinished.
    assert result.to_csv() == sweep(*arguments, seed=1).to_csv()


def test_cluster_results_equal_local_results(cluster):
    cluster.add_worker()
    experiments = (
        partial(sweep, 16, 1, 40, 2, birth=[0.5, 1], vary={"s4": [0, 0.1]}, seed=1),
        partial(ensemble, load("acorn"), [0.9, 0.99], 50, 3, seed=1),
        partial(search, 100, seed="a"),
    )
    with warnings.catch_warnings(action="ignore"):  # A slow worker startup causes a warning.
        for run_experiment in experiments:
            assert run_experiment(scheduler=cluster.address).to_csv() == run_experiment().to_csv()


def test_paused_worker_runs_are_resubmitted_and_paused_cluster_fails(cluster, monkeypatch):
    def pause_worker(dask_worker):
        dask_worker.memory_manager.memory_pause_fraction = 0

    def pause_first_worker(_):
        if not paused_workers:
            paused_workers.update(client.run(pause_worker, workers=list(client.nthreads())[:1]))

    paused_workers = {}
    for _ in range(2):
        cluster.add_worker("--memory-limit", "1000MiB")
    with Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=90)
        run_sweep = partial(sweep, 128, [0.5, 0.7], 20_000, 12, seed=1)
        with pytest.warns(SparseLifeWarning, match="paused the worker .* 1,000 MB"):
            result = run_sweep(scheduler=cluster.address, progress=pause_first_worker)
        assert result == run_sweep()

        def get_memory_limit():
            from sparse_life.runtime.memory import memory_budget

            return memory_budget.limit_bytes

        assert max(client.run(get_memory_limit).values()) <= 444 << 20

        client.run(pause_worker)
        monkeypatch.setattr(dask_client, "PAUSE_TIMEOUT_SECONDS", 0)
        with (
            warnings.catch_warnings(action="ignore"),
            pytest.raises(SparseLifeError, match="larger --memory-limit"),
        ):
            run_sweep(scheduler=cluster.address)


def test_missing_workers_and_lost_scheduler_print_one_line_each(cluster):
    command = f"sweep --size 9x9 -p 0.5 -g 9 --runs 2 -o a.csv --scheduler {cluster.address}"
    with subprocess.Popen(
        [sys.executable, "-m", "sparse_life", *command.split()],
        stderr=subprocess.PIPE,
        cwd=cluster.directory,
        text=True,
    ) as process:
        lines = (line for line in process.stderr if "Sweeping" not in line)
        assert "has no workers" in next(lines)
        cluster.scheduler.kill()
        remaining_stderr = "".join(lines)
    assert remaining_stderr == f"sparse-life: lost the Dask scheduler at '{cluster.address}'\n"
    assert process.returncode == 1


def test_worker_with_different_version_is_rejected(cluster):
    cluster.directory /= "elsewhere"
    # It shadows the installed package on the worker.
    (cluster.directory / "sparse_life").mkdir(parents=True)
    (cluster.directory / "sparse_life" / "__init__.py").touch()
    cluster.add_worker()
    with (
        warnings.catch_warnings(action="ignore"),
        pytest.raises(SparseLifeError, match=r"worker.*another version"),
    ):
        sweep((8, 8), [0.5], 10, 1, scheduler=cluster.address)


def test_to_csv_writes_file_and_rejects_pattern_extension(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = sweep(8, 0.5, 1e1, 2)
    assert result.to_csv("out.csv") == (tmp_path / "out.csv").read_text() == result.to_csv()
    with pytest.raises(SparseLifeError, match="name of a pattern file"):
        result.to_csv("mine.rle")
    assert not (tmp_path / "mine.rle").exists()


def test_sweep_of_simulation_applies_rule_and_warns_about_density():
    start = load("acorn")
    arguments = ([0.9], 30, 2)
    expected = sweep(start.replace(rule="B36/S23"), *arguments, seed=1).to_csv()
    assert sweep(start, *arguments, seed=1, rule="B36/S23").to_csv() == expected
    with pytest.warns(SparseLifeWarning, match="density"):
        sweep(start, *arguments, density=0.2)


def test_unreachable_scheduler_raises_error(monkeypatch):
    monkeypatch.setattr(dask_client, "CONNECT_TIMEOUT_SECONDS", 0.3)
    with socket.socket() as reserved_socket:  # Bound but not listening, so connections are refused.
        reserved_socket.bind(("127.0.0.1", 0))
        with pytest.raises(SparseLifeError, match="cannot reach a Dask scheduler"):
            sweep((8, 8), [0.5], 10, 1, scheduler=f"127.0.0.1:{reserved_socket.getsockname()[1]}")
