"""The metadata that formats share: rule, name, comments and the Sparse Life settings line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..chance import DETERMINISTIC_CHANCE, AnyChance, Chance, ChanceTable
from ..errors import (
    LimitError,
    ParseError,
    SparseLifeError,
    UnsupportedError,
    quote_text,
    replace_control_characters,
)
from ..geometry import Box
from ..pattern import Pattern
from ..rule import Rule, parse_rule
from ..rules.files.search_path import BUILT_IN_RULE_SOURCE, find_rule_file
from ..runtime.progress import iter_with_checkpoints
from ..simulation import Simulation
from ..state_conversion import clip_to_board
from ..states import States
from ..values.formatters import format_integer
from ..values.limits import MAX_COMMENT_LINES
from ..values.parsers import parse_integer, parse_probability, parse_seed
from ..values.validation import validate_generations
from .options import ReadOptions

# Golly treats any line that starts with #C as a comment. Real comments are written with a space
# after #C, so they cannot be confused with this tag.
SETTINGS_TAG = "#CSPARSELIFE"
FORMAT_VERSION = 1
RULE_TAG = "#CRULE"  # Prefixes each line of a rule file in macrocell and Life 1.06.

MULTIPLE_PATTERNS_WARNING = "there is more than one pattern: only the first was read"

_RULE_LINE_REGEX = re.compile(r"rule\s*+=\s*+([^=]*?)[\s,]*", re.IGNORECASE)
_SIZE_LINE_REGEX = re.compile(
    r"\d{1,9}[ ,;x×]{1,9}\d{1,9}|x *= *\d+[ ,]*y *= *\d+[ ,]*(?P<rule>rule *=.*)?", re.IGNORECASE
)
# `#R x y` gives a position, not a rule.
_RULE_COMMENT_REGEX = re.compile(r"#[Rr]\s++(?![-+]?\d+[\s,]+[-+]?\d+$)(.+)")
_SCRIPT_REGEX = re.compile(r"\[\[\s([^\[\]]*+)")
_CELL_COMMAND_REGEX = re.compile(r"\b(PASTE|RANDOMI[SZ]E)\b")
_MAX_LINE_LENGTH = 2000  # Golly parses the end of a much longer comment as cells.


class ReadResult(NamedTuple):
    """A simulation that was read from a file, with diagnostics."""

    simulation: Simulation
    warnings: list[str]  # Messages for the user about omitted or ambiguous content.
    is_lossless: bool = True  # True if saving `simulation` would preserve all of the file's data.
    declared_box: Box | None = None  # The box that the file declares, including dead margins.


class WriteWarnings(NamedTuple):
    """The warnings to show before a simulation is written in a format."""

    data_losses: list[str]  # Data that the format cannot store.
    compatibility_warnings: list[str]  # Content that other programs would misread.

    @property
    def messages(self) -> list[str]:
        return self.data_losses + self.compatibility_warnings


@dataclass
class Header:
    """The metadata and warnings that a reader accumulates while it parses a file."""

    options: ReadOptions
    rule: Rule = field(init=False)
    chance: AnyChance = DETERMINISTIC_CHANCE
    seed: int | None = None
    generation: int = 0
    name: str = ""
    comments: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    is_lossless: bool = True
    declared_box: Box | None = None
    has_explicit_rule: bool = False
    # The format's own rule field takes precedence over an `#R` line, even an invalid one.
    _is_rule_final: bool = False
    _rule_error: SparseLifeError | None = None

    def __post_init__(self) -> None:
        self.rule = self.options.default_rule

    def record_data_loss(self, warning: str) -> None:
        """Add `warning` about an omitted part of the file, and clear `is_lossless`."""
        self.warnings.append(warning)
        self.is_lossless = False

    def read_rule_line(self, line: str) -> bool:
        """Set the rule from a `line` such as `rule = B36/S23`. Return False for any other line."""
        match = _RULE_LINE_REGEX.fullmatch(line[:_MAX_LINE_LENGTH])
        if match:
            self.read_rule(match[1])
        return bool(match)

    def read_preamble_line(self, line: str) -> bool:
        """Return True if `line`, above the cells, gives the rule or size. Set the rule if it does.

        As in RLE, the size does not clip the cells, so it is ignored.
        """
        size_match = _SIZE_LINE_REGEX.fullmatch(line)
        return self.read_rule_line(size_match["rule"] or "" if size_match else line) or bool(
            size_match
        )

    def read_line(self, line: str) -> None:
        """Record a `#` or `!` line as the settings, the rule, the name or a comment."""
        name_match = re.match(r"#N(\s|$)|!Name:", line)
        if line.startswith(SETTINGS_TAG):
            self._read_settings(line.removeprefix(SETTINGS_TAG))
        elif line.startswith(RULE_TAG):
            pass  # `EmbeddedRules` has already extracted the rule file.
        elif (rule_match := _RULE_COMMENT_REGEX.fullmatch(line)) and not self._is_rule_final:
            try:
                self.rule = parse_rule(rule_match[1], self.options)
                self.has_explicit_rule = True
            except SparseLifeError as error:
                self._rule_error = error
                self.add_comment(line[1:])
        elif name_match and not self.name:
            self.name = line[name_match.end() :].strip()
        elif re.match(r"#O\s", line):
            self.add_comment(f"Author: {line[2:].strip()}")
        else:
            self.add_comment(re.sub(r"^(#[CcDN]( |$)|[#!] ?)", "", line))

    def add_comment(self, line: str) -> None:
        if len(self.comments) == MAX_COMMENT_LINES:
            raise LimitError(f"comments are limited to {MAX_COMMENT_LINES:,} lines")
        self.comments.append(line)

    def read_rule(self, text: str) -> None:
        self.rule = parse_rule(text, self.options)
        self.has_explicit_rule = self._is_rule_final = True

    def validate_rule(self) -> None:
        """Raise the error of an invalid `#R` line, unless another line gave a valid rule."""
        if self._rule_error and not self.has_explicit_rule:
            raise self._rule_error

    def read_generation(self, text: str) -> None:
        """Set the generation. It may be negative, as in Golly, until `build_result` is called."""
        self.generation = parse_integer(text, "the generation")
        validate_generations(abs(self.generation))

    def _clamp_generation(self) -> None:
        """Replace a negative generation with 0, or with its parity if the rule alternates."""
        if self.generation < 0:
            initial_generation = self.generation % 2 if self.rule.transition.is_alternating else 0
            self.record_data_loss(
                f"the negative generation -{format_integer(-self.generation)} was changed to"
                f" {initial_generation}"
            )
            self.generation = initial_generation

    def _read_settings(self, text: str) -> None:
        settings = dict(token.partition("=")[::2] for token in text.split())
        if (version := settings.pop("version", "")) != str(FORMAT_VERSION):
            raise UnsupportedError(
                f"the probability settings have version {quote_text(version)}, and this Sparse"
                f" Life reads version {FORMAT_VERSION}: it may need an upgrade"
            )
        if "survival" in settings:
            rows = (settings.pop(key, "").split(",") for key in ("birth", "survival"))
            self.chance = ChanceTable(*(map(parse_probability, row) for row in rows))
        else:
            self.chance = Chance(
                *(parse_probability(settings.pop(key, "1")) for key in ("birth", "death"))
            )
        self.seed = parse_seed(settings.pop("seed")) if "seed" in settings else None
        if settings:
            raise ParseError(f"unknown setting {quote_text(next(iter(settings)))}")

    def build_result(self, cells: Pattern | States) -> ReadResult:
        """Combine `cells` with the metadata. Remove cells outside the board, with a warning."""
        self.validate_rule()
        self._clamp_generation()
        states = cells if isinstance(cells, States) else States.from_pattern(cells)
        clipped_states = clip_to_board(states, self.rule)
        if clipped_states is not states:
            clipped_count = format_integer(
                states.occupied.population - clipped_states.occupied.population
            )
            self.record_data_loss(
                f"cells outside the board of {self.rule} were removed: {clipped_count}"
            )
        self._validate_script(has_cells=bool(states))
        simulation = Simulation(
            clipped_states,
            self.rule,
            chance=self.chance,
            seed=self.seed,
            generation=self.generation,
            name=self.name,
            comments=self.comments,
        )
        return ReadResult(simulation, self.warnings, self.is_lossless, self.declared_box)

    def _validate_script(self, has_cells: bool) -> None:
        """Warn if a LifeViewer script would add cells. Raise an error unless `has_cells`."""
        scripts = " ".join(_SCRIPT_REGEX.findall(" ".join([self.name, *self.comments])))
        if command_match := _CELL_COMMAND_REGEX.search(scripts):
            source_description = (
                f"LifeViewer's [[ {command_match[0]} ]], which Sparse Life does not run"
            )
            if not has_cells:
                raise UnsupportedError(f"all of its cells come from {source_description}")
            self.warnings.append(f"cells are missing that come from {source_description}")


def iter_numbered_matches(
    regex: re.Pattern[str], text: str, first_line_number: int = 1
) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield (line number, match) for each match in `text`, counting from `first_line_number`."""
    line_number = first_line_number
    scanned_index = 0
    for match in iter_with_checkpoints(regex.finditer(text)):
        line_number = line_number + text.count("\n", scanned_index, match.start())
        scanned_index = match.start()
        yield line_number, match


def _get_chance_settings(chance: AnyChance) -> dict[str, float | tuple[float, ...]]:
    """Return the probabilities by their keys in the settings line."""
    if isinstance(chance, ChanceTable):
        return {"birth": chance.birth, "survival": chance.survival}
    return {"birth": chance.birth, "death": chance.death}


def iter_header_lines(simulation: Simulation) -> Iterator[str]:
    """Yield the settings, name and comment lines that RLE and macrocell share."""
    if simulation.seed is not None:
        chance = " ".join(
            f"{key}={','.join(map(repr, np.ravel(value).tolist()))}"
            for key, value in _get_chance_settings(simulation.chance).items()
        )
        yield f"{SETTINGS_TAG} version={FORMAT_VERSION} {chance} seed={simulation.seed}"
    if not (simulation.name or simulation.comments):
        return
    name, comments = sanitise_metadata(simulation)
    if name:
        yield f"#N {name}"
    yield from (f"#C {line}".rstrip() for line in comments)


def sanitise_metadata(simulation: Simulation) -> tuple[str, list[str]]:
    """Return the name and comments, within `_MAX_LINE_LENGTH` and without control characters."""
    lines = [
        line[start : start + _MAX_LINE_LENGTH]
        for comment in simulation.comments
        for line in replace_control_characters(comment).splitlines() or [""]
        for start in range(0, len(line) or 1, _MAX_LINE_LENGTH)
    ]
    if len(lines) >= MAX_COMMENT_LINES:
        raise LimitError(f"comments are limited to {MAX_COMMENT_LINES:,} lines")
    return " ".join(replace_control_characters(simulation.name).split())[:_MAX_LINE_LENGTH], lines


def validate_two_states(format_name: str, simulation: Simulation) -> None:
    """Raise `UnsupportedError` if `simulation` has states above 1 that are not markings."""
    if len(simulation.states.planes) > 1 and not simulation.rule.transition.has_markings:
        raise UnsupportedError(f"{format_name} supports only two states: save as .rle or .mc")


def get_embedded_rule_lines(rule: Rule) -> list[str]:
    """Return the lines of the file of `rule`, or [] if it has no file or a built-in one."""
    transition = rule.transition
    if transition.file_text and transition != find_rule_file(
        str(transition), [BUILT_IN_RULE_SOURCE]
    ):
        return transition.file_text.splitlines()
    return []


def format_tagged_rule_lines(simulation: Simulation) -> list[str]:
    """Return the simulation's rule file as comment lines, which other programs skip."""
    return [f"{RULE_TAG} {line}".rstrip() for line in get_embedded_rule_lines(simulation.rule)]


def compute_write_warnings(
    format_name: str, simulation: Simulation, loses_position: bool, loses_rule: bool
) -> WriteWarnings:
    """Return warnings for the data in `simulation` that a cells-only format cannot store.

    `loses_position` and `loses_rule` are True if the format omits the position or the rule. If only
    the position or the seed of a deterministic run is lost, the cells evolve identically, so the
    result is a compatibility warning and not a data loss.
    """
    essential_losses = {
        f"rule ({simulation.rule})": loses_rule and simulation.rule != Rule(),
        "markings": len(simulation.states.planes) > 1,
        "generation": simulation.generation,
        "probability": not simulation.chance.is_deterministic,
    }
    all_losses = essential_losses | {
        "position": loses_position,
        "seed": simulation.seed is not None,
    }
    loss_names = " or ".join(
        ", ".join(name for name in all_losses if all_losses[name]).rsplit(", ", 1)
    )
    warnings = (
        [f"{format_name} cannot hold the {loss_names}; .rle and .mc can"] if loss_names else []
    )
    return (
        WriteWarnings(warnings, [])
        if any(essential_losses.values())
        else WriteWarnings([], warnings)
    )
