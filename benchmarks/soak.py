"""Leave the window running on a pattern that grows for ever, and watch its memory.

    python benchmarks/soak.py FILE [MINUTES [CAP_MB [STEP_EXPONENT]]]

The exit status is 1 if the run stops, or memory rises by more than 1.25 times the cap.
"""

import sys
from pathlib import Path

import psutil
from window import measure_longest_pause, open_idle_window, run_event_loop

from sparse_life import set_memory_limit

MAX_PEAK_TO_LIMIT_RATIO = 1.25
SAMPLES_PER_MINUTE = 600


def main(file: str, minutes: int = 10, limit_mb: int = 128, step_exponent: int = 8) -> int:
    def get_resident_mb() -> float:
        return psutil.Process().memory_info().rss / 2**20

    with open_idle_window() as (window, _):
        workspace = window.workspace
        peaks = []
        set_memory_limit(limit_mb)
        window.file_controller.open_without_prompt(Path(file))
        measure_longest_pause(lambda: workspace.is_up_to_date)
        window.action_registry["follow"].setChecked(True)
        run_event_loop(2)
        idle_mb = get_resident_mb()
        workspace.submit_action(
            lambda editor: (editor.player.set_speed(step_exponent), editor.player.start())
        )
        print("| Minute | Generation | Population | Peak over idle (MB) |\n|--:|--:|--:|--:|")
        for minute in range(1, minutes + 1):
            samples = [
                (run_event_loop(60 / SAMPLES_PER_MINUTE), get_resident_mb())
                for _ in range(SAMPLES_PER_MINUTE)
            ]
            peaks.append(max(size for _, size in samples) - idle_mb)
            board = workspace.snapshot.simulation
            print(
                f"| {minute} | {board.generation:,} | {board.population:,} | {peaks[-1]:.0f} |",
                flush=True,
            )
        return (
            0
            if workspace.snapshot.is_running and max(peaks) <= MAX_PEAK_TO_LIMIT_RATIO * limit_mb
            else 1
        )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], *map(int, sys.argv[2:])))
