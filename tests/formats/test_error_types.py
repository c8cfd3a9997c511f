"""The type and line number of each error that reading or writing a pattern raises."""

import errno
import gzip
import os
import pickle

import pytest

from sparse_life import (
    ArgumentError,
    FileAccessError,
    LimitError,
    MemoryLimitError,
    ParseError,
    Pattern,
    UnsupportedError,
    load,
    loads,
    save,
)
from sparse_life.errors import LineError, add_line_context

GLIDER_RLE = "x = 3, y = 3\nbo$2bo$3o!\n"
TABLE_RLE = (
    "x = 1, y = 1, rule = Mine\nA!\n"
    "@RULE Mine\n@TABLE\nn_states:9\nneighborhood:Moore\nsymmetries:none\n"
)

ERRORS_WITH_LINE_NUMBERS = [
    ("x = 3, y = 3\nbo$\n2b%!\n", ParseError, 3),
    ("x = 3, y = 3\nbo$0o!\n", ParseError, 2),
    ("#C\n#CXRLE Gen=1.5\n" + GLIDER_RLE, ParseError, 2),
    ("#CSPARSELIFE version=1 seed=-1\n" + GLIDER_RLE, ParseError, 1),
    ("#CSPARSELIFE version=1 birth=1 survival=1\n" + GLIDER_RLE, ParseError, 1),
    ("#C\nx = 1, y = 1, rule = B39/S23\no!\n", ParseError, 2),
    ("x = 1, y = 1, rule = B3/S23:S5,6\no!\n", ParseError, 1),
    ("[M2]\n.*$\n4 0 0 0 7\n", ParseError, 3),
    ("#Life 1.06\n1 2\n3\n", ParseError, 3),
    ("!c\n.O\n..%O\n", ParseError, 3),
    ("0,1,0\n1,1\n", ParseError, 2),
    (TABLE_RLE + "1,0\n", ParseError, 1),
    ("x = 1, y = 1\n999999999999o!\n", LimitError, 2),
    ("x = 1, y = 1\n" + "9" * 30 + "bo!\n", LimitError, 2),
    (f"#C\n#CXRLE Gen={2**4097}\n" + GLIDER_RLE, LimitError, 2),
    ("x = 1, y = 1, rule = B3/S23:T99999999999\no!\n", LimitError, 1),
    ("#C\nx = 1, y = 1, rule = B45/S34L\no!\n", UnsupportedError, 2),
    ("x = 1, y = 1, rule = R2,C0,S2,B3,NA\no!\n", UnsupportedError, 1),
    ("[M2]\n#C\n#R Nowhere\n", UnsupportedError, 3),
    ("#CSPARSELIFE version=99\n" + GLIDER_RLE, UnsupportedError, 1),
    ("#Life 1.05\n#B block\n", UnsupportedError, 2),
    ("x = 3, y = 1\no?o!\n", UnsupportedError, 2),
]


@pytest.mark.parametrize(
    ("template", "line_offset"),
    [("{}", 0), ("An example:\n\n[code]{}[/code]\n", 2)],
    ids=["file", "post"],
)
@pytest.mark.parametrize(
    ("text", "error_type", "line_number"),
    ERRORS_WITH_LINE_NUMBERS,
    ids=lambda value: f"{value!s:.30}",
)
def test_reader_error_has_type_and_line_number(
    tmp_path, template, line_offset, text, error_type, line_number
):
    content = template.format(text)
    expected_prefix = f"line {line_number + line_offset}: "
    with pytest.raises(error_type, match=f"^{expected_prefix}") as error_info:
        loads(content)
    unpickled_error = pickle.loads(pickle.dumps(error_info.value))
    assert isinstance(unpickled_error, error_type)
    assert str(unpickled_error) == str(error_info.value)

    (tmp_path / "pattern").write_text(content)
    with pytest.raises(error_type, match=f"pattern: {expected_prefix}"):
        load(tmp_path / "pattern")


@pytest.mark.parametrize(
    ("content", "error_type"),
    [
        (b"", ParseError),
        (gzip.compress(GLIDER_RLE.encode(), mtime=0)[:-9], ParseError),
        (b"#MCell\n#BOARD 9\n#L A\n", ParseError),
        (b"[M2]\n999999 0 0 0 0\n", LimitError),
        (b"#MCell\n#GAME Margolus\n#L A\n", UnsupportedError),
        (b"#R B45/S34L\nbo$2bo$3o!\n", UnsupportedError),
    ],
)
def test_reader_error_without_line_number_has_type(tmp_path, content, error_type):
    (tmp_path / "pattern").write_bytes(content)
    with pytest.raises(error_type, match=r"pattern: (?!line)"):
        load(tmp_path / "pattern")


def test_rule_table_limit_error_has_line_number_in_rule_file(tmp_path):
    variables = "".join(f"var {name}={{0,1,2,3,4,5,6,7,8}}\n" for name in "abcde")
    descriptors = "n_states:9\nneighborhood:Moore\nsymmetries:permute\n"
    (tmp_path / "Mine.table").write_text(f"{descriptors}{variables}a,b,b,c,c,d,d,e,e,a\n")
    with pytest.raises(LimitError, match=r"Mine\.table in .*: line 9: "):
        loads("x = 1, y = 1, rule = Mine\nA!\n", rules=tmp_path)


@pytest.mark.parametrize("name", ["missing.rle", "."])
def test_load_raises_file_access_error_unless_path_is_file(tmp_path, name):
    with pytest.raises(FileAccessError):
        load(tmp_path / name)


def test_save_raises_file_access_error_for_full_disk(tmp_path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(FileAccessError, match="no space left"):
        save(Pattern([(0, 0)]), tmp_path / "a.rle")


@pytest.mark.parametrize(
    ("source", "name", "error_type"),
    [
        ("o!", "missing/a.rle", FileAccessError),
        ("o!", "a.png", ArgumentError),
        ("o999999$999999bo!", "a.cells", LimitError),
        ("x = 2, y = 1, rule = WireWorld\nBC!", "a.cells", UnsupportedError),
    ],
)
def test_writer_error_has_type(tmp_path, source, name, error_type):
    simulation = loads(source)
    with pytest.raises(error_type, match=r"^cannot write"):
        save(simulation, tmp_path / name)


def test_add_line_context_preserves_memory_limit_error():
    with pytest.raises(MemoryLimitError, match=r"^line 7: reason$"), add_line_context(7):
        raise MemoryLimitError("reason")


def test_line_error_pickle_from_release_3_loads():
    error = pickle.loads(
        b"csparse_life.errors\nLineError\np0\n(I3\nVreason\np1\ntp2\nRp3\n(dp4"
        b"\nVnumber\np5\nI3\nsVcause\np6\ng1\nsb."
    )
    assert isinstance(error, LineError)
    assert str(error) == "line 3: reason"
