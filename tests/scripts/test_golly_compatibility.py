"""Details of Golly's API. The expected values are from the source of Golly 5."""

import gzip
from ast import literal_eval
from itertools import product
from textwrap import dedent

import pytest

from sparse_life import Rule, Simulation, States, load, script

LIFE_MAP = (
    "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAA"
)
HEXAGONAL_MAP = "MAPFgFoF2gXgH5oF4B+gH4A6A"
SETTINGS_EXPRESSION = "g.getbase(), g.getstep(), g.getselrect(), g.getalgo()"


@pytest.fixture
def evaluate_script(tmp_path):
    def evaluate_expression(statements, expression, board=None, **options):
        path = tmp_path / "script.py"
        path.write_text(f"import golly as g\n{dedent(statements)}\ng.show(repr(({expression})))")
        return literal_eval(script(path, board, **options).messages[-1])

    return evaluate_expression


@pytest.mark.parametrize(
    ("restores_view", "expected_view"), [(1, (("7", "8"), 2)), (0, (("0", "0"), 4))]
)
def test_reset_restores_the_settings_of_the_first_run(
    evaluate_script, restores_view, expected_view
):
    statements = f"""
        g.setoption("restoreview", {restores_view}); g.setname("start")
        g.setbase(3); g.setstep(2); g.select([0, 0, 2, 2]); g.setpos("7", "8"); g.setmag(2)
        g.run(1)
        g.setalgo("HashLife"); g.setstep(1); g.select([]); g.setpos("0", "0"); g.setmag(4)
        g.setname("later"); g.run(1); g.setrule("345/2/4"); g.reset()
    """
    expression = f"{SETTINGS_EXPRESSION}, g.getname(), g.getrule(), (g.getpos(), g.getmag())"
    expected = 3, 2, [0, 0, 2, 2], "QuickLife", "start", "B3/S23", expected_view
    assert evaluate_script(statements, expression, load("glider")) == expected


def test_reset_at_the_starting_generation_changes_nothing(evaluate_script):
    statements = "g.run(1); g.reset(); g.setstep(3); g.reset()"
    assert evaluate_script(statements, "g.getstep()", load("glider")) == 3


@pytest.mark.parametrize(
    ("function", "expected"),
    [("clone", (8, 2, [1, 1, 2, 2], "HashLife")), ("duplicate", (10, 0, [], "QuickLife"))],
)
def test_only_clones_share_settings(evaluate_script, function, expected):
    statements = f"""
        g.{function}(); g.setalgo("HashLife"); g.setstep(2); g.select([1, 1, 2, 2]); g.setlayer(0)
    """
    assert evaluate_script(statements, SETTINGS_EXPRESSION) == expected


@pytest.mark.parametrize("function", ["clone", "duplicate"])
def test_copied_layer_keeps_path_and_start(evaluate_script, tmp_path, function):
    statements = f"g.save('a.rle', 'rle'); g.run(4); g.setstep(2); g.{function}(); g.reset()"
    result = evaluate_script(statements, "g.getpath(), g.getstep(), g.getgen()", load("glider"))
    assert result == (str(tmp_path / "a.rle"), 0, "0")


def test_save_sets_the_path_only_at_the_starting_generation(evaluate_script, tmp_path):
    (tmp_path / "other").mkdir()
    statements = (
        "import os; os.chdir('other'); g.save('a.rle', 'rle'); g.run(1); g.save('b.mc', 'mc')"
    )
    result = evaluate_script(statements, "g.getname(), g.getpath()", load("glider"))
    assert result == ("b.mc", str(tmp_path / "a.rle"))
    assert load(tmp_path / "b.mc").generation == 1


@pytest.mark.parametrize("rule", ["B3/S23", "LifeHistory", "345/2/4"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2$3bo2b$!", [4, 3, 3, 2]),
        ("x = 0, y = 0\n$bo!", [2, 2, 1, 1]),
        ("x = 5, y = 4\n$bo!", [5, 4, 1, 1]),
        ("...\n.*.\n...\n", [3, 3, 1, 1]),
        ("!Name: a\n...\n.O.\n...\n", [1, 1, 0, 0]),
        ("#Life 1.06\n5 6\n", [1, 1, 0, 0]),
        ("x = 2, y = 1, rule = LifeHistory\n.C!", [2, 1, 1, 0, 3]),
    ],
)
def test_getclip_returns_size_with_margins_and_cells(evaluate_script, rule, text, expected):
    assert evaluate_script(f"g.setrule({rule!r})", "g.getclip()", clipboard=text) == expected


def test_paste_keeps_margins_and_letters_of_a_headerless_clip(evaluate_script):
    statements = "g.setrule('345/2/4'); g.paste(10, 20, 'or')"
    assert evaluate_script(statements, "g.getcells(g.getrect())", clipboard="$2.C!") == [12, 21, 3]


@pytest.mark.parametrize("mode", ["and", "copy", "or", "xor"])
def test_paste_modes_for_all_state_pairs(evaluate_script, mode):
    def combine_states(old_state, new_state):
        return {
            "and": old_state if old_state == new_state else 0,
            "copy": min(new_state, 2),
            "or": min(new_state, 2) or old_state,
            "xor": old_state ^ new_state if old_state ^ new_state < 3 else old_state,
        }[mode]

    state_pairs = list(product(range(3), range(5)))
    board = Simulation(
        States({(x, 0): old_state for x, (old_state, _) in enumerate(state_pairs)}), "345/2/3"
    )
    clip = (
        "x = 15, y = 1, rule = 345/2/5\n"
        + "".join(".ABCD"[new_state] for _, new_state in state_pairs)
        + "!"
    )
    expression = "[g.getcell(x, 0) for x in range(15)]"
    result = evaluate_script(f"g.paste(0, 0, {mode!r})", expression, board, clipboard=clip)
    assert result == [combine_states(*pair) for pair in state_pairs]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("R2,C4,S5-9,B7-8", [1]), ("345/2/4", [1, 2, 3]), ("LifeHistory", [1, 2, 3, 4, 5, 6])],
)
def test_randfill_uses_live_states_of_rule(evaluate_script, rule, expected):
    statements = f"""
        import random; random.seed(1)
        g.setrule({rule!r}); g.select([0, 0, 30, 30]); g.randfill(100)
    """
    assert evaluate_script(statements, "sorted(set(g.getcells(g.getrect())[2::3]))") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("R2,C2,S5-9,B7-8", "R2,C0,S5-9,B7-8"),
        ("r2,c3,s5,6,9,b7,nn:t40,30", "R2,C3,S5-6,9,B7,NN:T40,30"),
        ("R2,C2,M0,S5..9,B7..8,NM", "R2,C0,M0,S5..9,B7..8,NM"),
        ("5,34,45,34,58", "R5,C0,M1,S34..58,B34..45,NM"),
        (f"{LIFE_MAP}==", LIFE_MAP),
        (f"{LIFE_MAP}/3:T20,20", f"{LIFE_MAP}/3:T20,20"),
        (f"{LIFE_MAP}History", f"{LIFE_MAP}History"),
        (HEXAGONAL_MAP, HEXAGONAL_MAP),
        (f"{HEXAGONAL_MAP}/4", f"{HEXAGONAL_MAP}/4"),
    ],
)
def test_getrule_keeps_the_notation(evaluate_script, tmp_path, text, expected):
    assert Rule(expected) == Rule(text)
    (tmp_path / "a.rle").write_text(f"x = 3, y = 1, rule = {text}\n3o!")
    assert evaluate_script(f"g.setrule({text!r})", "g.getrule()") == expected
    assert evaluate_script("g.open('a.rle'); g.run(2)", "g.getrule()") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\n#N a\r\n#O b\r\n#C  c \r\nx = 1, y = 1\r\no!\r\nend\r\n", "#N a\n#O b\n#C  c \nend\n"),
        ("#CXRLE Pos=1,2\n#C yes!\nx = 1, y = 1\no!", "#CXRLE Pos=1,2\n#C yes!\n"),
        ("!Name: a\n!b\nO\n", "!Name: a\n!b\n"),
        ("#Life 1.05\n#D a\n#N\n#P 0 0\n*\n", "#Life 1.05\n#D a\n"),
        ("#MCell 4.00\n#GAME Life\n#D a\n#L A\n", "#D a\n"),
        ("[M2] (golly)\n#R B3/S23\n#C a\n*$\n4 1 0 0 0\n", "#C a\n"),
        (".O\nO.\n", ""),
    ],
)
def test_getinfo_is_verbatim(evaluate_script, tmp_path, text, expected):
    (tmp_path / "a.gz").write_bytes(gzip.compress(text.encode()))
    assert evaluate_script("g.open('a.gz')", "g.getinfo()") == expected


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("g.setalgo('HashLife'); g.setrule('B03/S23')", ("QuickLife", "B03/S23")),
        ("g.setalgo('HashLife'); g.setrule('B03/S238')", ("HashLife", "B03/S238")),
        ("g.setrule('B03/S23'); g.setalgo('HashLife')", ("HashLife", "B3/S23")),
        (
            "g.setrule('B3/S23:K9*,9'); g.setalgo('Larger than Life')",
            ("Larger than Life", "R1,C0,M0,S2..3,B3..3,NM"),
        ),
    ],
)
def test_algorithm_and_rule_stay_compatible(evaluate_script, statements, expected):
    assert evaluate_script(statements, "g.getalgo(), g.getrule()") == expected


def test_rotate_outside_board_shows_error_and_keeps_cells(tmp_path):
    path = tmp_path / "script.py"
    path.write_text("import golly as g\ng.rotate(0)\ng.show(str(g.getselrect()))")
    board = Simulation(States({(0, 0): 1}), "B3/S23:P20,4")
    result = script(path, board, select=(-5, 0, 10, 1))
    assert result.simulation == board
    assert result.messages == [
        "The rotated selection would be outside the board.",
        "[-5, 0, 10, 1]",
    ]


@pytest.mark.parametrize(
    ("statements", "expression", "expected"),
    [
        ("g.setstep(-9)", "g.getstep()", -4),
        ("g.setoption('opacity', 500)", "g.getoption('opacity')", 100),
        ("g.addlayer(); g.movelayer(0, 0)", "g.getlayer()", 1),
        ("g.setcolor('livecells', 1, 2, 3)", "g.getcolors(1)", [1, 1, 2, 3]),
        ("g.setoption('syncviews', 1); g.addlayer(); g.setmag(1); g.setlayer(0)", "g.getmag()", 1),
    ],
)
def test_setting_is_applied_as_in_golly(evaluate_script, statements, expression, expected):
    assert evaluate_script(statements, expression) == expected
