"""Tests of the stored format of a recovery directory, and of restoring it under failures."""

import errno
import json
import shutil
from pathlib import Path

import pytest
from helpers import GLIDER

from sparse_life import Chance, Pattern, Simulation, SparseLifeError, load, save
from sparse_life.editor import document_io
from sparse_life.editor.editor import Editor
from sparse_life.editor.operations.edits import StrokeEdit
from sparse_life.editor.snapshot import create_snapshot
from sparse_life.editor.workspace.autosave_directory import AutosaveDirectory
from sparse_life.editor.workspace.tab_schema import TabRecord, TabSettings
from sparse_life.errors import MemoryLimitError
from sparse_life.runtime.progress import CancelledError
from sparse_life.storage import archives

LARGE_INTEGER = 2**4000 + 1
STORED_RECORD = {
    "version": 2,
    "position": 3,
    "is_in_front": True,
    "view": ["", LARGE_INTEGER, -LARGE_INTEGER, -3990],
    "bookmarks": [["Here", 1, 2, 3]],
    "selection": [-LARGE_INTEGER, 0, LARGE_INTEGER, 1],
    "speed": 2,
    "unit": LARGE_INTEGER,
    "nickname": "Zoë \udcff",
    "was_closed": True,
    "digest": "ab",
    "file_digest": "cd",
    "is_modified": False,
    "has_run_since_saved": False,
    "last_generation": LARGE_INTEGER,
    "events": [
        {"generation": 0, "chance": {"birth": 1.0, "death": 0.5}, "seed": None, "board": "a.mc"},
        {
            "generation": LARGE_INTEGER,
            "chance": {"birth": [0.25] * 9, "survival": [0.5] * 9},
            "seed": 2**64 - 1,
            "board": None,
        },
    ],
}


def round_trip_record(record):
    return json.loads(TabRecord.parse_json(json.dumps(record).encode()).dump_json())


def create_editor():
    return Editor(show_warning=lambda text: None)


def write_tab(editor, directory):
    AutosaveDirectory(directory).write(create_snapshot(editor, None, 0), TabSettings())


def restore_tab(directory):
    editor = create_editor()
    AutosaveDirectory(directory).restore_tab(editor)
    return editor


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.fixture
def directory(tmp_path):
    """A recovery directory of board.rle, with edits at generations 0 and 4."""
    save(Pattern(GLIDER), tmp_path / "board.rle")
    editor = create_editor()
    document_io.open_file(editor, tmp_path / "board.rle")
    StrokeEdit({(20, 20)}, 1).apply(editor)
    editor.document.record_advance(editor.simulation.advance(4), None)
    StrokeEdit({(30, 30)}, 1).apply(editor)
    write_tab(editor, tmp_path / "recovery" / "tab")
    return tmp_path / "recovery" / "tab"


def test_stored_keys_and_large_integers_round_trip():
    assert round_trip_record(STORED_RECORD) == STORED_RECORD


@pytest.mark.parametrize("key", sorted(STORED_RECORD.keys() - {"version"}))
@pytest.mark.parametrize("invalid_value", [float("inf"), [[1]], {"a": 1}])
def test_invalid_field_gets_default_without_affecting_others(key, invalid_value):
    default = json.loads(TabRecord().dump_json())[key]
    assert default != STORED_RECORD[key]
    assert round_trip_record(STORED_RECORD | {key: invalid_value}) == STORED_RECORD | {key: default}


@pytest.mark.parametrize(
    "error",
    [MemoryLimitError("limit"), MemoryError(), CancelledError(), OSError(errno.EIO, "I/O error")],
    ids=repr,
)
@pytest.mark.parametrize("file_index", range(3))
def test_transient_failure_leaves_directory_and_document_unchanged(
    directory, monkeypatch, error, file_index
):
    expected_files = read_files(directory)
    failing_path = sorted(directory.glob("*.mc"))[file_index]
    open_file = archives.open_pattern_file

    def open_or_fail(path):
        if path == failing_path:
            raise error
        return open_file(path)

    editor = create_editor()
    document = editor.document
    with monkeypatch.context() as patch:
        patch.setattr(archives, "open_pattern_file", open_or_fail)
        with pytest.raises((type(error), SparseLifeError)):
            AutosaveDirectory(directory).restore_tab(editor)
    assert editor.document is document
    assert read_files(directory) == expected_files

    editor = restore_tab(directory)
    editor.reset()
    assert editor.simulation.pattern.cells() == GLIDER | {(20, 20)}


@pytest.mark.parametrize("name", ["tab.json", "path"])
def test_io_error_in_metadata_fails_the_restore(directory, monkeypatch, name):
    read_bytes = Path.read_bytes

    def read_or_fail(path):
        if path.name == name:
            raise PermissionError(errno.EACCES, "locked")
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", read_or_fail)
    with pytest.raises(PermissionError):
        restore_tab(directory)


def test_missing_board_fails_the_restore(directory):
    (directory / "now.mc").unlink()
    with pytest.raises(SparseLifeError, match=r"now\.mc is missing"):
        restore_tab(directory)


@pytest.mark.parametrize("is_missing", [True, False])
def test_corrupt_timeline_is_backed_up(directory, is_missing):
    edit_path = next(directory.glob("edit-*.mc"))
    edit_path.unlink()
    if not is_missing:
        edit_path.write_text("[M2]\n4 9 9")
    expected_files = read_files(directory)
    editor = create_editor()
    result = AutosaveDirectory(directory).restore_tab(editor)
    write_tab(editor, directory)
    assert (30, 30) in editor.simulation.pattern
    assert read_files(result.backup_directory) == expected_files


def test_unmodified_tab_survives_a_missing_rule_file(tmp_path):
    rule_path = tmp_path / "Mine.rule"
    rule_path.write_text("@RULE Mine\n@TABLE\nn_states:3\nneighborhood:Moore\nsymmetries:none\n")
    (tmp_path / "a.rle").write_text("x = 2, y = 1, rule = Mine\nAB!")
    editor = create_editor()
    document_io.open_file(editor, tmp_path / "a.rle")
    write_tab(editor, tmp_path / "tab")
    rule_path.unlink()
    assert restore_tab(tmp_path / "tab").simulation.advance() == editor.simulation.advance()


@pytest.mark.parametrize("is_modified", [True, False])
@pytest.mark.parametrize("change", ["none", "touch", "overwrite", "corrupt", "delete"])
def test_board_and_conflict_survive_restarts(tmp_path, is_modified, change):
    path = tmp_path / "a.rle"
    save(Simulation(Pattern(GLIDER), chance=Chance(0.5, 0.5), seed=1), path)
    editor = create_editor()
    document_io.open_file(editor, path)
    if is_modified:
        StrokeEdit({(20, 20)}, 1).apply(editor)
    expected = editor.simulation
    write_tab(editor, tmp_path / "tab")
    match change:
        case "touch":
            shutil.copyfile(path, tmp_path / "b.rle").replace(path)
        case "overwrite":
            save(load("acorn"), path)
        case "corrupt":
            path.write_text("%")
        case "delete":
            path.unlink()
    for _ in range(2):
        editor = restore_tab(tmp_path / "tab")
        assert editor.simulation == expected
        assert editor.document.is_modified == is_modified
        assert document_io.has_outdated_file(editor) == (change not in ("none", "touch"))
        assert bool(document_io.find_conflict(editor, path)) == (change in ("overwrite", "corrupt"))
        write_tab(editor, tmp_path / "tab")


def test_directory_without_file_digest_conflicts(directory):
    record = json.loads((directory / "tab.json").read_text())
    del record["file_digest"]
    (directory / "tab.json").write_text(json.dumps(record))
    editor = restore_tab(directory)
    assert document_io.find_conflict(editor, editor.document.path)
    assert not document_io.has_outdated_file(editor)
