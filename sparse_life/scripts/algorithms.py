"""Golly's algorithm names, which scripts can read and set but which do not select the engine.

Setting an algorithm may change the rule, and each algorithm has a default step base.
"""

from typing import NamedTuple

from ..rule import LIFE_RULESTRING, Rule
from ..rules.families.generations import GenerationsTransition
from ..rules.families.history import HistoryTransition
from ..rules.families.investigator import InvestigatorTransition
from ..rules.families.larger_than_life import LargerThanLifeTransition
from ..rules.families.two_state import TwoStateTransition
from ..rules.families.von_neumann import VonNeumannTransition
from ..rules.files.rule_file import RuleFile


class GollyAlgorithm(NamedTuple):
    transition_types: tuple[type, ...]
    default_rule: str
    default_base: int = 8


ALGORITHMS = {
    "QuickLife": GollyAlgorithm((TwoStateTransition,), LIFE_RULESTRING, 10),
    "HashLife": GollyAlgorithm((TwoStateTransition,), LIFE_RULESTRING),
    "Generations": GollyAlgorithm((GenerationsTransition,), "12/34/3"),
    "Larger than Life": GollyAlgorithm((LargerThanLifeTransition,), "R1,C0,M0,S2..3,B3..3,NM", 10),
    "JvN": GollyAlgorithm((VonNeumannTransition,), "JvN29"),
    "Super": GollyAlgorithm((HistoryTransition, InvestigatorTransition), "LifeSuper"),
    "RuleLoader": GollyAlgorithm((RuleFile,), LIFE_RULESTRING),
}
_ALGORITHMS_WITHOUT_MACROCELL = "QuickLife", "Larger than Life"


def get_default_base(algorithm_name: str) -> int:
    return ALGORITHMS[algorithm_name].default_base


def supports_rule(algorithm_name: str, rule: Rule) -> bool:
    algorithm = ALGORITHMS[algorithm_name]
    transition = rule.transition
    if (
        algorithm_name == "HashLife" and transition.is_alternating
    ):  # B0 without survival on all neighbours
        return False
    return (
        isinstance(transition, algorithm.transition_types)
        or str(transition) == algorithm.default_rule
    )


def select_algorithm(rule: Rule, path: str = "", preferred_name: str = "QuickLife") -> str:
    """Return the first algorithm that supports `rule` and the file format of `path`.

    `preferred_name` is tried first.
    """
    candidate_names = [
        algorithm_name
        for algorithm_name in (preferred_name, *ALGORITHMS)
        if supports_rule(algorithm_name, rule)
    ]
    if path.lower().removesuffix(".gz").endswith(".mc"):
        candidate_names.sort(
            key=lambda algorithm_name: algorithm_name in _ALGORITHMS_WITHOUT_MACROCELL
        )
    return next(iter(candidate_names), "RuleLoader")
