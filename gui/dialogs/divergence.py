"""The dialog that finds the first generation and position at which two runs diverge."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from sparse_life.editor.editor import Editor
from sparse_life.editor.model.object_index import (
    ObjectIndex,
    can_index_objects,
    can_recognise_objects,
)
from sparse_life.editor.model.timeline import compute_last_event_board
from sparse_life.editor.workspace.tab import Tab
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.errors import ArgumentError
from sparse_life.experiments.divergence import (
    Divergence,
    find_divergence,
    find_divergence_from_exact,
    find_part_failure,
)
from sparse_life.objects.census import validate_generation_limit
from sparse_life.simulation import Simulation
from sparse_life.values.formatters import format_integer
from sparse_life.values.parsers import parse_generations

from ..canvas.notifications import NotificationController
from .forms import FormDialog, FormField

type DivergenceFinder = Callable[[Editor, int], Divergence | None]

_DIVERGENCE_ZOOM = 2  # The view zooms in no further than this level, unless it is already closer.


def open_divergence_dialog(
    window: QWidget, workspace: Workspace, notifications: NotificationController
) -> None:
    snapshot = workspace.snapshot
    tab = workspace.active_tab
    finders_by_label = dict[str, DivergenceFinder]()
    if snapshot.selection:
        finders_by_label["The selection, which should recover"] = _compare_with_selection
    if not snapshot.simulation.chance.is_deterministic:
        finders_by_label["The same run with no noise"] = _compare_with_exact_run
    other_tabs = [other_tab for other_tab in reversed(workspace.tabs) if other_tab is not tab]
    other_tabs.sort(
        key=lambda other_tab: (
            other_tab is not tab.linked_tab,
            not _have_same_base_name(tab, other_tab),
        )
    )
    for other_tab in other_tabs:
        finders_by_label[f"The tab {workspace.get_tab_title(other_tab)}"] = partial(
            _compare_with_tab, other_tab
        )
    if not finders_by_label:
        notifications.show_transient_message(
            "There is nothing to compare with: select a part that should recover, lower the"
            " probability, or duplicate the tab and change it."
        )
        return

    def seek_to_divergence(
        finder: DivergenceFinder, max_generations: int, editor: Editor
    ) -> Divergence | None:
        editor.player.stop()
        if divergence := finder(editor, max_generations):
            editor.player.seek_to_generation(divergence.generation)
            editor.player.finish_seek()
        return divergence

    def show_divergence(max_generations: int, divergence: Divergence | None) -> None:
        if not (divergence and (box := divergence.cells.bounds)):
            notifications.show_transient_message(
                f"Nothing breaks within {format_integer(max_generations)} generations."
            )
            return
        fitted_camera = tab.view.camera.fit_box(box)
        zoom = min(fitted_camera.zoom, max(tab.view.camera.zoom, _DIVERGENCE_ZOOM))
        tab.view.move_camera(replace(fitted_camera, zoom=zoom))
        tab.view.set_highlight(divergence.cells)
        position_text = f"({format_integer(box.x)}, {format_integer(box.y)})"
        text = (
            f"It breaks at generation {format_integer(divergence.generation)}, at {position_text}."
        )
        notifications.show_keyed_message(
            text, get_key=lambda snapshot: snapshot.simulation.generation
        )

    def submit_comparison(finder: DivergenceFinder, max_generations: int) -> None:
        action = partial(seek_to_divergence, finder, max_generations)
        workspace.submit_action(
            action,
            "Comparing",
            error_prefix="Cannot compare",
            on_success=partial(show_divergence, max_generations),
        )

    fields = [
        FormField(
            "Compare with",
            next(iter(finders_by_label)),
            finders_by_label.__getitem__,
            list(finders_by_label),
        ),
        FormField(
            "Generations", "2,000", lambda text: validate_generation_limit(parse_generations(text))
        ),
    ]
    hint = (
        "Runs are compared from their last edit, and a selection from now. What differs at the"
        " start counts once it affects anything else."
    )
    FormDialog(window, "Where Did It Break?", hint, fields, submit_comparison).open()


def _have_same_base_name(first_tab: Tab, second_tab: Tab) -> bool:
    """Return True if the two tabs have the same name, ignoring a " copy" suffix."""
    return (
        len({tab.view.snapshot.short_name.removesuffix(" copy") for tab in (first_tab, second_tab)})
        == 1
    )


def _compute_start_board(editor: Editor) -> Simulation:
    return compute_last_event_board(
        editor.document.state.latest_event, editor.simulation.generation
    )


def _compare_with_exact_run(editor: Editor, max_generations: int) -> Divergence | None:
    return find_divergence_from_exact(_compute_start_board(editor), max_generations)


def _compare_with_tab(other_tab: Tab, editor: Editor, max_generations: int) -> Divergence | None:
    other_board = compute_last_event_board(
        other_tab.latest_snapshot.latest_event, other_tab.latest_snapshot.simulation.generation
    )
    return find_divergence(_compute_start_board(editor), other_board, max_generations)


def _compare_with_selection(editor: Editor, max_generations: int) -> Divergence | None:
    """Return where the selection, excluding spaceships, is permanently damaged, or None."""
    selected_cells = editor.copy_selection().pattern
    isolated_simulation = editor.simulation.replace(pattern=selected_cells)
    if can_recognise_objects(isolated_simulation) and can_index_objects(selected_cells):
        object_index = ObjectIndex(isolated_simulation)
        selected_cells -= object_index.get_cells(
            [ash_object for ash_object in object_index.objects if ash_object.is_ship]
        )
    if not selected_cells:
        raise ArgumentError("the selection contains no stationary cells")
    return find_part_failure(editor.simulation, selected_cells, max_generations)
