"""Interpretation of `States` under a rule, and their conversion to another rule or board."""

from .pattern import Pattern
from .rule import Rule
from .rules.families.history import convert_to_history_state
from .rules.transition import Transition
from .states import States


def get_live_cells(states: States, transition: Transition) -> Pattern:
    return states.get_plane(0) if transition.has_markings else states.occupied


def is_complement_stored(transition: Transition, generation: int) -> bool:
    """Return True if the infinite background is alive, so that the dead cells are stored."""
    return transition.has_b0 and (generation % 2 == 1 or not transition.is_alternating)


def convert_states(
    states: States, old_transition: Transition, new_transition: Transition
) -> States:
    """Map `states` under `old_transition` to the closest states of `new_transition`."""
    if len(states.planes) <= 1:
        return states
    if old_transition.has_markings != new_transition.has_markings:
        return States.from_pattern(get_live_cells(states, old_transition))
    if states.has_only_states_below(new_transition.states):
        return states
    if new_transition.has_markings:
        return states.map_states(convert_to_history_state)
    return states.map_states(lambda state: min(state, new_transition.states - 1))


def is_on_board(states: States, rule: Rule) -> bool:
    bounds = states.bounds if rule.topology.is_bounded else None
    return bounds is None or rule.topology.clip_box(bounds) == bounds


def clip_to_board(states: States, rule: Rule) -> States:
    """Return `states` without the cells outside the board of `rule`."""
    if is_on_board(states, rule) or states.bounds is None:
        return states
    clipped_box = rule.topology.clip_box(states.bounds)
    return states.crop(clipped_box) if clipped_box else States()
