"""Options shared by several commands, and applying them to an input file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import typer

from ..chance import DETERMINISTIC_CHANCE, TABLE_PRESETS, Chance
from ..engines import select_engine
from ..engines.protocol import SimulationParameters
from ..errors import ArgumentError, add_error_context
from ..formats.file_reader import read_file
from ..formats.options import DEFAULT_READ_OPTIONS, ReadOptions
from ..rule import Rule, parse_rule
from ..rule_change import apply_rule
from ..simulation import Simulation
from ..values.parsers import parse_probability, parse_seed
from .terminal import parse_option, print_diagnostic, show_progress, validate_option
lazy from ..formats.writer import validate_writable
lazy from ..objects.census import NOISE_IGNORED_WARNING

OptionalText = str | None


def create_option(*flags: str, metavar: str, help: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help, show_default=False)


def parse_optional_option[Value](
    flag: str, parse: Callable[[str], Value], text: str | None
) -> Value | None:
    return None if text is None else parse_option(flag, parse, text)


def create_read_options(rule_directories: list[str] | None) -> ReadOptions:
    """Return the options that search `rule_directories`, the values of `--rules`."""
    with validate_option("--rules"):
        return ReadOptions.from_directories(rule_directories or [])


def parse_rule_option(text: OptionalText, read_options: ReadOptions) -> Rule | None:
    return parse_optional_option("--rule", partial(parse_rule, options=read_options), text)


def validate_output_path(flag: str, path: str | None, validate_path: Callable[[str], None]) -> None:
    """Raise a usage error for `flag` if `validate_path` rejects `path`, before any long work."""
    if path is not None:
        with validate_option(flag), add_error_context(f"cannot write {path}"):
            validate_path(path)


def validate_csv_path(path: str) -> None:
    if not path.lower().endswith(".csv"):
        raise ArgumentError("the name must end in .csv")
    validate_writable(path)


FILE_HELP = "A path, - for stdin, a bundled pattern or an apgcode."
OUTPUT_HELP = ".rle, .mc, .cells or .lif; or .gz; or - for stdout."
RULE_HELP = "Such as B36/S23 or B3/S23:T320,320."
_TABLE_HELP = f"Probabilities such as b2=0.004,s3=0.99; or {', '.join(TABLE_PRESETS)}."
FilesArgument = Annotated[list[str], typer.Argument(metavar="FILE...", help=FILE_HELP)]
ProbabilityOption = Annotated[
    OptionalText,
    create_option("-p", "--probability", metavar="P", help="Probability of a change: 0.7 or 70%."),
]
BirthOption = Annotated[
    OptionalText, create_option("--birth", metavar="P", help="Probability of a birth.")
]
DeathOption = Annotated[
    OptionalText, create_option("--death", metavar="P", help="Probability of a death.")
]
TableOption = Annotated[OptionalText, create_option("--table", metavar="T", help=_TABLE_HELP)]
SeedOption = Annotated[
    OptionalText,
    create_option("--seed", metavar="S", help="Random seed. By default the file's, or a new one."),
]
RuleOption = Annotated[OptionalText, create_option("--rule", metavar="R", help=RULE_HELP)]
RuleDirectoriesOption = Annotated[
    list[str] | None, create_option("--rules", metavar="DIR", help="A directory of rule files.")
]
OutputOption = Annotated[
    OptionalText, create_option("-o", "--output", metavar="OUT", help=OUTPUT_HELP)
]
JobsOption = Annotated[
    int | None, create_option("--jobs", metavar="J", help="Parallel jobs. By default all cores.")
]
SchedulerOption = Annotated[
    OptionalText, create_option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]
SymmetryOption = Annotated[
    str, create_option("--symmetry", metavar="C1", help="A Catagolue symmetry: C2_4, D8_1...")
]
ProductsOption = Annotated[
    list[str] | None,
    create_option(
        "--makes", metavar="OBJECT", help="A required product: a name, an apgcode, or nothing."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="One JSON line per file.")]


@dataclass(frozen=True)
class SimulationOverrides:
    """Option values that override those of an input file. None keeps the file's value."""

    rule: Rule | None = None
    birth_probability: float | None = None
    death_probability: float | None = None
    table: str | None = None
    seed: int | None = None
    read_options: ReadOptions = DEFAULT_READ_OPTIONS

    @staticmethod
    def parse(
        rule: OptionalText,
        probability: OptionalText,
        birth: OptionalText,
        death: OptionalText,
        table: OptionalText,
        seed: OptionalText,
        read_options: ReadOptions,
    ) -> SimulationOverrides:
        common_probability = parse_optional_option("-p", parse_probability, probability)
        new_rule = parse_rule_option(rule, read_options)
        if table is not None:
            with validate_option("--table"):
                chance_table = DETERMINISTIC_CHANCE.as_table(new_rule or Rule()).with_changes(table)
                if new_rule:
                    chance_table.validate_rule(new_rule)
        return SimulationOverrides(
            new_rule,
            common_probability
            if birth is None
            else parse_option("--birth", parse_probability, birth),
            common_probability
            if death is None
            else parse_option("--death", parse_probability, death),
            table,
            parse_optional_option("--seed", parse_seed, seed),
            read_options,
        )

    def validate_engine(self, engine: str) -> None:
        """Raise a usage error if `engine` does not support these overrides, whatever the file."""
        probabilities = (
            1 if probability is None else probability
            for probability in (self.birth_probability, self.death_probability)
        )
        chance = DETERMINISTIC_CHANCE.as_table(Rule()) if self.table else Chance(*probabilities)
        with validate_option("--engine"):
            select_engine(engine, SimulationParameters(self.rule or Rule(), chance, 0))

    def read_simulation(self, file: str) -> Simulation:
        with show_progress(f"Reading {file}"):
            start, warnings, *_ = read_file(file, self.read_options.with_default_rule(self.rule))
        if self.rule is not None:
            start, rule_warnings = apply_rule(start, self.rule)
            warnings += rule_warnings
        chance = start.chance
        if (self.birth_probability, self.death_probability) != (None, None):
            if not isinstance(chance, Chance):
                chance = DETERMINISTIC_CHANCE
                warnings.append(
                    "the file's probability table was replaced by the probability given"
                )
            chance = Chance(
                chance.birth if self.birth_probability is None else self.birth_probability,
                chance.death if self.death_probability is None else self.death_probability,
            )
        if self.table is not None:
            chance = chance.as_table(start.rule).with_changes(self.table)
        for warning in warnings:
            print_diagnostic(f"{file}: warning: {warning}")
        return start.replace(chance=chance, seed=start.seed if self.seed is None else self.seed)


def remove_noise(file: str, simulation: Simulation) -> Simulation:
    """Return `simulation` made deterministic, with a warning about `file` if it was not."""
    if not simulation.chance.is_deterministic:
        print_diagnostic(f"{file}: warning: {NOISE_IGNORED_WARNING}")
    return simulation.replace(chance=DETERMINISTIC_CHANCE)
