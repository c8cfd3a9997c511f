"""Time `place` and `synthesise`, and count the objects that `synthesise` can make.

Usage: python benchmarks/circuit_searches.py [--constellations FILE] [--lightcone PROGRAM TOML]

FILE is consts.txt, the list of three-glider constellations in dvgrn/glider-collisions.
"""

import argparse
import random
import re
import subprocess
import tempfile
import time
from pathlib import Path

from sparse_life import SparseLifeError, load, loads, place, synthesise
from sparse_life.finders.synthesis import glider_index
from sparse_life.finders.synthesis.recipes import SynthesisSearch
from sparse_life.objects.names import get_object_name

STILL_LIFES = """xs4_33 xs4_252 xs5_253 xs6_696 xs6_356 xs6_25a4 xs6_bd xs6_39c xs7_2596 xs7_25ac
xs7_178c xs7_3lo xs8_6996 xs8_69ic xs8_25ak8 xs8_35ac xs8_3pm xs8_178k8 xs8_32qk xs8_312ko
xs8_31248c"""
SAMPLE_SIZE = 1000


def time_call(label, function, *arguments, **keywords):
    start_time = time.perf_counter()
    result = function(*arguments, **keywords)
    print(f"{label}: {time.perf_counter() - start_time:.2f} s", flush=True)
    return result


def benchmark_placements():
    eater = load("eater")
    herschel = load("herschel")
    place(eater, herschel)
    print(
        len(time_call("An eater at a Herschel (target 0.3)", place, eater, herschel)), "placements"
    )
    for count in 2, 3:
        options = {"also": [eater], "count": count}
        label = f"Up to {count} blocks and eaters at a glider"
        placements = time_call(label, place, load("block"), load("glider"), **options)
        print(
            len(placements),
            "placements,",
            sum(len(placement.parts) > 1 for placement in placements),
            "of several",
        )


def has_indexed_recipe(code):
    try:
        return bool(SynthesisSearch(loads(code)).find_indexed_recipes())
    except SparseLifeError:
        return False


def benchmark_syntheses(constellations_path):
    time_call("The index (target 300)", synthesise, "block")
    time_call("An answer (target 0.2)", synthesise, "pentadecathlon")
    if constellations_path:
        codes = re.findall(r"x[spq]\d+_\w+", constellations_path.read_text())
        indexed_count = sum(map(has_indexed_recipe, random.Random(0).sample(codes, SAMPLE_SIZE)))
        share = indexed_count / SAMPLE_SIZE
        print(f"{share:.1%} of a sample of {SAMPLE_SIZE:,} constellations (target 90%)")
    for code in STILL_LIFES.split():
        recipes = time_call(get_object_name(code) or code, synthesise, code)
        print(f"  {recipes[0].gliders if recipes else 'no'} gliders")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--constellations", type=Path)
    parser.add_argument("--lightcone", nargs=2)
    arguments = parser.parse_args()
    benchmark_placements()
    if arguments.lightcone:
        with tempfile.TemporaryDirectory() as directory:  # Lightcone writes a results file.
            command = [Path(path).resolve() for path in arguments.lightcone]
            time_call(
                "Lightcone", subprocess.run, command, capture_output=True, check=True, cwd=directory
            )
    with tempfile.TemporaryDirectory() as directory:
        glider_index.get_cache_directory = lambda: Path(directory)
        benchmark_syntheses(arguments.constellations)


if __name__ == "__main__":
    main()
