"""The class of the script global `board`, which docs/scripts.md documents."""

from ..formats.api import load
from ..geometry import Box
from ..pattern import Pattern, as_box
from ..rule_change import match_generation_parity
from ..simulation import Simulation, as_simulation
from ..state_conversion import convert_states
from ..states import States
from ..values.validation import IntegerLike, validate_generations
from .context import script_context


class ScriptBoard:
    """A script's read and write access to the active tab."""

    __slots__ = ()

    @property
    def simulation(self) -> Simulation:
        return script_context.universe.simulation

    @simulation.setter
    def simulation(self, simulation: Simulation) -> None:
        script_context.universe.simulation = as_simulation(simulation)

    @property
    def pattern(self) -> Pattern:
        """The live cells. Assignment preserves markings, and the states of retained cells."""
        return self.simulation.pattern

    @pattern.setter
    def pattern(self, cells: Pattern) -> None:
        old_pattern = self.pattern
        new_pattern = as_simulation(cells).pattern
        states = self.simulation.states - (old_pattern - new_pattern) | States.from_pattern(
            new_pattern - old_pattern
        )
        self.simulation = self.simulation.replace(states=states)

    @property
    def selection(self) -> Box | None:
        return script_context.active_layer.selection

    @selection.setter
    def selection(self, box: tuple[int, int, int, int] | None) -> None:
        validated_box = None if box is None else as_box(box)
        script_context.active_layer.selection = (
            validated_box
            if validated_box and validated_box.width and validated_box.height
            else None
        )

    @property
    def selected(self) -> Pattern:
        return (
            self.pattern.crop(script_context.active_layer.selection)
            if script_context.active_layer.selection
            else Pattern()
        )

    def paste(self, source: Simulation | Pattern | str, x: int = 0, y: int = 0) -> None:
        """Add `source`, a pattern or a string that `load` accepts, translated by (`x`, `y`)."""
        source_simulation = load(source) if isinstance(source, str) else as_simulation(source)
        source_simulation = match_generation_parity(source_simulation, self.simulation.generation)
        states = convert_states(
            source_simulation.states,
            source_simulation.rule.transition,
            self.simulation.rule.transition,
        )
        merged_states = self.simulation.states | states.translate(x, y)
        self.simulation = self.simulation.replace(states=merged_states)

    def advance(self, generations: IntegerLike = 1) -> None:
        if script_context.universe.get_start is None:
            script_context.record_start_state()
        script_context.universe.advance(validate_generations(generations))

    def __repr__(self) -> str:
        return f"<Board at generation {self.simulation.generation:,}: {self.pattern!r}>"
