"""The commands that depend on Qt. The others are in `sparse_life.editor.input.commands`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from sparse_life.editor.editor import Editor
from sparse_life.editor.input.commands import has_selection, has_selection_or_floating_clip
from sparse_life.editor.operations import selection
from sparse_life.editor.workspace.command import Command
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.pattern import Pattern
from sparse_life.values.formatters import format_integer

from .canvas.notifications import NotificationController
from .clipboard import ClipboardController
from .dialogs.prompts import DialogCommands
from .file_controller import FileController


def create_command(
    name: str, title: str, callback: Callable[[], object], *shortcuts: str, **command_options: Any
) -> Command:
    return Command(name, title, lambda _: callback(), shortcuts, **command_options)


def iter_file_commands(file_controller: FileController) -> Iterator[Command]:
    yield create_command(
        "new", "&New", file_controller.create_document, "Ctrl+N", icon_name="file-outline"
    )
    yield create_command(
        "open",
        "&Open…",
        file_controller.show_open_dialog,
        "Ctrl+O",
        icon_name="folder-open-outline",
    )
    yield create_command(
        "open clipboard", "Open the &Clipboard", file_controller.open_clipboard, "Ctrl+Shift+O"
    )
    yield create_command("close tab", "C&lose the Tab", file_controller.close_tab, "Ctrl+W")
    yield create_command(
        "save", "&Save", file_controller.save_document, "Ctrl+S", icon_name="content-save-outline"
    )
    yield create_command("save as", "Save &As…", file_controller.show_save_dialog, "Ctrl+Shift+S")


def iter_clipboard_commands(clipboard: ClipboardController) -> Iterator[Command]:
    yield create_command("cut", "Cu&t", clipboard.cut_selection, "Ctrl+X", is_enabled=has_selection)
    yield create_command(
        "copy", "&Copy", clipboard.copy_selection, "Ctrl+C", is_enabled=has_selection
    )
    yield create_command("paste", "&Paste", clipboard.paste_clip, "Ctrl+V", "V")
    yield create_command(
        "paste in place", "Paste in Pl&ace", clipboard.paste_at_original_position, "Ctrl+Shift+V"
    )


def iter_dialog_commands(dialog_commands: DialogCommands) -> Iterator[Command]:
    yield create_command(
        "random",
        "Random &Fill…",
        dialog_commands.prompt_random_fill,
        "Ctrl+5",
        icon_name="dice-5-outline",
    )
    yield create_command("identify", "&Identify", dialog_commands.identify_pattern, "I")
    yield create_command(
        "change state", "Change One State to Anot&her…", dialog_commands.change_state
    )
    create_selection_command = partial(create_command, is_enabled=has_selection_or_floating_clip)
    yield create_selection_command(
        "move by", "&Move By…", dialog_commands.prompt_move_offset, "Ctrl+Shift+M"
    )
    yield create_selection_command(
        "advance by", "Advance or Rewind &By…", dialog_commands.prompt_advance_count, "Ctrl+."
    )
    go_to_generation = dialog_commands.go_to_generation
    yield create_command(
        "go", "&Go to Generation…", go_to_generation, "Ctrl+G", icon_name="ray-start-arrow"
    )
    yield create_command("go to cell", "&Go to Cell…", dialog_commands.go_to_cell, "Ctrl+Shift+G")
    yield create_command("bookmark", "&Add a Bookmark…", dialog_commands.add_bookmark, "Ctrl+B")


def iter_part_commands(
    clipboard: ClipboardController, notifications: NotificationController
) -> Iterator[Command]:
    def find_copies(workspace: Workspace) -> None:
        view = workspace.view

        def find_matches(editor: Editor) -> tuple[int, Pattern]:
            matches = selection.find_selection_matches(editor)
            return matches.count, matches.pattern

        def highlight_matches(result: tuple[int, Pattern]) -> None:
            match_count, matched_cells = result
            view.set_highlight(matched_cells)
            notifications.show_transient_message(
                f"{_format_match_count(match_count)} marked. Esc clears the marks."
            )

        workspace.submit_action(
            find_matches, "Finding", error_prefix="Cannot find that", on_success=highlight_matches
        )

    def replace_copies(workspace: Workspace) -> None:
        read_clip = clipboard.create_reader()
        workspace.submit_action(
            lambda editor: selection.replace_selection(editor, read_clip()),
            "Replacing",
            error_prefix="Cannot replace with what is on the clipboard",
            on_success=lambda count: notifications.show_transient_message(
                f"{_format_match_count(count)} replaced."
            ),
        )

    yield Command(
        "find part", "&Find Its Copies", find_copies, ("Ctrl+Shift+F",), is_enabled=has_selection
    )
    yield Command(
        "replace part",
        "Re&place Its Copies with the Clipboard",
        replace_copies,
        is_enabled=has_selection,
    )
    copy_forum_post = partial(clipboard.copy_forum_post, notifications.show_transient_message)
    yield create_command("forum", "Copy for a F&orum", copy_forum_post, "Ctrl+Shift+C")


def _format_match_count(count: int) -> str:
    return f"{format_integer(count)} {'copy' if count == 1 else 'copies'}"
