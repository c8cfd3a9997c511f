"""Unusual argument values: each is equivalent to a plain value, or raises a specific error."""

import secrets
import warnings
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pytest
from helpers import GLIDER

import sparse_life as life
from sparse_life import ArgumentError, Chance, Pattern, Simulation, SparseLifeError
from sparse_life.runtime.system_resources import get_cpu_count

PATTERN = Pattern(GLIDER)
SIMULATION = Simulation(PATTERN, chance=0.9, seed=1)
BLINKER = Pattern([(0, 0), (1, 0), (2, 0)])
GENERATED_SEED = 7

UNUSUAL_VALUES = {
    "pattern": PATTERN,
    "simulation": SIMULATION,
    "none": None,
    "fraction": 0.5,
    "float": 3.0,
    "float32": np.float32(2),
    "int8": np.int8(3),
    "huge_float": 1e300,
    "negative": -1,
    "nan": float("nan"),
    "complex": 2j,
    "digit_string": "3",
    "empty_string": "",
    "bytes": b"3",
    "empty_list": [],
    "one_tuple": (3,),
    "float_pair": (3.0, 3.0),
    "ragged_list": [[1], [1, 1]],
    "array": np.arange(3),
    "dict": {"a": 1},
    "object": object(),
}

# Each of these maps the names of the accepted UNUSUAL_VALUES to their plain equivalents.
# A value that is already plain maps to itself.
INTEGERS = {"float": 3, "float32": 2, "int8": 3}
SIGNED_INTEGERS = INTEGERS | {"negative": -1}
SEEDS = INTEGERS | {"none": GENERATED_SEED}
JOB_COUNTS = INTEGERS | {"none": get_cpu_count()}
STRINGS = {"digit_string": "3", "empty_string": ""}
PROBABILITIES = {"fraction": 0.5}
PROBABILITY_LISTS = {"fraction": [0.5]}
CHANCES = {"fraction": Chance(0.5, 0.5)}
CALLBACKS = {"none": lambda *_: None}
SUBJECTS = {"pattern": Simulation(PATTERN), "simulation": SIMULATION}
SQUARE_SIZES = {name: (side, side) for name, side in INTEGERS.items()}
STARTS = SUBJECTS | SQUARE_SIZES | {"one_tuple": (3, 3), "float_pair": (3, 3)}
SIZE_LISTS = {name: [size] for name, size in SQUARE_SIZES.items()} | {
    "none": [],
    "empty_list": None,
    "one_tuple": [(3, 3)],
    "float_pair": [(3, 3), (3, 3)],
    "ragged_list": [(1, 1), (1, 1)],
}


class ParameterTestValues(NamedTuple):
    """A valid value for a parameter. Every unusual value not in `equivalents` must be rejected."""

    valid_value: object
    equivalents: Mapping = MappingProxyType({})


SUBJECT = ParameterTestValues(SIMULATION, SUBJECTS)
INTEGER = ParameterTestValues(2, INTEGERS)
OFFSET = ParameterTestValues(1, SIGNED_INTEGERS)
SEED = ParameterTestValues(1, SEEDS)
JOBS = ParameterTestValues(1, JOB_COUNTS)
CALLBACK = ParameterTestValues(None, CALLBACKS)
ENGINE = ParameterTestValues("auto")
DENSITY = ParameterTestValues(0.5, PROBABILITIES | {"none": 0.5})

PARAMETERS_BY_FUNCTION = {
    Pattern: {
        "cells": ParameterTestValues(
            GLIDER, {"pattern": GLIDER, "empty_string": (), "empty_list": ()}
        )
    },
    Pattern.from_array: {"array": ParameterTestValues([[1]]), "x": OFFSET, "y": OFFSET},
    Pattern.soup: {
        "width": ParameterTestValues(9, INTEGERS),
        "height": ParameterTestValues(9, INTEGERS),
        "density": ParameterTestValues(0.5, PROBABILITIES),
        "seed": INTEGER,
    },
    PATTERN.to_array: {"box": ParameterTestValues(None, {"none": PATTERN.bounds})},
    PATTERN.crop: {"box": ParameterTestValues((0, 0, 1, 1))},
    PATTERN.translate: {"dx": OFFSET, "dy": OFFSET},
    PATTERN.rotate: {"quarter_turns": ParameterTestValues(1, INTEGERS | {"negative": 3})},
    PATTERN.__contains__: {"cell": ParameterTestValues((0, 0), {"float_pair": (3, 3)})},
    PATTERN.components: {"distance": INTEGER},
    SIMULATION.replace: {
        "states": ParameterTestValues(SIMULATION.states, {"pattern": SIMULATION.states}),
        "rule": ParameterTestValues(SIMULATION.rule),
        "chance": ParameterTestValues(SIMULATION.chance, CHANCES),
        "seed": SEED,
        "generation": INTEGER,
        "name": ParameterTestValues("", STRINGS),
        "comments": ParameterTestValues(
            (), {"digit_string": ["3"], "empty_string": [""], "empty_list": (), "dict": ["a"]}
        ),
    },
    SIMULATION.advance: {
        "generations": INTEGER,
        "engine": ENGINE,
        "progress": CALLBACK,
        "cancel": ParameterTestValues(None, {"none": None}),
    },
    life.Rule: {"text": ParameterTestValues("B3/S23")},
    life.Chance: {
        "birth": ParameterTestValues(1, PROBABILITIES),
        "death": ParameterTestValues(1, PROBABILITIES),
    },
    life.ChanceTable: {
        "birth": ParameterTestValues([0] * 9),
        "survival": ParameterTestValues([0] * 9),
    },
    life.load: {"source": ParameterTestValues("glider")},
    life.save: {"simulation": SUBJECT, "path": ParameterTestValues("a.rle")},
    life.loads: {"text": ParameterTestValues("3o!")},
    life.dumps: {"simulation": SUBJECT, "format": ParameterTestValues("rle")},
    life.census: {"subject": SUBJECT, "limit": ParameterTestValues(99, INTEGERS)},
    life.named_soup: {
        "name": ParameterTestValues("a", STRINGS),
        "symmetry": ParameterTestValues("C1"),
    },
    life.search: {
        "soups": ParameterTestValues(1, INTEGERS),
        "seed": ParameterTestValues("a", STRINGS | {"none": f"s_{GENERATED_SEED}_"}),
        "symmetry": ParameterTestValues("C1"),
        "rule": ParameterTestValues("Life"),
        "jobs": JOBS,
    },
    life.replace: {"part": SUBJECT, "replacement": SUBJECT, "subject": SUBJECT},
    life.collide: {
        "ship": SUBJECT,
        "target": ParameterTestValues(BLINKER, SUBJECTS),
        "makes": ParameterTestValues(None, {"none": None, "empty_list": "nothing"}),
    },
    life.step_arrays: {
        "arrays": ParameterTestValues(np.eye(8)),
        "generations": INTEGER,
        "wrap": ParameterTestValues(True),
        "chance": ParameterTestValues(0.5, CHANCES),
        "seed": ParameterTestValues(1, SEEDS | {"one_tuple": [3]}),
        "generation": INTEGER,
    },
    life.frames: {
        "subject": SUBJECT,
        "generations": ParameterTestValues(6, INTEGERS),
        "step": INTEGER,
        "box": ParameterTestValues(None, {"none": None}),
    },
    life.ensemble: {
        "start": ParameterTestValues(9, STARTS),
        "probabilities": ParameterTestValues(0.5, PROBABILITY_LISTS),
        "generations": INTEGER,
        "runs": INTEGER,
        "density": DENSITY,
    },
    life.set_memory_limit: {"megabytes": ParameterTestValues(1000)},
    life.series: {"simulation": SUBJECT, "generations": INTEGER, "engine": ENGINE},
    life.cloud: {
        "simulation": SUBJECT,
        "generations": INTEGER,
        "runs": INTEGER,
        "jobs": JOBS,
        "progress": CALLBACK,
    },
    life.identify: {"subject": SUBJECT, "limit": ParameterTestValues(9, INTEGERS | {"none": 9})},
    life.render: {
        "subject": SUBJECT,
        "path": ParameterTestValues("a.gif"),
        "generations": ParameterTestValues(4, INTEGERS | {"none": 100}),
        "step": ParameterTestValues(1, INTEGERS | {"none": 1}),
        "size": ParameterTestValues((99, 99)),
    },
    life.sweep: {
        "start": ParameterTestValues((9, 9), STARTS),
        "probabilities": ParameterTestValues([0.5], PROBABILITY_LISTS),
        "generations": ParameterTestValues(4, INTEGERS),
        "runs": INTEGER,
        "seed": SEED,
        "burn_in": ParameterTestValues(1, INTEGERS | {"none": 2}),
        "rule": ParameterTestValues("B3/S23", {"none": "B3/S23"}),
        "density": DENSITY,
        "jobs": JOBS,
        "progress": CALLBACK,
        "journal": ParameterTestValues(None, {"none": None, "digit_string": Path("3")}),
        "sizes": ParameterTestValues(None, SIZE_LISTS),
        "birth": ParameterTestValues(None, PROBABILITY_LISTS | {"none": 0.5}),
        "table": ParameterTestValues("", {"empty_string": ""}),
        "vary": ParameterTestValues(None, {"none": {}}),
    },
}


def read_comparable_content(path):
    """Return the file's bytes, or a journal's sorted lines, since runs finish in any order."""
    content = path.read_bytes()
    return sorted(content.splitlines()) if content.startswith(b'\n{"version"') else content


def capture_output(function, arguments):
    """Return the comparable result of a call, and remove and return the files that it wrote."""
    with warnings.catch_warnings(action="ignore"):
        result = function(**arguments)
    if isinstance(result, np.ndarray):
        result = result.dtype, result.tolist()
    files = {}
    for path in list(Path().iterdir()):
        files[path.name] = read_comparable_content(path)
        path.unlink()
    return result, files


@pytest.mark.parametrize(
    ("function", "parameter_name"),
    [
        pytest.param(function, name, id=f"{function.__qualname__}-{name}")
        for function, parameters in PARAMETERS_BY_FUNCTION.items()
        for name in parameters
    ],
)
def test_unusual_value_equals_plain_equivalent_or_is_rejected(
    function, parameter_name, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(secrets, "randbelow", lambda _: GENERATED_SEED)
    monkeypatch.setattr(secrets, "token_hex", lambda _: str(GENERATED_SEED))
    parameters = PARAMETERS_BY_FUNCTION[function]
    valid_arguments = {name: parameter.valid_value for name, parameter in parameters.items()}
    capture_output(function, valid_arguments)
    equivalents = parameters[parameter_name].equivalents
    for value_name, value in UNUSUAL_VALUES.items():
        arguments = valid_arguments | {parameter_name: value}
        if value_name in equivalents:
            plain_arguments = valid_arguments | {parameter_name: equivalents[value_name]}
            expected = capture_output(function, plain_arguments)
            assert capture_output(function, arguments) == expected, value_name
        else:
            with pytest.raises(SparseLifeError) as error:
                capture_output(function, arguments)
            assert error.type is not SparseLifeError, value_name


def test_integral_floats_patterns_and_masked_arrays_are_accepted():
    assert Simulation(PATTERN).advance(1e3).pattern == PATTERN.translate(250, 250)
    assert life.series(PATTERN, 4).final.pattern == life.cloud(PATTERN, 4, 1).digits[0]
    expected = life.sweep((9, 9), [0.5], 10, 2, seed=1).to_csv()
    assert life.sweep(9, 0.5, 1e1, 2.0, seed=1).to_csv() == expected
    assert Pattern.from_array(np.ma.masked_invalid([[np.nan, 1]])).cells() == {(1, 0)}


def test_nan_cell_and_inexact_float_are_rejected():
    with pytest.raises(ArgumentError, match="NaN"):
        Pattern.from_array([[np.nan, 1]])
    with pytest.raises(ArgumentError, match="exact"):
        SIMULATION.advance(1e30)
