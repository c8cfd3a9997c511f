"""Golly's canonical rulestrings, which preserve the notation of the input."""

import re

from ...rule import Rule
from ...rules.families.larger_than_life import LargerThanLifeTransition
from ...rules.families.two_state import TwoStateTransition
from ...rules.rulestring import format_map, parse_neighbourhood_suffix
from ...rules.transition import Transition

_MCELL_NOTATION_REGEX = re.compile(r"R\d+,C\d+,M([01]),S(\d+)\.\.(\d+),B(\d+)\.\.(\d+)(?:,N.+)?")
_FAMILY_SUFFIX_REGEX = re.compile(r"(History|Super|Investigator)$")


def format_rule(rule: Rule) -> str:
    transition = rule.transition
    if isinstance(transition, LargerThanLifeTransition):
        text = _format_larger_than_life(transition)
    else:
        text = _format_map_rule(transition)
    return f"{text or transition.golly_rulestring}{rule.topology}"


def _format_larger_than_life(transition: LargerThanLifeTransition) -> str:
    """Format `transition` in its input notation, MCell or HROT. Return "" if that is unknown."""
    if not transition.given_spelling:
        return ""
    state_count = transition.states if transition.states > 2 else 0
    prefix = f"R{transition.radius},C{state_count}"
    if match := _MCELL_NOTATION_REGEX.fullmatch(transition.given_spelling):
        counts = "M{},S{}..{},B{}..{}".format(*map(int, match.groups()))
        return f"{prefix},{counts},N{transition.shape}"
    return f"{prefix},{transition.format_hrot().split(',', 2)[2]}"


def _format_map_rule(transition: Transition) -> str:
    """Format `transition` in MAP notation if that was its input notation, or else return ""."""
    base_transition = getattr(transition, "base", transition)
    if not (
        isinstance(base_transition, TwoStateTransition)
        and base_transition.given_spelling.startswith("MAP")
    ):
        return ""
    is_multistate = base_transition is not transition
    text = format_map(
        base_transition.truth_table,
        parse_neighbourhood_suffix(base_transition.given_spelling),
        is_multistate,
    )
    if not is_multistate:
        return text
    suffix = _FAMILY_SUFFIX_REGEX.search(str(transition))
    return text + (suffix[0] if suffix else f"/{transition.states}")
