"""The immutable values that a worker thread sends to the GUI thread."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import escape_unprintable
from ..geometry import Box, Cell
from ..pattern import Pattern
from ..runtime.memory import memory_budget
from ..runtime.tasks import Task
from ..simulation import Simulation
from .editor import Editor
from .model.clip import Clip
from .model.document import FloatingSelection
from .model.timeline import TimelineEvent

_MAX_TITLE_LENGTH = 80


class ProgressStatus(NamedTuple):
    label: str
    progress: float | None
    task: Task[Any] | None = None


@dataclass(frozen=True, eq=False)
class Snapshot:
    """All displayed state of a document. Its patterns can be rendered without a lock."""

    simulation: Simulation
    previous_pattern: Pattern | None
    selection: Box | None
    floating_selection: FloatingSelection | None
    floating_clip: Clip | None
    anchor_cell: Cell
    document_token: object  # Constant while the same document is open.
    version: object  # Constant until the board is edited.
    path: Path | None
    file_digest: str | None  # The digest of `path` when the document last read or wrote it.
    display_name: str
    is_lossless: bool
    is_modified: bool
    has_run_since_saved: bool
    latest_event: TimelineEvent
    pre_edit_simulation: Simulation | None  # None unless the last undo step was an edit.
    undo_label: str | None
    redo_label: str | None
    first_generation: int
    last_generation: int
    timeline_position: int  # The generation, or the target of a seek within the timeline.
    population_samples: list[tuple[int, int]]
    is_running: bool
    is_fast_forward: bool
    speed_level: int
    step_unit: int
    engine_name: str  # The engine that ran the last slice, or "".
    generations_per_second: Fraction | None
    reserved_bytes: int  # The memory that the engines have reserved.
    progress_status: ProgressStatus | None  # None unless an operation has been running for a while.
    completed_request_count: int

    @property
    def title(self) -> str:
        name = self.path.name if self.path else self.short_name
        return ("*" if self.is_modified else "") + escape_unprintable(name[:_MAX_TITLE_LENGTH])

    @property
    def short_name(self) -> str:
        """The board's name, without a file extension."""
        file_stem = self.path.name.partition(".")[0] if self.path else ""
        return file_stem or self.display_name or self.simulation.name or "Untitled"


class Notification(NamedTuple):
    text: str
    is_error: bool
    is_important: bool = False
    suggested_action: tuple[str, str] | None = None  # (button text, command name)
    document: object = None  # The `document_token` of the document concerned, if known.


def create_snapshot(
    editor: Editor, progress_status: ProgressStatus | None, completed_request_count: int
) -> Snapshot:
    document = editor.document
    player = editor.player
    seek = editor.player.active_seek
    generation = document.simulation.generation
    return Snapshot(
        simulation=document.simulation,
        previous_pattern=player.previous_pattern,
        selection=editor.selection,
        floating_selection=document.state.floating_selection,
        floating_clip=editor.floating_clip,
        anchor_cell=editor.anchor_cell,
        document_token=document.identity_token,
        version=document.version,
        is_lossless=document.is_lossless,
        path=document.path,
        file_digest=document.file_digest,
        display_name=document.display_name,
        is_modified=document.is_modified,
        has_run_since_saved=document.has_run_since_saved,
        latest_event=document.state.latest_event,
        pre_edit_simulation=document.pre_edit_simulation,
        undo_label=document.undo_stack[-1].label if document.undo_stack else None,
        redo_label=document.redo_stack[-1].label if document.redo_stack else None,
        first_generation=document.timeline.first_generation,
        last_generation=document.state.last_generation,
        timeline_position=seek.target_generation
        if seek and seek.replay_events is not None
        else generation,
        population_samples=document.timeline.population_samples.copy(),
        is_running=player.run_gesture is not None,
        is_fast_forward=player.fast_forward_speed is not None,
        speed_level=player.current_speed,
        step_unit=player.step_unit,
        engine_name=player.engine_name,
        generations_per_second=player.rate_meter.generations_per_second
        if player.run_gesture or seek
        else None,
        reserved_bytes=memory_budget.used_bytes,
        progress_status=progress_status,
        completed_request_count=completed_request_count,
    )
