"""Validation that a rule supports object analysis."""

from functools import lru_cache

from ..engines.arena import compile_arena_rule
from ..errors import UnsupportedError
from ..rule import Rule
from ..rule_change import strip_markings
from ..rules.rulestring import is_isotropic
from ..simulation import Simulation


@lru_cache(maxsize=64)
def has_apgcodes(rule: Rule) -> bool:
    """Return True if `rule` is isotropic and the arena supports it, so apgcodes are defined."""
    return compile_arena_rule(rule) is not None and is_isotropic(
        rule.transition.two_state_table or frozenset()
    )


def convert_to_two_state_simulation(
    simulation: Simulation, operation_name: str, *, allow_bounded: bool = False
) -> Simulation:
    """Return `simulation` without markings.

    Raise UnsupportedError, naming `operation_name`, unless its rule satisfies `has_apgcodes`.
    With `allow_bounded`, the rule's topology is ignored.
    """
    unmarked_simulation = strip_markings(simulation)
    rule = unmarked_simulation.rule
    if not has_apgcodes(rule.to_unbounded() if allow_bounded else rule):
        board_text = "" if allow_bounded else " on an unbounded board"
        raise UnsupportedError(
            f"{operation_name} needs an isotropic two-state rule without B0{board_text}, or its"
            f" History form without walls, got {simulation.rule}"
        )
    return unmarked_simulation
