"""The dark and light themes, and icons in their colours."""

from dataclasses import dataclass

from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from sparse_life.rendering.palette import ColourScheme

from .icons import IconColours, create_glyph_icon


@dataclass(frozen=True)
class Theme:
    window_colour: str
    field_colour: str
    text_colour: str
    muted_text_colour: str
    accent_colour: str
    accent_text_colour: str
    error_colour: str
    warning_colour: str
    board_colour: str
    off_board_colour: str
    cell_colour: str
    birth_colour: str
    death_colour: str
    grid_colour: str
    bold_grid_colour: str
    paste_colour: str
    overlap_colour: str
    heat_map_colours: tuple[str, ...]  # the occupancy map's gradient, from fraction 0 to 1

    def apply(self) -> None:
        """Set the application's palette from this theme."""
        is_dark = QColor(self.window_colour).lightnessF() < 0.5
        palette = self.create_palette()
        QApplication.setPalette(palette)
        if is_dark:  # Fusion outlines a check box darker than the window, which would hide it.
            palette.setColor(
                QPalette.ColorRole.Base, blend_colours(self.window_colour, self.text_colour, 0.22)
            )
        QApplication.setPalette(palette, "QCheckBox")  # type: ignore[arg-type]  # the stub is wrong

    def create_palette(self) -> QPalette:
        palette = QPalette(QColor(self.window_colour), QColor(self.window_colour))
        colour_roles = QPalette.ColorRole
        text_roles = (
            colour_roles.WindowText,
            colour_roles.Text,
            colour_roles.ButtonText,
            colour_roles.ToolTipText,
        )
        colours = {
            colour_roles.Base: self.field_colour,
            colour_roles.AlternateBase: self.window_colour,
            colour_roles.ToolTipBase: self.field_colour,
            colour_roles.PlaceholderText: self.muted_text_colour,
            colour_roles.Highlight: self.accent_colour,
            colour_roles.Accent: self.accent_colour,
            colour_roles.Link: self.accent_colour,
            colour_roles.BrightText: self.error_colour,
            colour_roles.HighlightedText: self.accent_text_colour,
        } | dict.fromkeys(text_roles, self.text_colour)
        for colour_role, colour in colours.items():
            palette.setColor(colour_role, QColor(colour))
        for colour_role in *text_roles, colour_roles.Highlight, colour_roles.Accent:
            palette.setColor(QPalette.ColorGroup.Disabled, colour_role, self.disabled_colour)
        return palette

    @property
    def colour_scheme(self) -> ColourScheme:
        return ColourScheme(parse_colour(self.board_colour), parse_colour(self.cell_colour))

    @property
    def disabled_colour(self) -> QColor:
        return blend_colours(self.window_colour, self.text_colour, 0.35)

    def create_icon(self, name: str) -> QIcon:
        colours = IconColours(
            QColor(self.text_colour), QColor(self.accent_colour), self.disabled_colour
        )
        return create_glyph_icon(name, colours)


def parse_colour(name: str) -> tuple[int, int, int]:
    colour = QColor(name)
    return colour.red(), colour.green(), colour.blue()


def blend_colours(start_colour: str, end_colour: str, fraction: float) -> QColor:
    channel_pairs = zip(parse_colour(start_colour), parse_colour(end_colour), strict=True)
    red, green, blue = (
        round(start_value + (end_value - start_value) * fraction)
        for start_value, end_value in channel_pairs
    )
    return QColor(red, green, blue)


THEMES = {
    "dark": Theme(
        window_colour="#262a33",
        field_colour="#1a1d24",
        text_colour="#e3e6ec",
        muted_text_colour="#99a1b0",
        accent_colour="#4c9aff",
        accent_text_colour="#0b1220",
        error_colour="#ff7b72",
        warning_colour="#e3b341",
        board_colour="#0f1218",
        off_board_colour="#1f232b",
        cell_colour="#eaf2ff",
        birth_colour="#56d98a",
        death_colour="#7a3038",
        grid_colour="#1a1f29",
        bold_grid_colour="#28303e",
        paste_colour="#ffb454",
        overlap_colour="#ff4d9d",
        heat_map_colours=("#0f1218", "#3b1a78", "#b5367a", "#fb8761", "#fcfdbf"),
    ),
    "light": Theme(
        window_colour="#eef0f4",
        field_colour="#ffffff",
        text_colour="#1d2330",
        muted_text_colour="#5d6675",
        accent_colour="#1f6feb",
        accent_text_colour="#ffffff",
        error_colour="#c42b1c",
        warning_colour="#9a6700",
        board_colour="#ffffff",
        off_board_colour="#dfe3ea",
        cell_colour="#141b2b",
        birth_colour="#18a058",
        death_colour="#f6bcb8",
        grid_colour="#edf0f4",
        bold_grid_colour="#d5dae3",
        paste_colour="#d9730d",
        overlap_colour="#d6008f",
        heat_map_colours=("#ffffff", "#fed9a0", "#f1605d", "#822681", "#14102e"),
    ),
}
