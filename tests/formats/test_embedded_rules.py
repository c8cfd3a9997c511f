"""Patterns and rule files from forum posts, databases and legacy programs."""

import io
import tracemalloc
import zipfile

import numpy as np
import pytest
from helpers import ACORN, GLIDER, parse_cells, step_with_numpy
from PIL import Image

from sparse_life import (
    Pattern,
    Rule,
    Simulation,
    SparseLifeError,
    SparseLifeWarning,
    States,
    dumps,
    load,
    loads,
    save,
)
from sparse_life.formats import rle_writer
from sparse_life.formats.file_reader import read_stream
from sparse_life.formats.options import ReadOptions
from sparse_life.formats.text_reader import read_text
from sparse_life.formats.writer import write_file
from sparse_life.rules.transition import HEXAGONAL_NEIGHBOURS, MOORE_NEIGHBOURS

TABLE_HEADER = "n_states:3\nneighborhood:vonNeumann\nsymmetries:none\n"
# An isolated cell changes from 1 to 2.
TABLE_BODY = f"{TABLE_HEADER}var any={{0,1,2}}\n1,any,0,0,0,2\n"
TREE = "num_states=2\nnum_neighbors=4\nnum_nodes=5\n1 0 0\n2 0 0\n3 1 1\n4 2 2\n5 3 3\n"


def format_rule_file(name, body=TABLE_BODY):
    return f"@RULE {name}\n@TABLE\n{body}"


def format_single_cell_rle(name):
    return f"x = 1, y = 1, rule = {name}\nA!\n"


def compute_origin_next_state(simulation):
    return simulation.advance(engine="sets").states[0, 0]


@pytest.mark.parametrize("name", ["Mine", "Replicator", "Life", "WireWorld", "LifeHistory"])
def test_embedded_rule_file_takes_precedence_and_is_saved(tmp_path, name):
    start = loads(format_single_cell_rle(name) + format_rule_file(name))
    assert (compute_origin_next_state(start), start.rule.states) == (2, 3)
    for extension in "rle", "mc", "lif":
        write_file(start, tmp_path / f"a.{extension}")
        assert load(tmp_path / f"a.{extension}") == start


def test_local_rule_file_overrides_alias_unless_equivalent(tmp_path):
    (tmp_path / "Fredkin.rule").write_text(format_rule_file("Fredkin"))
    life_table = "n_states:2\nneighborhood:Moore\nsymmetries:permute\n0111000001\n"
    life_table += "".join(
        f"1{'1' * count}{'0' * (8 - count)}0\n" for count in (0, 1, 4, 5, 6, 7, 8)
    )
    (tmp_path / "Life.rule").write_text(format_rule_file("Life", life_table))
    assert Rule("Fredkin", rules=tmp_path).states == 3
    assert Rule("Life", rules=tmp_path) == Rule()


def test_colours_only_rule_file_applies_to_next_source(tmp_path):
    for name in "WireWorld", "HighLife":
        (tmp_path / f"{name}.rule").write_text(f"@RULE {name}\n@COLORS\n1 9 8 7\n")
    rule = Rule("WireWorld", rules=tmp_path)
    assert (
        rule.transition.colours[1],
        compute_origin_next_state(Simulation(States({(0, 0): 1}), rule)),
    ) == (
        (9, 8, 7),
        2,
    )
    assert Rule("HighLife", rules=tmp_path) == Rule("B36/S23")


@pytest.mark.parametrize(
    "text",
    [
        "Look:\n[code]{rule}[/code]\nand then\n[code]{cells}[/code]",
        "Look:\n```\n{cells}```\nIt needs\n```\n{rule}```",
        "<p>Try</p><pre>{rule}</pre><pre>{cells}</pre>",
        "Look:\n[code]{rule}[/code]\n{cells}",
        "Look:\n{rule}\nThanks, Ann!\n[code]{cells}[/code]",
        "Code: Select all\n\n{rule}\n2 of these, please:\n\nCode: Select all\n\n{cells}",
        "{cells}{rule}\nHave fun.\n",
        "{rule}@COLORS\n1 2 3 4\nSo there.\n{cells}",
        "#R Mine\nA!\n{rule}",
        "{rule}#R Mine\nA!\n",
    ],
)
def test_rule_file_and_pattern_are_extracted_from_prose(text):
    assert (
        compute_origin_next_state(
            loads(text.format(rule=format_rule_file("Mine"), cells=format_single_cell_rle("Mine")))
        )
        == 2
    )


@pytest.mark.parametrize("unused_names", [["Other"], ["One", "Two"]])
@pytest.mark.parametrize("name", ["Mine", "B3/S23"])
def test_unused_embedded_rule_warns_and_clears_is_lossless(name, unused_names):
    rules = [format_rule_file(unused_name, TABLE_HEADER) for unused_name in unused_names] + [
        format_rule_file("Mine")
    ] * (name == "Mine")
    for ordered_rules in rules, rules[::-1]:
        result = read_text(format_single_cell_rle(name) + "".join(ordered_rules))
        assert (str(result.simulation.rule), result.is_lossless) == (name, False)
        assert all(repr(unused_name) in result.warnings[0] for unused_name in unused_names)
        assert compute_origin_next_state(result.simulation) == (2 if name == "Mine" else 0)


@pytest.mark.parametrize(
    ("file_name", "text", "state"), [("Old.table", TABLE_BODY, 2), ("Old.tree", TREE, 0)]
)
def test_legacy_table_and_tree_files_are_read(tmp_path, file_name, text, state):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.rle", format_single_cell_rle("Old"))
        archive.writestr(file_name, text)
    zip_simulation = load(tmp_path / "a.zip")
    (tmp_path / file_name).write_text(text)
    assert (
        compute_origin_next_state(zip_simulation),
        loads(format_single_cell_rle("Old"), rules=tmp_path),
    ) == (state, zip_simulation)
    assert loads(dumps(zip_simulation)) == zip_simulation


@pytest.mark.parametrize(
    "body",
    [
        f"{TABLE_HEADER}var a={{1,2]\n0,a,0,0,0,2\n",
        f"{TABLE_HEADER}0,1,0,0,0,2; and so on\n",
        f"{TABLE_HEADER}0100029\n",
        f"{TABLE_HEADER}0,1,0,0,0,2\nsymmetries:rotate4\n1,1,1,1,1,0\n",
        f"n_states:3 or so\n{TABLE_HEADER[11:]}0 ,1\t0,0,0,+2\n",
    ],
)
def test_irregular_table_syntax_matches_bgolly(bgolly, tmp_path, body):
    (tmp_path / "Mine.rule").write_text(
        format_rule_file("Mine\nAfter the\n  @TABLE of another.", body)
    )
    (tmp_path / "a.rle").write_text("x = 3, y = 3, rule = Mine\n.2A$2A$.A!\n")
    flags = "-a", "RuleLoader", "-s", f"{tmp_path}/", "-m", 4, "-o", tmp_path / "b.mc"
    bgolly(*flags, tmp_path / "a.rle")
    assert load(tmp_path / "a.rle").advance(4).states == load(tmp_path / "b.mc").states


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (
            format_single_cell_rle("Mine")
            + format_rule_file("Mine", f"{TABLE_HEADER}0,{{1,2}},0,0,0,1\n"),
            "line 6: a set of states",
        ),
        (
            format_single_cell_rle("Mine")
            + format_rule_file("Mine", f"{TABLE_BODY}1,0,0\n\nEnjoy it.\n"),
            "needs 6 states",
        ),
        (format_single_cell_rle("Z\x1b[31m") + format_rule_file("Z\x1b[31m"), "control characters"),
        (format_single_cell_rle("Z\x1b[31m"), "unknown"),
        ("#R NoSuchRule\nbo$2bo$3o!", "unknown"),
        ("#R NoSuchRule\n.O\nOO\n", "unknown"),
        ("0,1,2\n2,0,0\n1,1,1\n", "unless its rule has more states"),
        ("rule = WireWorld\n0,1,0\n4,0,0\n", "line 3: .* only 0 to 3"),
        ("#MCell 4.20\n#L 2Ao", "line 2: expected a state"),
        (format_rule_file("Mine"), "rule file, with no pattern"),
    ],
)
def test_invalid_post_raises_printable_error_with_reason(text, expected_message):
    with pytest.raises(SparseLifeError, match=expected_message) as error_info:
        loads(text)
    assert str(error_info.value).isprintable()


@pytest.mark.parametrize("cells", ["bo$2bo$3o!", "x = 3, y = 3\nbo$2bo$3o!", ".O.\n..O\nOOO"])
@pytest.mark.parametrize("rule", ["HighLife", "b36s23", "B2-a/S12:T40,40", "R2,C2,S6-9,B7-8"])
def test_hash_r_line_sets_rule_unless_header_has_one(cells, rule):
    simulation = loads(f"#R {rule}\n{cells}")
    assert (simulation.rule, simulation.population) == (Rule(rule), 5)
    assert loads("#R words\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!").rule == Rule()


@pytest.mark.parametrize("numbers", ["7 3", "7,3", "7\n3", "100\n7 3\n0 0"])
@pytest.mark.parametrize("symbols", [" #", ".#", ".O", ".*"])
def test_numeric_lines_above_plaintext_are_not_cells(numbers, symbols):
    rows = ".O\n...O\nOO..OOO\n".translate(str.maketrans(".O", symbols))
    assert loads(f"{numbers}\n{rows}").pattern.cells() == ACORN
    assert loads("7 3\n-1 2\n####\n").pattern.cells() == {(7, 3), (-1, 2)}


def test_database_entries_and_single_line_formats_are_read():
    for line in "5, B36/S23, 1, 1, 4, ", "Glider:Guy, 1969:B36/S23:B3678/S0235678:4/2:1:1:3:3:":
        simulation = loads(f"{line}bo$2bo$3o!")
        assert (simulation.pattern.cells(), simulation.rule) == (GLIDER, Rule("HighLife"))
        with pytest.warns(SparseLifeWarning, match="more than one"):
            assert loads(f"# Ships\n{line}bo$2bo$3o!\n{line}3o!\n").population == 5
    super_simulation = loads("x = 3, y = 2, rule = LifeSuper M.pA$.O! #C a = b")
    assert super_simulation.states.cells() == {(0, 0): 13, (2, 0): 25, (1, 1): 15}
    assert loads("#P\n.*\n**\n").pattern.cells() == parse_cells(".O OO")


def test_mcell_reads_high_states_and_rule_tables():
    multistate_simulation = loads("#MCell 4.20\n#GAME Generations\n#RULE 23/3/100\n#L AaA2bX\n")
    assert multistate_simulation.states.cells() == {(0, 0): 1, (1, 0): 25, (2, 0): 72, (3, 0): 72}
    rows = ["0"] * 10 + ["2"] * 9 + ["0"] + ["3"] * 9 + ["0", *"311333333"]
    wireworld_simulation = loads(
        f"#MCell 4.20\n#GAME Rules table\n#RULE 1,0,0,{','.join(rows)}\n#L BAC\n"
    )
    assert (wireworld_simulation.rule, wireworld_simulation.states.counts()) == (
        Rule("WireWorld"),
        {1: 1, 2: 1, 3: 1},
    )
    with pytest.warns(SparseLifeWarning, match="read as 1"):
        assert loads("#MCell 4.20\n#RULE 23/3\n#L AC\n").population == 2


@pytest.mark.parametrize("separator", [",", " ", ""])
def test_multistate_grid_uses_explicit_or_default_rule(separator):
    states = np.array([[0, 1, 2, 3], [3, 0, 0, 2], [0, 3, 3, 1]])
    text = "\n".join(separator.join(map(str, row)) for row in states)
    data = io.BytesIO()
    assert loads(f"rule = WireWorld\n{text}").states == States.from_array(states)
    np.save(data, states)
    options = ReadOptions().with_default_rule(Rule("WireWorld"))
    for stream in io.BytesIO(text.encode()), io.BytesIO(data.getvalue()):
        assert read_stream(stream, options).simulation.states == States.from_array(states)


def test_multistate_hexagonal_map_uses_row_major_order():
    north_west_map = "MAPAAAAAAAAAACAAAAAAAAAAA"  # Bit 64 is set.
    for suffix in "/3", "History":
        result = Simulation(Pattern([(0, 0)]), north_west_map + suffix).advance()
        assert result.states.cells_in(1).cells() == {(1, 1)}
        assert Rule(str(result.rule)) == result.rule
    assert result.rule.transition.neighbour_offsets == HEXAGONAL_NEIGHBOURS
    assert Rule("B/SHHistory").transition.neighbour_offsets == HEXAGONAL_NEIGHBOURS
    assert Rule("B/SHistory").transition.neighbour_offsets == MOORE_NEIGHBOURS


@pytest.mark.parametrize("rule", ["B017/S1", "R2,C0,M1,S5..9,B7..9,NM"])
def test_rle_is_preferred_when_golly_cannot_open_macrocell(tmp_path, rule):
    simulation = Simulation(Pattern.soup(1500, 1500, seed=1), rule)
    assert rle_writer.is_preferred_format(simulation)
    assert not rle_writer.is_preferred_format(simulation.replace(rule="B3/S23"))
    with pytest.warns(SparseLifeWarning, match="Golly cannot open macrocell"):
        save(Simulation(Pattern(GLIDER), rule), tmp_path / "a.mc")


@pytest.mark.parametrize(
    ("rule", "expected_rulestring"),
    [
        ("R1,C0,M1,S3..4,B0..2,NM", "R1,C2,S2-3,B0-2"),
        ("R1,C0,M1,S3..99,B3..99,NM", "R1,C0,M1,S3..9,B3..8,NM"),
        ("W1", "MAP"),
    ],
)
def test_dumps_writes_golly_compatible_rulestring(rule, expected_rulestring):
    start = Simulation(Pattern.soup(9, 9, seed=1), rule)
    assert f"rule = {expected_rulestring}" in dumps(start)
    assert loads(dumps(start)).advance(3).pattern == start.advance(3).pattern


def test_corrupt_images_and_arrays_are_rejected():
    image = io.BytesIO()
    array = io.BytesIO()
    frames = [
        Image.fromarray(step_with_numpy(np.eye(9) + offset > 0, {1}, {2}, True))
        for offset in (0, 1)
    ]
    frames[0].save(image, "GIF", save_all=True, append_images=frames[1:])
    np.save(array, np.eye(3))
    error_count = 0
    for original_bytes in image.getvalue(), array.getvalue():
        for index in range(8, 128):
            for corrupt_bytes in (
                original_bytes[:index],
                *(
                    original_bytes[:index] + byte + original_bytes[index + 1 :]
                    for byte in (b"(", b"\0")
                ),
            ):
                try:
                    read_stream(io.BytesIO(corrupt_bytes))
                except SparseLifeError:
                    error_count += 1
    assert error_count > 300


def test_small_file_with_large_declared_size_uses_bounded_memory():
    empty_array_file = io.BytesIO()
    np.save(empty_array_file, np.zeros((10**9, 0)))
    lines = [f"var all={{{','.join(map(str, range(256)))}}}"]
    lines += (f"var v{index}={{{index % 256},all}}" for index in range(20_000))
    tracemalloc.start()
    try:
        with pytest.raises(SparseLifeError, match="no numbers"):
            read_stream(io.BytesIO(empty_array_file.getvalue()))
        rule = Rule(format_rule_file("Wide", TABLE_HEADER.replace("3", "256") + "\n".join(lines)))
        assert (rule.states, tracemalloc.get_traced_memory()[1] < 30e6) == (256, True)
    finally:
        tracemalloc.stop()


def test_last_gradient_and_subsequent_lines_determine_colours():
    lines = "@COLORS\n0 1 1 1\n1 7 7 7\n" + "9 9 9 9 9 9\n" * 3 + "10 0 0 20 0 0\n2 5 5 5\n"
    colours = Rule(format_rule_file("Mine") + lines).transition.colours
    assert colours == {0: (1, 1, 1), 1: (10, 0, 0), 2: (5, 5, 5)}
