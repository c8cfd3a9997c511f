"""Adaptation of a `Simulation` to another rule, its unmarked rule or another B0 parity."""

from .chance import DETERMINISTIC_CHANCE
from .errors import ArgumentError
from .rule import Rule
from .rules.families.history import WALL_STATE
from .simulation import Simulation
from .state_conversion import convert_states, is_on_board
from .states import States
from .values.formatters import format_integer


def apply_rule(simulation: Simulation, rule: Rule) -> tuple[Simulation, list[str]]:
    """Return `simulation` under `rule`, and a warning for each other change that this requires."""
    old_transition = simulation.rule.transition
    new_transition = rule.transition
    warning_messages = []
    if simulation.chance.is_rule_override and (
        new_transition.life_like_counts != old_transition.life_like_counts
        or not new_transition.life_like_counts
    ):
        simulation = simulation.replace(chance=DETERMINISTIC_CHANCE)
        warning_messages.append(
            "the probability table was removed, since it would override the new rule"
        )
    states = convert_states(simulation.states, old_transition, new_transition)
    if states is not simulation.states:
        dropped_feature = "markings" if old_transition.has_markings else "states"
        warning_messages.append(
            f"the {dropped_feature} that {new_transition} does not have were converted"
            " to its states"
        )
    if not is_on_board(states, rule) and states.bounds:
        x, y, width, height = states.bounds
        states = states.translate(-(width // 2) - x, -(height // 2) - y)
        if not is_on_board(states, rule):
            raise ArgumentError(
                f"the pattern is {format_integer(width)} by {format_integer(height)} cells,"
                f" too large for the board of {rule}"
            )
        warning_messages.append(
            f"the pattern was moved to the centre, to be on the board of {rule}"
        )
    return simulation.replace(states=states, rule=rule), warning_messages


def strip_markings(simulation: Simulation) -> Simulation:
    """Remove the markings to speed up a run, unless there are wall cells, which affect it."""
    if not simulation.rule.transition.has_markings or simulation.states.cells_in(WALL_STATE):
        return simulation
    return simulation.replace(rule=simulation.rule.to_unmarked())


def get_live_states(simulation: Simulation) -> States:
    """Return the states of `simulation` without History or Super markings."""
    has_markings = simulation.rule.transition.has_markings
    return States.from_pattern(simulation.pattern) if has_markings else simulation.states


def match_generation_parity(simulation: Simulation, generation: int) -> Simulation:
    """Advance `simulation` by one step if its B0 parity differs from that of `generation`.

    The parity matters only if the rule stores the complement in alternate generations.
    """
    if simulation.rule.transition.is_alternating and (generation - simulation.generation) % 2:
        return simulation.advance()
    return simulation
