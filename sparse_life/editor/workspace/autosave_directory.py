"""A tab's recovery directory, from which the tab can be restored.

`now.mc` is the board, and `path` names its source file. `tab.json` (see `tab_schema`) has the view
and the timeline, whose edited boards are in `edit-*.mc`. A board that equals its source file is
stored as `saved.mc` instead, which is used if that file changes. A tab whose changes were discarded
has no board. A directory from the first release has no `tab.json`, and has earlier boards in
`before-*.mc`.

Each file is replaced atomically, but the process can be killed between two writes. `tab.json`
therefore has a digest of the `now.mc` that it describes, and any other `now.mc` is treated as a
later edit.

Restoring never modifies the directory, so a failed restore can be retried.
"""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...errors import (
    FileAccessError,
    MemoryLimitError,
    ParseError,
    SparseLifeError,
)
from ...formats.writer import write_bytes, write_file
from ...geometry import Box
from ...rules.families.placeholder import UnsupportedTransition
from ...runtime.log import get_logger, log_error, suppress_and_log
from ...simulation import Simulation
from ...storage.paths import validate_file_name
from .. import document_io
from ..editor import Editor
from ..model.file_status import FileStatus, check_file, compute_digest
from ..model.timeline import TimelineEvent, create_event
from ..snapshot import Snapshot
from .tab_schema import EventRecord, TabRecord, TabSettings, create_chance_record

BOARD_FILE_NAME = "now.mc"
SAVED_COPY_FILE_NAME = "saved.mc"
METADATA_FILE_NAME = "tab.json"

_SOURCE_PATH_FILE_NAME = "path"
_LEGACY_BOARD_FILE_NAMES = "before-1.mc", "before-2.mc"
_BACKUP_DIRECTORY = "damaged"

_logger = get_logger(__name__)


class RestoreResult(NamedTuple):
    settings: TabSettings
    backup_directory: Path | None  # None unless the timeline was corrupt and was not restored.


class _StoredBoard(NamedTuple):
    simulation: Simulation
    file_name: str
    digest: str


def needs_board_copy(snapshot: Snapshot) -> bool:
    """Return True if the tab has state that cannot be recovered from its source file."""
    has_history = snapshot.last_generation > snapshot.first_generation
    return (
        snapshot.is_modified
        or snapshot.has_run_since_saved
        or not snapshot.path
        or (has_history and not snapshot.simulation.chance.is_deterministic)
    )


def is_tab_empty(snapshot: Snapshot) -> bool:
    """Return True if the tab has nothing to restore. A board that died out still has a history."""
    has_history = snapshot.last_generation > snapshot.first_generation
    return not (snapshot.path or snapshot.simulation.states or snapshot.is_modified or has_history)


class AutosaveDirectory:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._board: _StoredBoard | None = None
        self._saved_source_path: bytes | None = None
        self._edit_file_names: dict[TimelineEvent, str] = {}

    def write(self, snapshot: Snapshot, settings: TabSettings, include_board: bool = True) -> None:
        """Write the tab's files, and delete stale ones. Omit the board unless `include_board`.

        New boards are written before `tab.json`, and old ones are deleted after it, so that the
        directory stays consistent if the process is killed.
        """
        self.directory.mkdir(parents=True, exist_ok=True)
        if (encoded_path := os.fsencode(snapshot.path or "")) != self._saved_source_path:
            write_bytes(self.directory / _SOURCE_PATH_FILE_NAME, [encoded_path])
            self._saved_source_path = encoded_path
        has_timeline = include_board and needs_board_copy(snapshot)
        events = list(snapshot.latest_event.iter_history())[::-1] if has_timeline else []
        edit_file_names = {
            event: self._write_edit_file(event, event.board) for event in events if event.board
        }
        used_names = set(edit_file_names.values())
        if include_board:
            self._write_board(
                snapshot.simulation,
                board_name := BOARD_FILE_NAME if has_timeline else SAVED_COPY_FILE_NAME,
            )
            used_names.add(board_name)
        else:
            self._board = None
        if not has_timeline:  # An old `now.mc` must not be paired with a new `file_digest`.
            (self.directory / BOARD_FILE_NAME).unlink(missing_ok=True)
        record = TabRecord(
            **dict(settings),
            board_digest=self._board.digest if self._board and has_timeline else None,
            file_digest=snapshot.file_digest,
            is_modified=snapshot.is_modified,
            has_run_since_saved=snapshot.has_run_since_saved,
            last_generation=snapshot.last_generation,
            events=tuple(
                _create_event_record(event, edit_file_names.get(event)) for event in events
            ),
        )
        write_bytes(self.directory / METADATA_FILE_NAME, [record.dump_json()])
        self._edit_file_names = edit_file_names
        for path in self.directory.glob("*.mc"):
            if path.name not in used_names:
                path.unlink(missing_ok=True)

    def _write_board(self, simulation: Simulation, file_name: str) -> None:
        stored_board = self._board
        if not (
            stored_board
            and stored_board.simulation is simulation
            and stored_board.file_name == file_name
        ):
            write_file(simulation, self.directory / file_name)
            self._board = _StoredBoard(
                simulation, file_name, compute_digest(self.directory / file_name)
            )

    def _write_edit_file(self, event: TimelineEvent, board: Simulation) -> str:
        if event not in self._edit_file_names:
            file_name = f"edit-{secrets.token_hex(6)}.mc"
            write_file(board, self.directory / file_name)
            self._edit_file_names[event] = file_name
        return self._edit_file_names[event]

    def read_settings(self) -> TabSettings:
        """Return the tab's settings, or the defaults if they cannot be read."""
        with suppress_and_log(_logger, f"Reading the tab settings in {self.directory}"):
            return self._read_record()
        return TabSettings()

    def read_title(self) -> str:
        """Return the name of the tab's file, or else its display name, or else "Untitled"."""
        with suppress(OSError):
            if source_path := self._read_original_path():
                return source_path.name
        return self.read_settings().display_name or "Untitled"

    def is_reference_to(self, path: Path) -> bool:
        """Return True if restoring the tab would open `path` with its current contents."""
        with suppress(OSError):
            file_names = self._list_files()
            if BOARD_FILE_NAME in file_names or self._read_original_path() != path.absolute():
                return False
            return SAVED_COPY_FILE_NAME not in file_names or _has_digest(
                path, self._read_record().file_digest
            )
        return False

    def restore_tab(self, editor: Editor) -> RestoreResult:
        """Restore the tab into `editor`. Call this on the editor's worker thread.

        If it raises an exception, the editor's document is unchanged.
        """
        file_names = self._list_files()
        source_path = self._read_original_path()
        record = self._read_record()
        backup_directory = None
        if BOARD_FILE_NAME in file_names:
            backup_directory = self._open_working_copy(editor, source_path, record, file_names)
        elif SAVED_COPY_FILE_NAME in file_names:
            self._open_saved_copy(editor, source_path, record.file_digest)
        elif source_path and not record.events:
            document_io.open_file(editor, source_path)
        else:
            raise FileAccessError(f"{BOARD_FILE_NAME} is missing")
        editor.document.display_name = record.display_name
        editor.player.set_speed(record.speed, record.unit)
        editor.set_selection(Box(*record.selection) if record.selection else None)
        return RestoreResult(record, backup_directory)

    def _open_saved_copy(
        self, editor: Editor, source_path: Path | None, file_digest: str | None
    ) -> None:
        """Open `source_path` if it is unchanged and its rule is available, or else `saved.mc`."""
        if source_path and source_path.is_file():
            try:
                read_result = document_io.read_file_with_any_rule(source_path)
                has_rule = not isinstance(
                    read_result.simulation.rule.transition, UnsupportedTransition
                )
                if has_rule and _has_digest(source_path, file_digest):
                    document_io.open_read_result(editor, read_result, source_path, file_digest)
                    return
            except SparseLifeError as error:
                log_error(_logger, f"Reopening {source_path}", error)
        board = self._read_board(SAVED_COPY_FILE_NAME)
        latest_event = create_event(board, None)
        document_io.restore_document(
            editor, latest_event, board, board.generation, source_path, file_digest
        )

    def _open_working_copy(
        self, editor: Editor, source_path: Path | None, record: TabRecord, file_names: set[str]
    ) -> Path | None:
        """Open `now.mc`. If its timeline is corrupt, create a backup and return its path."""
        board = self._read_board(BOARD_FILE_NAME)
        latest_event = self._read_timeline(record.events or ())
        if latest_event is None or latest_event.first_generation > board.generation:
            is_corrupt = METADATA_FILE_NAME in file_names and record.events != ()
            backup_directory = self._create_backup() if is_corrupt else None
            copy_paths = [
                self.directory / name
                for name in (*_LEGACY_BOARD_FILE_NAMES, BOARD_FILE_NAME)
                if name in file_names
            ]
            document_io.recover_document(editor, copy_paths, source_path, record.file_digest)
            return backup_directory
        last_generation = max(record.last_generation, latest_event.generation, board.generation)
        is_modified = record.is_modified
        if record.board_digest not in (None, compute_digest(self.directory / BOARD_FILE_NAME)):
            latest_event = latest_event.create_successor(board)
            last_generation = board.generation
            is_modified = True
        document_io.restore_document(
            editor, latest_event, board, last_generation, source_path, record.file_digest
        )
        editor.document.restore_modified_flags(is_modified, record.has_run_since_saved)
        return None

    def _read_timeline(self, records: tuple[EventRecord, ...]) -> TimelineEvent | None:
        """Return the last event, or None if the timeline is empty or corrupt.

        A memory or I/O error is raised, since the timeline may be readable later.
        """
        latest_event: TimelineEvent | None = None
        for record in records:
            generation = record.generation
            try:
                chance = record.chance.to_chance()
                board = self._read_board(record.board_file) if record.board_file else None
            except ValueError as error:
                if _is_transient(error):
                    raise
                log_error(_logger, "Restoring a timeline", ParseError(str(error)))
                return None
            is_valid_successor = (
                latest_event.generation < generation if latest_event else board is not None
            )
            if not is_valid_successor or (board and board.generation != generation):
                return None
            first_generation = latest_event.first_generation if latest_event else generation
            latest_event = TimelineEvent(
                generation, chance, record.seed, board, latest_event, first_generation
            )
        return latest_event

    def _create_backup(self) -> Path:
        """Copy the directory, since the next `write` deletes the boards that were not restored."""
        backup_directory = self.directory.parent / _BACKUP_DIRECTORY / self.directory.name
        ignore_lock_file = shutil.ignore_patterns("lock")
        _logger.warning("Restoring a tab: copying its corrupt timeline to %s", backup_directory)
        return shutil.copytree(
            self.directory, backup_directory, ignore=ignore_lock_file, dirs_exist_ok=True
        )

    def _list_files(self) -> set[str]:
        """Return the directory's file names. Unlike Path.exists, this raises on an I/O error."""
        return {path.name for path in self.directory.iterdir()}

    def _read_board(self, file_name: str) -> Simulation:
        return document_io.read_file_with_any_rule(self.directory / Path(file_name).name).simulation

    def _read_record(self) -> TabRecord:
        with suppress(FileNotFoundError):
            return TabRecord.parse_json((self.directory / METADATA_FILE_NAME).read_bytes())
        return TabRecord()

    def _read_original_path(self) -> Path | None:
        with suppress(FileNotFoundError, ValueError):
            name = validate_file_name(
                os.fsdecode((self.directory / _SOURCE_PATH_FILE_NAME).read_bytes())
            )
            return Path(name) if name else None
        return None


def _create_event_record(event: TimelineEvent, board_file: str | None) -> EventRecord:
    chance = create_chance_record(event.chance)
    return EventRecord(
        generation=event.generation, chance=chance, seed=event.seed, board_file=board_file
    )


def _has_digest(path: Path, digest: str | None) -> bool:
    return check_file(path, digest).status is FileStatus.UNCHANGED


def _is_transient(error: BaseException) -> bool:
    """Return True if `error` was caused by the memory limit or by I/O on a file that exists."""
    if isinstance(error, MemoryLimitError | OSError):
        return not isinstance(error, FileNotFoundError)
    cause = error.__cause__ or error.__context__
    return cause is not None and _is_transient(cause)
