"""Checks for files that Golly cannot open, or runs differently."""

from ..rule import Rule
from ..rules.families.larger_than_life import LargerThanLifeTransition

_MAX_BOARD_AREA = 10**8  # Golly's limit for Larger than Life.


def can_open_macrocell(rule: Rule) -> bool:
    """Return True if one of Golly's hash-based algorithms, which read macrocell, runs `rule`."""
    return not (
        rule.transition.is_alternating or isinstance(rule.transition, LargerThanLifeTransition)
    )


def list_rule_warnings(rule: Rule) -> list[str]:
    """Return a warning if Golly would reject `rule` or run it differently, in any format."""
    transition = rule.transition
    topology = rule.topology
    if not isinstance(transition, LargerThanLifeTransition):
        return []
    if transition.has_b0 and transition.weights.min() < 0:
        return ["Golly's Larger than Life runs B0 differently if a weight is negative"]
    if topology.is_bounded and not topology.box:
        return ["Golly's Larger than Life has no board with one unbounded side"]
    if topology.width * topology.height > _MAX_BOARD_AREA:
        return [f"Golly's Larger than Life has no board of over {_MAX_BOARD_AREA:,} cells"]
    return []
