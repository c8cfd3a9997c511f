"""The script process: stopping it, restarting it, its output and its descendants."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from sparse_life import Pattern, Simulation
from sparse_life.runtime.progress import CancelledError
from sparse_life.scripts.process import ScriptProcess
from sparse_life.scripts.protocol import (
    ScriptSource,
    ScriptView,
    StatusMessage,
    TabState,
    WorkspaceState,
)

START_CHILD_SOURCE = """
import golly as g, os, subprocess, sys
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
print(os.getpid(), child.pid)
"""


@pytest.fixture
def run_script():
    """Yield a function that runs a script and stops it at its first `show`.

    The function's `output` attribute collects the printed text.
    """

    def stop_at_status(message):
        if isinstance(message, StatusMessage):
            raise CancelledError

    def run_source(source):
        tab = TabState(0, Simulation(Pattern()), None, ScriptView(), "untitled")
        return process.run_script(
            ScriptSource(source), WorkspaceState([tab], 0, {}), stop_at_status
        )

    run_source.output = []
    process = ScriptProcess(run_source.output.append)
    yield run_source
    process.close()


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def wait_for_exit(pids):
    deadline = time.monotonic() + 60
    while any(map(is_running, pids)) and time.monotonic() < deadline:
        time.sleep(0.01)
    return not any(map(is_running, pids))


def test_changes_are_returned_after_error_exit_or_stop(run_script):
    final_statements = [
        "1 / 0",
        "raise SystemExit(2)",
        "g.show('stop')\nwhile True: print('x' * 200)",
        "try:\n g.show('stop'); time.sleep(99)\nfinally:\n g.new(''); g.update()\n"
        " g.setcell(3, 4, 1)",
        "while True:\n try: g.show('stop'); time.sleep(99)\n except BaseException: pass",
    ]
    for final_statement in final_statements:
        script_exit = run_script(f"import golly as g, time\ng.setcell(3, 4, 1)\n{final_statement}")
        assert script_exit.workspace_state.tabs[0].simulation.pattern.cells() == {(3, 4)}, (
            final_statement
        )
        assert script_exit.was_stopped == ("stop" in final_statement)


def test_output_is_complete_when_script_ends(run_script):
    run_script("import sys\nfor i in range(20000): print(i, 'é')\nsys.stdout.close()")
    run_script("print('next', end='')")
    assert "".join(run_script.output) == "".join(f"{i} é\n" for i in range(20000)) + "next"


def test_dead_idle_process_is_restarted(run_script):
    run_script(START_CHILD_SOURCE)
    pids = list(map(int, "".join(run_script.output).split()))
    psutil.Process(pids[0]).kill()
    assert wait_for_exit(pids[:1])
    script_exit = run_script("board.paste('block')")
    assert (
        script_exit.error_message,
        script_exit.workspace_state.tabs[0].simulation.population,
    ) == ("", 4)
    assert sys.platform == "win32" or wait_for_exit(pids)


def test_parent_kill_terminates_script_that_holds_gil():
    source = START_CHILD_SOURCE + "sum(range(10**15))"
    parent_source = f"""
from sparse_life import Pattern, Simulation
from sparse_life.scripts.protocol import *
from sparse_life.scripts.process import ScriptProcess
tab = TabState(0, Simulation(Pattern()), None, ScriptView(), "untitled")
process = ScriptProcess(lambda text: print(text, end="", flush=True))
process.run_script(ScriptSource({source!r}), WorkspaceState([tab], 0, {{}}), print)
"""
    with subprocess.Popen(
        [sys.executable, "-c", parent_source], stdout=subprocess.PIPE
    ) as parent_process:
        pids = list(map(int, parent_process.stdout.readline().split()))
        parent_process.kill()
    assert len(pids) == 2
    assert wait_for_exit(pids)
