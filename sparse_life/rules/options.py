"""The options of the rule parser."""

from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Self

from .files.search_path import RuleSource, create_directory_sources

# The rule sources of the running script. Its code calls `Rule`, `load` and `Simulation` without
# passing them, so `RuleOptions.from_directories` adds them. No parser reads this variable.
script_rule_sources: ContextVar[tuple[RuleSource, ...]] = ContextVar(
    "script_rule_sources", default=()
)


@dataclass(frozen=True, kw_only=True)
class RuleOptions:
    """The options for resolving a rule's name.

    Attributes:
        rule_sources: The sources to search for rule files, in order, before the default ones.
        allow_placeholder: If True, return a placeholder for an unknown or unsupported rule.
    """

    rule_sources: tuple[RuleSource, ...] = ()
    allow_placeholder: bool = False

    @classmethod
    def from_directories(cls, paths: object = ()) -> Self:
        """Return the options for a public call: search `paths`, then any running script's sources.

        Raise `ArgumentError` unless `paths` is a directory or a list of directories.
        """
        return cls(rule_sources=(*create_directory_sources(paths), *script_rule_sources.get()))

    def with_rule_source(self, source: RuleSource) -> Self:
        """Return a copy that searches `source` before all other sources."""
        return replace(self, rule_sources=(source, *self.rule_sources))
