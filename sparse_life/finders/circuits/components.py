"""Recognition of a circuit component: its body, and the input that its pattern includes."""

from functools import lru_cache
from typing import NamedTuple

from ...errors import ArgumentError, LimitError
from ...objects.parts import DEFAULT_MAX_PERIOD, Part, union_patterns
from ...objects.recognition import convert_to_part, recognise_objects
from ...pattern import Pattern
from ...rule import Rule
from ...simulation import Simulation
from ...values.formatters import format_integer
from ...values.limits import MAX_COLLIDING_CELLS

GLIDER = Pattern([(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)])


class CircuitComponent(NamedTuple):
    """A periodic `body`, and the input `ship` or `signal` that its pattern includes, if any.

    A reflector's input is a ship. A conduit's input is an active region, such as a Herschel.
    """

    body: Part
    ship: Part | None = None
    signal: Pattern | None = None


@lru_cache(maxsize=32)
def recognise_component(pattern: Pattern, rule: Rule) -> CircuitComponent:
    """Split `pattern` into its periodic body and any input ship or signal."""
    if not 0 < pattern.population <= MAX_COLLIDING_CELLS:
        error_type = LimitError if pattern else ArgumentError
        raise error_type(
            f"a part must have from 1 to {MAX_COLLIDING_CELLS:,} cells,"
            f" got {format_integer(pattern.population)}"
        )
    part = Part.from_simulation(Simulation(pattern, rule))
    if part.cycle:
        return CircuitComponent(part)
    objects, remainder = recognise_objects(pattern, rule)
    ships = [ash_object for ash_object in objects if ash_object.is_ship]
    stationary_cells = union_patterns(
        [ash_object.pattern for ash_object in objects if not ash_object.is_ship]
    )
    for cells in (stationary_cells | remainder, stationary_cells) if ships else (stationary_cells,):
        # This rejects the blocks of a gun as its body.
        is_majority = (stationary_cells | remainder).population < 2 * cells.population
        if is_majority and (body := Part.from_simulation(Simulation(cells, rule))).cycle:
            if len(ships) == 1 and cells == stationary_cells | remainder:
                return CircuitComponent(body, ship=convert_to_part(ships[0], rule))
            return CircuitComponent(body, signal=None if ships else remainder)
    raise ArgumentError(
        f"the part is not a still life, oscillator or ship of period {DEFAULT_MAX_PERIOD} or less"
    )
