"""The commands that need no Qt. Unmodified shortcuts match Golly's. On macOS, Ctrl means Cmd."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ..editor import Editor
from ..model.clip import PasteMode
from ..operations import parameters, regions, selection
from ..snapshot import Snapshot
from ..workspace.command import Command
from ..workspace.workspace import Workspace
from .tools import TOOLS

SCALE_KEYS = {"1": 0, "2": 1, "4": 2, "8": 3, "6": 4}

# Golly's key would be Cmd+Space on macOS, which opens Spotlight.
_ADVANCE_KEYS = (".",) if sys.platform == "darwin" else (".", "Ctrl+Space")


def has_selection(snapshot: Snapshot) -> object:
    return snapshot.selection


def has_selection_or_floating_clip(snapshot: Snapshot) -> object:
    return snapshot.selection or snapshot.floating_clip


def create_editor_commands() -> list[Command]:
    return [
        *_iter_tab_commands(),
        *_iter_undo_commands(),
        *_iter_option_commands(),
        *_iter_state_commands(),
        *_iter_selection_commands(),
        *_iter_playback_commands(),
        *_iter_view_commands(),
    ]


def _create_edit_command(
    name: str,
    title: str,
    action: Callable[[Editor], Any],
    *shortcuts: str,
    progress_label: str = "",
    **options: Any,
) -> Command:
    """Create a command that runs `action` on the worker thread.

    It can be cancelled only if it has a `progress_label`.
    """
    return Command(
        name,
        title,
        lambda workspace: workspace.submit_action(action, progress_label),
        shortcuts,
        **options,
    )


def _iter_tab_commands() -> Iterator[Command]:
    yield Command("new tab", "New &Tab", Workspace.open_empty_tab, ("Ctrl+T",), "plus")
    yield Command("duplicate tab", "&Duplicate the Tab", Workspace.duplicate_tab, ("Ctrl+D",))
    # On macOS, Cmd+Tab is reserved by the system, and Qt calls the Control key Meta.
    modifier = "Meta" if sys.platform == "darwin" else "Ctrl"
    next_shortcuts = (f"{modifier}+Tab", "Ctrl+PgDown")
    previous_shortcuts = (f"{modifier}+Shift+Tab", "Ctrl+PgUp")
    yield Command(
        "next tab", "Ne&xt Tab", lambda workspace: workspace.cycle_tabs(1), next_shortcuts
    )
    yield Command(
        "previous tab",
        "Pre&vious Tab",
        lambda workspace: workspace.cycle_tabs(-1),
        previous_shortcuts,
    )


def _iter_undo_commands() -> Iterator[Command]:
    for name, action, shortcuts, get_label in (
        ("undo", Editor.undo, ("Ctrl+Z", "Z"), _get_undo_label),
        ("redo", Editor.redo, ("Ctrl+Shift+Z", "Ctrl+Y", "Shift+Z"), _get_redo_label),
    ):
        title = f"&{name.title()}"
        progress_label = f"{name.title()}ing"
        get_appearance = partial(_get_undo_appearance, title, name, get_label)
        yield _create_edit_command(
            name,
            title,
            action,
            *shortcuts,
            progress_label=progress_label,
            is_enabled=get_label,
            get_appearance=get_appearance,
        )


def _get_undo_label(snapshot: Snapshot) -> str:
    return snapshot.undo_label or ""


def _get_redo_label(snapshot: Snapshot) -> str:
    return snapshot.redo_label or ""


def _get_undo_appearance(
    title: str, icon_name: str, get_label: Callable[[Snapshot], str], snapshot: Snapshot
) -> tuple[str, str]:
    return f"{title} {get_label(snapshot)}".strip(), icon_name


def _create_choice_command(
    name: str, title: str, option_name: str, value: object, *shortcuts: str, icon_name: str = ""
) -> Command:
    return Command(
        name,
        title,
        lambda workspace: workspace.set_options(**{option_name: value}),
        shortcuts,
        icon_name,
        is_checked=lambda workspace: getattr(workspace.options, option_name) == value,
    )


def _create_toggle_command(name: str, title: str, option_name: str, shortcut: str) -> Command:
    def is_checked(workspace: Workspace) -> bool:
        return bool(getattr(workspace.options, option_name))

    def toggle_option(workspace: Workspace) -> None:
        workspace.set_options(**{option_name: not is_checked(workspace)})

    return Command(name, title, toggle_option, (shortcut,), is_checked=is_checked)


def _cycle_paste_mode(workspace: Workspace) -> None:
    modes = list(PasteMode)
    next_index = (modes.index(workspace.options.paste_mode) + 1) % len(modes)
    workspace.set_options(paste_mode=modes[next_index])


def _iter_option_commands() -> Iterator[Command]:
    for name, tool in TOOLS.items():
        yield _create_choice_command(
            name, tool.title, "tool", name, tool.shortcut, icon_name=tool.icon_name
        )
    for mode in PasteMode:
        yield _create_choice_command(
            f"paste {mode.value}", f"&{mode.value.title()}", "paste_mode", mode
        )
    yield Command("next mode", "&Next Paste Mode", _cycle_paste_mode, ("Shift+M",))
    yield _create_toggle_command("grid", "G&rid Lines", "shows_grid", "L")
    yield _create_toggle_command("lanes", "Ships' La&nes", "shows_lanes", "N")
    yield _create_toggle_command("changes", "Colour &Births and Deaths", "shows_changes", "B")
    yield _create_toggle_command(
        "hexagons", "&Hexagons for Hexagonal Rules", "shows_hexagons", "Shift+L"
    )


def _change_drawing_state(workspace: Workspace, delta: int) -> None:
    state_count = workspace.snapshot.simulation.rule.states
    workspace.set_options(
        drawing_state=(workspace.drawing_state - 1 + delta) % (state_count - 1) + 1
    )


def _iter_state_commands() -> Iterator[Command]:
    yield _create_edit_command(
        "history",
        "Show &History",
        parameters.toggle_history_rule,
        "H",
        is_checked=lambda workspace: workspace.snapshot.simulation.rule.transition.has_markings,
    )
    yield _create_edit_command(
        "clear envelope",
        "Clear the &Envelope",
        selection.clear_envelope,
        "Shift+H",
        progress_label="Clearing",
        is_enabled=lambda snapshot: snapshot.simulation.rule.transition.has_markings,
    )
    for name, shortcut, delta in ("next", ")", 1), ("previous", "(", -1):
        yield Command(
            f"{name} state",
            f"{name.title()} Drawing State",
            partial(_change_drawing_state, delta=delta),
            (shortcut,),
            is_enabled=lambda snapshot: snapshot.simulation.rule.states > 2,
        )


def _iter_selection_commands() -> Iterator[Command]:
    yield _create_edit_command("select all", "Select &All", selection.select_all, "Ctrl+A", "A")
    create_command = partial(_create_edit_command, is_enabled=has_selection)
    yield create_command(
        "deselect", "&Remove Selection", lambda editor: editor.set_selection(None), "Ctrl+K", "K"
    )
    yield create_command(
        "shrink", "&Shrink to Fit", selection.shrink_selection, "S", progress_label="Shrinking"
    )
    clear_selection = partial(selection.cut_selection, label="Clear")
    yield create_command(
        "clear", "&Clear", clear_selection, "Del", "Backspace", progress_label="Clearing"
    )
    yield create_command(
        "clear outside",
        "Clear &Outside",
        selection.clear_outside_selection,
        "Shift+Del",
        "Shift+Backspace",
        progress_label="Clearing",
    )
    yield create_command("invert", "In&vert", regions.invert_selection, progress_label="Inverting")
    yield create_command(
        "tile", "Tile with Its Cel&ls", regions.tile_selection, progress_label="Tiling"
    )
    yield create_command(
        "advance outside",
        "Advance All Outsid&e It",
        selection.advance_outside_selection,
        "Ctrl+Shift+Space",
        progress_label="Advancing",
    )

    create_command = partial(
        _create_edit_command,
        progress_label="Changing the selection",
        is_enabled=has_selection_or_floating_clip,
    )
    for direction, dx, dy in ("Left", -1, 0), ("Right", 1, 0), ("Up", 0, -1), ("Down", 0, 1):
        nudge_selection = partial(selection.move_selection, dx=dx, dy=dy)
        yield create_command(
            f"nudge {direction.lower()}",
            f"Nudge {direction}",
            nudge_selection,
            f"Shift+{direction}",
        )
    yield create_command("flip x", "Flip &Left to Right", selection.flip_selection_x, "X")
    yield create_command("flip y", "Flip &Top to Bottom", selection.flip_selection_y, "Y")
    rotate_selection = selection.rotate_selection
    yield create_command(
        "clockwise", "Rotate Clock&wise", partial(rotate_selection, clockwise=True), ">"
    )
    yield create_command(
        "anticlockwise", "Rotate A&nticlockwise", partial(rotate_selection, clockwise=False), "<"
    )
    yield create_command(
        "advance", "Ad&vance One Generation", selection.advance_selection, *_ADVANCE_KEYS
    )
    rewind_selection = partial(selection.advance_selection, generation_count=-1)
    yield create_command("rewind", "Rewin&d One Generation", rewind_selection, ",")
    yield Command(
        "orientation",
        "Next &Orientation on the Lane",
        lambda workspace: workspace.set_options(orientation=workspace.options.orientation + 1),
        ("O",),
        is_enabled=lambda snapshot: snapshot.floating_clip,
    )


def _seek_by_step(editor: Editor, direction: int) -> None:
    editor.player.step_generations(direction * editor.player.step_size)


def _change_speed(editor: Editor, delta: int) -> None:
    editor.player.set_speed(editor.player.current_speed + delta)


def _iter_playback_commands() -> Iterator[Command]:
    yield _create_edit_command(
        "run",
        "&Run or Pause",
        lambda editor: editor.player.toggle_playback(),
        "Return",
        "Enter",
        get_appearance=lambda snapshot: (
            ("Pause", "pause") if snapshot.is_running else ("&Run", "play")
        ),
    )
    yield _create_edit_command(
        "fast",
        "&Fast-Forward, Doubling the Step",
        lambda editor: editor.player.toggle_playback(is_fast_forward=True),
        "Ctrl+Return",
        icon_name="fast-forward",
        is_checked=lambda workspace: workspace.snapshot.is_fast_forward,
    )
    yield _create_edit_command(
        "next",
        "&Next Generation",
        lambda editor: editor.player.step_generations(1),
        "Space",
        icon_name="step-forward",
    )
    yield _create_edit_command(
        "back",
        "&Previous Generation",
        lambda editor: editor.player.step_generations(-1),
        "Shift+Space",
        icon_name="step-backward",
    )
    yield _create_edit_command(
        "next step", "Next &Step", partial(_seek_by_step, direction=1), "Tab"
    )
    yield _create_edit_command(
        "back step", "Pre&vious Step", partial(_seek_by_step, direction=-1), "Shift+Tab"
    )
    yield _create_edit_command("reset", "R&eset", Editor.reset, "Ctrl+R", icon_name="skip-backward")
    yield _create_edit_command(
        "last edit",
        "Back to My &Last Edit",
        Editor.seek_to_last_edit,
        "Ctrl+Shift+R",
        icon_name="backup-restore",
    )
    yield _create_edit_command(
        "start here", "Make This Generation &0", Editor.rebase_timeline, "Ctrl+0"
    )
    yield _create_edit_command("faster", "F&aster", partial(_change_speed, delta=1), "+", "=")
    yield _create_edit_command("slower", "S&lower", partial(_change_speed, delta=-1), "-", "_")


def _set_zoom(workspace: Workspace, zoom: int) -> None:
    workspace.view.zoom_camera(zoom - workspace.view.camera.zoom)


def _iter_view_commands() -> Iterator[Command]:
    yield Command("zoom in", "Zoom &In", lambda workspace: workspace.view.zoom_camera(1), ("]",))
    yield Command("zoom out", "Zoom &Out", lambda workspace: workspace.view.zoom_camera(-1), ("[",))
    for key, zoom in SCALE_KEYS.items():
        yield Command(f"scale {key}", f"Scale 1:{1 << zoom}", partial(_set_zoom, zoom=zoom), (key,))
    yield Command(
        "fit",
        "&Fit the Pattern",
        lambda workspace: workspace.view.fit_camera(),
        ("F",),
        "fit-to-screen-outline",
    )
    yield Command(
        "fit selection",
        "Fit the &Selection",
        lambda workspace: workspace.view.fit_selection(),
        ("Shift+F",),
        is_enabled=has_selection,
    )
    yield Command(
        "middle",
        "&Middle of the Board",
        lambda workspace: workspace.view.centre_on_cell(0, 0),
        ("M",),
    )
    yield Command(
        "follow",
        "Fo&llow the Pattern",
        lambda workspace: workspace.view.set_following(not workspace.view.is_following),
        ("T",),
        "crosshairs-gps",
        is_checked=lambda workspace: workspace.view.is_following,
    )
