"""Golly's rule files: a table or a tree of transitions, with colours and names for the states."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from ...errors import ParseError, UnsupportedError, replace_control_characters
from ...geometry import Cell
from ..transition import Colour, EvaluationMethod, Transition, create_gradient, get_default_colours
from .rule_table import RuleTable, parse_table
from .rule_tree import RuleTree, parse_tree

_HEADING_REGEX = re.compile(r"@(?P<name>[A-Z]+)\b(?P<trailer>.*)")
_MAX_STATE_NAME_LENGTH = 60


@dataclass(frozen=True)
class RuleFile(Transition):
    name: str
    text: str = field(repr=False)  # The full text, which saved patterns embed.
    definition: RuleTable | RuleTree = field(compare=False, repr=False)
    palette: Mapping[int, Colour] = field(compare=False, repr=False)
    names_by_state: Mapping[int, str] = field(compare=False, repr=False)

    @classmethod
    def parse(cls, text: str) -> RuleFile | None:
        """Parse `text` as a complete rule file, or return None unless it starts with `@RULE`."""
        name_match = re.match(r"\s*@RULE[ \t]+([^\s:]+)", text)
        return read_rule_file(name_match[1], text) if name_match else None

    def compute_next_state(self, state: int, neighbours: Sequence[int], generation: int) -> int:
        return self.definition.compute_next_state(state, neighbours)

    @property
    def evaluation_method(self) -> EvaluationMethod:
        return EvaluationMethod.RULE_FILE

    @property
    def file_text(self) -> str:
        return self.text

    @property
    def states(self) -> int:
        return self.definition.state_count

    @property
    def neighbour_offsets(self) -> Sequence[Cell]:
        return self.definition.offsets

    @property
    def colours(self) -> Mapping[int, Colour]:
        return self.palette

    @property
    def state_names(self) -> Mapping[int, str]:
        return self.names_by_state

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return read_rule_file, (self.name, self.text)


class NoTransitionsError(ParseError):
    """A rule file has no transitions, so it can only add colours or names to another file."""

    def __init__(self) -> None:
        super().__init__("the rule file has neither a @TABLE nor a @TREE")


@lru_cache(maxsize=16)
def read_rule_file(name: str, text: str) -> RuleFile:
    if not name.isprintable():
        raise ParseError("a rule's name cannot contain control characters")
    lines = [line.rstrip() for line in re.split(r"\r\n?|\n", replace_control_characters(text))]
    sections = _split_sections(lines)
    heading_name = next(
        (heading_name for heading_name in sections if heading_name in ("TABLE", "TREE")), None
    )
    if heading_name is None:
        raise NoTransitionsError
    definition = (
        parse_table(sections[heading_name])
        if heading_name == "TABLE"
        else parse_tree(sections[heading_name])
    )
    if definition.compute_next_state(0, [0] * len(definition.offsets)):
        raise UnsupportedError("birth with no live neighbours is not supported in a rule file")
    colours = _parse_colours(
        [line for _, line in sections.get("COLORS", [])], definition.state_count
    )
    name_matches = (
        re.fullmatch(r"([0-9]{1,3})\s+(.+)", line) for _, line in sections.get("NAMES", [])
    )
    names = {int(match[1]): match[2][:_MAX_STATE_NAME_LENGTH] for match in name_matches if match}
    text = "\n".join(lines).strip()
    # The name under which the file was found replaces any other name in its text.
    if not re.match(rf"@RULE[ \t]+{re.escape(name)}(?!\S)", text):
        text = f"@RULE {name}\n" + re.sub(r"(?m)^@RULE\b", "", text)
    return RuleFile(name, text + "\n", definition, colours, names)


def _split_sections(lines: list[str]) -> dict[str, list[tuple[int, str]]]:
    """Map each section's heading to its numbered lines, without comments.

    If a heading is repeated, the first section is used. A heading with trailing text may be part of
    the description, so it is used only if the file has no exact heading of that name.
    """
    exact_sections: dict[str, list[tuple[int, str]]] = {}
    ambiguous_sections: dict[str, list[tuple[int, str]]] = {}
    content: list[tuple[int, str]] = []
    for line_number, raw_line in enumerate(lines, 1):
        line = raw_line.partition("#")[0].strip()
        if heading_match := _HEADING_REGEX.match(line):
            content = []
            (ambiguous_sections if heading_match["trailer"] else exact_sections).setdefault(
                heading_match["name"], content
            )
        elif line:
            content.append((line_number, line))
    return exact_sections | {
        heading_name: ambiguous_sections[heading_name]
        for heading_name in ambiguous_sections
        if heading_name not in exact_sections
    }


def _parse_colours(lines: list[str], state_count: int) -> dict[int, Colour]:
    """Parse @COLORS. Each line has a state and its colour, or the endpoints of a gradient."""
    gradient_channels: list[int] = []
    explicit_colours: dict[int, Colour] = {}
    for line in lines:
        numbers_match = re.match(r"[0-9\s,]*", line)
        numbers = [
            min(int(token), 255)
            for token in re.findall(r"[0-9]{1,9}", numbers_match[0] if numbers_match else "")
        ]
        if len(numbers) >= 6:
            gradient_channels = numbers
            explicit_colours = {0: explicit_colours[0]} if 0 in explicit_colours else {}
        elif len(numbers) >= 4 and numbers[0] < state_count:
            explicit_colours[numbers[0]] = numbers[1], numbers[2], numbers[3]
    if not gradient_channels:
        return get_default_colours(state_count) | explicit_colours
    return (
        create_gradient(
            (gradient_channels[0], gradient_channels[1], gradient_channels[2]),
            (gradient_channels[3], gradient_channels[4], gradient_channels[5]),
            state_count,
        )
        | explicit_colours
    )
