"""The rule directories of a script apply to every call that names a rule, until the script ends."""

import pytest

from sparse_life import Rule, UnsupportedError, script
from sparse_life.cli import run_cli
from sparse_life.scripts.context import script_context

RULE_FILE = "@RULE Mine\n@TABLE\nn_states:{}\nneighborhood:Moore\nsymmetries:none\n"
PATTERN = "x = 1, y = 1, rule = Mine\nB!\n"
CALLS = [
    "assert Rule('Mine').states == 3",
    "assert Simulation(Pattern(), 'Mine').rule.states == 3",
    "assert board.simulation.replace(rule='Mine').rule.states == 3",
    "assert load('pattern.rle').rule.states == 3",
    f"assert loads({PATTERN!r}).rule.states == 3",
    "assert Rule('Mine', rules='other').states == 4",
    "board.paste('xs4_33/Mine'); assert board.pattern.population == 4",
    "g.setrule('Mine'); assert g.numstates() == 3",
    "g.setdir('rules', 'other'); g.setrule('Mine'); assert g.numstates() == 4",
    "g.open('pattern.rle'); assert g.numstates() == 3",
    "assert g.load('pattern.rle') == [0, 0, 2]",
    f"g.setrule('WireWorld'); g.setclipstr({PATTERN!r}); assert g.getclip() == [1, 1, 0, 0, 2]",
    "g.open('other/nested.py'); assert g.numstates() == 3",
    "assert script('other/nested.py').simulation.rule.states == 3",
]


@pytest.fixture(autouse=True)
def isolate_script_directories(monkeypatch):
    monkeypatch.setattr(script_context, "directories", {})  # `setdir` persists between scripts.


def write_script(directory, rule_directory, call):
    for path, state_count in (rule_directory, 3), (directory / "other", 4):
        path.mkdir(parents=True)
        (path / "Mine.rule").write_text(RULE_FILE.format(state_count))
    (directory / "pattern.rle").write_text(PATTERN)
    (directory / "other" / "nested.py").write_text("import golly\ngolly.setrule('Mine')\n")
    (directory / "main.py").write_text(f"import golly as g\n{call}\ng.show('finished')\n")
    return directory / "main.py"


@pytest.mark.parametrize("call", CALLS)
def test_rules_option_applies_to_script(call, tmp_path):
    path = write_script(tmp_path, tmp_path / "rules", call)
    assert run_cli(["script", str(path), "--rules", str(tmp_path / "rules")]) == 0
    with pytest.raises(UnsupportedError, match="it is unknown"):
        Rule("Mine")


@pytest.mark.parametrize("call", CALLS)
def test_rules_of_enclosing_golly_installation_apply_to_script(call, tmp_path):
    path = write_script(tmp_path / "Scripts" / "Python", tmp_path / "Rules", call)
    assert script(path).messages == ["finished"]
    with pytest.raises(UnsupportedError, match="it is unknown"):
        Rule("Mine")
