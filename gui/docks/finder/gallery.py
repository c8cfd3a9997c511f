"""The list widget that shows search results as thumbnails with captions."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem

from sparse_life.editor.searches.results import SearchResult

from ...theme import THEMES, Theme
from ...widgets import format_tooltip
from ..library_list import create_thumbnail_image, paint_thumbnail

_THUMBNAIL_SIZE_PIXELS = 52
_THUMBNAIL_GAP_PIXELS = 16
_CAPTION_LINES = 2


class ResultGallery(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self._results: Sequence[SearchResult] = ()
        self._icon_cache: dict[SearchResult, QIcon] = {}
        self._theme = THEMES["dark"]
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setMovement(QListView.Movement.Static)
        self.setIconSize(
            QSize(2 * _THUMBNAIL_SIZE_PIXELS + _THUMBNAIL_GAP_PIXELS, _THUMBNAIL_SIZE_PIXELS)
        )
        self.setWordWrap(True)
        caption_height = _CAPTION_LINES * self.fontMetrics().lineSpacing()
        self.setGridSize(
            QSize(
                2 * _THUMBNAIL_SIZE_PIXELS + _THUMBNAIL_GAP_PIXELS + 12,
                _THUMBNAIL_SIZE_PIXELS + caption_height + 12,
            )
        )
        self.setMinimumWidth(
            2 * self.gridSize().width() + self.verticalScrollBar().sizeHint().width() + 10
        )

    @property
    def selected_result(self) -> SearchResult | None:
        row = self.currentRow()
        return self._results[row] if 0 <= row < len(self._results) else None

    def select_result(self, result: SearchResult) -> None:
        self.setCurrentRow(self._results.index(result))

    def set_theme(self, theme: Theme) -> None:
        results = self._results
        self._theme = theme
        self._icon_cache = {}
        self._results = ()
        self.set_results(results)

    def set_results(self, results: Sequence[SearchResult]) -> None:
        """Display `results`. Keep the user's selection if it is present, else select the first."""
        if results == self._results:
            return
        previous_selection = self.selected_result if self.currentRow() > 0 else None
        self._icon_cache = {
            result: self._icon_cache.get(result) or self._create_icon(result) for result in results
        }
        self._results = results
        scroll_position = self.verticalScrollBar().value()
        with QSignalBlocker(self):
            self.clear()
            for result in results:
                item = QListWidgetItem(self._icon_cache[result], self._select_caption(result), self)
                item.setToolTip(format_tooltip(f"This one {result.description}"))
            self.setCurrentRow(
                results.index(previous_selection)
                if previous_selection and previous_selection in results
                else 0
            )
        self.verticalScrollBar().setValue(scroll_position)

    def _select_caption(self, result: SearchResult) -> str:
        metrics = self.fontMetrics()
        wrap_flag = Qt.TextFlag.TextWordWrap
        caption_rect = QRect(
            0, 0, 2 * _THUMBNAIL_SIZE_PIXELS, _CAPTION_LINES * metrics.lineSpacing() + 1
        )
        fitting_captions = (
            caption
            for caption in result.captions
            if caption_rect.contains(metrics.boundingRect(caption_rect, wrap_flag, caption))
        )
        return next(fitting_captions, result.captions[-1])

    def _create_icon(self, result: SearchResult) -> QIcon:
        pixel_ratio = self.devicePixelRatioF()
        is_pair = len(result.thumbnails) == 2
        pixmap = QPixmap(self.iconSize() * pixel_ratio)
        pixmap.setDevicePixelRatio(pixel_ratio)
        pixmap.fill(QColor(self._theme.board_colour))
        with QPainter(pixmap) as painter:
            if is_pair:
                painter.setPen(QColor(self._theme.muted_text_colour))
                painter.drawText(
                    QRect(_THUMBNAIL_SIZE_PIXELS, 0, _THUMBNAIL_GAP_PIXELS, _THUMBNAIL_SIZE_PIXELS),
                    Qt.AlignmentFlag.AlignCenter,
                    "→",
                )
            x_offsets = (
                (0, _THUMBNAIL_SIZE_PIXELS + _THUMBNAIL_GAP_PIXELS)
                if is_pair
                else ((_THUMBNAIL_SIZE_PIXELS + _THUMBNAIL_GAP_PIXELS) // 2,)
            )
            for x, thumbnail in zip(x_offsets, result.thumbnails, strict=True):
                if thumbnail:
                    image = create_thumbnail_image(thumbnail, self._theme)
                    paint_thumbnail(
                        painter,
                        QRect(x, 0, _THUMBNAIL_SIZE_PIXELS, _THUMBNAIL_SIZE_PIXELS),
                        image,
                    )
        return QIcon(pixmap)
