"""Time the window: how long a frame takes to draw, and how long its event loop ever waits.

    python benchmarks/window.py FILE...

Each file, and a running 2048x2048 soup, is drawn on a canvas of 1920x1080 at every zoom. Then each
is opened, saved and sent on a long jump. The budgets are a frame at 60 Hz and a pause that a hand
can feel. It needs no display, but uses one if there is. The exit status is 1 if a budget is missed.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer

from sparse_life import Pattern, save
from sparse_life.editor.viewport.camera import MAX_ZOOM
from sparse_life.gui.application import create_application
from sparse_life.gui.window import MainWindow

WIDTH, HEIGHT = 1920, 1080
FRAME_BUDGET_MS, PAUSE_BUDGET_MS = 16, 50
FRAMES_PER_ZOOM = 15
JUMP_SECONDS = 8


def measure_longest_pause(is_done: Callable[[], bool]) -> float:
    """Run the event loop until `is_done()`. Return the longest gap in ms of a 1 ms timer."""
    ticks = [time.perf_counter()]
    loop = QEventLoop()

    def record_tick() -> None:
        ticks.append(time.perf_counter())
        if is_done():
            loop.quit()

    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(record_tick)
    timer.start()
    loop.exec()
    timer.stop()
    return 1000 * max(next_tick - previous_tick for previous_tick, next_tick in pairwise(ticks))


def run_event_loop(seconds: float) -> float:
    end = time.monotonic() + seconds
    return measure_longest_pause(lambda: time.monotonic() > end)


def measure_frame_times(window: MainWindow) -> dict[str, float]:
    """Return the median draw time in ms at each zoom, centred on a live cell near the middle."""
    canvas = window.canvas
    times = {}
    window.workspace.view.fit_camera()
    window.workspace.view.set_camera(canvas.camera.zoom_by(-2))
    while True:
        samples = []
        for _ in range(FRAMES_PER_ZOOM):
            window.workspace.view.set_camera(canvas.camera.pan_by(1, 0))
            start_time = time.perf_counter()
            canvas.viewport().repaint()
            samples.append(1000 * (time.perf_counter() - start_time))
            run_event_loop(0.005)
        times[canvas.camera.describe_scale()] = statistics.median(samples)
        if canvas.camera.zoom == MAX_ZOOM:
            return times
        pattern = canvas.snapshot.simulation.pattern
        camera = canvas.camera.pan_by(-FRAMES_PER_ZOOM, 0)
        window.workspace.view.set_camera(
            camera.zoom_to_cells(pattern, 1, (WIDTH // 2, HEIGHT // 2))
        )


def benchmark_pattern(window: MainWindow, path: Path, directory: Path, should_run: bool) -> bool:
    workspace = window.workspace

    def measure_pause(action: Callable[[], object]) -> float:
        action()
        return max(measure_longest_pause(lambda: workspace.is_up_to_date), run_event_loop(0.2))

    pauses = {"open": measure_pause(lambda: window.file_controller.open_without_prompt(path))}
    for name in "copy.mc.gz", "copy.rle":
        pauses[name] = measure_pause(
            lambda name=name: window.file_controller.save_to_path(directory / name)
        )
    if should_run:
        workspace.submit_action(lambda editor: (editor.player.set_speed(0), editor.player.start()))
    frames = measure_frame_times(window)
    window.workspace.view.fit_camera()
    workspace.submit_action(lambda editor: editor.player.step_generations(2**60 - 1))
    pauses["jump"] = run_event_loop(JUMP_SECONDS)
    measure_pause(workspace.worker.cancel)

    slowest_zoom = max(frames, key=frames.get)
    row = [path.name.partition(".")[0], len(frames), f"{statistics.median(frames.values()):.1f}"]
    row += [f"{frames[slowest_zoom]:.1f} at {slowest_zoom}", *map(round, pauses.values())]
    print("|", " | ".join(map(str, row)), "|")
    return frames[slowest_zoom] < FRAME_BUDGET_MS and max(pauses.values()) <= PAUSE_BUDGET_MS


@contextmanager
def open_idle_window() -> Iterator[tuple[MainWindow, Path]]:
    """Yield an idle window and a temporary directory that holds its settings and autosaves."""
    if not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as name:
        os.environ["XDG_STATE_HOME"] = name
        create_application()
        window = MainWindow(QSettings(f"{name}/settings.ini", QSettings.Format.IniFormat))
        window.canvas.setFixedSize(WIDTH, HEIGHT)
        window.show()
        window.start_session(None)
        measure_longest_pause(lambda: window.workspace.is_up_to_date)
        run_event_loop(2)
        yield window, Path(name)
        window.workspace.close()


def main() -> int:
    with open_idle_window() as (window, directory):
        soup = directory / "running-soup-2048.mc"
        save(Pattern.soup(2048, 2048, seed=1), soup)

        print("| Pattern | Zooms | Median | Slowest | Open | Save .mc | Save .rle | Jump |")
        print("|---|--:|--:|--:|--:|--:|--:|--:|")
        paths = [*map(Path, sys.argv[1:]), soup]
        results = [
            benchmark_pattern(window, path, directory, should_run=path == soup) for path in paths
        ]
    print("\nEvery budget is met." if all(results) else "\nA budget is missed.")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
