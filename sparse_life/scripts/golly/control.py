"""Golly's functions for running a pattern, and for its rule and step."""

from operator import index

from ...errors import SparseLifeError
from ...rule import LIFE_RULESTRING, parse_rule
from ...rules.files.search_path import create_directory_source
from ...rules.options import RuleOptions
from ...state_conversion import clip_to_board
from ..algorithms import ALGORITHMS, select_algorithm, supports_rule
from ..context import script_context
from ..universe import clamp_states
from .options import get_option_value
from .rule_notation import format_rule
from .validation import (
    format_with_separator,
    parse_golly_integer,
    validate_string,
    wrap_golly_command,
)

_MAX_STEP_BASE = 2_000_000_000
_LEGACY_ALGORITHM_NAMES = {"RuleTable": "RuleLoader", "RuleTree": "RuleLoader"}


def run(generations: int) -> None:
    if (generation_count := index(generations)) > 0:
        if script_context.universe.get_start is None:
            script_context.record_start_state()
        try:
            script_context.universe.run_generations(generation_count)
        except SparseLifeError as error:
            raise RuntimeError(f"run: {error}") from None
        if script_context.is_auto_update_enabled:
            script_context.update_host()


def step() -> None:
    run(script_context.active_layer.step_size)


def setstep(exponent: int) -> None:
    script_context.active_layer.settings.exponent = max(index(exponent), _get_minimum_exponent())


def _get_minimum_exponent() -> int:
    """Return the lowest step exponent, which is the first whose delay reaches `maxdelay`.

    Exponent -1 is a delay of `mindelay`, and each lower exponent doubles the delay.
    """
    if not (minimum_delay := get_option_value("mindelay")):
        return 0
    return -1 - (max(get_option_value("maxdelay") - 1, 0) // minimum_delay).bit_length()


def getstep() -> int:
    return script_context.active_layer.settings.exponent


def setbase(base: int) -> None:
    script_context.active_layer.settings.base = min(max(index(base), 2), _MAX_STEP_BASE)


def getbase() -> int:
    return script_context.active_layer.settings.base


@wrap_golly_command
def reset() -> None:
    """Restore the starting generation, with its name, view, selection, step and algorithm."""
    if script_context.universe.get_start is None:
        return
    script_context.universe.reset()
    settings = script_context.active_layer.settings
    for layer in script_context.list_clones():
        if start_state := layer.start_state:  # None if the tab had run before the script.
            layer.name = start_state.name
            settings.algorithm = start_state.algorithm
            settings.base = start_state.base
            settings.exponent = start_state.exponent
            settings.selection = start_state.selection
            if get_option_value("restoreview"):
                layer.view.centre = start_state.centre
                layer.view.zoom = start_state.zoom
    _adapt_settings_to_rule()


@wrap_golly_command
def setgen(text: str) -> None:
    """Set the generation to `text`, or add `text` to it if that starts with + or -."""
    is_relative = validate_string(text).startswith(("+", "-"))
    base_generation = script_context.universe.generation if is_relative else 0
    script_context.universe.set_generation(max(base_generation + parse_golly_integer(text), 0))


def getgen(separator: str = "") -> str:
    generation = script_context.universe.generation
    return format_with_separator(generation, separator) if separator else str(generation)


def getpop(separator: str = "") -> str:
    population = script_context.universe.population
    return format_with_separator(population, separator) if separator else str(population)


def empty() -> int:
    return int(not script_context.universe.population)


def numstates() -> int:
    return script_context.universe.rule.states


def getwidth() -> int:
    return script_context.universe.rule.topology.width


def getheight() -> int:
    return script_context.universe.rule.topology.height


def getrule() -> str:
    return format_rule(script_context.universe.rule)


@wrap_golly_command
def setrule(text: str) -> None:
    """Set the rule to `text`. As in Golly, clip the cells to its board and clamp their states."""
    options = RuleOptions.from_directories()
    if rule_directory := script_context.directories.get("rules"):
        options = options.with_rule_source(create_directory_source(rule_directory))
    rule = parse_rule(validate_string(text) or LIFE_RULESTRING, options)
    simulation = script_context.universe.simulation
    if rule != simulation.rule or format_rule(rule) != getrule():
        states = clamp_states(clip_to_board(simulation.states, rule), rule.states)
        script_context.universe.simulation = simulation.replace(states=states, rule=rule)
    _adapt_settings_to_rule()


def _adapt_settings_to_rule() -> None:
    """Reset the colours, clip the selection, and change the algorithm if the rule requires it."""
    settings = script_context.active_layer.settings
    rule = script_context.universe.rule
    settings.colours = {}
    settings.selection = settings.selection and rule.topology.clip_box(settings.selection)
    if not supports_rule(settings.algorithm, rule):
        settings.set_algorithm(select_algorithm(rule))


def numalgos() -> int:
    return len(ALGORITHMS)


def getalgo(number: int | None = None) -> str:
    if number is not None and number not in range(len(ALGORITHMS)):
        raise RuntimeError(f"getalgo: there is no algorithm {number}")
    return (
        script_context.active_layer.settings.algorithm if number is None else [*ALGORITHMS][number]
    )


def setalgo(name: str) -> None:
    """Select the algorithm `name`, and its default rule if it does not support the current one.

    The step is reset to the algorithm's default.
    """
    name = _LEGACY_ALGORITHM_NAMES.get(name, name)
    rule = script_context.universe.rule
    if name not in ALGORITHMS:
        raise RuntimeError(f"setalgo: there is no algorithm {name!r}")
    settings = script_context.active_layer.settings
    if name == settings.algorithm:
        return
    settings.set_algorithm(name)
    settings.colours = {}
    # Golly also has History as a rule file, for which older scripts select RuleLoader.
    if not supports_rule(name, rule) and not (
        name == "RuleLoader" and rule.transition.has_markings
    ):
        default_rule = ALGORITHMS[name].default_rule
        try:
            setrule(f"{default_rule}{rule.topology}")
        except RuntimeError:  # The algorithm does not support this topology.
            setrule(default_rule)
