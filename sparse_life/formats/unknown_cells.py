"""Support for `?` as an unknown cell in RLE or plaintext, which only the solver accepts."""

import re
from collections.abc import Callable

from ..errors import UnsupportedError, add_line_context
from ..rule import create_rule
from ..rules.families.history import ENVELOPE_STATE, HISTORY_STATE_COUNT, create_history_transition
from ..rules.families.two_state import TwoStateTransition
from ..states import States
from .header import ReadResult
from .options import ReadOptions

UNKNOWN_STATE = ENVELOPE_STATE  # A History pattern marks its unknown cells with this state.

_CELL_LINE_REGEX = re.compile(r"^[ \t]*+[\d$.*?A-FOXbo]++(?=[ \t]*+(?:!|$))", re.MULTILINE)
_LIVE_SYMBOLS = "AO*X"  # If the text uses none of these, its live symbol is `o`.


def read_with_unknown_cells(
    text: str, read_pattern: Callable[[str], ReadResult | None], options: ReadOptions
) -> ReadResult | None:
    """Return `read_pattern(text)`, with any `?` among the cells in state `UNKNOWN_STATE`.

    The unknown cells are the difference between reading `?` as alive and reading it as dead. Raise
    `UnsupportedError` if there are any and `options.allow_unknown_cells` is False.
    """
    lines = list(_CELL_LINE_REGEX.finditer(text)) if "?" in text else []
    first_line = next((line for line in lines if "?" in line[0]), None)
    if not first_line:
        return read_pattern(text)
    cell_text = "".join(line[0] for line in lines)
    live_symbol = next((symbol for symbol in _LIVE_SYMBOLS if symbol in cell_text), "o")
    live_result = read_pattern(_replace_question_marks(text, live_symbol))
    if not live_result:
        return None
    dead_result = read_pattern(
        _replace_question_marks(text, ".")
    )  # It may be None if no cell is alive.
    known_states = dead_result.simulation.states if dead_result else States()
    unknown_cells = live_result.simulation.states.occupied - known_states.occupied
    if not unknown_cells:
        return read_pattern(text)
    if not options.allow_unknown_cells:
        with add_line_context(text.count("\n", 0, first_line.start()) + 1):
            raise UnsupportedError(
                "'?' marks an unknown cell, which only `solve` with a period accepts"
            )
    rule = live_result.simulation.rule
    if isinstance(rule.transition, TwoStateTransition):
        rule = create_rule(
            create_history_transition(rule.transition, HISTORY_STATE_COUNT), rule.topology
        )
    elif not rule.transition.has_markings:
        raise UnsupportedError(f"'?' needs a rule that has a History form, and {rule} has none")
    states = known_states | States.from_pattern(unknown_cells, UNKNOWN_STATE)
    return live_result._replace(simulation=live_result.simulation.replace(states=states, rule=rule))


def _replace_question_marks(text: str, symbol: str) -> str:
    return _CELL_LINE_REGEX.sub(lambda line: line[0].replace("?", symbol), text)
