"""Run `identify` on a directory of patterns, and compare guns' periods with their comments."""

import re
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

from sparse_life import SparseLifeError, identify, load
from sparse_life.runtime.progress import CancelledError, set_progress_callback

TIMEOUT_SECONDS = 20


def classify_file(path: Path) -> str:
    deadline = time.perf_counter() + TIMEOUT_SECONDS

    def check_deadline(_: float | None) -> None:
        if time.perf_counter() > deadline:
            raise CancelledError

    try:
        simulation = load(path)
        with set_progress_callback(check_deadline):
            classification = identify(simulation)
    except SparseLifeError as error:
        print(f"{path.name}: {error}", flush=True)
        return "refused"
    except CancelledError:
        print(f"{path.name}: over {TIMEOUT_SECONDS} s", flush=True)
        return "slow"
    if classification.kind != "gun":
        return classification.kind
    description = " ".join([path.stem, simulation.name, *simulation.comments])
    stated_periods = {
        int(number) for number in re.findall(r"(?:[Pp]eriod[- ]?|\b[Pp])(\d+)", description)
    }
    if not stated_periods or classification.period in stated_periods:
        return "gun, period as stated" if stated_periods else "gun, no period stated"
    print(f"{path.name}: {classification}; stated {sorted(stated_periods)}", flush=True)
    is_multiple = any(period and classification.period % period == 0 for period in stated_periods)
    return "gun, a multiple of the period stated" if is_multiple else "gun, another period"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    paths = sorted(path for path in Path(sys.argv[1]).rglob("*") if path.is_file())
    for kind, count in Counter(map(classify_file, paths)).most_common():
        print(f"{count:6,}  {kind}")
