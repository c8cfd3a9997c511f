"""Reading and writing RLE and macrocell, and atomic saves."""

import gzip
import os
import tempfile
from pathlib import Path

import pytest
from helpers import (
    ACORN,
    LARGE_OFFSET,
    nearby_cell_sets,
    parse_cells,
    posix_only,
    rules,
    translate_cells,
    translate_randomly,
)
from hypothesis import given
from hypothesis import strategies as st

from sparse_life import Chance, Pattern, Simulation, SparseLifeError, SparseLifeWarning, load, save
from sparse_life.formats import rle, rle_writer
from sparse_life.formats.file_reader import read_file
from sparse_life.formats.writer import write_file
from sparse_life.runtime.progress import CancelledError, set_progress_callback
from sparse_life.storage import archives, atomic_write

HEADER = "x = 7, y = 3, rule = B3/S23\n"
CELLS = "bo$3bo$2o2b3o!\n"
ACORN_RLE = HEADER + CELLS
MACROCELL = "[M2]\n#R B3/S23\n.*$...*$**..***$\n4 0 0 0 1\n"


@pytest.fixture
def load_content(tmp_path):
    def write_and_load(content):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return load(tmp_path / "file")

    return write_and_load


def save_and_load(simulation, extension):
    with tempfile.TemporaryDirectory() as directory:
        write_file(simulation, Path(directory, "file" + extension))
        return read_file(Path(directory, "file" + extension)).simulation


@pytest.mark.parametrize(
    "content",
    [
        ACORN_RLE,
        ACORN_RLE.replace("\n", "\r\n"),
        ACORN_RLE.replace("\n", "\r"),
        ACORN_RLE.replace(" ", "\N{NO-BREAK SPACE}"),
        ACORN_RLE.encode("utf-8-sig"),
        ACORN_RLE.encode("utf-16"),
        b"#O Zo\xeb\n" + ACORN_RLE.encode(),
        gzip.compress(ACORN_RLE.encode(), mtime=0),
        CELLS,
        "bo$3bo$\n2o2b3o",
        HEADER + "bo$3bo$2o2b3o",
        HEADER + "bo$3\nbo $ oo 2 b ooo2$!",
        HEADER + "bo$3bo$\n#C look out!\n2o2b3o!",
        HEADER + ".A$3.x$2y2.3A!",
        "\n\n  #C pasted\n  " + HEADER + "  " + CELLS,
        "Look at this, Bob!\n\n" + ACORN_RLE + "and then 3 boos\n",
        "x=2,y=1\n" + CELLS,
    ],
)
def test_load_accepts_rle_encoding_and_whitespace_variants(load_content, content):
    assert load_content(content).pattern.cells() == ACORN


@pytest.mark.parametrize(
    ("header", "expected_top_left"),
    {
        f"#CXRLE Pos={LARGE_OFFSET},-{LARGE_OFFSET}\n" + HEADER: (LARGE_OFFSET, -LARGE_OFFSET),
        "#N acorn\n#CXRLE Pos=-3,5 Gen=7\n" + HEADER: (-3, 5),
        "Look: #CXRLE Pos=-3,5\n" + HEADER: (-3, 5),
        "#P -3 5\n" + HEADER: (-3, 5),
        "#R -3 5\n" + HEADER: (-3, 5),
        "x = 7, y = 3, rule = B3/S23:T13,9\n": (-3, -1),
        "x = 0, y = 0, rule = B3/S23:T13,9\n": (-6, -4),
        "x = 70, y = 3, rule = B3/S23:P13,9\n": (-6, -4),
    }.items(),
)
def test_rle_header_determines_top_left_cell(load_content, header, expected_top_left):
    assert load_content(header + CELLS).pattern.cells() == translate_cells(
        ACORN, *expected_top_left
    )


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        (MACROCELL, translate_cells(ACORN, 0, 1)),
        ("\n " + MACROCELL.replace("\n", " \r\n\r\n"), translate_cells(ACORN, 0, 1)),
        ("[M2]\n.*$...*$**..***$\n", translate_cells(ACORN, -4, -3)),
        (MACROCELL + "5 2 0 0 0", translate_cells(ACORN, -8, -7)),
        ("[M2]\n1 1 0 1 1\n2 0 1 0 0\n3 0 0 2 0\n4 3 0 0 0\n", parse_cells("O. OO", -6, -3)),
        ("[M2]\n1 1 0 1 1\n", parse_cells("O. OO", -1, 0)),
        ("[M2] (golly 3.3)\n#R B3/S23\n", set()),
    ],
)
def test_macrocell_cells_are_read_at_expected_positions(load_content, content, cells):
    assert load_content(content).pattern.cells() == cells


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (" \n", "empty"),
        ("<!DOCTYPE html>\n<p>Not found</p>", "web page"),
        ("#C only a comment\n", "not a pattern"),
        ("2024\n", "not a pattern"),
        (bytes(range(256)), "not a pattern"),
        (gzip.compress(ACORN_RLE.encode(), mtime=0)[:-9], "gzip"),
        (HEADER + "bo$\n3bo%!", "line 3: .*'%'"),
        (HEADER + "bo$3bé!", "line 2: .*'é'"),
        (HEADER + "bo$3B!", "line 2: .*'B'"),
        (HEADER + "bo$0bo!", "line 2: .*cannot be 0"),
        (HEADER + "bo$3bo$2", "line 2: .*truncated"),
        (HEADER + "9" * 30 + "bo!", "line 2: .*limit"),
        (HEADER + "999999999999o!", "macrocell"),
        ("x = 7, y = three\nbo$3bo!", "line 1: expected a header"),
        ("#C\nx = 1, y = 1, rule = B0/S/3\no!", "line 2: .*B0"),
        ("#CXRLE Pos=1,two\n" + ACORN_RLE, "line 1: a position"),
        ("#CXRLE Gen=1.5\n" + ACORN_RLE, "must be an integer"),
        ("#CXRLE Gen=" + "9" * 9000 + "\n" + ACORN_RLE, "digits"),
        ("#CSPARSELIFE version=99 birth=0.5\n" + ACORN_RLE, "upgrade"),
        ("#CSPARSELIFE version=1 birth=5\n" + ACORN_RLE, "not a probability"),
        ("[M2]\n.*$\n4 0 0 0 7\n", "line 3: .*earlier lines"),
        ("[M2]\n.*$\n5 0 0 0 1\n", "line 3: .*one level below"),
        ("[M2]\n#C\n.........*$\n", "line 3: expected a leaf"),
        ("[M2]\n.*$\n4 0 0 1\n", "line 3: expected"),
        ("[M2]\n1 0 2 0 0\n", "line 2: .*state"),
        ("[M2]\n#C\n#R Nowhere\n", "line 3: rule 'Nowhere'.*unknown"),
        ("[M2]\n999999 0 0 0 0\n", "deeper"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_invalid_file_is_rejected_with_reason(load_content, content, expected_message):
    with pytest.raises(SparseLifeError, match=expected_message):
        load_content(content)


@pytest.mark.parametrize(
    ("content", "expected_warning"),
    [
        ("x = 7, y = 3, rule = B3/S23:T4,4\n" + CELLS, "outside the board.*: 3"),
        (HEADER + "bo$3bo", "truncated"),
        (ACORN_RLE + ACORN_RLE, "more than one pattern"),
        ("[M2]\n*$\n.*$\n4 0 0 0 2\n", "truncated"),
    ],
)
def test_incomplete_or_ambiguous_file_emits_warning(load_content, content, expected_warning):
    with pytest.warns(SparseLifeWarning, match=expected_warning):
        load_content(content)


def test_gzip_is_rejected_above_decompressed_size_limit(load_content, monkeypatch):
    for module in archives, atomic_write:
        monkeypatch.setattr(module, "MAX_FILE_BYTES", 1 << 20)
    with pytest.raises(SparseLifeError, match="limit is 1 MB"):
        load_content(gzip.compress(b" " * (1 << 23)))


@pytest.mark.parametrize("extension", [".rle", ".mc", ".RLE.gz", ".mc.gz"])
@given(
    nearby_cell_sets,
    st.sampled_from([0, -77, LARGE_OFFSET]),
    rules,
    st.floats(0, 1),
    st.integers(0, 2**64 - 1),
)
def test_round_trip_preserves_every_simulation_field(extension, cells, offset, rule, birth, seed):
    simulation = Simulation(
        Pattern(cells).translate(offset, 3 - offset),
        rule,
        chance=Chance(birth, 0.906),
        seed=seed,
        generation=abs(offset),
        name="Zoë's ship",
        comments=["first", "", "  indented"],
    )
    assert save_and_load(simulation, extension) == simulation


@given(translate_randomly(nearby_cell_sets))
def test_macrocell_round_trip_preserves_distant_cells(cells):
    assert save_and_load(Simulation(Pattern(cells)), ".mc").pattern.cells() == cells


@pytest.mark.parametrize("density", [0.02, 0.5, 1])
def test_rle_round_trip_spans_multiple_chunks(monkeypatch, density):
    monkeypatch.setattr(rle, "STRIPS_PER_CHUNK", 32)
    monkeypatch.setattr(rle_writer, "STRIPS_PER_CHUNK", 32)
    soup = Pattern.soup(700, 50, density, seed=1).translate(5, 9) | Pattern([(10**12, 10**15)])
    assert save_and_load(Simulation(soup), ".rle").pattern == soup


def test_rle_output_has_expected_header_and_line_length(tmp_path):
    save(
        Simulation(Pattern(translate_cells(ACORN, -2, 9)), chance=0.7, seed=5, generation=3),
        tmp_path / "a.rle",
    )
    assert (tmp_path / "a.rle").read_text() == (
        "#CXRLE Pos=-2,9 Gen=3\n#CSPARSELIFE version=1 birth=0.7 death=0.7 seed=5\n" + ACORN_RLE
    )
    save(Pattern.soup(300, 30, seed=1), tmp_path / "a.rle")
    assert max(map(len, (tmp_path / "a.rle").read_text().splitlines())) <= 70


@pytest.mark.parametrize("extension", [".rle", ".mc.gz"])
def test_stochastic_run_resumes_identically_after_round_trip(extension):
    start = Simulation(
        Pattern.soup(90, 70, seed=1).translate(LARGE_OFFSET, 5), chance=Chance(0.6, 0.8)
    )
    assert save_and_load(start.advance(20), extension).advance(30) == start.advance(50)


@pytest.mark.parametrize("extension", [".rle", ".mc"])
@given(
    st.lists(
        st.sampled_from(
            [
                "\n",
                "\r",
                "\0",
                "\x85",
                "#R B2/S",
                "x = 1, y = 1",
                "o!",
                "#G 5",
                "#CXRLE Pos=9,9",
                "XRLE Gen=3",
                "SPARSELIFE version=1 seed=1",
                "4 0 0 0 0",
                "a" * 3000,
            ]
        )
    )
)
def test_names_and_comments_are_never_parsed_as_directives(extension, parts):
    simulation = Simulation(Pattern(ACORN))
    text = "".join(parts)
    assert (
        save_and_load(simulation.replace(name=text, comments=[text]), extension).replace(
            name="", comments=[]
        )
        == simulation
    )


@pytest.mark.parametrize("extension", [".rle", ".mc", ".mc.gz"])
def test_equal_patterns_are_saved_as_equal_bytes(tmp_path, extension):
    start = Simulation(Pattern.soup(60, 60, seed=2))
    for engine in "tiles", "hashlife":
        save(start.advance(99, engine=engine), tmp_path / f"{engine}{extension}")
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


def simulate_full_disk(monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)


def test_failed_or_cancelled_save_leaves_directory_unchanged(tmp_path, monkeypatch):
    path = tmp_path / "work.rle"
    path.write_text(ACORN_RLE)

    def cancel_operation(fraction):
        raise CancelledError

    with pytest.raises(SparseLifeError, match=r"macrocell \(\.mc\)"):
        save(load("gosper-gun").advance(2**40), path)
    simulation = load("gosper-gun").advance(3000)
    with pytest.raises(CancelledError), set_progress_callback(cancel_operation):
        save(simulation, path)
    simulate_full_disk(monkeypatch)
    with pytest.raises(SparseLifeError, match="no space left"):
        save(simulation, path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("work.rle", ACORN_RLE)
    ]


@posix_only
def test_save_preserves_symbolic_links_and_permissions(tmp_path):
    target_path = tmp_path / "real.rle"
    link_path = tmp_path / "link.rle"
    target_path.write_text(ACORN_RLE)
    target_path.chmod(0o640)
    link_path.symlink_to(target_path)
    save(load("glider"), link_path)
    assert link_path.is_symlink()
    assert (load(target_path).population, target_path.stat().st_mode & 0o777) == (5, 0o640)


@pytest.mark.parametrize(
    ("name", "expected_message"),
    [("a.png", "must end in"), ("a.gz", "must end in"), ("no/a.mc", "directory")],
)
def test_save_rejects_invalid_path(tmp_path, name, expected_message):
    with pytest.raises(SparseLifeError, match=expected_message):
        save(Pattern(ACORN), tmp_path / name)


def test_file_takes_precedence_over_bundled_pattern(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load("Gosper gun").population == 36
    Path("glider").write_text(ACORN_RLE)
    assert load("glider").population == 7
    with pytest.raises(SparseLifeError, match="no such file"):
        load("elsewhere/glider")


def test_save_retries_rename_after_permission_error(tmp_path, monkeypatch):
    pending_errors = [PermissionError()] * 2
    original_replace = Path.replace

    def replace_or_fail(temporary_path, path):
        if pending_errors:
            raise pending_errors.pop()
        original_replace(temporary_path, path)

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    save(load("glider"), tmp_path / "a.rle")
    assert load(tmp_path / "a.rle") == load("glider")


def test_macrocell_round_trip_of_full_and_single_cell_leaves(tmp_path):
    full_leaf_cells = [(x, y) for x in range(8) for y in range(1, 9)]
    save(Pattern([*full_leaf_cells, (-8, 3)]), tmp_path / "a.mc")
    lines = (tmp_path / "a.mc").read_text().splitlines()
    assert {"********$" * 8, "$$*$"} < set(lines)
    assert load(tmp_path / "a.mc").pattern == Pattern([*full_leaf_cells, (-8, 3)])
