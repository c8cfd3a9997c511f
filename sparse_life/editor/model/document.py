"""A board with its undo history. States are immutable, so the history is a stack of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...errors import (
    UnsupportedError,
)
from ...formats.header import get_embedded_rule_lines
from ...geometry import Box
from ...pattern import Pattern
from ...simulation import Simulation
from ...states import States
from .clip import Clip, copy_selection
from .file_status import find_digest
from .render_preparation import precompute_metrics
from .timeline import Timeline, TimelineEvent, create_event, get_cache_budget_bytes


class FloatingSelection(NamedTuple):
    """Selected cells that are detached from the board, and the `background` that they cover."""

    clip: Clip
    background: States

    @staticmethod
    def from_selection(simulation: Simulation, selection: Box | None) -> FloatingSelection:
        clip = copy_selection(simulation, selection)
        return FloatingSelection(clip, simulation.states - clip.states.occupied)


class DocumentState(NamedTuple):
    simulation: Simulation
    selection: Box | None
    latest_event: TimelineEvent  # After a backward seek, it may be later than `simulation`.
    last_generation: int  # The end of the timeline.
    revision: object  # A new token for each change that needs saving.
    # It is cleared when the selection, the cells or the generation change.
    floating_selection: FloatingSelection | None = None


@dataclass(eq=False)
class UndoEntry:
    """A state that undo or redo restores. An old entry's cells may be evicted and recomputed."""

    label: str
    state: DocumentState
    has_cells: bool = True
    # The path and display name to restore, if the step changed them.
    path_and_name: tuple[Path | None, str] | None = None


class Document:
    """A board with its selection, undo history, timeline and file.

    A `gesture` is a token that identifies one drag or one run. All changes with the same token form
    one undo step. A gesture during a run shares its step with the generations that pass meanwhile.
    """

    state: DocumentState

    def __init__(
        self,
        simulation: Simulation,
        path: Path | None = None,
        is_lossless: bool = True,
        file_digest: str | None = None,
    ) -> None:
        """Create a document that contains `simulation`, which was read from `path`, if any.

        `is_lossless` is False if the file contains data that `simulation` lacks. `file_digest` is
        the digest that the file had when it was read.
        """
        self.identity_token = object()
        self.display_name = ""  # The title of a duplicate or a script's result that has no file.
        self.timeline = Timeline(simulation)
        self.undo_stack: list[UndoEntry] = []
        self.redo_stack: list[UndoEntry] = []
        self._active_gestures: set[object] = set()
        self._step_count_at_lock: int | None = None  # None unless a script has locked the document.
        # The sizes of the entries whose cells can be evicted, oldest first.
        self._evictable_bytes: dict[UndoEntry, int] = {}
        self._set_state(
            DocumentState(
                simulation, None, self.timeline.latest_event, simulation.generation, object()
            )
        )
        # Undo can restore an earlier path, so a digest is kept for each path.
        self._file_digests = {path: file_digest}
        self._set_saved_state(path)
        self._was_read_losslessly = is_lossless

    @property
    def simulation(self) -> Simulation:
        return self.state.simulation

    @property
    def version(self) -> tuple[object, TimelineEvent]:
        """A value that changes when the board is edited, but not when it advances."""
        return self.state.revision, self.state.latest_event.find_active_event(
            self.simulation.generation
        )

    @property
    def is_modified(self) -> bool:
        return self.version != self._saved_version

    @property
    def has_run_since_saved(self) -> bool:
        return self.simulation.generation != self._saved_generation

    @property
    def is_lossless(self) -> bool:
        """True if overwriting the file would lose no data, such as an embedded rule file."""
        transition = self.simulation.rule.transition
        return self._was_read_losslessly and self._embedded_transition in (None, transition)

    @property
    def file_digest(self) -> str | None:
        """The digest of `path` when this document last read or wrote it, or None if unknown."""
        return self._file_digests.get(self.path)

    def update_file_digest(self) -> None:
        """Record the current digest of `path`, which this document has just written."""
        self._file_digests[self.path] = find_digest(self.path) if self.path else None

    def mark_saved(self, path: Path | None) -> None:
        """Record that the current board has just been written to `path`."""
        self._set_saved_state(path)
        self.update_file_digest()

    def _set_saved_state(self, path: Path | None) -> None:
        self.path = path
        self._was_read_losslessly = True
        rule = self.simulation.rule
        self._embedded_transition = (
            rule.transition if path and get_embedded_rule_lines(rule) else None
        )
        self._saved_version = self.version
        self._saved_generation = self.simulation.generation

    @property
    def pre_edit_simulation(self) -> Simulation | None:
        """The board before the last undo step if that step changed only cells, or else None."""
        entry = self.undo_stack[-1] if self.undo_stack else None
        current = self.simulation
        previous_simulation = entry.state.simulation if entry and entry.has_cells else None
        is_edit = previous_simulation and (
            previous_simulation.generation,
            previous_simulation.rule,
        ) == (
            current.generation,
            current.rule,
        )
        return (
            previous_simulation
            if previous_simulation and is_edit and previous_simulation.states is not current.states
            else None
        )

    def restore_timeline(
        self, latest_event: TimelineEvent, simulation: Simulation, last_generation: int
    ) -> None:
        """Restore the timeline that ends in `latest_event`, with `simulation` as the board.

        The document must contain the timeline's first board. Undo then returns to the last edit,
        and from there to the first board.
        """
        edited_board = latest_event.find_last_edit(simulation.generation)
        state = self.state._replace(latest_event=latest_event, last_generation=last_generation)
        self._set_state(state)
        for board in edited_board, simulation:
            if board.generation > self.simulation.generation:
                self._record_state("Run", state._replace(simulation=board))
        self._set_state(state._replace(simulation=simulation))
        self._saved_version = self.version

    def restore_modified_flags(self, is_modified: bool, has_run_since_saved: bool) -> None:
        """Set `is_modified` and `has_run_since_saved`, as when a tab is restored from a copy."""
        self._saved_version = (object(), self.version[1]) if is_modified else self.version
        self._saved_generation = -1 if has_run_since_saved else self.simulation.generation

    def mark_modified(self) -> None:
        self.state = self.state._replace(revision=object())

    def set_selection(
        self, selection: Box | None, floating_selection: FloatingSelection | None = None
    ) -> None:
        self.state = self.state._replace(selection=selection, floating_selection=floating_selection)

    def record_edit(
        self,
        label: str,
        simulation: Simulation,
        selection: Box | None,
        floating_selection: FloatingSelection | None = None,
    ) -> None:
        """Record new cells or a new rule as the undo step `label`. Discard later generations."""
        event = self.state.latest_event.create_successor(simulation)
        last_generation = simulation.generation
        self._record_state(
            label,
            DocumentState(
                simulation, selection, event, last_generation, object(), floating_selection
            ),
        )

    def record_chance_change(
        self, label: str, simulation: Simulation, gesture: object, run_gesture: object
    ) -> None:
        event = self.state.latest_event.create_successor(simulation, is_chance_only=True)
        state = DocumentState(
            simulation, self.state.selection, event, simulation.generation, object()
        )
        self._record_state(
            label, state._replace(floating_selection=self.state.floating_selection), gesture
        )
        self._active_gestures |= {run_gesture} - {None}

    def set_description(self, name: str, comments: tuple[str, ...]) -> None:
        simulation = self.simulation.replace(name=name, comments=comments)
        self._record_state(
            "Description", self.state._replace(simulation=simulation, revision=object())
        )

    def record_advance(self, simulation: Simulation, gesture: object) -> None:
        """Record an advance to `simulation`, and apply any timeline event at its generation.

        The advance must not have skipped an event.
        """
        event = self.state.latest_event.find_active_event(simulation.generation)
        if event.generation == simulation.generation:
            simulation = self._with_description(event.apply_to_simulation(simulation))
        last_generation = max(self.state.last_generation, simulation.generation)
        state = self.state._replace(
            simulation=simulation, last_generation=last_generation, floating_selection=None
        )
        self._record_state("Run", state, gesture)

    def record_seek(self, simulation: Simulation, gesture: object) -> None:
        """Record a seek to `simulation`, which is another generation of the timeline."""
        state = self.state._replace(
            simulation=self._with_description(simulation), floating_selection=None
        )
        self._record_state("Move in Time", state, gesture)

    def reset(self) -> None:
        """Return to the first generation for a new run, with the current chance and seed."""
        current = self.simulation
        state = self.state
        first_board, _ = self.timeline.plan_replay(self.timeline.first_generation)
        # A chance table is specific to its rule and topology, so it cannot be kept if they differ.
        should_keep_chance = first_board.rule == current.rule or not current.chance.is_rule_override
        chance_source = current if should_keep_chance else first_board
        reset_board = self._with_description(first_board).replace(
            chance=chance_source.chance, seed=chance_source.seed
        )
        event = state.latest_event.find_active_event(reset_board.generation)
        if (first_board.chance, first_board.seed) != (reset_board.chance, reset_board.seed):
            event = event.create_successor(reset_board)
        if event is not state.latest_event:
            state = state._replace(latest_event=event, last_generation=reset_board.generation)
        if current.generation != reset_board.generation or state is not self.state:
            self._record_state(
                "Reset", state._replace(simulation=reset_board, floating_selection=None)
            )

    def start_new_timeline(self, label: str, simulation: Simulation) -> None:
        """Replace the board as the undo step `label`, and start a new timeline from it."""
        event = create_event(simulation, None)
        state = DocumentState(
            simulation, self.state.selection, event, simulation.generation, object()
        )
        self._record_state(label, state)

    def detach_from_file(self, display_name: str) -> None:
        """Clear `path` and set `display_name`, as part of the last undo step."""
        self.undo_stack[-1].path_and_name = self.path, self.display_name
        self.path = None
        self.display_name = display_name

    def attach_file(self, path: Path) -> None:
        """Record that a script has saved the current board to `path`.

        Undo may restore the previous path, so `is_lossless` is not reset.
        """
        self.path = path
        self._saved_version = self.version
        self._saved_generation = self.simulation.generation
        self.update_file_digest()

    def lock(self) -> None:
        """Reject all changes outside `amend_undo_step`, until `unlock` is called."""
        self._step_count_at_lock = len(self.undo_stack)
        self._active_gestures = set()

    def unlock(self) -> None:
        self._step_count_at_lock = None

    def check_unlocked(self) -> None:
        if self._step_count_at_lock is not None:
            raise UnsupportedError("a script is using this tab. Press Esc to stop it")

    @contextmanager
    def amend_undo_step(self) -> Iterator[None]:
        """Roll back the undo steps since `lock`, and allow changes that replace them.

        Any number of commits by a script therefore add one undo step and one timeline event.
        """
        step_count = self._step_count_at_lock
        self.unlock()
        try:
            while step_count is not None and len(self.undo_stack) > step_count:
                self._restore_last_step(self.undo_stack)
            yield
        finally:
            self._step_count_at_lock = step_count

    def undo(self) -> None:
        self._transfer_undo_entry(self.undo_stack, self.redo_stack)

    def redo(self) -> None:
        self._transfer_undo_entry(self.redo_stack, self.undo_stack)

    def _with_description(self, simulation: Simulation) -> Simulation:
        """Return `simulation` with the document's current name and comments."""
        return simulation.replace(name=self.simulation.name, comments=self.simulation.comments)

    def _transfer_undo_entry(self, source: list[UndoEntry], destination: list[UndoEntry]) -> None:
        self.check_unlocked()
        if source:
            previous_state = self.state
            previous_title = self.path, self.display_name
            entry = self._restore_last_step(source)
            destination.append(self._create_undo_entry(entry.label, previous_state))
            if entry.path_and_name:
                destination[-1].path_and_name = previous_title

    def _restore_last_step(self, stack: list[UndoEntry]) -> UndoEntry:
        """Pop the last entry of `stack`, restore its state and title, and return it."""
        self._set_state(self._restore_cells(stack[-1]))
        entry = stack.pop()
        self._evictable_bytes.pop(entry, None)
        if entry.path_and_name:
            self.path, self.display_name = entry.path_and_name
        self._active_gestures = set()
        return entry

    def _restore_cells(self, entry: UndoEntry) -> DocumentState:
        if entry.has_cells:
            return entry.state
        self.timeline.set_latest_event(entry.state.latest_event)
        try:
            states = self.timeline.compute_board(entry.state.simulation.generation).states
        finally:
            self.timeline.set_latest_event(self.state.latest_event)
        return entry.state._replace(simulation=entry.state.simulation.replace(states=states))

    def _create_undo_entry(self, label: str, state: DocumentState) -> UndoEntry:
        """Create an undo entry. Evict the cells of the oldest entries if the cache is full."""
        entry = UndoEntry(label, state)
        board = state.latest_event.board
        # Evicting cells that the event also references would free no memory.
        if not board or board.states is not state.simulation.states:
            self._evictable_bytes[entry] = state.simulation.states.node_bytes
        excess_bytes = sum(self._evictable_bytes.values()) - get_cache_budget_bytes()
        while excess_bytes > 0 and (oldest_entry := next(iter(self._evictable_bytes))) is not entry:
            excess_bytes -= self._evictable_bytes.pop(oldest_entry)
            empty_board = oldest_entry.state.simulation.replace(pattern=Pattern())
            oldest_entry.state = oldest_entry.state._replace(simulation=empty_board)
            oldest_entry.has_cells = False
        return entry

    def _record_state(self, label: str, state: DocumentState, gesture: object = None) -> None:
        self.check_unlocked()
        previous_state = self.state
        self._set_state(state)
        if gesture not in self._active_gestures:
            self.undo_stack.append(self._create_undo_entry(label, previous_state))
            self._active_gestures = {gesture} - {None}
        while self.redo_stack:
            self._evictable_bytes.pop(self.redo_stack.pop(), None)

    def _set_state(self, state: DocumentState) -> None:
        precompute_metrics(state.simulation)
        self.timeline.set_latest_event(state.latest_event)
        self.timeline.add_sample(state.simulation.generation, state.simulation.population)
        self.state = state
