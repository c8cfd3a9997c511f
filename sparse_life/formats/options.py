"""The options of the pattern readers."""

from dataclasses import dataclass, replace
from typing import Self

from ..rule import LIFE_RULESTRING, Rule, as_rule
from ..rules.options import RuleOptions

_LIFE_RULE = as_rule(LIFE_RULESTRING)


@dataclass(frozen=True, kw_only=True)
class ReadOptions(RuleOptions):
    """The options for reading a pattern, including those for resolving its rule.

    Attributes:
        default_rule: The rule of a pattern that specifies none.
        allow_unknown_cells: If True, `?` is read as an unknown cell. Otherwise it is an error.
    """

    default_rule: Rule = _LIFE_RULE
    allow_unknown_cells: bool = False

    def with_default_rule(self, rule: Rule | None) -> Self:
        """Return a copy whose `default_rule` is `rule` if it has over two states, or else Life.

        The topology of `rule` is never used.
        """
        default_rule = rule.to_unbounded() if rule and rule.states > 2 else _LIFE_RULE
        return replace(self, default_rule=default_rule)


DEFAULT_READ_OPTIONS = ReadOptions()
