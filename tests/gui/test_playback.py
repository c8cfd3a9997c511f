"""Running, jumping, stepping back, and the probability controls."""

import re
import threading

import pytest
from helpers import GLIDER, translate_cells
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sparse_life import Chance, Pattern, Simulation, load
from sparse_life.gui.docks.population import scale_plot_values
from sparse_life.quadtree.capacity_policy import MemoRetention
from sparse_life.quadtree.store import node_store
from sparse_life.runtime.memory import memory_budget

LEFT_BUTTON = Qt.MouseButton.LeftButton


@pytest.fixture
def chaotic_simulation():
    """Return a simulation for which a jump of 2^60 generations never completes."""
    return Simulation(Pattern.soup(64, 64, seed=1), "B34/S34")


def drag_slider(slider, fraction):
    """Drag the handle of `slider` from the right end to `fraction` of its width."""
    start_point = QPoint(slider.width() - 6, slider.height() // 2)
    end_point = QPoint(round(slider.width() * fraction), start_point.y())
    QTest.mousePress(slider, LEFT_BUTTON, pos=start_point)
    for point in (start_point + end_point) / 2, end_point:
        QTest.mouseMove(slider, point)
    QTest.mouseRelease(slider, LEFT_BUTTON, pos=end_point)


def test_default_pattern_runs_and_resets(open_window):
    user = open_window()
    assert user.window.windowTitle() == "Gosper glider gun - Sparse Life"
    assert all(map(user.is_drawn_alive, [(0, 4), (35, 3)]))
    user.press_keys("Return")
    user.wait_until(lambda: user.simulation.generation > 3)
    user.press_keys("Return")
    assert not user.snapshot.is_running
    assert user.simulation == load("gosper-gun").advance(user.simulation.generation)
    user.press_keys("Ctrl+R")
    assert user.simulation == load("gosper-gun")


def test_step_commands_update_status_bar(open_window):
    user = open_window("glider")
    user.press_keys("Space", "Space", "Space")
    user.wait_for_generation(3)
    user.press_keys(*"++++++", "-", "Tab")
    user.wait_for_generation(3 + 16)
    user.click_widget("next")
    user.wait_for_generation(20)
    assert user.cells == translate_cells(GLIDER, 5, 5)
    QTest.mouseMove(user.canvas.viewport(), user.get_cell_position((-2, 7)))
    status_bar = user.window.status_bar
    fields = (
        status_bar.generation_label,
        status_bar.population_label,
        status_bar.scale_label,
        user.window.speed_box,
        status_bar.cell_label,
    )
    expected = "Generation 20|Population 5|Scale 1:16|Step 2^4|x -2   y 7"
    assert "|".join(field.text() for field in fields) == expected


def test_speed_ranges_from_one_per_second_to_any_power_of_two(open_window):
    user = open_window("glider")
    user.press_keys(*"-" * 9)
    assert user.window.speed_box.text() == "Step 1 at 1/s"
    user.type_text(user.window.speed_box, "2^200")
    user.press_keys("Tab")
    user.wait_for_generation(2**200)


def test_fast_forward_doubles_step_and_restores_speed(open_window):
    user = open_window("gosper-gun")
    initial_speed_level = user.snapshot.speed_level
    user.click_widget("fast")
    user.wait_until(lambda: user.snapshot.speed_level >= 4)
    user.press_keys("Esc")
    assert (user.snapshot.is_running, user.snapshot.speed_level) == (False, initial_speed_level)
    assert user.simulation == load("gosper-gun").advance(user.simulation.generation)


def test_jump_to_huge_generation_can_be_fitted_and_plotted(open_window):
    user = open_window("spacefiller")
    user.press_keys("Ctrl+G")
    user.submit_form("soon")
    assert "not a number of generations" in QApplication.activeModalWidget().error_label.text()
    user.submit_form("2^1000")
    user.wait_for_generation(2**1000)
    user.press_keys("F")
    assert user.canvas.camera.visible_box.contains_box(user.simulation.pattern.bounds)
    assert user.is_drawn_alive((0, 0))
    panel = user.window.dock_manager.population_panel
    user.click_widget(panel.log_population_checkbox)
    user.wait_until(lambda: panel.curve and 601 < max(panel.curve.getData()[1], default=0) < 602)
    user.press_keys("Ctrl+G")
    user.submit_form("-1")
    user.wait_for_generation(2**1000 - 1)


def test_scale_plot_values_handles_huge_values_on_linear_axis():
    assert scale_plot_values([0, 25 * 10**400], is_logarithmic=False) == ([0, 250], 399)


@pytest.mark.parametrize("probability", [1, 0.9])
def test_window_responds_during_jump_and_esc_cancels_it(
    open_window, chaotic_simulation, probability
):
    user = open_window(chaotic_simulation.replace(chance=probability, seed=1))
    user.press_keys("Ctrl+G")
    user.submit_form("2^60")
    user.wait_until(lambda: user.window.notifications.progress_banner.isVisible())
    initial_zoom = user.canvas.camera.zoom
    user.press_keys("[")
    assert user.canvas.camera.zoom == initial_zoom - 1
    user.press_keys("Esc")
    assert user.snapshot.progress_status is None
    generation = user.simulation.generation
    assert user.simulation == chaotic_simulation.replace(chance=probability, seed=1).advance(
        generation, engine="tiles"
    )


def test_new_pattern_is_not_overwritten_by_pending_jump(open_window, chaotic_simulation):
    user = open_window(chaotic_simulation)
    user.press_keys("Ctrl+G")
    user.submit_form("2^60")
    user.press_keys("Ctrl+N")
    active_seeks = []
    user.workspace.submit_action(lambda editor: active_seeks.append(editor.player.active_seek))
    user.wait_until_idle()
    assert active_seeks == [None]
    assert (user.simulation.generation, user.cells, user.snapshot.progress_status) == (
        0,
        set(),
        None,
    )


def test_rendering_is_consistent_during_garbage_collection(open_window):
    user = open_window("pulsar")
    user.press_keys("+", "+", "Return")
    phases = [load("pulsar").advance(generation).pattern for generation in range(3)]
    collection_started = threading.Semaphore(0)

    def collect_garbage(editor):
        collection_started.release()
        node_store.collect_garbage(retention=MemoRetention.NONE)

    for _ in range(10):
        user.wait_until_idle()
        user.workspace.submit_action(collect_garbage)
        assert collection_started.acquire(timeout=60)
        intensities = user.canvas.camera.render_intensities(
            user.canvas.snapshot.simulation.pattern
        )[0]
        assert Pattern.from_array(intensities, *user.canvas.camera.get_cell_at(0, 0)) in phases


def test_probability_fields_accept_linked_and_independent_values(open_window):
    user = open_window("acorn")
    panel = user.window.dock_manager.probability_panel
    user.type_text(panel.birth_row.value_field, "0.906")
    assert user.simulation.chance == Chance(0.906, 0.906)
    assert (panel.death_row.value_field.text(), panel.death_row.slider.value()) == ("90.6%", 906)
    assert "Exponential jumps need 100%" in panel.hint_label.text()
    assert not user.snapshot.is_running  # The field consumed the Enter key.
    user.click_widget(panel.link_checkbox)
    user.type_text(panel.death_row.value_field, "12.345")
    assert user.simulation.chance == Chance(0.906, 0.12345)
    user.type_text(panel.birth_row.value_field, "often")
    assert "not a probability" in panel.error_label.text()
    user.type_text(panel.seed_field, str(2**64 - 1))
    assert user.simulation.seed == 2**64 - 1
    user.click_widget(panel.reseed_button)
    assert panel.seed_field.text() == str(user.simulation.seed) != str(2**64 - 1)
    user.press_keys("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert (user.simulation.chance, panel.death_row.value_field.text()) == (
        Chance(0.906, 0.906),
        "90.6%",
    )


def test_timeline_replays_run_with_probability_change_exactly(open_window):
    user = open_window(Simulation(Pattern.soup(40, 40, seed=1)))
    simulations_by_generation = {}
    user.workspace.snapshot_changed.connect(
        lambda snapshot: simulations_by_generation.update(
            {snapshot.simulation.generation: snapshot.simulation}
        )
    )
    user.press_keys("+", "Return")
    user.wait_until(lambda: user.simulation.generation > 5)
    drag_slider(user.window.dock_manager.probability_panel.birth_row.slider, 0.5)
    user.wait_until(lambda: not user.simulation.chance.is_deterministic)
    final_generation = user.simulation.generation + 10
    user.wait_until(lambda: user.simulation.generation > final_generation)
    user.press_keys("Return")
    final_generation = user.simulation.generation
    history = dict(simulations_by_generation)
    assert 0.5 < user.simulation.chance.birth < 0.7

    user.press_keys("Shift+Space")
    user.wait_for_generation(final_generation - 1)
    assert user.simulation.advance().pattern == history[final_generation].pattern
    drag_slider(user.window.timeline_bar.slider, 0)
    user.wait_for_generation(0)
    assert user.simulation == history[0]
    user.window.timeline_bar.slider.setFocus()
    for generation in range(1, final_generation + 1):
        user.press_keys("Right")
        user.wait_for_generation(generation)
        assert user.simulation.pattern == history.get(generation, user.simulation).pattern


def test_any_generation_can_be_set_as_start(open_window):
    user = open_window("glider")
    user.press_keys(*["Space"] * 4)
    user.wait_for_generation(4)
    user.press_keys("Ctrl+0", "Space")
    user.wait_for_generation(1)
    user.press_keys("Ctrl+R")
    assert (user.simulation.generation, user.cells) == (0, translate_cells(GLIDER, 1, 1))
    user.press_keys("Ctrl+Z", "Ctrl+Z", "Ctrl+Z", "Ctrl+R")
    assert user.simulation == load("glider")


def test_follow_mode_keeps_spaceship_in_view(open_window):
    user = open_window("glider")
    user.press_keys("T", *"+" * 12, "Tab")
    user.wait_for_generation(2**11)
    assert user.is_drawn_alive((513, 512))
    user.press_keys("Left")
    assert not user.window.action_registry["follow"].isChecked()


def test_pattern_panel_sets_rule_and_topology(open_window):
    user = open_window("glider")
    panel = user.window.dock_manager.pattern_panel
    QTest.keyClicks(panel.preset_combo, "High")
    user.wait_until_idle()
    QTest.keyClick(panel.topology_combo, Qt.Key.Key_Down)
    user.wait_until_idle()
    user.type_text(panel.board_size_field, "20 x 10")
    assert str(user.simulation.rule) == "B36/S23:T20,10"
    assert user.get_cell_colour((9, 4)).name() == user.canvas.theme.board_colour
    assert user.get_cell_colour((10, 4)).name() == user.canvas.theme.off_board_colour
    user.type_text(panel.board_size_field, "2 x 2")
    assert "too large for the board" in user.notification_text
    assert panel.board_size_field.text() == "20 x 10"
    user.type_text(panel.rule_field, "b2/s")
    assert (str(user.simulation.rule), panel.preset_combo.currentText()) == ("B2/S:T20,10", "Seeds")
    user.press_keys(*["Ctrl+Z"] * 4)
    assert (user.simulation, panel.rule_field.text()) == (load("glider"), "B3/S23")


def test_engine_status_shows_engine_rate_and_memory(open_window):
    user = open_window("gosper-gun")
    engine_status = user.window.engine_status
    user.press_keys("Return")
    user.wait_until(
        lambda: re.fullmatch(r"HashLife, [\d.]+ generations/s", engine_status.engine_label.text())
    )
    user.type_text(user.window.dock_manager.probability_panel.birth_row.value_field, "90%")
    user.wait_until(lambda: engine_status.engine_label.text().startswith("Tiles"))
    user.press_keys("Return")
    assert engine_status.engine_label.text() == ""
    assert re.fullmatch(r"Memory: [\d,]+ of [\d,]+ MB", engine_status.memory_button.text())


def test_memory_limit_is_set_while_running_and_persists(open_window):
    user = open_window("acorn")
    user.press_keys("Return")
    user.workspace.execute_command("memory")
    user.wait_until(QApplication.activeModalWidget().isActiveWindow)
    user.submit_form("12")
    assert "at least 64" in QApplication.activeModalWidget().error_label.text()
    user.submit_form("1 GB")
    assert user.window.engine_status.memory_button.text().endswith(" of 1,024 MB")
    user.wait_until(lambda: user.simulation.generation > 10)
    user.press_keys("Return")
    assert user.simulation == load("acorn").advance(user.simulation.generation, engine="sets")
    user.window.close()
    memory_budget.limit_bytes = 0
    assert open_window("block").window.engine_status.memory_button.text().endswith(" of 1,024 MB")
