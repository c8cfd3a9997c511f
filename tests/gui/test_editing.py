"""Mouse and keyboard input on the canvas: navigation, drawing, selection and pasting."""

import pytest
from helpers import GLIDER, LARGE_OFFSET, parse_cells, translate_cells
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sparse_life import Pattern, Simulation, load

MIDDLE_BUTTON = Qt.MouseButton.MiddleButton
RIGHT_BUTTON = Qt.MouseButton.RightButton
SHIFT_MODIFIER = Qt.KeyboardModifier.ShiftModifier
L_TETROMINO = parse_cells("O. O. OO")


@pytest.fixture(params=[0, LARGE_OFFSET], ids=["origin", "large_offset"])
def offset(request):
    return request.param


@pytest.mark.parametrize("tool", ["F2", "F4", "F5"])
def test_middle_button_pans_and_wheel_zooms_in_every_tool(open_window, tool):
    user = open_window(translate_cells(GLIDER, LARGE_OFFSET, -LARGE_OFFSET))
    user.press_keys(tool)
    cell = LARGE_OFFSET + 2, 1 - LARGE_OFFSET
    initial_position = user.get_cell_position(cell)
    user.drag_mouse(QPoint(50, 50), QPoint(150, 20), button=MIDDLE_BUTTON)
    assert user.get_cell_position(cell) == initial_position + QPoint(100, -30)
    pointer_position = user.get_cell_position(cell)
    user.scroll_wheel(pointer_position, notches=2)
    assert (user.canvas.camera.zoom, user.canvas.cell_under_pointer) == (6, cell)
    assert user.is_drawn_alive(cell)
    assert not user.snapshot.undo_label


def test_drag_touchpad_pinch_and_keys_move_camera(open_window):
    user = open_window("glider")
    camera = user.canvas.camera
    centre_position = user.get_cell_position((1, 1))
    user.press_keys("F5")
    user.drag_mouse(QPoint(50, 50), QPoint(40, 70))
    user.scroll_wheel(centre_position, pixels=QPoint(7, -3))
    assert user.canvas.camera == camera.pan_by(10 - 7, -20 + 3)
    user.press_keys("Right", "Down")
    assert user.canvas.camera.centre > camera.centre
    gesture_position = QPointF(centre_position)
    device = QPointingDevice.primaryPointingDevice()
    gesture_type = Qt.NativeGestureType.ZoomNativeGesture
    pinch_event = QNativeGestureEvent(
        gesture_type,
        device,
        2,
        gesture_position,
        gesture_position,
        gesture_position,
        0.5,
        QPointF(),
    )
    QApplication.sendEvent(user.canvas.viewport(), pinch_event)
    assert user.canvas.camera.zoom == camera.zoom + 1
    user.press_keys("2", "]", "M")
    assert (user.canvas.camera.zoom, user.canvas.camera.centre) == (2, (0, 0))
    user.press_keys("Ctrl+Shift+G")
    user.submit_form("1e30 + 5", "-2^64")
    assert user.canvas.camera.centre == (LARGE_OFFSET + 5, -(2**64))


def test_stroke_is_continuous_idempotent_and_one_undo_step(open_window, offset):
    user = open_window({(offset, offset)})
    user.drag_mouse(
        (offset - 9, offset + 2), (offset + 9, offset + 2), (offset - 9, offset + 2), release=False
    )
    assert user.is_drawn_alive((offset, offset + 2))
    user.press_keys("Esc")
    assert not user.is_drawn_alive((offset, offset + 2))
    user.drag_mouse((offset - 9, offset + 2), (offset + 9, offset + 2), (offset - 9, offset + 2))
    line = {(offset + x, offset + 2) for x in range(-9, 10)}
    assert user.cells == line | {(offset, offset)}
    user.drag_mouse((offset, offset), (offset, offset + 5))
    user.drag_mouse((offset + 1, offset + 1), (offset + 1, offset + 3), button=RIGHT_BUTTON)
    assert user.cells == line - {(offset, offset + 2), (offset + 1, offset + 2)}
    user.press_keys("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert user.cells == {(offset, offset)}
    user.press_keys("Ctrl+Shift+Z")
    assert user.cells == line | {(offset, offset)}


def test_stroke_applies_while_running(open_window):
    user = open_window("block")
    user.press_keys("Return")
    user.drag_mouse((8, 8), (9, 8), (9, 9), (8, 9))
    stroke_generation = user.simulation.generation
    user.wait_until(lambda: user.simulation.generation > stroke_generation + 2)
    assert user.cells == parse_cells("OO OO") | parse_cells("OO OO", 8, 8)


def test_zoomed_out_view_shades_by_density_and_drag_pans(open_window):
    dense_soup = Pattern.soup(512, 512, 0.5, seed=1)
    sparse_soup = Pattern.soup(512, 512, 0.2, seed=1)
    user = open_window(
        Simulation(
            dense_soup | sparse_soup.translate(1024, 0) | Pattern(translate_cells(GLIDER, 6000, 0))
        )
    )
    lightness_values = [user.get_cell_colour((x, 0)).lightness() for x in (0, 1024, 6000, 3000)]
    assert lightness_values == sorted(set(lightness_values), reverse=True)
    assert lightness_values[2] > lightness_values[3] + 50
    initial_camera = user.canvas.camera
    user.drag_mouse(QPoint(50, 50), QPoint(60, 50))
    assert (user.canvas.camera, user.snapshot.undo_label) == (initial_camera.pan_by(-10, 0), None)


def test_change_colouring_shows_births_and_deaths(open_window):
    user = open_window("blinker")
    user.press_keys("B", "Space")
    user.wait_for_generation(1)
    theme = user.canvas.theme
    colours = [user.get_cell_colour(cell).name() for cell in ((1, -1), (1, 0), (0, 0), (0, 1))]
    assert colours == [
        theme.birth_colour,
        theme.cell_colour,
        theme.death_colour,
        theme.board_colour,
    ]


def test_selection_is_created_resized_moved_and_shrunk(open_window, offset):
    user = open_window(translate_cells(L_TETROMINO | {(9, 9)}, offset, offset))

    def offset_cell(x, y):
        return offset + x, offset + y

    user.press_keys("F4")
    user.drag_mouse(offset_cell(3, 3), offset_cell(-2, -1))
    assert user.snapshot.selection == (*offset_cell(-2, -1), 6, 5)
    user.drag_mouse(user.get_cell_position(offset_cell(3, 1)) + QPoint(8, 0), offset_cell(5, 8))
    assert user.snapshot.selection == (*offset_cell(-2, -1), 8, 5)
    user.drag_mouse(offset_cell(1, 1), offset_cell(4, -2), release=False)
    assert (
        user.get_cell_colour(offset_cell(3, -3)).lightness()
        > 200
        > user.get_cell_colour(offset_cell(0, 2)).lightness()
    )
    user.press_keys("Esc")
    user.drag_mouse(offset_cell(1, 1), offset_cell(4, -2))
    assert user.cells == translate_cells(L_TETROMINO, *offset_cell(3, -3)) | {offset_cell(9, 9)}
    user.press_keys("S")
    assert user.snapshot.selection == (*offset_cell(3, -3), 2, 3)
    user.click_cell(offset_cell(7, 1), modifier=SHIFT_MODIFIER)
    assert user.snapshot.selection == (*offset_cell(3, -3), 5, 5)
    user.click_cell(offset_cell(-5, 5))
    assert user.snapshot.selection is None
    user.press_keys("Ctrl+Z")
    assert (user.cells, user.snapshot.selection) == (
        translate_cells(L_TETROMINO | {(9, 9)}, offset, offset),
        (*offset_cell(-2, -1), 8, 5),
    )


@pytest.mark.parametrize(
    ("key", "expected"),
    {
        "X": parse_cells(".O .O OO") | {(9, 9)},
        "Y": parse_cells("OO O. O.") | {(9, 9)},
        ">": parse_cells("OOO O..") | {(9, 9)},
        "<": parse_cells("..O OOO") | {(9, 9)},
        "Shift+Up": translate_cells(L_TETROMINO, 0, -1) | {(9, 9)},
        "Del": {(9, 9)},
        "Shift+Del": L_TETROMINO,
        "Ctrl+Space": parse_cells("OO. .OO", -1, 1) | {(9, 9)},
    }.items(),
)
def test_shortcuts_transform_selection(open_window, key, expected, offset):
    user = open_window(translate_cells(L_TETROMINO | {(9, 9)}, offset, -offset))
    user.press_keys("F4")
    user.drag_mouse((offset, -offset), (offset + 1, 2 - offset))
    user.press_keys(key)
    assert (user.cells, user.simulation.generation) == (
        translate_cells(expected, offset, -offset),
        0,
    )


def test_random_fill_applies_to_view_and_selection(open_window):
    user = open_window(set())
    user.press_keys("Ctrl+5")
    user.submit_form("30 x 20", "25%", "7")
    assert user.simulation.pattern == Pattern.soup(30, 20, 0.25, seed=7)
    user.press_keys("Ctrl+A", "Ctrl+5")
    user.submit_form("1", "7")
    assert user.simulation.population == 600


def test_clipboard_reads_and_writes_rle(open_window, offset):
    user = open_window(translate_cells(GLIDER, offset, offset))
    user.press_keys("F4")
    user.drag_mouse((offset - 1, offset), (offset + 2, offset + 3))
    user.press_keys("Ctrl+X")
    user.wait_until(QApplication.clipboard().text)
    assert QApplication.clipboard().text() == "x = 4, y = 4, rule = B3/S23\n2bo$3bo$b3o!\n"
    assert user.cells == set()
    user.press_keys("Ctrl+V")
    user.click_cell((offset + 1, offset + 2))
    assert user.cells == translate_cells(GLIDER, offset, offset)

    QApplication.clipboard().setText("Try this:\r\n  x = 3, y = 1, rule = Life\r\n  3o!")
    user.press_keys("Ctrl+V")
    user.click_cell((offset - 5, offset))
    assert user.cells == translate_cells(GLIDER | parse_cells("OOO", -6), offset, offset)
    QApplication.clipboard().setText("<b>hello</b>")
    user.press_keys("Ctrl+V")
    assert "'<b>hello</b>'" in user.notification_text
    assert user.snapshot.floating_clip is None


def test_floating_paste_is_transformable_until_committed(open_window):
    user = open_window(set())
    QApplication.clipboard().setText("bo$2bo$3o!")
    user.press_keys("Ctrl+V", "X", *["Ctrl+Space"] * 4, ">", "<")
    assert user.cells == set()
    user.click_cell((0, 0), modifier=SHIFT_MODIFIER)
    flipped_cells = parse_cells(".O. O.. OOO")
    assert user.cells == translate_cells(flipped_cells, *user.simulation.pattern.bounds[:2])
    user.press_keys("Esc")
    assert (user.snapshot.floating_clip, user.simulation.population) == (None, 5)
    user.press_keys("Ctrl+V", "Esc")
    assert user.snapshot.floating_clip is None


@pytest.mark.parametrize(("press_count", "expected"), [(0, "OOO"), (1, ".OO"), (2, "O.O")])
def test_paste_mode_determines_cell_combination(open_window, press_count, expected):
    user = open_window(parse_cells("OO."))
    QApplication.clipboard().setText("obo!")
    user.press_keys(*["Shift+M"] * press_count, "Ctrl+V")
    user.click_cell((1, 0))
    assert user.cells == parse_cells(expected)


def test_half_of_huge_pattern_is_cut_rotated_and_pasted(open_window):
    spacefiller = load("spacefiller").advance(2**60)
    user = open_window(spacefiller)
    x, y, width, height = spacefiller.pattern.bounds
    user.press_keys("F4")
    user.drag_mouse(
        user.get_cell_position((x, y)) - QPoint(9, 9),
        user.get_cell_position((0, y + height)) + QPoint(0, 9),
    )
    cut_population = spacefiller.pattern.crop(user.snapshot.selection).population
    assert cut_population == pytest.approx(spacefiller.population / 2, rel=0.02)
    user.press_keys("Ctrl+X", "Ctrl+V", ">", "[", "[")
    assert user.simulation.population == spacefiller.population - cut_population
    user.click_cell((-2 * width, 0))
    assert user.simulation.population == spacefiller.population


def test_nudged_selection_does_not_erase_overlapped_cells(open_window):
    block = parse_cells("OO OO", 5, 0)
    user = open_window(GLIDER | block)
    user.press_keys("F4")
    user.drag_mouse((0, 0), (2, 2))
    user.press_keys(*["Shift+Right"] * 5)
    assert "floats" in user.window.notifications.progress_banner.label.text()
    user.press_keys(*["Shift+Left"] * 5)
    assert user.cells == GLIDER | block
    user.press_keys("Esc")
    assert (user.snapshot.floating_selection, user.snapshot.selection) == (None, (0, 0, 3, 3))


def test_mouse_wheel_reported_as_touchpad_zooms(open_window):
    user = open_window("glider")
    initial_zoom = user.canvas.camera.zoom
    position = QPointF(99, 99)
    device_class = QPointingDevice
    device_properties = (
        device_class.DeviceType.TouchPad,
        device_class.PointerType.Finger,
        device_class.Capability.Scroll,
    )
    device = device_class("mouse", 9, *device_properties, 1, 3)
    input_state = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    scroll_arguments = (
        Qt.ScrollPhase.NoScrollPhase,
        False,
        Qt.MouseEventSource.MouseEventNotSynthesized,
        device,
    )
    event = QWheelEvent(
        position, position, QPoint(), QPoint(0, 120), *input_state, *scroll_arguments
    )
    QApplication.sendEvent(user.canvas.viewport(), event)
    assert user.canvas.camera.zoom == initial_zoom + 1


@pytest.mark.parametrize("key", [Qt.Key.Key_Return, Qt.Key.Key_Tab])
def test_text_field_overrides_run_shortcuts(open_window, key):
    user = open_window("glider")
    user.window.dock_manager.pattern_panel.name_field.setFocus()
    override_event = QKeyEvent(QEvent.Type.ShortcutOverride, key, Qt.KeyboardModifier.NoModifier)
    override_event.ignore()
    QApplication.sendEvent(user.window.dock_manager.pattern_panel.name_field, override_event)
    assert override_event.isAccepted()


def test_click_on_just_hidden_banner_does_not_draw(open_window):
    user = open_window("glider")
    user.press_keys("I")
    banner = user.window.notifications.notification_banner
    position = banner.button.mapTo(user.window, banner.button.rect().center())
    banner.hide()
    QTest.mouseClick(user.window.windowHandle(), Qt.MouseButton.LeftButton, pos=position)
    user.wait_until_idle()
    assert user.cells == GLIDER
    user.wait_until(lambda: user.window.childAt(position) is user.canvas.viewport())
    QTest.mouseClick(user.window.windowHandle(), Qt.MouseButton.LeftButton, pos=position)
    user.wait_until(lambda: len(user.cells) == 6)
