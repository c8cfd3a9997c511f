"""Icons that are glyphs of the Material Design font.

The font comes from the QtAwesome package, which is not imported: through QtPy, that would
initialise every class of QtCore, QtGui and QtWidgets, and take a tenth of the start-up time.
"""

import json
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, cast

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPixmap

_GLYPH_TO_ICON_SIZE_RATIO = 0.875


class IconColours(NamedTuple):
    normal: QColor
    checked: QColor
    disabled: QColor


class _IconFont(NamedTuple):
    family: str
    code_points: dict[str, str]  # hexadecimal, by icon name


class _GlyphIconEngine(QIconEngine):
    def __init__(self, font_family: str, glyph: str, colours: IconColours) -> None:
        super().__init__()
        self._font_family = font_family
        self._glyph = glyph
        self._colours = colours

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        font = QFont()
        font.setFamily(self._font_family)
        font.setPixelSize(round(_GLYPH_TO_ICON_SIZE_RATIO * min(rect.width(), rect.height())))
        painter.save()
        painter.setFont(font)
        painter.setPen(self._select_colour(mode, state))
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, self._glyph)
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, pixmap.rect(), mode, state)
        return pixmap

    def _select_colour(self, mode: QIcon.Mode, state: QIcon.State) -> QColor:
        if mode == QIcon.Mode.Disabled:
            return self._colours.disabled
        return self._colours.checked if state == QIcon.State.On else self._colours.normal


def create_glyph_icon(name: str, colours: IconColours) -> QIcon:
    """Return the icon `name`. It is null if the font cannot be loaded, so buttons show text."""
    if not (font := _load_icon_font()):
        return QIcon()
    return QIcon(_GlyphIconEngine(font.family, chr(int(font.code_points[name], 16)), colours))


@cache
def _load_icon_font() -> _IconFont | None:
    """Register the font with Qt. Return None if a system policy blocks uninstalled fonts."""
    package_spec = cast(ModuleSpec, find_spec("qtawesome"))
    font_directory = Path(str(package_spec.origin)).with_name("fonts")
    font_path, character_map_path = (
        next(font_directory.glob(f"materialdesignicons6-*.{extension}"))
        for extension in ("ttf", "json")
    )
    font_id = QFontDatabase.addApplicationFontFromData(font_path.read_bytes())
    if not (families := QFontDatabase.applicationFontFamilies(font_id)):
        return None
    return _IconFont(families[0], json.loads(character_map_path.read_bytes()))
