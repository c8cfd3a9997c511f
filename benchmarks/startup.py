"""Time whole commands with a cold kernel cache and a warm one, and time `--help`.

Usage: python benchmarks/startup.py [--ratios]

It also compares the CPU time of a short `run`, and of the window's first paint, with that of
`import numba`. That part needs Linux. With --ratios it does only that.
The exit status is 1 if a target is missed.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

EXACT_COMMAND = "run", "acorn", "-g", "1000"
NOISY_COMMAND = *EXACT_COMMAND, "-p", "0.9", "--seed", "1"
REPEAT_COUNT = 9
MAX_COLD_SECONDS = 12
MAX_WARM_SECONDS = 0.7
MAX_HELP_SECONDS = 0.3
MAX_RUN_RATIO = 1.3
MAX_FIRST_PAINT_RATIO = 2.5

IMPORT_NUMBA_ARGUMENTS = "-c", "import numba"
RUN_ARGUMENTS = "-m", "sparse_life", "run", "acorn", "-g", "5206"
# Opens the window through the entry point, and exits when the canvas has been painted once.
FIRST_PAINT_PROGRAM = """
import os, sys
from sparse_life.__main__ import main

def patch_canvas(event, arguments):
    if event == "import" and arguments[0] == "sparse_life.gui.panels":
        from sparse_life.gui.canvas.canvas import Canvas
        paint = Canvas.paintEvent
        Canvas.paintEvent = lambda *arguments: (paint(*arguments), os._exit(0))

sys.addaudithook(patch_canvas)
main([])
sys.exit("the canvas was not painted")
"""


def time_command(cache_directory: str, *arguments: str) -> float:
    environment = os.environ | {"NUMBA_CACHE_DIR": cache_directory, "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-m", "sparse_life", *arguments]
    start_time = time.perf_counter()
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start_time


def wait_for_compile_workers(cache_directory: str) -> float:
    """Wait for the processes that compile into `cache_directory`, and return the seconds taken."""
    start_time = time.perf_counter()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if Path(cache_directory).name in process.environ().get("NUMBA_CACHE_DIR", ""):
                while process.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.1)
    return time.perf_counter() - start_time


def measure_cpu_seconds(*python_arguments: str) -> float:
    """Return the CPU time of a Python process that has no saved settings or tabs. Linux only."""
    with tempfile.TemporaryDirectory() as state_directory:
        environment = os.environ | {
            # As in `sparse-life`. Otherwise spinning threads inflate the time of `import numba`.
            "OPENBLAS_THREAD_TIMEOUT": "20",
            "PYTHONDONTWRITEBYTECODE": "",
            "QT_QPA_PLATFORM": "offscreen",
            "XDG_CONFIG_HOME": state_directory,
            "XDG_STATE_HOME": state_directory,
        }
        start_seconds = get_child_cpu_seconds()
        command = [sys.executable, *python_arguments]
        subprocess.run(command, env=environment, check=True, capture_output=True, timeout=300)
        return get_child_cpu_seconds() - start_seconds


def get_child_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def report_ratios() -> bool:
    """Print the best CPU times relative to `import numba`. Return True if both meet the targets."""
    programs = IMPORT_NUMBA_ARGUMENTS, RUN_ARGUMENTS, ("-c", FIRST_PAINT_PROGRAM)
    # The programs alternate, so that a change in the load affects them all.
    rounds = [[measure_cpu_seconds(*program) for program in programs] for _ in range(REPEAT_COUNT)]
    numba_seconds, run_seconds, paint_seconds = map(min, zip(*rounds, strict=True))
    rows = (
        (f"`{' '.join(RUN_ARGUMENTS[2:])}`", run_seconds, MAX_RUN_RATIO),
        ("First paint", paint_seconds, MAX_FIRST_PAINT_RATIO),
    )
    print(f"`import numba` takes {numba_seconds:.2f} s of CPU time.\n")
    print("| Start | CPU (s) | Ratio | Target |\n|---|--:|--:|--:|")
    for name, seconds, max_ratio in rows:
        print(f"| {name} | {seconds:.2f} | {seconds / numba_seconds:.2f} | {max_ratio} |")
    return all(seconds <= max_ratio * numba_seconds for _, seconds, max_ratio in rows)


def report_command_times() -> bool:
    """Print the cold and warm times of the commands. Return True if all meet the targets."""
    print("| Command | First (s) | Compiling goes on for | Later |\n|---|--:|--:|--:|")
    meets_targets = True
    for command in EXACT_COMMAND, NOISY_COMMAND:
        with tempfile.TemporaryDirectory() as cache_directory:
            cold_seconds = time_command(cache_directory, *command)
            compile_seconds = wait_for_compile_workers(cache_directory)
            warm_seconds = median(
                time_command(cache_directory, *command) for _ in range(REPEAT_COUNT)
            )
            help_seconds = median(
                time_command(cache_directory, "--help") for _ in range(REPEAT_COUNT)
            )
        print(
            f"| `{' '.join(command)}` | {cold_seconds:.1f} | {compile_seconds:.0f} |"
            f" {warm_seconds:.2f} |"
        )
        meets_targets &= (
            cold_seconds <= MAX_COLD_SECONDS
            and warm_seconds <= MAX_WARM_SECONDS
            and help_seconds <= MAX_HELP_SECONDS
        )
    print(f"\n--help takes {help_seconds:.2f} s.\n")
    return meets_targets


def main() -> int:
    meets_targets = "--ratios" in sys.argv or report_command_times()
    if sys.platform == "linux":  # Elsewhere, the window would open the user's own tabs.
        meets_targets &= report_ratios()
    print("Every target is met." if meets_targets else "A target is missed.")
    return 0 if meets_targets else 1


if __name__ == "__main__":
    sys.exit(main())
