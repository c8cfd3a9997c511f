"""`--rules` applies to `--rule` and to every pattern that a command reads."""

import pytest

from sparse_life.cli import run_cli

ARGUMENTS = [
    "run {source} -g 1",
    "identify {source}",
    "render {source} -o out.png",
    "lifetime {source} -p 0.5 --runs 2",
    "sweep {source} -p 1 -g 20 --runs 1 --jobs 1 -o out.csv",
    "ensemble {source} -p 0.5 -g 20 --runs 2 --jobs 1 -o out.csv",
]
SOURCES = ["xs4_33/Mine", "block --rule Mine"]
COMMANDS = [
    *(arguments.format(source=source) for arguments in ARGUMENTS for source in SOURCES),
    "soup 4x4 --rule Mine -o out.rle",
    "soup --named a --rule Mine -o out.rle",
    "find xs4_33/Mine xs4_33/Mine --replace xs4_33/Mine -o out.rle",
    "solve block --back 1 --unlike xs4_33/Mine",
    "script empty.py --open xs4_33/Mine",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_rule_file_is_found_only_with_rules_option(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.py").touch()
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "Mine.rule").write_text(
        "@RULE Mine\n@TABLE\nn_states:2\nneighborhood:Moore\nsymmetries:none\n"
    )
    assert run_cli([*command.split(), "--rules", "rules"]) == 0
    assert run_cli(command.split()) != 0
    assert "no Mine.rule with transitions was found" in capsys.readouterr().err
