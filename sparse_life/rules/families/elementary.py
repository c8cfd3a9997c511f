"""Wolfram's elementary rules as one-dimensional automata.

In a file, W30 draws a space-time diagram with a new row in each generation, as in Golly.
Experiments and arrays use its *ring form*, in which each row evolves in place, independently of the
other rows.
"""

import re

from ..rulestring import NEIGHBOURHOODS
from ..transition import Transition
from .two_state import TwoStateTransition

_WOLFRAM_RULE_REGEX = re.compile(r"W(\d+)")
_MIDDLE_ROW_SHIFT = 3  # The lowest bit of a neighbourhood's middle row.


def _create_ring_transition(wolfram_number: int) -> TwoStateTransition:
    return TwoStateTransition(
        frozenset(
            neighbourhood
            for neighbourhood in NEIGHBOURHOODS
            if wolfram_number >> (neighbourhood >> _MIDDLE_ROW_SHIFT & 7) & 1
        )
    )


def convert_to_ring_transition(transition: Transition) -> Transition:
    """Return the ring form of `transition` if it is a W rule, or else `transition` unchanged."""
    if not isinstance(transition, TwoStateTransition):
        return transition
    match = _WOLFRAM_RULE_REGEX.fullmatch(
        transition.given_spelling
    ) or _WOLFRAM_RULE_REGEX.fullmatch(str(transition))
    return _create_ring_transition(int(match[1])) if match else transition


def get_wolfram_number(transition: Transition) -> int | None:
    """Return the Wolfram number of a ring-form `transition` whose rulestring is a MAP, or None."""
    if not isinstance(transition, TwoStateTransition) or not str(transition).startswith("MAP"):
        return None
    wolfram_number = sum(
        1 << row for row in range(8) if row << _MIDDLE_ROW_SHIFT in transition.truth_table
    )
    return wolfram_number if transition == _create_ring_transition(wolfram_number) else None
