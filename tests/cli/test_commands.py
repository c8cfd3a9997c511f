"""The command line."""

import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import posix_only, restore_sigint_handler, run_python

from sparse_life import Chance, Pattern, load
from sparse_life.cli import run_cli

PROGRAM_COMMAND = [sys.executable, "-m", "sparse_life"]


@pytest.fixture
def run_command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke_cli(command):
        status = run_cli(command.split())
        return status, *capsys.readouterr()

    return invoke_cli


@pytest.fixture
def run_json_command(run_command):
    def invoke_with_json(command):
        status, output, _ = run_command(command + " --json")
        assert status == 0
        return json.loads(output)

    return invoke_with_json


def test_run_json_has_exact_integers(run_json_command):
    report = run_json_command("run glider -g 2^100")
    assert report.pop("seconds") >= 0
    assert report == {
        "file": "glider",
        "generation": 2**100,
        "population": 5,
        "states": {"1": 5},
        "bounds": [2**98, 2**98, 3, 3],
        "rule": "B3/S23",
        "seed": None,
    }


def test_run_prints_generation_and_population(run_command):
    status, output, stderr = run_command("run acorn -g 5,206")
    assert (status, stderr) == (0, "")
    assert output.startswith("acorn: generation 5,206; population 633;")


def test_run_continues_after_failed_file(run_command):
    status, output, stderr = run_command("run glider missing.rle blinker -g 1 --rule B/S --json")
    first, second, third = map(json.loads, output.splitlines())
    assert (status, first["population"], third["bounds"]) == (1, 0, None)
    assert second == {"file": "missing.rle", "error": "no such file or bundled pattern"}
    assert stderr == "sparse-life: missing.rle: no such file or bundled pattern\n"


def test_run_reads_standard_input(run_json_command, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"3o!")))
    assert run_json_command("run - -g 1")["bounds"] == [1, -1, 1, 3]


def test_run_reports_random_seed_that_reproduces_result(run_json_command):
    first = run_json_command("run gosper-gun -g 50 -p 90% -o first.mc")
    run_json_command(
        f"run gosper-gun -g 50 -p 0.9 --seed {first['seed']} --engine sets -o second.mc"
    )
    assert load("first.mc") == load("second.mc")


def test_run_of_saved_file_equals_uninterrupted_run(run_command, run_json_command):
    assert run_command("soup 64x48 --density 30% --seed 7 --rule B36/S23:T64,48 -o soup.mc")[0] == 0
    assert load("soup.mc").pattern == Pattern.soup(64, 48, 0.3, seed=7)
    run_json_command("run soup.mc -g 30 -p 0.7 --death 0.9 -o whole.rle")
    run_json_command("run soup.mc -g 10 --birth 0.7 --death 0.9 -o part.rle.gz")
    assert run_json_command("run part.rle.gz -g 20 -o part.rle.gz")["generation"] == 30
    assert load("part.rle.gz") == load("whole.rle")
    assert load("whole.rle").chance == Chance(0.7, 0.9)


def test_series_table_identify_and_render_write_expected_output(
    run_command, run_json_command, tmp_path
):
    run_json_command("run blinker -g 2 --series series.csv")
    assert (tmp_path / "series.csv").read_text().split() == [
        "generation,population,births,deaths",
        *("0,3,0,0", "1,3,2,2", "2,3,2,2"),
    ]
    run_json_command("run block -g 0 -p 0.9 --table b2=0.4% -o table.mc")
    assert load("table.mc").chance.birth[:4] == (0, 0, 0.004, 0.9)
    assert run_json_command("identify xq4_153") == {
        **{"apgcode": "xq4_153", "name": "glider", "objects": None},
        **{"heat": 4, "volatility": 1, "population_range": [5, 5], "growth": None},
        **{"mod": 2, "min_rule": "B3aijn/S2ae3jnr", "max_rule": "B2ikn34-r5-n678/S0234-k5678"},
        "file": "xq4_153",
        "kind": "spaceship",
        "period": 4,
        "displacement": [1, -1],
        "speed": "c/4 diagonal",
        "generation": 0,
    }
    assert run_command("render acorn -g 9 -p 0.9 --seed 1 -o run.gif")[:2] == (
        0,
        "run.gif: seed 1\n",
    )
    assert (tmp_path / "run.gif").read_bytes().startswith(b"GIF89a")


def test_rule_option_recentres_pattern_with_warning(run_command):
    status, output, stderr = run_command("run gosper-gun -g 0 --rule B3/S23:T40,40")
    assert (status, "population 36" in output, "moved to the centre" in stderr) == (0, True, True)


# These exit with status 1. Every other invalid command is a usage error, with status 2.
FILE_ERROR_COMMANDS = {
    "run gosper -g 1": "gosper-gun",
    "run gosper-gun -g 1 --rule B3/S23:T9": "too large for the board",
    "run . -g 1": "directory",
    "run glider -g 1 --table thermal": "use a bounded board",
    "run *.rle -g 1": "no such file",
}


@pytest.mark.parametrize(
    ("command", "expected_message"),
    {
        "run glider": "-g",
        "run glider -g 1 --series mine.rle": ".csv",
        **FILE_ERROR_COMMANDS,
        "swep": "Did you mean 'sweep'",
        "run glider -g 1 --table thermal --rule B3/S23": "use a bounded board",
        "sweep --size 0x9 -p 0.5 -g 9 --runs 1 -o out.csv": "at least one cell",
        "sweep --size 9x9 -p 0.5 -g 0 --runs 1 -o out.csv": "from 1 to",
        "render glider -o a.gif --step 0": "step must be",
        "sweep glider -p 0.5-0.9 -g 9 --runs 1 -o a.csv": "first:last:step",
        "run -g 1": "FILE",
        "run glider -g many": "not a number of generations",
        "run glider -g 1 -p 70": "not a probability",
        "run glider -g 1 --seed x": "seed",
        "run glider -g 1 --rule B0/S/3": "B0",
        "run glider -g 1 --engine fast": "unknown engine",
        "run glider -g 1 --engine hashlife -p 0.5": "probability",
        "run glider -g 1 --engine hashlife --rule B3/S23:T9": "torus",
        "run glider -g 1 --memory 5": "at least 64",
        "run glider -g 1 --fast": "--fast",
        "run glider blinker -g 1 -o out.rle": "one file",
        "run glider -g 2^999 --engine sets -o out.txt": "must end in",
        "run glider -g 2^999 --engine sets -o nowhere/out.rle": "directory does not exist",
        "run glider -g 1 --table b2": "not a table entry",
        "run glider -g 1e9 --series out.csv": "limited",
        "identify glider --limit 0": "limit",
        "render glider -o out.jpg": "must end in",
        "render glider -o out.png --size 1x1": "pixels",
        "sweep -p 0.5 -g 9 --runs 1 -o out.csv": "give a FILE",
        "sweep --size 9x9 -p 0.5 -g 9 --runs 0 -o out.csv": "runs",
        "sweep --size 9x9 -p 0.5 -g 9 --burn-in 9 --runs 1 -o out.csv": "burn-in",
        "sweep --size 9x9 -p 0.5 -g 9 --runs 1 --jobs 0 -o out.csv": "jobs",
        "sweep --size 9x9 -p 0.5 -g 9 --runs 1 -o out.csv --plot out.bmp": "must end in",
        "rnu glider -g 1": "rnu",
        "soup 10 -o out.rle": "not a size",
        "soup 0x5 -o out.rle": "at least one cell",
        "soup 99999x99999 -o out.rle": "too large",
        "soup 20x20 --rule B3/S23:T10 -o out.rle": "does not fit",
    }.items(),
)
def test_invalid_input_prints_one_error_line(run_command, tmp_path, command, expected_message):
    status, output, stderr = run_command(command)
    assert status == (1 if command in FILE_ERROR_COMMANDS else 2)
    assert (output, stderr.count("\n"), list(tmp_path.iterdir())) == ("", 1, [])
    assert expected_message in stderr


@posix_only
def test_error_message_escapes_terminal_control_characters(run_command, tmp_path):
    (tmp_path / "[red]\x1b[2J").write_text("x = 1, y = 1, rule = \x1b[31m[b]\no!")
    stderr = run_command("run [red]\x1b[2J -g 1")[2]
    assert "\x1b" not in stderr
    assert "[red]" in stderr


@posix_only
def test_long_run_shows_progress_bar_and_exits_cleanly_on_sigint(tmp_path):
    reader, writer = os.openpty()
    arguments = ["run", "pulsar", "-g", "1e15", "--engine", "tiles", "-o", tmp_path / "out.rle"]
    with subprocess.Popen(
        PROGRAM_COMMAND + arguments,
        stderr=writer,
        env={**os.environ, "TERM": "xterm"},
        preexec_fn=restore_sigint_handler,
    ) as process:
        os.close(writer)
        terminal_output = b""
        while b"Running pulsar" not in terminal_output:
            terminal_output += os.read(reader, 4096)
        process.send_signal(signal.SIGINT)
        while b"was not written" not in terminal_output:
            terminal_output += os.read(reader, 4096)
    os.close(reader)
    assert (process.returncode, list(tmp_path.iterdir())) == (130, [])
    assert b"interrupted at generation" in terminal_output
    assert b"Traceback" not in terminal_output


def test_second_start_compiles_nothing_and_imports_no_qt():
    code = """if True:
        import sys
        from sparse_life.cli import run_cli
        sys.stderr = sys.stdout
        run_cli("run acorn -g 99 -p 0.5".split())
        print([name for name in sys.modules if "PySide" in name])
    """
    output = run_python(code)
    assert "Compiling" not in output
    assert output.endswith("[]\n")


@pytest.mark.parametrize("command", ["", "run", "soup", "identify", "render", "sweep"])
def test_help_is_ascii_and_has_example(run_command, command):
    status, output, _ = run_command(f"{command} --help")
    assert (status, f"    sparse-life {command}" in output, output.isascii()) == (0, True, True)
    assert not set(output) & set("{<^")


def test_wildcards_are_expanded_only_in_file_names(run_command, tmp_path):
    for name in "a.rle", "b.rle", "2003":
        (tmp_path / name).write_text("3o!")
    lines = map(json.loads, run_command("run *.rle -g 2**3 --json")[1].splitlines())
    assert [(line["file"], line["generation"]) for line in lines] == [("a.rle", 8), ("b.rle", 8)]
    assert run_command("run ?.rle -g 1 -o c.rle")[0] == 2


def test_unencodable_file_name_is_escaped_in_output(tmp_path, monkeypatch):
    (tmp_path / "銃.rle").write_text("3o!")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output := io.BytesIO(), "cp1252"))
    assert run_cli(["run", "銃.rle", "-g", "1"]) == 0
    assert output.getvalue().startswith(rb"\u9283.rle: generation 1")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("run acorn -g 9 --series out.csv", "out-rescued-1.csv"),
        ("run acorn -g 9 -o out.rle.gz", "out-rescued-1.rle.gz"),
        ("render acorn -g 9 -o out.gif", "out-rescued-1.gif"),
        ("sweep --size 9x9 -p 0.5 -g 9 --runs 2 --seed 1 -o out.csv", "out-rescued-1.csv"),
    ],
)
def test_locked_output_is_written_to_fallback_file(
    run_command, tmp_path, monkeypatch, command, name
):
    original_replace = Path.replace

    def replace_unless_locked(temporary_path, path):
        if path.name.startswith("out."):
            raise PermissionError(13, "Access is denied")
        return original_replace(temporary_path, path)

    assert run_command(command)[0] == 0
    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    status, _, stderr = run_command(command)
    assert (status, f"access is denied; it is saved in {name} instead" in stderr) == (1, True)
    assert (tmp_path / name).read_bytes() == (tmp_path / command.split()[-1]).read_bytes()


def test_result_too_large_for_format_falls_back_to_macrocell(run_command):
    assert "far-rescued-1.mc" in run_command("run gosper-gun -g 2**30 -o far.cells")[2]
    assert load("far-rescued-1.mc") == load("gosper-gun").advance(2**30)


@pytest.mark.parametrize("engine", ["auto", "hashlife"])
def test_partial_series_is_saved_at_memory_limit(tmp_path, engine):
    code = f"""if True:
        import sys
        from sparse_life import *
        from sparse_life.cli import run_cli
        from sparse_life.runtime.memory import memory_budget
        sys.stderr = sys.stdout
        save(Simulation(Pattern.soup(900, 900, seed=1) | Pattern([(10**6, 0)]), "B2/S0"), "in.mc")
        memory_budget.limit_bytes = 2_000_000
        print(run_cli("run in.mc -g 1e6 --engine {engine} --series a.csv -o a.cells".split()))
    """
    message, status = run_python(code, cwd=tmp_path).splitlines()[-2:]
    final_simulation = load(tmp_path / "a-rescued-1.mc")
    assert (status, "memory limit" in message, "plaintext" in message) == ("1", True, True)
    rows = (tmp_path / "a.csv").read_text().splitlines()
    assert rows[-1].startswith(f"{final_simulation.generation},{final_simulation.population},")
    assert len(rows) == final_simulation.generation + 2 > 10


def test_run_loads_rule_directory_and_counts_states(run_json_command, tmp_path):
    table = "n_states:9\nneighborhood:vonNeumann\nsymmetries:none\n1,0,0,0,0,8\n"
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "Mine.rule").write_text(f"@RULE Mine\n@TABLE\n{table}")
    (tmp_path / "a.rle").write_text("x = 1, y = 1, rule = Mine\nA!\n")
    assert run_json_command("run a.rle -g 1 --rules rules")["states"] == {"8": 1}
