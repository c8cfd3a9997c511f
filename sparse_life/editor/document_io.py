"""Opening and saving the document that an editor holds."""

from functools import partial
from pathlib import Path

from ..errors import (
    ArgumentError,
    SparseLifeError,
)
from ..formats.bundled import is_bundled
from ..formats.file_reader import find_file, read_file, read_with_placeholder_rule
from ..formats.header import ReadResult
from ..formats.text_reader import read_text
from ..formats.writer import can_write, list_format_losses, write_file
from ..pattern import Pattern
from ..simulation import Simulation
from .editor import Editor
from .model.document import Document
from .model.file_status import FileCheck, FileStatus, check_file, find_digest
from .model.timeline import TimelineEvent
from .playback.player import PlaybackController


def create_empty_document(editor: Editor) -> None:
    """Replace the document with an empty board that has the same rule, chance and seed."""
    simulation = editor.simulation
    _replace_document(
        editor,
        Document(
            Simulation(Pattern(), simulation.rule, chance=simulation.chance, seed=simulation.seed)
        ),
    )


def read_file_with_any_rule(source: str | Path) -> ReadResult:
    """Read `source`, using a placeholder if its rule is unknown."""
    return read_with_placeholder_rule(partial(read_file, source))


def open_file(editor: Editor, source: str | Path) -> None:
    path = find_file(source)
    document_path = path.absolute() if path.is_file() and not is_bundled(path) else None
    # The file is hashed before it is read, so that a write in between counts as a change.
    file_digest = find_digest(document_path) if document_path else None
    open_read_result(editor, read_file_with_any_rule(source), document_path, file_digest)


def open_text(editor: Editor, text: str) -> None:
    open_read_result(editor, read_with_placeholder_rule(partial(read_text, text)))


def open_read_result(
    editor: Editor,
    read_result: ReadResult,
    path: Path | None = None,
    file_digest: str | None = None,
) -> None:
    """Replace the document with `read_result`, read from `path` when it had `file_digest`."""
    _replace_document(
        editor, Document(read_result.simulation, path, read_result.is_lossless, file_digest)
    )
    report_read_warnings(editor, read_result)


def recover_document(
    editor: Editor, copy_paths: list[Path], source_path: Path | None, file_digest: str | None = None
) -> None:
    """Open the last file of `copy_paths`, with an undo step for each earlier one.

    `source_path` is the file that the board came from, if any. The document is marked as modified.
    """
    first_result, *later_results = map(read_file_with_any_rule, copy_paths)
    document = _create_restored_document(first_result.simulation, source_path, file_digest)
    document.mark_modified()
    for read_result in later_results:
        document.start_new_timeline("Run", read_result.simulation)
    _replace_document(editor, document)
    report_read_warnings(editor, first_result)


def restore_document(
    editor: Editor,
    latest_event: TimelineEvent,
    simulation: Simulation,
    last_generation: int,
    source_path: Path | None = None,
    file_digest: str | None = None,
) -> None:
    """Open `simulation` with the timeline that ends in `latest_event`, and file `source_path`."""
    initial_board = latest_event.find_last_edit(latest_event.first_generation)
    document = _create_restored_document(initial_board, source_path, file_digest)
    document.restore_timeline(latest_event, simulation, last_generation)
    _replace_document(editor, document)


def _create_restored_document(
    simulation: Simulation, path: Path | None, file_digest: str | None
) -> Document:
    return Document(simulation, path, not path or _can_read_losslessly(path), file_digest)


def discard_changes(editor: Editor) -> None:
    editor.discarded_version = editor.document.version


def get_overwritable_path(editor: Editor) -> Path | None:
    """Return the path that Save may overwrite without asking.

    Return None if the document has no file, its format cannot be written, or the board has run
    since it was saved. If the file contains data that was not read, warn and return None.
    """
    document = editor.document
    path = editor.document.path
    if path and not document.is_lossless:
        editor.show_warning(
            f"{path.name} holds more than the board does, so Save asks for a new name"
        )
        return None
    return path if path and can_write(path) and not document.has_run_since_saved else None


def find_conflict(editor: Editor, path: Path) -> FileCheck | None:
    """Return a FileCheck if `path` is the document's file and may hold another writer's changes."""
    document = editor.document
    if document.path is None or not is_same_file(path, document.path):
        return None
    check = check_file(document.path, document.file_digest)
    return check if check.status in (FileStatus.CHANGED, FileStatus.UNKNOWN) else None


def has_outdated_file(editor: Editor) -> bool:
    """Return True if the document's file was changed or deleted since it was read or written."""
    path = editor.document.path
    return path is not None and check_file(path, editor.document.file_digest).status.is_outdated


def is_same_file(path: Path, other_path: Path) -> bool:
    """Return True if both paths exist and refer to the same file."""
    try:
        return path.samefile(other_path)
    except OSError:
        return False


def save_document(editor: Editor, path: Path) -> None:
    """Save the board to `path`. If the format is lossy, the document is not marked as saved."""
    is_lossless = not list_format_losses(editor.simulation, path)
    warnings = write_file(editor.simulation, path)
    if is_lossless:
        editor.document.mark_saved(path)
    elif editor.document.path and is_same_file(path, editor.document.path):
        editor.document.update_file_digest()
        editor.document.restore_modified_flags(is_modified=True, has_run_since_saved=False)
    if warnings:
        editor.show_warning("; ".join(warnings))


def report_read_warnings(editor: Editor, read_result: ReadResult) -> Simulation:
    if read_result.warnings:
        editor.show_warning("; ".join(read_result.warnings))
    return read_result.simulation


def _replace_document(editor: Editor, document: Document) -> None:
    editor.document.check_unlocked()
    if editor.document.is_modified and editor.document.version != editor.discarded_version:
        raise ArgumentError("the board has been edited meanwhile")
    speed_level = editor.player.speed_level
    editor.player = PlaybackController(document)
    editor.floating_clip = None
    # A large step size may be too slow for the new pattern.
    editor.player.set_speed(min(speed_level, 0))


def _can_read_losslessly(path: Path) -> bool:
    """Return True if `path` can be read without losing data, or does not exist."""
    try:
        return not path.exists() or read_file_with_any_rule(path).is_lossless
    except SparseLifeError:
        return False
