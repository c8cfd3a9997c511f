"""Format detection for numeric grids, images and informal text, including ambiguous input."""

import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from helpers import ACORN, GLIDER, LARGE_OFFSET, parse_cells, run_python, translate_cells
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from sparse_life import (
    ParseError,
    Pattern,
    Rule,
    Simulation,
    SparseLifeWarning,
    UnsupportedError,
    load,
    save,
)
from sparse_life.formats.file_reader import read_description, read_stream
from sparse_life.formats.text_reader import read_text

RLE = "x = 3, y = 3\nbo$2bo$3o!\n"
HIGHLIFE = Simulation(Pattern(GLIDER), "B36/S23")


def read_cells(text):
    return read_text(text).simulation.pattern.cells()


def save_to_bytes(write, *arguments, **options):
    data = io.BytesIO()
    write(data, *arguments, **options)
    return data.getvalue()


def format_rows(rows, separator=",", end="\n", format_field=str):
    return "".join(separator.join(map(format_field, row)) + end for row in rows)


def format_labelled_rows(rows):
    """Format `rows` with column and row indices, as pandas writes a data frame."""
    header_row = ["", *range(len(rows[0]))]
    return format_rows([header_row, *([index, *row] for index, row in enumerate(rows))])


WRITERS = {
    "csv": lambda numbers: format_rows(numbers.tolist()),
    "semicolons": lambda numbers: format_rows(numbers.tolist(), ";", "\r\n", "{},0".format),
    "quoted": lambda numbers: format_rows(numbers.tolist(), format_field='"{}"'.format),
    "tabs": lambda numbers: format_rows(numbers.tolist(), "\t"),
    "double spaced": lambda numbers: format_rows(numbers.tolist(), end="\r\r\n"),
    "trailing comma": lambda numbers: format_rows(numbers.tolist(), end=",\n"),
    "title": lambda numbers: "My results, day 2\n\n" + format_rows(numbers.tolist()),
    "pandas": lambda numbers: format_labelled_rows(numbers.tolist()),
    "json": lambda numbers: json.dumps(numbers.tolist()),
    "json indented": lambda numbers: json.dumps({"cells": numbers.tolist()}, indent=2),
    "one list per line": lambda numbers: "\n".join(map(str, numbers.tolist())),
    "python": lambda numbers: f"board = {list(map(tuple, numbers.tolist()))}",
    "printed": str,
    "repr": lambda numbers: repr(numbers.astype(np.int16)),
    "savetxt": lambda numbers: save_to_bytes(np.savetxt, numbers, header="made by a script"),
    "npy": lambda numbers: save_to_bytes(np.save, numbers),
    "npz": lambda numbers: save_to_bytes(np.savez_compressed, numbers),
}
GRID_WRITERS = WRITERS | {
    "digits": lambda grid: format_rows(grid.tolist(), ""),
    "size and digits": lambda grid: "{} {}\n".format(*grid.shape) + format_rows(grid.tolist(), ""),
    "size and csv": lambda grid: "{},{}\n".format(*grid.shape) + format_rows(grid.tolist()),
    "booleans": lambda grid: json.dumps((grid == 1).tolist()),
    "strings": lambda grid: json.dumps(format_rows(grid.tolist(), "").split()),
    "spreadsheet": lambda grid: format_rows(
        grid.tolist(), format_field=lambda state: ["FALSE", "TRUE"][state]
    ),
    "empty is dead": lambda grid: format_rows(
        grid.tolist(), format_field=lambda state: "1" * state
    ),
    "bytes": lambda grid: save_to_bytes(np.save, 255 * grid.astype(np.uint8)),
    "hashes": lambda grid: format_rows(grid.tolist(), "", format_field=".#".__getitem__),
    "spaced hashes": lambda grid: format_rows(grid.tolist(), " ", format_field="-#".__getitem__),
    "squares": lambda grid: format_rows(grid.tolist(), "", format_field="□■".__getitem__),
    "size and plaintext": lambda grid: (
        "40 30\n" + format_rows(grid.tolist(), "", format_field=".*".__getitem__)
    ),
    "header and plaintext": lambda grid: (
        "x = 9, y = 9\n" + format_rows(grid.tolist(), "", format_field=".o".__getitem__)
    ),
}


def read_content_cells(content):
    content = content.encode() if isinstance(content, str) else content
    return read_stream(io.BytesIO(content)).simulation.pattern.cells()


@pytest.mark.parametrize("writer", GRID_WRITERS)
@given(arrays(int, st.tuples(st.integers(2, 7), st.integers(3, 7)), elements=st.integers(0, 1)))
def test_grid_is_read_from_every_serialisation(writer, grid):
    grid[0, 0] = 0
    grid[1, -1] = 1
    assert read_content_cells(GRID_WRITERS[writer](grid)) == {(x, y) for y, x in np.argwhere(grid)}


@pytest.mark.parametrize("writer", WRITERS)
@given(st.sets(st.tuples(st.integers(-99, 99), st.integers(-99, 99)), min_size=1, max_size=9))
def test_coordinate_list_is_read_from_every_serialisation(writer, cells):
    cells.add((100, 7))
    assert read_content_cells(WRITERS[writer](np.array(sorted(cells)))) == cells


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,0\n2,1\n,\n0,2\n1,2\n2,2\n",
        "row,col\n0,1\n1,2\n2,0\n2,1\n2,2\n",
        ",x,y\n0,1,0\n1,2,1\n2,0,2\n3,1,2\n4,2,2\n",
        "5\n1 0\n2 1\n0 2\n1 2\n2 2\n",
        json.dumps([{"y": y, "x": x} for x, y in GLIDER]),
        str(GLIDER),
        " #\n  #\n###\n",
        "!Name: glider\n.@.\n..@\n@@@\n",
        "# a glider\n.#.\n..#\n###\n",
        "3x3\n.O.\n..O\nOOO\n",
        "bo$ 2bo$ 3o! #C [[ ZOOM 8 ]]",
        ".A$2.CB$3A!",
        "Try this:\n.E$2.A$3AD!",
        "x = 3, y = 3\nbo$2bo$3o\n\nsorry\n",
        "x = 3, y = 3\nbo$2bo$3o\n\nbob\n",
        "x = 3, y = 3\nbo$2bo$3o\n10 points to you!\n",
        "x = 3, y = 3\nbo$2bo$3o you try\n",
        "x = 3, y = 3\n\nbo$2bo$o\n\noo!\n",
        "#MCell 4.20\n#GAME Life\n#RULE 23/3\n#D 3A\n#L .A$2.\n#L A$3A\n",
    ],
)
def test_read_text_accepts_glider_in_informal_notations(text):
    assert read_cells(text) == GLIDER


@pytest.mark.parametrize(
    ("text", "expected"),
    [(",,\n,,1\n1,,\n,,\n,,\n", {(2, 1), (0, 2)}), ("1,,\n,,\n,,\n", {(0, 0)})],
)
def test_csv_grid_with_empty_rows_is_not_read_as_plaintext(text, expected):
    assert read_cells(text) == expected


def test_coordinate_list_preserves_large_coordinates():
    assert read_cells(f"x,y\n{LARGE_OFFSET + 1},2\n3,4\n") == {(LARGE_OFFSET + 1, 2), (3, 4)}


@pytest.mark.parametrize(
    "text",
    [
        "rule = B36/S23, x = 3, y = 3\nbo$2bo$3o!",
        "y = 3, rule = B36/S23, x = 3\nbo$2bo$3o!",
        "rule = HighLife\n" + RLE,
        "x = 3, y = 3\nrule = B36/S23\nbo$2bo$3o!",
        "Rule=B36/S23\nbo$2bo$3o!",
        "rule = B36/S23\n.O\n..O\nOOO",
        "x = 3, y = 3, rule = B36/S23\n010\n001\n111",
        "#MCell\n#RULE 23/36\n#L .A$2.A$3A",
    ],
)
def test_rule_is_read_from_any_header_position(text):
    assert read_text(text).simulation == HIGHLIFE


@pytest.mark.parametrize(
    ("board_directive", "rule", "expected_top_left"),
    [("20x11\n#WRAP 1", "B3/S23:T20,11", (-4, 1)), ("21x10", "B3/S23:P21,10", (-3, 0))],
)
def test_mcell_board_and_position_match_bgolly(board_directive, rule, expected_top_left):
    simulation = read_text(
        f"#MCell 4\n#BOARD {board_directive}\n#L 2$3.2A2.A$2.2A.A$2.A$A$$\n"
    ).simulation
    assert (simulation.rule, simulation.pattern.bounds[:2]) == (Rule(rule), expected_top_left)


@pytest.mark.parametrize(
    "text",
    [
        "!Name: a\n.O\n..O\nOOO\n!Name: b\nOO\nOO\n",
        "!a\n.O\n..O\nOOO\n\n!b\nOO\nOO\n",
        "#Life 1.05\n.*\n..*\n***\n#Life 1.05\n#P 9 9\n**\n**\n",
        "bo$2bo$3o!\n2o$2o!\n",
        "bo$2bo$3o! 3o!\n",
        RLE + RLE,
        "010\n001\n111\n\n110\n110\n000\n",
        "0,1,0\n0,0,1\n1,1,1\n# later\n1,1,0\n1,1,0\n",
    ],
)
def test_multiple_patterns_read_first_with_warning(text):
    simulation, [warning], is_lossless, _ = read_text(text)
    assert (simulation.pattern.cells(), "more than one" in warning, is_lossless) == (
        GLIDER,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("text", "expected_warning"),
    {
        RLE + "#C [[ PASTE 2o$2o! 9 9 ]]": "PASTE",
        "#C [[ ZOOM 2\n#C RANDOMIZE ]]\n" + RLE: "RANDOMIZE",
        ".X\n..O\nOOO\n": "'O' and 'X'",
        "0,0\n0,1\n1,1\n": "as a list of x, y, and not as a grid",
        "0 1\n0 1\n1 1\n": "as a grid two cells wide, and not as a list",
        "x = 3, y = 3\nbo$2bo$3o\nsorry\n": "from line 3 on",
    }.items(),
)
def test_ambiguous_text_is_read_with_warning(text, expected_warning):
    [warning] = read_text(text).warnings
    assert expected_warning in warning


@pytest.mark.parametrize(
    ("text", "expected_message"),
    {
        "XXX\nXOX\n": "which is alive",
        "o * o\n* * o\n": "which is alive",
        "#Life 1.06\n0 0\n1 0\n5\n2 0\n7\n": "line 4",
        "0,1,0\n1,1\n": "line 2: the row has 2",
        "010\n11\n": "line 2: the row has 2",
        "010\n121\n": "line 2: a grid holds only",
        "0,1,0\n1,2,1\n": "line 2: .*only 0 and 1",
        "0,1,0\n1,?,1\n": "line 2: expected a row of numbers",
        "n/a,1\n2,3\n4,5\n": "line 1: expected a row of numbers",
        "[[0, 1, null]]": "line 1: expected a row of numbers",
        "0,1,0\n1,1-,1\n": "line 2: expected a row of numbers",
        "0,1,0\nsome words\n1,1,1\n": "line 2",
        "x,y\n1,2\n3,4.5\n": "line 3: .*integers",
        "x,y\n1,2\n3,\n": "line 3: .*integers",
        "x,y\n1e30,2\n": "line 2: .*in digits",
        "x,y,alive\n1,2,1\n2,3,0\n": "line 2: not a pattern",
        "[[0, 1, 0],\n [1, 1, 0], [1": "line 2: .*truncated",
        "[[0, 1, 0]]\n[[1, 1, 0]]": "one list of rows",
        str(np.ones((99, 99), int)): "line 1|abridged",
    }.items(),
    ids=lambda value: repr(value)[:24],
)
def test_malformed_text_raises_parse_error_with_reason(text, expected_message):
    with pytest.raises(ParseError, match=expected_message):
        read_text(text)


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("x = 1, y = 1\nb!\n[[ PASTE 3o! 0 0 ]]", "PASTE"),
        ("x = 0, y = 0\n!\n#C [[ RANDOMISE ]]", "RANDOMISE"),
    ],
)
def test_pattern_defined_only_by_lifeviewer_script_is_unsupported(text, command):
    with pytest.raises(UnsupportedError, match=f"all of its cells.*{command}"):
        read_text(text)


@pytest.mark.parametrize(
    "array", [np.zeros((2, 3, 3)), np.array([[0, 1, np.nan]]), np.array([[None]]), np.eye(3) * 2]
)
def test_invalid_npy_array_raises_parse_error(array):
    with pytest.raises(ParseError, match=r"array|\.npy"):
        read_content_cells(save_to_bytes(np.save, array))


@pytest.mark.parametrize(
    ("dead_colour", "live_colour", "colour_name"),
    [("white", "black", "black"), ("black", "white", "white"), ((9, 9, 9, 0), "red", "#ff0000")],
)
def test_image_reader_reports_live_colour_and_rejects_invalid_images(
    tmp_path, dead_colour, live_colour, colour_name
):
    image = Image.new("RGBA", (9, 5), dead_colour)
    for cell in ACORN:
        image.putpixel(cell, Image.new("RGBA", (1, 1), live_colour).getpixel((0, 0)))
    image.save(tmp_path / "a.png")
    with pytest.warns(SparseLifeWarning, match=f"each {colour_name} pixel"):
        assert load(tmp_path / "a.png").pattern.cells() == ACORN
    with pytest.raises(ParseError, match="truncated"):
        read_content_cells((tmp_path / "a.png").read_bytes()[:50])
    image.putpixel((8, 4), (1, 2, 3, 255))
    with pytest.raises(ParseError, match="more than two colours"):
        read_content_cells(save_to_bytes(image.save, "PNG"))


def test_rule_aliases_resolve_unless_ambiguous():
    assert Rule("Conway--") == Rule("B3/S2-ei3") != Rule("Conway") == Rule("Game of Life")
    assert Rule("leaplife") == Rule("LeapLife") == Rule("B2n3/S23-q")
    assert Rule("3-4 Life") == Rule("B34/S34")
    assert Rule("BoatLife") != Rule("boatLife")
    with pytest.raises(ParseError, match="ambiguous: "):
        Rule("BOATLIFE")


@pytest.mark.parametrize(
    ("cells", "name"), [({(0, 0), (20_000, 0)}, "a.cells"), ({(2**31, 0)}, "a.lif")]
)
def test_save_warns_when_golly_would_misread_file(tmp_path, cells, name):
    with pytest.warns(SparseLifeWarning, match="Golly"):
        save(Pattern(cells), tmp_path / name)
    save(Pattern({(x and x - 1, y) for x, y in cells}), tmp_path / name)


def test_read_description_uses_pattern_member_of_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("notes.lua", "\n!not this\n")
        archive.writestr("a.rle", "#N Mine\n#C about it\n" + RLE)
    assert read_description(tmp_path / "a.zip") == ("Mine", ["about it"])
    with (tmp_path / "a.zip").open("rb") as file:
        assert not read_stream(file).is_lossless


@pytest.mark.parametrize(("cell_count", "name"), [(2**28, "a.rle"), (2**26, "a.cells")])
def test_save_of_long_row_uses_bounded_memory(tmp_path, cell_count, name):
    code = f"""if True:
        import tracemalloc, warnings
        from sparse_life import *
        warnings.simplefilter("ignore")
        line = load("line.rle")
        save(load("glider"), "{name}")
        tracemalloc.start()
        save(line, "{name}")
        print(tracemalloc.get_traced_memory()[1] >> 20)
    """
    (tmp_path / "line.rle").write_text(f"{cell_count}o!")
    assert int(run_python(code, cwd=tmp_path)) < 150
    expected = (
        f"{cell_count}o!\n".encode() if name == "a.rle" else b"\n" + b"O" * cell_count + b"\n"
    )
    assert (tmp_path / name).read_bytes().endswith(expected)


def test_save_deletes_temporary_file_of_killed_process(tmp_path):
    code = (
        "import os, sparse_life as s; os.fsync = lambda _: os._exit(9); s.save(s.Pattern(), 'a.mc')"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path)
    assert [path.suffix for path in tmp_path.iterdir()] == [".tmp"]
    save(Pattern(translate_cells(parse_cells("OO"), 1, 1)), tmp_path / "b.mc")
    assert [path.name for path in tmp_path.iterdir()] == ["b.mc"]
