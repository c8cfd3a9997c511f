"""Scripts with no window: nested runs, errors, signals and `autoupdate`."""

import signal
import subprocess
import sys

import pytest

from sparse_life import load, script
from sparse_life.__main__ import main
from sparse_life.scripts.context import ScriptContext


@pytest.fixture
def write_script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_file(name, source):
        (tmp_path / name).write_text("import golly as g\n" + source)
        return name

    return write_file


@pytest.mark.parametrize("final_statement", ["", "1 / 0"])
def test_nested_script_preserves_outer_state(write_script, final_statement):
    write_script("inner.py", f"g.setcell(5, 5, 1); g.show('inner'); {final_statement}")
    write_script("sibling.py", "CELL = 2, 2")
    source = """
g.setcell(1, 1, 1)
try:
    assert script("inner.py").simulation.pattern.cells() == {(5, 5)}
except SparseLifeError:
    pass
import golly, glife, sibling
golly.setcell(*sibling.CELL, 1)
g.show("outer")
"""
    result = script(write_script("outer.py", source))
    assert result.simulation.pattern.cells() == {(1, 1), (2, 2)}
    assert result.messages == ["outer"]


def test_headless_autoupdate_exports_state_only_once(write_script, monkeypatch):
    calls = []
    original_export_state = ScriptContext.export_state
    monkeypatch.setattr(
        ScriptContext,
        "export_state",
        lambda context: calls.append(1) or original_export_state(context),
    )
    source = "g.autoupdate(True)\nfor x in range(9): g.setcell(x, 0, 1); g.update()"
    assert script(write_script("a.py", source)).simulation.population == 9
    assert len(calls) == 1


@pytest.mark.parametrize(
    "failing_statement", ["1 / 0", "view.zoom = 'near'", "raise SystemExit(3)"]
)
def test_error_writes_a_rescue_file(write_script, tmp_path, failing_statement):
    name = write_script("a.py", f"g.setcell(3, 4, 1); {failing_statement}")
    assert main(["script", name, "-o", "out.rle"]) == 1
    assert load("out-rescued-1.mc").pattern.cells() == {(3, 4)}
    assert not (tmp_path / "out.rle").exists()


def test_error_before_any_change_writes_no_file(write_script, tmp_path):
    assert main(["script", write_script("a.py", "1 / 0"), "--open", "block", "-o", "out.rle"]) == 1
    assert not list(tmp_path.glob("out*"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot deliver SIGTERM")
def test_sigterm_writes_a_rescue_file(write_script):
    name = write_script("a.py", "g.setcell(3, 4, 1); print('ready', flush=True)\nwhile True: pass")
    command = [sys.executable, "-m", "sparse_life", "script", name, "-o", "out.rle"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        process.communicate()
    assert process.returncode == 130
    assert load("out-rescued-1.mc").pattern.cells() == {(3, 4)}
