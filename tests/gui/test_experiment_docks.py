"""The probability table, the Lab dock, identification and export."""

import numpy as np
from helpers import GLIDER, parse_cells
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sparse_life import Chance, Pattern, Simulation, ensemble, sweep

LEFT_BUTTON = Qt.MouseButton.LeftButton


def show_tab(tab_widget, index):
    QTest.mouseClick(
        tab_widget.tabBar(), LEFT_BUTTON, pos=tab_widget.tabBar().tabRect(index).center()
    )


def test_probability_table_accepts_entries_presets_and_reset(open_window):
    user = open_window("block")
    show_tab(user.window.dock_manager.probability_panel.tab_widget, 1)
    table = user.window.dock_manager.probability_panel.table_panel

    def type_entry(row, column, text):
        position = table.table_widget.visualItemRect(table.table_widget.item(row, column)).center()
        QTest.mouseClick(table.table_widget.viewport(), LEFT_BUTTON, pos=position)
        QTest.keyClick(table.table_widget, text[0])
        user.type_text(table.table_widget.focusWidget(), text)
        user.wait_until_idle()

    type_entry(2, 0, "0.004")
    assert user.simulation.chance.birth[:4] == (0, 0, 0.004, 1)
    assert table.preset_combo.currentText().startswith("Sparks")
    assert not user.window.dock_manager.probability_panel.birth_row.slider.isEnabled()
    type_entry(0, 0, "1%")
    assert "use a bounded board" in user.notification_text
    assert table.table_widget.item(0, 0).text() == "0%"
    QTest.keyClick(table.preset_combo, Qt.Key.Key_Up)
    user.wait_until_idle()
    assert user.simulation.chance == Chance(1, 1)


def click_plot(user, panel, x, y):
    view = panel.plot.plot_widget
    position = view.mapFromScene(view.getViewBox().mapViewToScene(QPointF(x, y)))
    QTest.mouseClick(view.viewport(), LEFT_BUTTON, pos=position)
    user.wait_until(lambda: len(user.workspace.tabs) == 2)


def run_experiment(user, panel, *texts):
    user.window.dock_manager.lab_panel.setCurrentWidget(panel)
    fields = (
        panel.torus_size_field,
        *panel.probability_fields.values(),
        panel.generations_field,
        panel.runs_field,
        panel.seed_field,
    )
    for field, text in zip(fields, texts, strict=True):
        user.type_text(field, text, enter=False)
    user.click_widget(panel.start_button)
    user.wait_until(lambda: not panel.is_running and panel.summary_label.text())


def test_sweep_under_elementary_rule_reports_one_row_torus(open_window):
    user = open_window(Simulation(Pattern([(0, 0)]), "W50"))
    panel = user.window.dock_manager.lab_panel.sweep_panel
    run_experiment(user, panel, "64 x 64", "0.55, 0.7", "500", "10", "1")
    assert "64x1 instead of 64x64" in user.notification_text
    assert panel.result == sweep((64, 1), [0.55, 0.7], 500, 10, rule="W50", seed=1)


def test_phase_diagram_click_opens_matching_run(open_window):
    user = open_window()
    panel = user.window.dock_manager.lab_panel.phase_diagram_panel
    run_experiment(user, panel, "16x16", "0.2, 0.9", "0.5 to 0.7 by 0.1", "50", "2", "5")
    click_plot(user, panel, 1.5, 0.5)
    assert user.simulation.chance == Chance(0.9, 0.5)
    assert (
        user.simulation.states
        == sweep(16, 1, 50, 1, birth=0.9, death=0.5, seed=5).simulation(0).states
    )


def test_decay_plot_click_opens_matching_run(open_window):
    user = open_window()
    panel = user.window.dock_manager.lab_panel.decay_panel
    run_experiment(user, panel, "64x64", "0.7, 0.99", "300", "2", "5")
    expected = ensemble(64, [0.7, 0.99], 300, 2, seed=5)
    assert np.array_equal(panel.result.activity, expected.activity)
    click_plot(user, panel, np.log10(251), np.log10(expected.activity[1, -2]))
    assert user.simulation.chance == Chance(0.99, 0.99)


def test_occupancy_map_exports_npy_csv_and_png(open_window, tmp_path):
    user = open_window(Simulation(Pattern(GLIDER), chance=0.9, seed=1))
    panel = user.window.dock_manager.lab_panel.occupancy_panel
    user.window.dock_manager.lab_panel.setCurrentWidget(panel)
    user.type_text(panel.generations_field, "4")
    user.wait_until(lambda: not panel.is_running)
    for name in "a.npy", "a.csv", "a.png":
        user.click_widget(panel.export_button)
        user.choose_file(tmp_path / name)
    occupancy = np.load(tmp_path / "a.npy")
    assert np.array_equal(occupancy, user.canvas.occupancy_map.to_array())
    assert len((tmp_path / "a.csv").read_text().splitlines()) == np.count_nonzero(occupancy) + 1
    with Image.open(tmp_path / "a.png") as image:
        assert image.size == (16 * occupancy.shape[1], 16 * occupancy.shape[0])


def test_sweep_runs_in_background_and_is_plotted_and_saved(open_window, tmp_path):
    user = open_window("glider")
    panel = user.window.dock_manager.lab_panel.sweep_panel
    user.window.dock_manager.show_dock("Lab")
    fields = (
        panel.torus_size_field,
        panel.probability_fields["probabilities"],
        panel.generations_field,
        panel.runs_field,
        panel.seed_field,
    )
    for field, text in zip(fields, ("32x32", "0.5,0.7", "1e12", "3", "5"), strict=True):
        user.type_text(field, text, enter=False)
    user.click_widget(panel.start_button)
    user.press_keys("Space")
    user.wait_for_generation(1)
    assert panel.is_running
    user.click_widget(panel.start_button)
    user.type_text(panel.generations_field, "200")
    user.wait_until(lambda: not panel.is_running and panel.curve)
    expected = sweep((32, 32), [0.5, 0.7], 200, 3, seed=5)
    assert np.array_equal(panel.curve.getData(), [expected.probability, expected.density])
    user.click_widget(panel.save_button)
    user.choose_file(tmp_path / "out")
    assert (tmp_path / "out.csv").read_text() == expected.to_csv(source="soup")
    user.type_text(panel.runs_field, "0")
    user.wait_until(lambda: "runs" in panel.error_label.text())


def test_interrupted_sweep_resumes_after_restart(open_window):
    user = open_window("glider")
    panel = user.window.dock_manager.lab_panel.sweep_panel
    user.window.dock_manager.show_dock("Lab")
    user.type_text(panel.probability_fields["probabilities"], "0.5", enter=False)
    user.type_text(panel.runs_field, "100,000")
    user.wait_until(lambda: panel.result and panel.result.runs[0] >= 10)
    completed_run_count = panel.result.runs[0]
    user.window.close()
    panel = (user := open_window("block")).window.dock_manager.lab_panel.sweep_panel
    user.window.dock_manager.show_dock("Lab")
    displayed_run_counts = []
    original_show_result = panel.show_result
    panel.show_result = lambda result: (
        displayed_run_counts.append(result.runs[0]),
        original_show_result(result),
    )
    user.click_widget(panel.start_button)
    user.wait_until(lambda: displayed_run_counts)
    assert displayed_run_counts[0] > completed_run_count


def test_table_presets_extend_and_restore_slider_values(open_window):
    user = open_window(Simulation(Pattern(parse_cells("OO OO")), chance=0.9))
    preset_combo = user.window.dock_manager.probability_panel.table_panel.preset_combo
    show_tab(user.window.dock_manager.probability_panel.tab_widget, 1)
    for key in Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Up:
        QTest.keyClick(preset_combo, key)
        user.wait_until_idle()
    assert user.simulation.chance.birth[2:4] == (0.004, 0.9)
    QTest.keyClick(preset_combo, Qt.Key.Key_Up)
    user.wait_until_idle()
    assert user.simulation.chance == Chance(0.9, 0.9)


def test_occupancy_map_is_displayed_until_board_changes(open_window):
    user = open_window(Simulation(Pattern(parse_cells("OOO"))))
    panel = user.window.dock_manager.lab_panel.occupancy_panel
    user.window.dock_manager.show_dock("Lab")
    show_tab(user.window.dock_manager.lab_panel, 1)
    user.click_widget(panel.start_button)
    assert "lower the probability" in panel.error_label.text()
    user.type_text(user.window.dock_manager.probability_panel.birth_row.value_field, "0.2")
    user.type_text(panel.generations_field, "1")
    user.wait_until(lambda: not panel.is_running)
    lightness_values = [
        user.get_cell_colour(cell).lightness() for cell in ((1, 0), (0, 0), (1, 1), (0, 1))
    ]
    assert lightness_values == sorted(set(lightness_values), reverse=True)
    QTest.mouseMove(user.canvas.viewport(), user.get_cell_position((1, 0)))
    assert user.window.status_bar.cell_label.text().endswith("100.0%")
    user.click_cell((5, 5))
    assert user.canvas.occupancy_map is None


def test_identify_applies_to_selection(open_window):
    user = open_window(GLIDER | parse_cells("OO OO", 9, 0))
    user.press_keys("F4")
    user.drag_mouse((-1, -1), (4, 4))
    user.press_keys("I")
    assert user.notification_text.startswith(
        "The selection: spaceship, period 4, moving (1, 1), c/4 diagonal; glider"
    )


def test_gif_export_writes_one_frame_per_generation(open_window, tmp_path):
    user = open_window("glider")
    user.press_keys("Ctrl+Shift+E")
    dialog = QApplication.activeModalWidget()
    user.type_text(dialog.input_widgets[1], "7")
    user.wait_until(lambda: QApplication.activeModalWidget() not in (None, dialog))
    user.choose_file(tmp_path / "run")
    with Image.open(tmp_path / "run.gif") as image:
        assert image.n_frames == 8


def test_gif_export_applies_later_probability_changes(open_window, tmp_path):
    user = open_window("blinker")
    user.press_keys("Space", "Space", "Space")
    user.wait_for_generation(3)
    user.type_text(user.window.dock_manager.probability_panel.birth_row.value_field, "0")
    user.press_keys("Shift+Space", "Shift+Space", "Shift+Space")
    user.wait_for_generation(0)
    user.press_keys("Ctrl+Shift+E")
    user.submit_form("99x99", "20", "1")
    user.wait_until(QApplication.activeModalWidget)
    user.choose_file(tmp_path / "a.gif")
    user.wait_until((tmp_path / "a.gif").exists)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 4  # Identical frames are merged.
