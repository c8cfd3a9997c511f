"""Validation of a batch's arguments, and their expansion into a grid of parameter points."""

import math
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from ..chance import DETERMINISTIC_CHANCE, TABLE_PRESETS
from ..errors import (
    ArgumentError,
    LimitError,
    SparseLifeWarning,
    UnsupportedError,
    quote_text,
    quote_value,
)
from ..geometry import create_centred_box
from ..pattern import Pattern
from ..rule import Rule, as_rule
from ..rule_change import apply_rule, strip_markings
from ..rules.families.elementary import get_wolfram_number
from ..rules.random_stream import generate_seed
from ..rules.topology import Torus, create_topology
from ..simulation import Simulation, as_simulation
from ..values.formatters import format_integer
from ..values.limits import MAX_PROBABILITIES, MAX_RUNS
from ..values.validation import (
    IntegerLike,
    as_list,
    validate_generations,
    validate_integer,
    validate_probability,
    validate_seed,
    validate_size,
    validate_soup_size,
)
from .experiment import Experiment, compute_pattern_digest

TABLE_IGNORED_WARNING = (
    "the rule is run at each probability, without the pattern's probability table"
)

type BoardSize = tuple[int, int] | int
type FloatValues = Iterable[float] | float

_DEFAULT_DENSITY = 0.5
_MAX_GENERATIONS = 10**12
_MAX_POPULATION = 10**15  # Keeps every mean within the range of a float.


class ParameterPoint(NamedTuple):
    """An experiment at one probability, which produces one row of a result."""

    experiment: Experiment
    probability: float
    varied_entries: tuple[tuple[str, float], ...] = ()  # The names and values from `vary`.
    requested_probability: float | None = None  # Set if `birth` overrides it as `probability`.


def prepare_simulation(
    start: Simulation | Pattern, rule: Rule | str | None, has_density: bool
) -> Simulation:
    """Return `start` as a simulation, under `rule` if given. Warn of inputs that are ignored."""
    start = as_simulation(start)
    warning_messages = [TABLE_IGNORED_WARNING] if start.chance.is_rule_override else []
    if has_density:
        warning_messages.append("density= applies only to soups, and was ignored")
    if rule is not None:
        start, rule_warnings = apply_rule(start.replace(chance=DETERMINISTIC_CHANCE), as_rule(rule))
        warning_messages += rule_warnings
    for message in warning_messages:
        warnings.warn(message, SparseLifeWarning, stacklevel=3)
    return start


def apply_torus_topology(start: Simulation, size: BoardSize) -> Simulation:
    return apply_rule(
        start, start.rule.with_topology(create_topology(Torus, *validate_size(size, "the torus")))
    )[0]


def _emit_warning(message: str) -> None:
    warnings.warn(message, SparseLifeWarning, stacklevel=3)


def create_experiment(
    start: Simulation | tuple[int, int] | int,
    generations: IntegerLike,
    seed: int | None,
    burn_in: IntegerLike | None,
    rule: Rule | str | None,
    density: float | None,
    *,
    allows_multiple_rings: bool = False,
    report_warning: Callable[[str], object] = _emit_warning,
) -> Experiment:
    """Validate the arguments and create an experiment.

    `start` is a simulation, or a torus size for soups. `rule` and `density` apply only to soups.
    Under a W rule the board is reduced to one row, unless it holds soups and
    `allows_multiple_rings` is True. `report_warning` is called if a given height is ignored.
    """
    generations = validate_generations(generations)
    burn_in = generations // 2 if burn_in is None else validate_generations(burn_in)
    if not 1 <= generations <= _MAX_GENERATIONS:
        raise ArgumentError(
            f"generations must be from 1 to 10^12, got {format_integer(generations)}"
        )
    if burn_in >= generations:
        raise ArgumentError(
            f"the burn-in must be less than generations ({generations:,}),"
            f" got {format_integer(burn_in)}"
        )
    density = _DEFAULT_DENSITY if density is None else validate_probability(density, "density")
    seed = generate_seed() if seed is None else validate_seed(seed)
    if isinstance(start, Simulation):
        if start.population > _MAX_POPULATION:
            raise LimitError(
                "the pattern has too many cells to be run one generation at a time:"
                " the limit is 10^15"
            )
        start = strip_markings(start)
        if _is_one_dimensional(start.rule):
            start = _move_to_single_ring(start)
        return Experiment(
            start, start.rule, density, generations, burn_in, seed, compute_pattern_digest(start)
        )

    width, height = validate_soup_size(*validate_size(start, "the torus"))
    rule = Rule() if rule is None else as_rule(rule)
    if rule.topology.is_bounded and rule.topology.box != create_centred_box(width, height):
        raise ArgumentError(f"the size {width}x{height} differs from the board size of {rule}")
    rule = rule if rule.topology.is_bounded else rule.with_topology(Torus(width, height))
    if _is_one_dimensional(rule):
        rule = _convert_to_ring_rule(rule)
        if height > 1 and not (allows_multiple_rings and get_wolfram_number(rule.transition)):
            rule = _reduce_to_one_row(rule)
            if len(as_list(start, "the torus")) > 1:
                message = (
                    f"under a W rule a run is one ring: using {width}x1 instead of {width}x{height}"
                )
                report_warning(message)
    empty_simulation = strip_markings(Simulation(Pattern(), rule))
    digest = compute_pattern_digest(empty_simulation) if rule.transition.file_text else ""
    return Experiment(None, empty_simulation.rule, density, generations, burn_in, seed, digest)


def _is_one_dimensional(rule: Rule) -> bool:
    return rule.to_ring_form() is not rule or get_wolfram_number(rule.transition) is not None


def _reduce_to_one_row(rule: Rule) -> Rule:
    return rule.with_topology(replace(rule.topology, height=1))


def _move_to_single_ring(start: Simulation) -> Simulation:
    """Return `start` with its W rule in ring form, on a board of one row if it is bounded."""
    rule = _convert_to_ring_rule(start.rule)
    _, y, _, row_count = start.bounds or (0, 0, 0, 0)
    if row_count > 1:
        raise UnsupportedError(
            f"under a W rule a run is one ring, so the pattern must have 1 row, got {row_count:,}"
        )
    if not rule.topology.width or rule.topology.height == 1:
        return start.replace(rule=rule)
    return start.replace(pattern=start.pattern.translate(0, -y), rule=_reduce_to_one_row(rule))


def _convert_to_ring_rule(rule: Rule) -> Rule:
    if rule.topology.has_twist_or_shift and rule.topology.height > 1:
        raise UnsupportedError(f"an experiment with a W rule needs a torus or a plane, got {rule}")
    ring_rule = rule.to_ring_form()
    if ring_rule is not rule and ring_rule.transition.has_b0:
        raise UnsupportedError(
            f"an experiment needs an even W rule, got {rule}, which has B0; step_arrays can run it"
        )
    return ring_rule


def create_experiments(
    starts: Iterable[Simulation | BoardSize],
    generations: IntegerLike,
    seed: int | None,
    burn_in: IntegerLike | None,
    rule: Rule | str | None,
    density: FloatValues | None,
) -> list[Experiment]:
    """Create an experiment for each combination of `starts` and `density`, with one seed."""
    seed = generate_seed() if seed is None else seed
    densities = [None] if density is None else validate_probabilities(density, "density")
    pairs = product(starts, densities)
    return [
        create_experiment(start, generations, seed, burn_in, rule, soup_density)
        for start, soup_density in pairs
    ]


def validate_run_count(runs: IntegerLike, point_count: int) -> int:
    runs = validate_integer(runs, "runs")
    if not 1 <= (total_count := runs * point_count) <= MAX_RUNS:
        raise ArgumentError(
            f"the total number of runs must be from 1 to {MAX_RUNS:,},"
            f" got {format_integer(total_count)}"
        )
    return runs


def validate_probabilities(numbers: FloatValues, argument_name: str) -> list[float]:
    return sorted(
        {validate_probability(value, argument_name) for value in as_list(numbers, argument_name)}
    )


def build_parameter_grid(
    experiments: Iterable[Experiment],
    probabilities: FloatValues,
    births: FloatValues | None = None,
    deaths: FloatValues | None = None,
    table: str = "",
    vary: Mapping[str, FloatValues] | None = None,
) -> list[ParameterPoint]:
    """Return a point for each distinct combination of `experiments` and the probabilities.

    `births` and `deaths` override `probabilities` for births or for deaths. `table` has fixed
    changes to the probability table, such as "b2=0.004", and `vary` maps entries of that table to
    lists of values.
    """
    if not isinstance(table, str):
        raise ArgumentError(f"table must be a string such as 'b2=0.004', got {quote_value(table)}")
    if not isinstance(vary, Mapping | None):
        raise ArgumentError(
            f"vary must be a dict of table entries to lists, got {quote_value(vary)}"
        )
    validate_values = partial(validate_probabilities, argument_name="a probability")
    probability_axis = validate_values(probabilities)
    override_axes = [
        [None] if values is None else validate_values(values) for values in (births, deaths)
    ]
    entry_axes = [
        [(_validate_entry_name(name), value) for value in validate_values(values)]
        for name, values in (vary or {}).items()
    ]
    validate_distinct_entries(vary or ())
    if births is not None and deaths is not None and probability_axis != [1]:
        raise ArgumentError("probabilities have no effect if both birth and death are given")
    axes: list[Sequence[Any]] = [list(experiments), probability_axis, *override_axes, *entry_axes]
    if not 1 <= (combination_count := math.prod(map(len, axes))) <= MAX_PROBABILITIES:
        raise (LimitError if combination_count else ArgumentError)(
            f"a sweep takes from 1 to {MAX_PROBABILITIES:,} combinations, got {combination_count:,}"
        )
    points: dict[object, ParameterPoint] = {}
    normalised_table = "".join(table.lower().split())
    for experiment, probability, birth, death, *varied_entries in product(*axes):
        birth = probability if birth is None else birth
        death = probability if death is None else death
        table_changes = [
            TABLE_PRESETS.get(normalised_table, normalised_table),
            *(f"{name}={value!r}" for name, value in varied_entries),
        ]
        point_experiment = replace(
            experiment,
            death=None if death == birth else death,
            table=",".join(filter(None, table_changes)),
        )
        point_experiment.create_chance(birth).validate_rule(point_experiment.rule)
        requested_probability = None if birth == probability else probability
        point = ParameterPoint(
            point_experiment, birth, tuple(varied_entries), requested_probability
        )
        points.setdefault((*point_experiment.parameters.items(), birth), point)
    return list(points.values())


def validate_distinct_entries(entries: Iterable[str]) -> None:
    names = [_validate_entry_name(name) for name in entries]
    if len(set(names)) < len(names):
        raise ArgumentError(f"a table entry is varied twice, in {', '.join(names)}: give one list")


def _validate_entry_name(name: object) -> str:
    if not re.fullmatch(r"[bs][0-8~]", str(name).lower()):
        raise ArgumentError(f"{quote_text(str(name))} is not a table entry such as b2 or s3")
    return str(name).lower()
