"""The chance labels of results, and the lifetimes of frozen objects."""

import csv
import json

import numpy as np
import pytest

from sparse_life import Chance, Rule, SparseLifeError, ensemble, lifetime, load, sweep
from sparse_life.cli import run_cli
from sparse_life.values.parsers import parse_probability


def get_legend_text(result):
    return result.plot().legends[0].get_texts()[0].get_text()


def read_first_row(result):
    return next(csv.DictReader(result.to_csv().splitlines()))


@pytest.mark.parametrize(
    ("arguments", "label", "probability"),
    [
        ({"birth": 0.5}, "birth = 0.5, death = 1", ""),
        ({"birth": 0.5, "death": 0.5}, "p = 0.5", "0.5"),
        ({"probabilities": 0.9, "death": 0.5}, "birth = 0.9, death = 0.5", "0.9"),
        ({"probabilities": 0.9, "table": "b2=0.1"}, "p = 0.9, table b2=0.1", "0.9"),
        ({"probabilities": 1 - 1e-14}, "p = 0.99999999999999", "0.99999999999999"),
    ],
)
def test_lifetime_and_ensemble_labels_show_chance(arguments, label, probability):
    lifetimes = lifetime(load("glider"), runs=2, seed=1, **arguments)
    decay = ensemble(16, generations=10, runs=2, seed=1, **{"probabilities": 1} | arguments)
    assert str(lifetimes).startswith(f"{label}: ")
    assert get_legend_text(lifetimes).startswith(f"{label}: ")
    assert get_legend_text(decay) == label
    assert read_first_row(lifetimes)["probability"] == probability
    assert read_first_row(decay)["probability"] == probability


def test_command_output_shows_chance(capsys, tmp_path):
    flags = ["glider", "--birth", "0.5", "--runs", "2"]
    assert run_cli(["lifetime", *flags, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["probability"] is None
    assert run_cli(["ensemble", *flags, "-g", "10", "-o", str(tmp_path / "out.csv")]) == 0
    assert "\nbirth = 0.5, death = 1: " in capsys.readouterr().out


def test_sweep_of_single_birth_probability_plots_its_point():
    figure = sweep(16, 1, 10, 2, birth=0.5, seed=1).plot()
    assert list(figure.axes[0].lines[0].get_xdata()) == [0.5]


@pytest.mark.parametrize(
    "text", ["1-1e-17", "1-1.5e-16", "1-1e-999", "0." + "9" * 40, "99.9999999999999999%", "1e-999"]
)
def test_probability_beyond_double_precision_is_rejected(text):
    with pytest.raises(SparseLifeError, match="too close to"):
        parse_probability(text)


def test_tiny_fault_probabilities_are_not_rounded_to_zero():
    assert lifetime(load("glider"), parse_probability("1-1e-16")).mean[0] == pytest.approx(2.5e15)
    table = Chance(1 - 1e-9, 1 - 1e-16).as_table(Rule())
    assert "0.999999999," in str(table)
    assert table.survival[0] > 0
    with pytest.raises(SparseLifeError, match="at least 1e-15"):
        table.with_changes("s~=1e-17")


@pytest.mark.parametrize("name", ["glider", "blinker", "pulsar", "gosper-gun"])
def test_frozen_object_fails_in_first_generation(name):
    result = lifetime(load(name), [0, 1e-9], runs=2, seed=1)
    assert result.mean.tolist() == [1, 1]


def test_frozen_still_life_has_infinite_lifetime():
    assert lifetime(load("block"), 0, runs=2, limit=100, method="runs").mean[0] == np.inf
