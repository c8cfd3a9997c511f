"""The Probability dock's estimate of the expected lifetime of the board or the selection."""

from functools import partial

from PySide6.QtWidgets import QPushButton, QVBoxLayout, QWidget

from sparse_life.editor.analysis.lifetime_estimate import (
    describe_expected_lifetime,
    get_target_simulation,
)
from sparse_life.editor.model.identity_key import IdentityKey
from sparse_life.editor.snapshot import Notification, Snapshot
from sparse_life.editor.workspace.latest_task import LatestTaskRunner
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.experiments.lifetime.lifetimes import FragilityResult, compute_fragility

from ..widgets import create_label, disable_click_focus, populate_layout

_NO_OBJECT_MESSAGE = "Select an oscillator, ship or gun to see how long it lasts."


class LifetimeWidget(QWidget):
    """The lifetime estimate. It is hidden at probability 1, and is not updated during a run."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._requested_key: tuple[object, ...] = ()
        self.estimate_label = create_label(word_wrap=True)
        self.fragility_button = QPushButton("Show Where It Is Fragile")
        self.estimate_label.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        disable_click_focus(self.fragility_button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        populate_layout(layout, self.estimate_label, self.fragility_button)
        self._estimate_task_runner = LatestTaskRunner(
            workspace,
            "Estimating the lifetime",
            lambda error_message: self._show_estimate(_NO_OBJECT_MESSAGE),
        )
        self._fragility_task_runner = LatestTaskRunner(
            workspace,
            "Measuring fragility",
            lambda error_message: workspace.post_notification(
                Notification(error_message, is_error=True)
            ),
        )
        self.fragility_button.clicked.connect(self._request_fragility_map)
        workspace.snapshot_changed.connect(self._update_estimate)
        self.hide()

    def _update_estimate(self, snapshot: Snapshot) -> None:
        board = snapshot.simulation
        parameter_key = snapshot.document_token, board.chance, snapshot.selection
        if board.chance.is_deterministic or snapshot.is_running:
            self._estimate_task_runner.cancel()
            if parameter_key != self._requested_key[:-1]:
                self.hide()
            self._requested_key = *parameter_key, None
        elif (request_key := (*parameter_key, IdentityKey(board.states))) != self._requested_key:
            self._requested_key = request_key
            self.estimate_label.setEnabled(False)  # The displayed estimate is stale.
            self._estimate_task_runner.submit_task(
                partial(describe_expected_lifetime, snapshot), self._show_estimate
            )

    def _show_estimate(self, message: str) -> None:
        self.estimate_label.setText(message)
        self.estimate_label.setEnabled(True)
        self.fragility_button.setVisible(message != _NO_OBJECT_MESSAGE)
        self.show()

    def _request_fragility_map(self) -> None:
        snapshot = self._workspace.snapshot
        view = self._workspace.view

        def show_fragility(result: FragilityResult) -> None:
            if view.snapshot.simulation is snapshot.simulation:
                view.set_highlight(result.fatal, result.harmless)
                fault_summary = (
                    f"{result.fatal_faults:,} of the {result.faults:,} faults in a period are fatal"
                )
                message = (
                    f"{fault_summary}: those at pink cells. At blue cells they heal."
                    " Esc clears the marks"
                )
                self._workspace.post_notification(Notification(message, is_error=False))

        self._fragility_task_runner.submit_task(
            lambda: compute_fragility(get_target_simulation(snapshot)), show_fragility
        )
