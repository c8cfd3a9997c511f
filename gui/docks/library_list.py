"""The model and delegate of the library list. Thumbnails are rendered when first visible."""

from collections import deque
from pathlib import Path
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QImage, QPainter, QPalette
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from sparse_life.editor.library.index import (
    LibraryDirectory,
    LibraryItem,
    LibraryRow,
    Thumbnail,
    is_script,
    render_file_thumbnail,
)
from sparse_life.editor.workspace.workspace import Workspace

from ..canvas.cell_painter import create_colour_table, create_image
from ..theme import THEMES, Theme
from ..widgets import format_tooltip

type ModelIndex = QModelIndex | QPersistentModelIndex

THUMBNAIL_SIZE_PIXELS = 44
_PADDING_PIXELS = 4
_INDENT_PIXELS = 12
_MAX_CELL_PIXELS = 7
# The oldest requests are dropped, since their rows have scrolled out of view.
_MAX_PENDING_THUMBNAILS = 40
_ROOT_INDEX = QModelIndex()


class LibraryModel(QAbstractListModel):
    thumbnails_changed = Signal()

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.rows: list[LibraryRow] = []
        self.theme = THEMES["dark"]
        self._workspace = workspace
        self._thumbnail_cache: dict[Path, Thumbnail | None] = {}
        self._pending_paths: deque[Path] = deque(maxlen=_MAX_PENDING_THUMBNAILS)
        self._is_rendering = False

    @property
    def library_items(self) -> list[LibraryItem]:
        return [row.item for row in self.rows if isinstance(row.item, LibraryItem)]

    def set_rows(self, rows: list[LibraryRow]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.thumbnails_changed.emit()

    def rowCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        item = self.rows[index.row()].item
        if role == Qt.ItemDataRole.DisplayRole:
            return item.name
        if role == Qt.ItemDataRole.ToolTipRole and isinstance(item, LibraryItem):
            return format_tooltip(f"{item.source_description}\n{item.description}".strip())
        return None

    def get_thumbnail(self, path: Path) -> QImage | None:
        """Return the thumbnail for `path`, or None if rendering is pending or has failed."""
        if path not in self._thumbnail_cache and path not in self._pending_paths:
            self._pending_paths.append(path)
            self._render_next_thumbnail()
        thumbnail = self._thumbnail_cache.get(path)
        return create_thumbnail_image(thumbnail, self.theme) if thumbnail else None

    def _render_next_thumbnail(self) -> None:
        if self._is_rendering or not self._pending_paths:
            return
        path = self._pending_paths.pop()
        self._is_rendering = True
        self._thumbnail_cache[path] = None

        def store_thumbnail(thumbnail: Thumbnail | None) -> None:
            self._thumbnail_cache[path] = thumbnail
            self._is_rendering = False
            self.thumbnails_changed.emit()
            self._render_next_thumbnail()

        self._workspace.run_in_background(
            lambda: render_file_thumbnail(path, 2 * THUMBNAIL_SIZE_PIXELS),
            store_thumbnail,
            label=f"Rendering the thumbnail of {path}",
        )


class LibraryItemDelegate(QStyledItemDelegate):
    """Paints a row as a thumbnail, a name and the first line of the description."""

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return QSize(4 * THUMBNAIL_SIZE_PIXELS, THUMBNAIL_SIZE_PIXELS + 2 * _PADDING_PIXELS)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        model = index.model()
        assert isinstance(model, LibraryModel)
        (item, depth) = model.rows[index.row()]
        colour_roles = QPalette.ColorRole
        text_roles = colour_roles.Text, colour_roles.PlaceholderText
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, option.palette.highlight())
            text_roles = colour_roles.HighlightedText, colour_roles.HighlightedText

        content_rect = option.rect.adjusted(
            _PADDING_PIXELS + depth * _INDENT_PIXELS,
            _PADDING_PIXELS,
            -_PADDING_PIXELS,
            -_PADDING_PIXELS,
        )
        thumbnail_rect = QRect(
            content_rect.topLeft(), QSize(THUMBNAIL_SIZE_PIXELS, THUMBNAIL_SIZE_PIXELS)
        )
        if isinstance(item, LibraryDirectory):
            thumbnail_rect.setWidth(THUMBNAIL_SIZE_PIXELS // 2)
            icon = model.theme.create_icon(
                "folder-open-outline" if item.is_expanded else "folder-outline"
            )
            icon.paint(painter, thumbnail_rect)
        elif is_script(item.path):
            model.theme.create_icon("language-python").paint(
                painter, thumbnail_rect.adjusted(8, 8, -8, -8)
            )
        else:
            painter.fillRect(thumbnail_rect, QColor(model.theme.board_colour))
            if image := model.get_thumbnail(item.path):
                paint_thumbnail(painter, thumbnail_rect, image)

        content_rect.setLeft(thumbnail_rect.right() + 2 * _PADDING_PIXELS)
        line_rect = QRect(
            content_rect.left(),
            content_rect.center().y(),
            content_rect.width(),
            option.fontMetrics.height(),
        )
        for text, text_role, line_offset in zip(
            (item.name, item.summary), text_roles, (-1, 0), strict=True
        ):
            painter.setPen(option.palette.color(text_role))
            elided_text = option.fontMetrics.elidedText(
                text, Qt.TextElideMode.ElideRight, line_rect.width()
            )
            painter.drawText(
                line_rect.translated(0, line_offset * line_rect.height()), 0, elided_text
            )
        painter.restore()


def create_thumbnail_image(thumbnail: Thumbnail, theme: Theme) -> QImage:
    colours = thumbnail.image.get_palette(thumbnail.transition, theme.colour_scheme)
    return create_image(thumbnail.image.pixels, create_colour_table(colours))


def paint_thumbnail(painter: QPainter, thumbnail_rect: QRect, image: QImage) -> None:
    max_scale = (thumbnail_rect.width() - 2) / max(image.width(), image.height())
    # Use an integer scale, unless the image must be reduced.
    scale = min(int(max_scale), _MAX_CELL_PIXELS) or max_scale
    width, height = (max(round(length * scale), 1) for length in (image.width(), image.height()))
    target_rect = QRect(0, 0, width, height)
    target_rect.moveCenter(thumbnail_rect.center())
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, scale < 1)
    painter.drawImage(target_rect, image)
