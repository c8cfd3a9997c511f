"""Multistate pattern files, their rule files, and agreement with bgolly."""

import zipfile

import pytest
from helpers import SYMMETRIES, generate_rule_table, generate_states

from sparse_life import Rule, Simulation, SparseLifeError, SparseLifeWarning, States, load, save
from sparse_life.rules.files import search_path

PATTERN = "x = 1, y = 1, rule = Mine\nA!\n"


def format_rule_file(next_state):
    """Return a rule file in which an isolated cell in state 1 changes to `next_state`."""
    table = "n_states:9\nneighborhood:vonNeumann\nsymmetries:none\n"
    return f"@RULE Mine\n@TABLE\n{table}1,0,0,0,0,{next_state}\n"


def load_and_step_origin(path, **options):
    return load(path, **options).advance(engine="sets").states[0, 0]


def generate_simulation(rule, seed, side=12):
    rule = Rule(rule)
    x, y, width, height = rule.topology.box or (0, 0, side, side)
    return Simulation(States.from_array(generate_states(rule, seed, height, width), x, y), rule)


def translate_to_origin(states):
    x, y, _, _ = states.bounds or (0, 0, 0, 0)
    return states.translate(-x, -y)


@pytest.mark.parametrize("extension", ["rle", "mc", "mc.gz"])
@pytest.mark.parametrize(
    "rule", ["LifeSuper", "23/3/256", "WireWorld:C9,7", generate_rule_table(3)]
)
def test_multistate_round_trip_preserves_states_and_rule(tmp_path, rule, extension):
    start = generate_simulation(rule, 1, 40).replace(name="Mine", generation=7)
    save(start, tmp_path / f"a.{extension}")
    assert load(tmp_path / f"a.{extension}") == start


def test_plaintext_saves_history_live_cells_and_rejects_other_multistate_rules(tmp_path):
    start = generate_simulation("LifeHistory", 1)
    with pytest.warns(SparseLifeWarning) as warnings:
        save(start, tmp_path / "a.cells")
    assert any("markings" in str(warning.message) for warning in warnings)
    assert translate_to_origin(load(tmp_path / "a.cells").pattern) == translate_to_origin(
        start.pattern
    )
    with pytest.raises(SparseLifeError, match="states"):
        save(generate_simulation("WireWorld", 1), tmp_path / "b.cells")


def test_rule_file_lookup_follows_source_precedence(tmp_path, monkeypatch):
    for name, next_state in ("user", 2), ("argument", 3):
        (tmp_path / name).mkdir()
        (tmp_path / name / "Mine.rule").write_text(format_rule_file(next_state))
    path = tmp_path / "a.rle"
    argument_directory = tmp_path / "argument"
    path.write_text(PATTERN)
    with pytest.raises(SparseLifeError, match=r"no Mine\.rule with transitions was found"):
        load(path)
    monkeypatch.setattr(search_path, "get_user_rule_directory", lambda: tmp_path / "user")
    assert (load_and_step_origin(path), load_and_step_origin(path, rules=argument_directory)) == (
        2,
        3,
    )
    (tmp_path / "Mine.rule").write_text(format_rule_file(4))
    assert load_and_step_origin(path, rules=argument_directory) == 4
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("directory/a.rle", PATTERN)
        archive.writestr("directory/Mine.rule", format_rule_file(5))
    assert load_and_step_origin(tmp_path / "a.zip") == 5
    path.write_text(PATTERN + format_rule_file(6))
    assert load_and_step_origin(path) == 6


@pytest.mark.parametrize("name", ["../Mine", "..\\Mine", "{directory}/Mine"])
def test_rule_name_is_not_resolved_as_path(tmp_path, name):
    (tmp_path / "Mine.rule").write_text(format_rule_file(2))
    (path := tmp_path / "inner" / "a.rle").parent.mkdir()
    path.write_text(PATTERN.replace("Mine", name.format(directory=tmp_path)))
    with pytest.raises(SparseLifeError, match="rule"):
        load(path)


def assert_bgolly_agrees(bgolly, directory, start, algorithm):
    save(start, directory / "start.rle")
    flags = "-a", algorithm, "-s", f"{directory}/", "-m", 8, "-o", directory / "end.rle"
    bgolly(*flags, directory / "start.rle")
    assert translate_to_origin(load(directory / "end.rle").states) == translate_to_origin(
        start.advance(8).states
    )


@pytest.mark.parametrize("seed", range(2 * len(SYMMETRIES)))
def test_random_tables_agree_with_bgolly(bgolly, tmp_path, seed):
    (tmp_path / f"Random{seed}.rule").write_text(generate_rule_table(seed))
    start = generate_simulation(generate_rule_table(seed), seed)
    assert_bgolly_agrees(bgolly, tmp_path, start, "RuleLoader")


@pytest.mark.parametrize(
    ("rule", "algorithm"),
    [
        *(("B3/S23" + board, "QuickLife") for board in (":T13+2,9", ":K14*+1,9", ":C13,9", ":S11")),
        ("B017/S1", "QuickLife"),
        ("345/2/4", "Generations"),
        ("12/13/5V", "Generations"),
        ("R2,C0,M1,S5..9,B7..9,NM:T30,20", "Larger than Life"),
    ],
)
def test_rule_families_and_topologies_agree_with_bgolly(bgolly, tmp_path, rule, algorithm):
    assert_bgolly_agrees(bgolly, tmp_path, generate_simulation(rule, 1), algorithm)
