"""Changing a board's rule, chance, seed and description."""

from ...chance import AnyChance
from ...errors import (
    UnsupportedError,
)
from ...rule import Rule, create_rule
from ...rule_change import apply_rule
from ...rules.families.history import HISTORY_STATE_COUNT, create_history_transition
from ...rules.families.two_state import TwoStateTransition
from ..editor import Editor


def set_chance(editor: Editor, chance: AnyChance, gesture: object = None) -> None:
    if chance != editor.simulation.chance:
        new_simulation = editor.simulation.replace(chance=chance)
        editor.document.record_chance_change(
            "Probability", new_simulation, gesture, editor.player.run_gesture
        )


def set_seed(editor: Editor, seed: int) -> None:
    if seed != editor.simulation.seed:
        new_simulation = editor.simulation.replace(seed=seed)
        editor.document.record_chance_change(
            "Seed", new_simulation, None, editor.player.run_gesture
        )


def set_rule(editor: Editor, rule: Rule) -> None:
    editor.selected_rule = rule
    if rule != editor.simulation.rule:
        new_simulation, warnings = apply_rule(editor.simulation, rule)
        editor.document.record_edit("Rule", new_simulation, None if warnings else editor.selection)
        for warning in warnings:
            editor.show_warning(warning)


def set_description(editor: Editor, name: str, comments: tuple[str, ...]) -> None:
    if (name, comments) != (editor.simulation.name, editor.simulation.comments):
        editor.document.set_description(name, comments)


def toggle_history_rule(editor: Editor, label: str = "History") -> None:
    """Convert a two-state rule to its History variant, or a History or Super rule to its base."""
    current = editor.simulation
    transition = editor.simulation.rule.transition
    if transition.has_markings:
        new_simulation = current.replace(rule=current.rule.to_unmarked())
    elif isinstance(transition, TwoStateTransition):
        new_simulation = current.replace(
            rule=create_rule(
                create_history_transition(transition, HISTORY_STATE_COUNT), current.rule.topology
            )
        )
    else:
        raise UnsupportedError(f"history requires a two-state rule, got {transition}")
    editor.document.record_edit(label, new_simulation, editor.selection)
