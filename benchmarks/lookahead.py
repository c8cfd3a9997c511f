"""Time the Future dock: from a move of a stamp to its picture and its caption.

The circuit is guns that fire into eaters, of a few thousand cells, and N is 1,000. The exit status
is 1 if the picture takes over 100 ms, a frame over 16, or the event loop pauses for over 50.
"""

import statistics
import sys
import time

from window import (
    FRAME_BUDGET_MS,
    PAUSE_BUDGET_MS,
    measure_longest_pause,
    open_idle_window,
    run_event_loop,
)

from sparse_life import Pattern, Simulation, load
from sparse_life.editor.operations import paste

PICTURE_BUDGET_MS = 100
MOVE_COUNT = 40


def build_circuit() -> Pattern:
    gun_with_eater = load("gosper-gun").pattern | load("eater").pattern.translate(42, 28)
    circuit = Pattern()
    for index in range(80):  # Different phases minimise the sharing of quadtree nodes.
        phase = Simulation(gun_with_eater).advance(300 + index).pattern
        circuit |= phase.translate(index % 10 * 61, index // 10 * 47)
    circuit.precompute_metrics()
    return circuit


def main() -> int:
    with open_idle_window() as (window, _):
        workspace = window.workspace
        panel = window.dock_manager.lookahead_panel
        board = build_circuit()
        workspace.open_tab(Simulation(board)).view.fit_camera()
        window.dock_manager.show_dock("Future")
        workspace.submit_action(lambda editor: paste.begin_file_paste(editor, "eater"))
        measure_longest_pause(
            lambda: "the stamp" in panel.caption_label.text() and window.canvas.lanes
        )
        picture_times = []
        caption_times = []
        pauses = []
        frame_times = []
        for move in range(MOVE_COUNT):
            previous_lookahead = panel.lookahead_view.lookahead
            start_time = time.perf_counter()
            workspace.view.pointer_pixel = 600 + 17 * move, 300 + 11 * move
            panel.caption_label.clear()
            window.canvas.refresh_view()
            pauses.append(
                measure_longest_pause(
                    lambda previous_lookahead=previous_lookahead: (
                        panel.lookahead_view.lookahead is not previous_lookahead
                    )
                )
            )
            picture_times.append(1000 * (time.perf_counter() - start_time))
            pauses.append(measure_longest_pause(panel.caption_label.text))
            caption_times.append(1000 * (time.perf_counter() - start_time))
            start_time = time.perf_counter()
            window.canvas.viewport().repaint()
            panel.lookahead_view.repaint()
            frame_times.append(1000 * (time.perf_counter() - start_time))
            pauses.append(run_event_loop(0.05))
    print(f"A circuit of {board.population:,} cells. In milliseconds, the median and the most:")
    rows = {
        "picture": picture_times,
        "caption": caption_times,
        "frame": frame_times,
        "pause": pauses,
    }
    for name, times in rows.items():
        print(f"  {name:8} {statistics.median(times):6.1f} {max(times):6.1f}")
    meets_picture_budget = statistics.median(picture_times) <= PICTURE_BUDGET_MS
    return not (
        meets_picture_budget
        and statistics.median(frame_times) < FRAME_BUDGET_MS
        and max(pauses) <= PAUSE_BUDGET_MS
    )


if __name__ == "__main__":
    sys.exit(main())
