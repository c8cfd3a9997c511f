"""The registry of rule families, and the resolution of a rulestring or name to a transition."""

import re
from itertools import product

from ...errors import ParseError, SparseLifeError, UnsupportedError, escape_unprintable
from ..aliases import is_primary_alias, resolve_rule_alias
from ..files.rule_file import RuleFile
from ..files.search_path import (
    BUILT_IN_RULE_SOURCE,
    RuleSource,
    create_user_rule_source,
    find_golly_rule_sources,
    find_rule_file,
)
from ..options import RuleOptions
from ..transition import MOORE_NEIGHBOURS, Transition
from .generations import GenerationsTransition
from .history import HistoryTransition
from .investigator import InvestigatorTransition
from .larger_than_life import LargerThanLifeTransition
from .placeholder import create_placeholder_rule
from .two_state import TwoStateTransition
from .unsupported import describe_unsupported_family
from .von_neumann import VonNeumannTransition

RULE_FAMILIES: tuple[type[Transition], ...] = (
    RuleFile,
    HistoryTransition,
    InvestigatorTransition,
    VonNeumannTransition,
    GenerationsTransition,
    TwoStateTransition,
    LargerThanLifeTransition,
)


def parse_transition(text: str, options: RuleOptions) -> Transition:
    """Return the transition for `text`, which is a rulestring or a rule name.

    The order of precedence is: a rule file embedded in the pattern, rulestrings, the user's rule
    files, aliases, and Golly's rule files.
    """
    name = text.strip()
    parse_error = None
    sources = [*options.rule_sources, create_user_rule_source()]
    is_in_pattern = any(
        source.is_embedded and source.read_file(f"{name}.rule") for source in sources
    )
    if is_in_pattern and (rule_file := find_rule_file(name, [*sources, BUILT_IN_RULE_SOURCE])):
        return rule_file
    try:
        if transition := _parse_rulestring(name):
            return transition
    except SparseLifeError as error:
        parse_error = error  # A rule file's name may resemble an invalid rulestring.
    if rule_file := find_rule_file(name, [*sources, BUILT_IN_RULE_SOURCE]):
        return _find_equivalent_named_rule(rule_file) or rule_file
    if not parse_error and (transition := _parse_rulestring(resolve_rule_alias(name))):
        return transition
    if golly_rule_file := find_rule_file(name, [*sources, *find_golly_rule_sources()]):
        return golly_rule_file
    if reason := describe_unsupported_family(name if parse_error else resolve_rule_alias(name)):
        return create_placeholder_rule(name, UnsupportedError(reason), options)
    rule_error = parse_error or _create_unknown_rule_error(name, sources)
    return create_placeholder_rule(name, rule_error, options)


def _find_equivalent_named_rule(rule_file: RuleFile) -> TwoStateTransition | None:
    """Return the built-in rule with the name of `rule_file` if they are equivalent, or None.

    Golly's Life.rule is an example. The built-in rule is faster, and its objects have names.
    """
    named_transition = (
        TwoStateTransition.parse(resolve_rule_alias(rule_file.name))
        if is_primary_alias(rule_file.name)
        else None
    )
    if not named_transition or rule_file.states != 2:
        return None
    for state, *neighbours in product((0, 1), repeat=1 + len(MOORE_NEIGHBOURS)):
        state_by_offset = dict(zip(MOORE_NEIGHBOURS, neighbours, strict=True))
        file_state, named_state = (
            transition.compute_next_state(
                state, [state_by_offset[offset] for offset in transition.neighbour_offsets], 0
            )
            for transition in (rule_file, named_transition)
        )
        if file_state != named_state:
            return None
    return named_transition


def _parse_rulestring(text: str) -> Transition | None:
    return next(filter(None, (family.parse(text) for family in RULE_FAMILIES)), None)


def _create_unknown_rule_error(name: str, local_sources: list[RuleSource]) -> SparseLifeError:
    """Return `UnsupportedError` if `name` is a valid rule file name, or else `ParseError`."""
    if not re.fullmatch(r"[^\W\d][^/\\]{0,250}", name):
        return ParseError(
            "it is unknown; expected a rulestring like B3/S23, or the name of a rule file"
        )
    sources = *local_sources, *find_golly_rule_sources()
    return UnsupportedError(
        f"it is unknown, and no {escape_unprintable(name)}.rule with transitions was found in"
        f" {', '.join(source.description for source in sources)}"
    )
