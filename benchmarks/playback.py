"""Compare the window's rate, at one generation a frame, with the bare engine's at the same step.

    python benchmarks/playback.py [FILE...]

It must keep half of that rate, or reach 60 a second. On a soup it must also show 30 frames a
second, and never pause for 50 ms. The exit status is 1 if it does not.
"""

import sys
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QObject
from window import PAUSE_BUDGET_MS, measure_longest_pause, open_idle_window, run_event_loop

from sparse_life import Pattern, Simulation, load, save
from sparse_life.gui.window import MainWindow
from sparse_life.quadtree.capacity_policy import MemoRetention
from sparse_life.quadtree.store import node_store
from sparse_life.simulation import SimulationRunner

DURATION_SECONDS = 12
DISPLAY_RATE = 60
TIMER_TOLERANCE = 0.97
MIN_FRAME_RATE = 30


def measure_engine_rate(start: Simulation) -> float:
    """Return the engine's generations per second, without a window or conversion to a tree."""
    node_store.collect_garbage(retention=MemoRetention.NONE)
    runner = SimulationRunner(start)
    runner.run_to_generation(runner.generation + 1)
    first_generation = runner.generation
    start_time = time.monotonic()
    while time.monotonic() < start_time + DURATION_SECONDS:
        runner.run_to_generation(runner.generation + 1)
    return (runner.generation - first_generation) / (time.monotonic() - start_time)


def measure_window_rates(window: MainWindow, path: Path) -> tuple[float, float, float]:
    """Return generations per second, painted frames per second, and the longest pause in ms."""
    workspace = window.workspace
    paint_times = {}

    class PaintFilter(QObject):
        def eventFilter(self, watched: QObject, event: QEvent) -> bool:
            if event.type() == QEvent.Type.Paint:
                paint_times.setdefault(
                    window.canvas.snapshot.simulation.generation, time.monotonic()
                )
            return False

    window.file_controller.open_without_prompt(path)
    workspace.submit_action(lambda editor: node_store.collect_garbage(retention=MemoRetention.NONE))
    measure_longest_pause(lambda: workspace.is_up_to_date)
    window.canvas.viewport().installEventFilter(paint_filter := PaintFilter())
    workspace.submit_action(lambda editor: (editor.player.set_speed(0), editor.player.start()))
    pause = run_event_loop(DURATION_SECONDS)
    window.canvas.viewport().removeEventFilter(paint_filter)
    workspace.worker.cancel()
    _, (first_generation, start_time), *_, (last_generation, end_time) = paint_times.items()
    return (
        (last_generation - first_generation) / (end_time - start_time),
        (len(paint_times) - 2) / (end_time - start_time),
        pause,
    )


def main() -> int:
    cases = {Path(file).name.partition(".")[0]: load(file) for file in sys.argv[1:]}
    for side, probability in (2048, 1), (2048, 0.7), (8192, 0.7):
        soup = Pattern.soup(side, side, seed=1)
        cases[f"{side}² soup, p = {probability}"] = Simulation(soup, chance=probability, seed=1)
    print("| Pattern | Bare | Window | Shown | Pause (ms) |\n|---|--:|--:|--:|--:|")
    meets_targets = True
    with open_idle_window() as (window, directory):
        for name, start in cases.items():
            save(start, directory / "start.mc")
            rate, frame_rate, pause = measure_window_rates(window, directory / "start.mc")
            engine_rate = measure_engine_rate(start)
            print(f"| {name} | {engine_rate:,.0f} | {rate:.0f} | {frame_rate:.0f} | {pause:.0f} |")
            meets_targets &= rate >= min(engine_rate / 2, DISPLAY_RATE * TIMER_TOLERANCE)
            meets_targets &= "soup" not in name or (
                frame_rate >= MIN_FRAME_RATE and pause <= PAUSE_BUDGET_MS
            )
    print("\nEvery target is met." if meets_targets else "\nA target is missed.")
    return 0 if meets_targets else 1


if __name__ == "__main__":
    sys.exit(main())
