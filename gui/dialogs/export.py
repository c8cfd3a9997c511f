"""The dialog that exports the selection, or else the whole pattern, as a PNG or a GIF."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer

from sparse_life.editor.editor import Editor
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.errors import ParseError, quote_text
from sparse_life.formats import animation
from sparse_life.formats.writer import write_bytes
from sparse_life.rendering.palette import RenderStyle
from sparse_life.values.parsers import parse_generations, parse_size

from ..canvas.canvas import Canvas
from ..canvas.notifications import NotificationController
from ..file_controller import FileController
from ..theme import THEMES, Theme, parse_colour
from .forms import FormDialog, FormField

_MAX_FRAME_RATE = 50  # frames per second; browsers slow down a GIF with a higher rate


def open_export_dialog(
    workspace: Workspace,
    canvas: Canvas,
    notifications: NotificationController,
    file_controller: FileController,
    extension: str,
) -> None:
    window = canvas.window()

    def submit_export(
        path: Path, generations: int, step: int | None, size: tuple[int, int], style: RenderStyle
    ) -> None:
        def render_and_write(editor: Editor) -> None:
            animation.validate_image_path(path)
            simulation = editor.simulation
            if editor.selection:
                simulation = simulation.replace(states=editor.copy_selection().states)
            changes = editor.document.timeline.get_changes_after(
                simulation.generation, include_edits=not editor.selection
            )
            is_gif = extension == ".gif"
            content = animation.render_to_bytes(
                simulation, is_gif, generations, step, size, changes, style
            )
            write_bytes(path, [content])

        workspace.submit_action(
            render_and_write,
            f"Exporting {path.name}",
            error_prefix=f"Cannot export {path.name}",
            on_success=lambda _: notifications.show_transient_message(f"Exported {path.name}."),
            must_finish=True,
        )

    def prompt_for_path(size: tuple[int, int], *field_values: Any) -> None:
        *animation_values, theme, has_grid = field_values
        generations, step, frame_milliseconds = animation_values or (0, None, 0)
        animation.validate_image_size(size)
        animation.resolve_frame_step(generations, step, size)
        style = RenderStyle(
            theme.colour_scheme,
            parse_colour(theme.bold_grid_colour) if has_grid else None,
            frame_milliseconds,
        )
        on_path_selected = partial(
            submit_export, generations=generations, step=step, size=size, style=style
        )
        # Defer the file dialog until the form has closed, so that it receives the focus.
        QTimer.singleShot(
            0, window, lambda: file_controller.prompt_export_path(extension, on_path_selected)
        )

    fields = [
        FormField("Pixels, at most", "{} x {}".format(*animation.DEFAULT_IMAGE_SIZE), parse_size)
    ]
    if extension == ".gif":
        fields.append(
            FormField(
                "Generations", str(animation.DEFAULT_ANIMATION_GENERATIONS), parse_generations
            )
        )
        fields.append(FormField("Step", "1", parse_generations))
        fields.append(FormField("Frames a second", "12.5", _parse_frame_rate))
    themes: dict[str, Theme] = {name.title(): theme for name, theme in THEMES.items()}
    current_theme_name = next(name for name, theme in themes.items() if theme is canvas.theme)
    fields.append(FormField("Theme", current_theme_name, themes.__getitem__, list(themes)))
    grid_choice = "Shown" if workspace.options.shows_grid else "Hidden"
    fields.append(FormField("Grid", grid_choice, "Shown".__eq__, ["Shown", "Hidden"]))
    hint = f"Of the {'selection' if canvas.selection else 'whole pattern'}, from this generation."
    hint += " The cloud is not part of it." if canvas.occupancy_map else ""
    FormDialog(window, f"Export a {extension[1:].upper()}", hint, fields, prompt_for_path).open()


def _parse_frame_rate(text: str) -> int:
    """Parse frames per second, and return milliseconds per frame in the GIF's 10 ms units."""
    with suppress(ValueError):
        if 0.1 <= float(text) <= _MAX_FRAME_RATE:
            return 10 * round(100 / float(text))
    raise ParseError(
        f"the frame rate must be a number from 0.1 to {_MAX_FRAME_RATE}, got {quote_text(text)}"
    )
