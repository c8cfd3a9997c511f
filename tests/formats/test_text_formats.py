"""Plaintext, Life 1.05 and 1.06, apgcodes, marked states, zips, and patterns inside other text."""

import gzip
import io
import zipfile

import pytest
from helpers import (
    ACORN,
    GLIDER,
    LARGE_OFFSET,
    nearby_cell_sets,
    parse_cells,
    rules,
    translate_cells,
    translate_randomly,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from sparse_life import Pattern, Simulation, SparseLifeError, load, save
from sparse_life.formats import life, plaintext
from sparse_life.formats.file_reader import read_stream
from sparse_life.formats.text_reader import read_text
from sparse_life.storage import archives

RLE = "x = 7, y = 3, rule = B3/S23\nbo$3bo$2o2b3o!\n"
CELLS = "!Name: acorn\n.O\n...O\nOO..OOO\n"
LIFE_105 = "#Life 1.05\n#D two blocks\n#N\n#P 0 0\n.*\n...*\n#P 0 2\n**..***\n"
LIFE_106 = "#Life 1.06\n" + "".join(f"{x} {y}\n" for x, y in sorted(ACORN))
MACROCELL = "[M2]\n.*$...*$**..***$\n4 0 0 0 1\n"
SAMPLES = [RLE, CELLS, LIFE_105, LIFE_106, MACROCELL, "bo$3bo$2o2b3o!\n", CELLS.partition("\n")[2]]


def read_cells(text):
    return read_text(text).simulation.pattern.cells()


def encode_text(module, simulation):
    return b"".join(module.encode_simulation(simulation)).decode()


def create_zip(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return io.BytesIO(data.getvalue())


def create_line_mapper(transform_line):
    return lambda text: "".join(transform_line(line) + "\n" for line in text.splitlines())


WRAPPERS = {
    "plain": lambda text: text,
    "no last newline": str.rstrip,
    "blank lines": lambda text: f"\n\n{text}\n\n",
    "indented": create_line_mapper(lambda line: "    " + line),
    "tabbed": create_line_mapper(lambda line: "\t" + line),
    "trailing blanks": create_line_mapper(lambda line: line + " \t"),
    "quoted mail": lambda text: (
        "Ann wrote:\n" + create_line_mapper(lambda line: "> > " + line)(text)
    ),
    "prose above": lambda text: f"Here is what I found, Bob:\n\nCode: Select all\n{text}",
    "bbcode": lambda text: f"Look at `x`: [code]{text.rstrip()}[/code] Nice, no?",
    "markdown": lambda text: f"Look:\n```rle\n{text}```\nNice!",
    "html pre": lambda text: f"<html><p>It has 7 cells</p><pre><code>{text}</code></pre></html>",
    "html lines": lambda text: (
        "<div>" + text.replace("\n", "<br>\n").replace("$", "&#36;") + "</div>"
    ),
    "dos": lambda text: text.replace("\n", "\r\n") + "\x1a",
}


@pytest.mark.parametrize("wrapper_name", WRAPPERS)
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda text: text[:10])
def test_every_format_is_read_inside_markup_or_prose(sample, wrapper_name):
    assert read_cells(WRAPPERS[wrapper_name](sample)) == translate_cells(
        ACORN, 0, int(sample == MACROCELL)
    )


@pytest.mark.parametrize(
    "text",
    [
        "x = 7, y = 3, rule = B3 / S23 bo$3bo$2o2b3o!",
        "x = 7, y = 3 bo$3bo$ 2o2b3o!",
        "Try this: x = 7, y = 3, rule = B3/S23\nbo$3bo$2o2b3o!",
        "x = 3 is where it starts.\n" + RLE,
        "#C [code]3o![/code] in a comment is no block\n" + RLE,
        "It is `bo$3bo$2o2b3o!`, I think.",
        '"bo$3bo$2o2b3o!"',
        ".A$3.A$2A2.3A!",
        "!c\n.*\n...o\nXX..OOO\n!the end",
        ". O . . . . .\n. . . O . . .\nO O . . O O O\n",
        " O\n   O\nOO  OOO\n",
        ".O\n...O\nOO..OOO\n\nThat was the acorn.",
        "#P 0 0\n.*\n...*\n**..***\n",
        LIFE_106.partition("\n")[2] + "1 0\n",
        LIFE_106.replace(" ", "\t").replace("\n", "\n#D between\n"),
    ],
)
def test_read_text_accepts_acorn_in_informal_notations(text):
    assert read_cells(text) == ACORN


@pytest.mark.parametrize(
    ("text", "expected_message"),
    {
        "!c\n.O\n..%O\n": "line 3: .*'%'",
        ".O\n..0\nOOO\n": "line 2: .*'0'",
        ".O\nwhat is this\nOOO\n": "line 2",
        ".O\n..O\nOOO is a glider\n": "line 3",
        "A glider: .O\n..O\nOOO\n": "not a pattern",
        "x: 1, y: 1, rule = B2/S\n3o!": "line 1: expected a header",
        "<pre>x = 1, y = 1\no&#" + "9" * 5000 + ";!": "line 2",
        "\x1f\n.O\n": "not a pattern",
        "!c\n2.3O\n": "dbLife",
        "!c\n1k28h@!\n.O\n": "dbLife",
        "#MCell 4.2\n#GAME Margolus\n#L 3A\n": "game 'Margolus'",
        "#Life 1.06\n1 2\n3\n": "line 3: expected 'x y'",
        "#Life 1.06\n1 2.5\n": "line 2",
        "#Life 1.06\n1 " + "9" * 2000: "digits",
        "#Life 1.05\n#P 1\n*\n": "line 2: a position",
        "#Life 1.05\n#R 23/3/300\n*\n": "line 2: .*Generations",
        "x = 1, y = 1\nbpAo!": "line 2: 'pA' is a state",
        "x = 1, y = 1, rule = LifeHistory\nAG!": "line 2: 'G' is a state",
        "bo$2b%$3o!": "line 1: .*'%'",
        "Look:\n\n[code]x = 1, y = 1\nbo%![/code]": "line 4",
        "Chapter one\n***\nIt was dark.\n...\n": "not a pattern|line",
        "Hello, Bob!\nboo!\n": "not a pattern",
        "...\n": "not a pattern",
        "1,2,3\n4,5,6\n": "not a pattern",
        "xs5_33": "declares 5 cells",
        "xq4_15y": "truncated",
        "yl144_1_16_afb5f3db909e60548f086e22ee3353ac": "xs, xp or xq",
    }.items(),
    ids=lambda value: repr(value)[:24],
)
def test_invalid_text_is_rejected_with_reason(text, expected_message):
    with pytest.raises(SparseLifeError, match=expected_message):
        read_text(text)


@pytest.mark.parametrize(
    ("text", "cells", "states"),
    [
        ("x = 3, y = 1, rule = LifeHistory\nA.A!", "O.O", [1, 0, 1]),
        ("x = 6, y = 1, rule = LifeHistory\nABCDE!", "O.O.O", [1, 2, 3, 4, 5]),
        ("x = 2, y = 1, rule = B36/S23History\nFA!", ".O", [6, 1]),
        ("x = 5, y = 1, rule = LifeSuper\nGX2pAW!", "O.OOO", [7, 24, 25, 25, 23]),
        ("[M2]\n#R LifeHistory\n1 0 0 6 3\n2 0 0 0 1\n3 0 0 0 2\n4 3 0 0 0\n", "", [6, 3]),
    ],
)
def test_marked_pattern_keeps_states_and_odd_states_are_alive(text, cells, states):
    simulation, warnings, *_ = read_text(text)
    assert simulation.pattern.cells() == (parse_cells(cells) or {(-1, 0)})
    assert simulation.states.to_array().tolist() == [states]
    assert not warnings


@pytest.mark.parametrize(
    ("code", "cell_rows"),
    {
        "xs4_33": "OO OO",
        "xp2_7": "O O O",
        "xq4_153": "OOO ..O .O.",
        "xs8_33w33": "OO..OO OO..OO",
        "xs8_33x33": "OO...OO OO...OO",
        "xs8_33y133": "OO.....OO OO.....OO",
        "xs8_33yz33": f"OO{'.' * 39}OO " * 2,
        "xs8_33zz033": "OO OO . . . . . . . . .OO .OO",
        "https://catagolue.hatsya.com/object/xq4_153/b3s23": "OOO ..O .O.",
    }.items(),
)
def test_load_accepts_apgcode_as_source(code, cell_rows):
    assert load(code).pattern.cells() == read_cells(f" {code}\n") == parse_cells(cell_rows)


def test_load_accepts_apgcode_longer_than_file_name_limit():
    assert load("xs800_" + "33w" * 200).population == 800


@pytest.mark.parametrize(
    "members",
    [
        {"a.rle": RLE},
        {"directory/a.txt": CELLS},
        {"a.rle.gz": gzip.compress(RLE.encode(), mtime=0)},
        {"a.lif": LIFE_105, "README.txt": "hi", "a.lua": "--", "__MACOSX/._a.lif": "\0", "x/": ""},
    ],
)
def test_zip_with_single_pattern_is_read(members):
    assert read_stream(create_zip(members)).simulation.pattern.cells() == ACORN


@pytest.mark.parametrize(
    ("stream", "expected_message"),
    [
        (create_zip({"a.rle": RLE, "b.mc": MACROCELL}), "2 patterns .*a.rle.*b.mc"),
        (create_zip({"a.lua": "--"}), "no pattern file, only 'a.lua'"),
        (create_zip({}), "no pattern"),
        (create_zip({"a.rle": RLE}, zipfile.ZIP_BZIP2), "unzip it"),
        (io.BytesIO(create_zip({"a.rle": RLE}).getvalue()[:-30]), "corrupt"),
    ],
)
def test_invalid_or_ambiguous_zip_is_rejected(stream, expected_message):
    with pytest.raises(SparseLifeError, match=expected_message):
        read_stream(stream)


def test_two_pass_read_returns_complete_stream(monkeypatch):
    monkeypatch.setattr(archives, "MAX_SINGLE_PASS_BYTES", 10)
    assert (
        archives.decompress_stream(
            create_zip({"a.rle.gz": gzip.compress(RLE.encode(), mtime=0)})
        ).data
        == RLE.encode()
    )


descriptions = st.lists(
    st.sampled_from(["Zoë", "OO..O", "3 4", "Name: x", "x = 1, y = 1", "#R B2/S", "[M2]", "o!", "",
        "#Life 1.06", "[code]3o![/code]", "a@b"]), max_size=3
)  # fmt: skip


@given(nearby_cell_sets, descriptions, descriptions)
def test_plaintext_round_trip(cells, name, comments):
    pattern = Pattern(cells)
    x, y, _, _ = pattern.bounds or (0, 0, 0, 0)
    simulation = Simulation(
        pattern, name=" ".join(name).strip().replace("  ", " "), comments=comments
    )
    expected = simulation.replace(pattern=pattern.translate(-x, -y))
    assert read_text(encode_text(plaintext, simulation))[:3] == (expected, [], True)


@given(translate_randomly(nearby_cell_sets), rules, descriptions, descriptions)
def test_life_106_round_trip(cells, rule, name, comments):
    name = " ".join(" ".join(name).split())
    simulation = Simulation(Pattern(cells), rule, name=name, comments=comments)
    assert read_text(encode_text(life, simulation))[:3] == (simulation, [], True)


@pytest.mark.parametrize("module", [plaintext, life])
def test_round_trip_spans_multiple_chunks(module, monkeypatch):
    monkeypatch.setattr(plaintext, "CHARACTERS_PER_CHUNK", 777)
    monkeypatch.setattr(life, "CELLS_PER_CHUNK", 777)
    soup = Pattern.soup(300, 200, seed=1).translate(150, 100)
    assert read_text(encode_text(module, Simulation(soup))).simulation.pattern == soup


def test_validate_simulation_lists_data_losses():
    minimal_simulation = Simulation(Pattern(GLIDER))
    full_simulation = Simulation(
        Pattern(translate_cells(GLIDER, LARGE_OFFSET, 0)), "B36/S23", chance=0.5, generation=1
    )
    assert (
        plaintext.validate_simulation(minimal_simulation).messages
        == life.validate_simulation(minimal_simulation).messages
        == []
    )
    [warning] = plaintext.validate_simulation(full_simulation).data_losses
    assert "rule (B36/S23), generation, probability, position or seed" in warning
    assert (
        "generation, probability or seed"
        in life.validate_simulation(full_simulation).data_losses[0]
    )


@pytest.mark.parametrize("name", ["old.cells", "old.lif", "old.rle"])
def test_oversized_save_is_rejected_and_preserves_existing_file(tmp_path, name):
    (tmp_path / name).write_text(RLE)
    with pytest.raises(SparseLifeError, match=r"\.mc"):
        save(load("breeder").advance(2**30), tmp_path / name)
    assert (tmp_path / name).read_text() == RLE


fragments = st.sampled_from([*"\n \t!#$.*0159boOApxy=,-/:<>`", "x = ", "#P ", "#R ", "[code]", "é"])


@settings(max_examples=400)
@given(
    st.sampled_from([*SAMPLES, "xq4_153", "x = 1, y = 1, rule = LifeSuper:T9\npA!"]),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4), fragments), max_size=4),
)
def test_mutated_text_is_read_or_raises_printable_error(text, mutations):
    for position_fraction, length, fragment in mutations:
        index = int(position_fraction * len(text))
        text = text[:index] + fragment + text[index + length :]
    try:
        outcome = read_text(text).simulation
    except SparseLifeError as error:
        outcome = str(error)
    assert isinstance(outcome, Simulation) or outcome.isprintable()
