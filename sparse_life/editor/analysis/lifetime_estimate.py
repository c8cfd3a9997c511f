"""The expected lifetime of the board or the selection, as text for the window."""

import math

from ...experiments.lifetime.lifetimes import FAULTS_METHOD, format_rounded_number, lifetime
from ...simulation import Simulation
from ..model.document import FloatingSelection
from ..snapshot import Snapshot

_RUN_COUNT = 200
_GENERATION_LIMIT = 2000


def get_target_simulation(snapshot: Snapshot) -> Simulation:
    """Return the board, restricted to the selected cells if there is a selection."""
    board = snapshot.simulation
    if not snapshot.selection:
        return board
    return board.replace(
        states=(
            snapshot.floating_selection
            or FloatingSelection.from_selection(board, snapshot.selection)
        ).clip.states
    )


def describe_expected_lifetime(snapshot: Snapshot) -> str:
    """Return a sentence that gives the expected lifetime of the selection or the board.

    Raise SparseLifeError if `lifetime` does not support the pattern.
    """
    result = lifetime(
        get_target_simulation(snapshot), runs=_RUN_COUNT, limit=_GENERATION_LIMIT, seed=0
    )
    [estimate] = result.lives
    subject = f"{'The selected' if snapshot.selection else 'This'} {result.kind}"
    if math.isfinite(estimate.mean):
        return f"{subject} should last about {format_rounded_number(estimate.mean, 2)} generations."
    if estimate.method == FAULTS_METHOD:
        return f"{subject} lasts for ever."
    return f"{subject} should last over {format_rounded_number(estimate.at_least, 1)} generations."
