"""Golly's API. The expected values are from its help pages and source, or from the sets engine."""

import json
import sys
from random import Random
from textwrap import dedent

import pytest
from helpers import GLIDER, translate_cells

from sparse_life import Pattern, Simulation, SparseLifeError, States, load, script
from sparse_life.__main__ import main
from sparse_life.scripts import golly


@pytest.fixture
def run_script(tmp_path):
    def run_source(source, *arguments, **options):
        (file := tmp_path / "script.py").write_text("import golly as g\n" + dedent(source))
        return script(file, *arguments, **options)

    return run_source


def test_golly_module_is_complete_and_importable_only_in_scripts(run_script):
    assert len(golly.__all__) == 103
    run_script(
        "from glife import *; from golly import *; assert callable(getrect) and sys and time"
    )
    assert not {"golly", "glife"} & sys.modules.keys()
    with pytest.raises(ImportError):
        __import__("glife")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('g.parse("bo$2o!", 5, 6, 0, -1, 1, 0)', [5, 7, 4, 6, 4, 7]),
        ('g.parse("A.pB!")', [0, 0, 1, 2, 0, 26, 0]),
        ('g.parse("\\n.*\\n\\n*\\n")', [1, 0, 0, 1]),
        ("g.join([1, 2], [3, 4, 5])", [1, 2, 1, 3, 4, 5, 0]),
        ("g.join([], [0])", []),
        ("g.transform([1, 2, 3, 4, 5, 6, 0], 10, 0)", [11, 2, 3, 14, 5, 6, 0]),
        ("g.evolve([0, 0, 1, 0, 2, 0], 1)", [1, -1, 1, 0, 1, 1]),
        ("g.getcells([1, 1, 2, 2])", [2, 1, 1, 2, 2, 2]),
        ("g.getrect(), g.getpop(), g.getgen(), g.getselrect()", ([0, 0, 3, 3], "5", "0", [])),
        ("g.setgen('1,234'), g.setgen('-4'), g.getgen(',')", (None, None, "1,230")),
        ("g.hash([0, 0, 2, 1]) % 2**32", (31415962 * 1000003**2 ^ 1) % 2**32),
        ("g.setrule('345/2/4'), g.getalgo(), g.numstates()", (None, "Generations", 4)),
        ("g.setalgo('JvN'), g.getrule(), g.getbase()", (None, "JvN29", 8)),
        ("g.setrule('b3s23:t9'), g.getrule(), g.getwidth()", (None, "B3/S23:T9,9", 9)),
        ("g.getstring('?', 'usual'), g.query('?', ''), g.opendialog()", ("usual", "Yes", "")),
    ],
)
def test_golly_function_returns_expected_value(run_script, expression, expected):
    assert run_script(f"g.show(repr(({expression})))", Pattern(GLIDER)).messages == [repr(expected)]


@pytest.mark.parametrize("rule", ["B3/S23", "B3/S23:T40,40", "345/2/4"])
def test_random_call_sequence_matches_sets_engine(run_script, rule):
    random = Random(rule)
    lines = []
    expected = []
    model = Simulation(Pattern.soup(12, 12, seed=2), rule)
    initial_simulation = model
    for _ in range(60):
        x = random.randint(-9, 9)
        y = random.randint(-9, 9)
        state = random.randrange(model.rule.states)
        operation_index = random.randrange(5)
        cells = model.states.cells()
        if operation_index == 0:
            lines.append(f"g.setcell({x}, {y}, {state})")
            model = model.replace(states=States(cells | {(x, y): state}))
        elif operation_index == 1:
            lines.append(f"g.putcells(g.parse('bo$2bo$3o!'), {x}, {y})")
            model = model.replace(
                states=States(cells | dict.fromkeys(translate_cells(GLIDER, x, y), 1))
            )
        elif operation_index == 2:
            lines.append(f"g.show(str(g.getcell({x}, {y})))")
            expected.append(str(cells.get((x, y), 0)))
        else:  # A long sequence of these runs uses precomputed populations.
            for _ in range(random.choice([1, 1, 30]) if model.generation < 90 else 0):
                lines.append("g.run(1); g.show(g.getgen() + ' ' + g.getpop())")
                model = model.advance(1, engine="sets") if model.states else model
                expected.append(f"{model.generation} {len(model.states.cells())}")
    result = run_script("\n".join(lines), initial_simulation)
    assert (result.messages, result.simulation) == (expected, model)


def test_run_does_not_advance_generation_of_empty_board(run_script):
    assert (
        run_script(
            "for _ in range(500): g.run(1); g.getpop()", load("diehard")
        ).simulation.generation
        == 130
    )


def test_selection_and_clipboard_functions_transform_cells(run_script):
    source = """
        g.select([0, 0, 4, 3]); g.rotate(0); assert g.getselrect() == [0, 0, 3, 4]
        g.flip(0); g.cut(); assert g.empty() and g.getclip()[:2] == [3, 4]
        g.paste(10, 20, "or"); g.run(8); g.reset()
    """
    result = run_script(source, Pattern(GLIDER))
    assert result.simulation.pattern.cells() == {(y + 10, x + 20) for x, y in GLIDER}
    assert result.clipboard == "x = 3, y = 4, rule = B3/S23\n2bo$obo$b2o!\n"


def test_layer_functions_add_clone_move_and_delete_layers(run_script):
    source = """
        g.duplicate(); g.run(4); g.clone(); g.setcell(9, 9, 1); g.setname("twin")
        g.addlayer(); assert (g.numlayers(), g.getlayer(), g.empty()) == (4, 3, 1)
        g.dellayer(); g.movelayer(1, 0); assert g.getname(2) == "twin"
    """
    assert run_script(source, Pattern(GLIDER)).simulation.pattern.cells() == translate_cells(
        GLIDER, 1, 1
    ) | {(9, 9)}


def test_glife_provides_patterns_transforms_and_fonts(run_script):
    source = """
        from glife.base import *
        from glife.text import make_text
        assert sorted(glider[4]) == sorted(glider(-1, -1)) and getminbox(pulsar).wd == 13
        assert compose((1, 2, rcw), (3, 4, flip_x)) == (2, 6, swap_xy)
        assert sorted(pulsar[3]) == sorted(pulsar) and sorted(galaxy[8]) == sorted(galaxy)
        digits = make_text("0123456789-")
        assert sorted(digits[1]) == sorted(digits) and getminbox(make_text("AB", "mono")).wd == 11
        (block + block(5, 0)).display("two")
    """
    assert run_script(source).simulation.population == 8


def test_glife_in_script_directory_takes_precedence(run_script, tmp_path):
    (tmp_path / "glife.py").write_text("ORIGIN = 'local'")
    assert run_script("import glife; g.exit(glife.ORIGIN)").messages == ["local"]


@pytest.mark.parametrize(
    ("source", "expected_message"),
    [
        (
            "def f():\n    g.setrule('nonsense')\nf()",
            "(?s)line 4.*line 3, in f.*RuntimeError: setrule",
        ),
        ("g.setcell(0, 0, 2)", "a state must be from 0 to 1"),
        ("g.setcell(0.5, 0, 1)", "TypeError"),
        ("print 'old'", "Python 2"),
        ("xrange(3)", "Python 2"),
    ],
)
def test_traceback_has_only_script_frames(run_script, source, expected_message):
    with pytest.raises(SparseLifeError, match=expected_message) as error_info:
        run_script(source)
    assert "sparse_life" not in str(error_info.value)


def test_script_command_applies_options_and_rejects_lua(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    source = "import golly as g\ng.run(int(g.getstring('?')))\ng.note('n')\ng.copy()\ng.exit('bye')"
    (tmp_path / "a.py").write_text(source)
    (tmp_path / "a.lua").write_text("local g = golly()")
    options = ["--open", "block", "--select", "all", "--answer", "7", "-o", "out.rle", "--json"]
    assert main(["script", "a.py", *options]) == 0
    report = json.loads(capfd.readouterr().out)
    assert (report["generation"], report["messages"]) == (7, ["n", "bye"])
    assert report["clipboard"].endswith("2o$2o!\n")
    assert load("out.rle").generation == 7
    assert main(["script", "a.lua"]) == 1
    assert "Lua" in capfd.readouterr().err
