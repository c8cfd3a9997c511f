"""Enumeration of the collisions of a ship with an object or another ship.

Two placements are the same collision if, in the last generation before the two interact, their
cells are equal up to translation and orientation.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product

from ..errors import ArgumentError, LimitError
from ..geometry import Cell
from ..kernels.arena.clusters import INTERACTION_DISTANCE
from ..objects.census import Census, census
from ..objects.lookup import resolve_apgcode
from ..objects.names import sort_by_count
from ..objects.orientation import ORIENTATIONS
from ..objects.parts import DEFAULT_MAX_PERIOD, Part, translate_to_origin
from ..objects.rule_validation import convert_to_two_state_simulation
from ..pattern import Pattern
from ..rule import Rule
from ..runtime.progress import run_checkpoint
from ..simulation import Simulation, as_simulation
from ..values.formatters import format_integer
from ..values.limits import MAX_COLLIDING_CELLS
from ..values.validation import as_list

NO_PRODUCTS = "nothing"

_MAX_CONTACTS = 10**7
_APPROACH_GENERATIONS = 4  # The minimum number of generations before the first contact.
_INTERACTION_OFFSETS = list(
    product(range(-INTERACTION_DISTANCE, INTERACTION_DISTANCE + 1), repeat=2)
)


@dataclass(frozen=True)
class Collision:
    """One collision of a ship with a target, as returned by `collide`.

    Attributes:
        ship: The cells of the ship, shortly before the collision.
        target: The cells of the target, in their original position.
        objects: The count for each apgcode in the result, as in `Census.objects`.
        generations: The number of generations from the first interaction until the pattern
            settles, or None if it does not settle.
        target_survives: True if the target ends in the same position and phase as it would have
            without the collision.
    """

    ship: Pattern = field(repr=False)
    target: Pattern = field(repr=False)
    objects: Mapping[str, int] = field(hash=False)
    generations: int | None
    target_survives: bool
    census: Census = field(repr=False, compare=False)  # Internal.

    @property
    def pattern(self) -> Pattern:
        """The initial pattern: the union of `ship` and `target`."""
        return self.ship | self.target

    def __str__(self) -> str:
        duration_text = (
            "" if self.generations is None else f" after {self.generations:,} generations"
        )
        return (
            f"{self.census}{duration_text}{'; the target survives' if self.target_survives else ''}"
        )


def collide(
    ship: Simulation | Pattern,
    target: Simulation | Pattern,
    *,
    makes: str | Iterable[str] | None = None,
) -> list[Collision]:
    """List every distinct collision of a ship with a still life, an oscillator or another ship.

    Args:
        ship: The ship. Its rule is used, unless only `target` is a `Simulation`.
        target: The periodic object to hit. If only `target` moves, the two are swapped.
        makes: Names or apgcodes of objects that must be among the products, or "nothing" to
            require that there are no products.

    Returns:
        A `Collision` for each distinct collision, in ascending order of object count.

    Raises:
        ArgumentError: If neither pattern moves, either has no period of up to 256, their rules
            differ, or `makes` is invalid.
        UnsupportedError: If the rule is not an isotropic two-state rule without B0 on the
            unbounded board, or its History or Super form.
        LimitError: If either pattern has over 2,000 cells, or their common period is too long.

    Example:
        >>> len(collide(load("glider"), load("glider")))
        71
    """
    required_products = parse_products(makes)
    ship_simulation, target_simulation = (
        convert_to_two_state_simulation(as_simulation(subject), "a collision")
        for subject in (ship, target)
    )
    rule = ship_simulation.rule if isinstance(ship, Simulation) else target_simulation.rule
    if isinstance(target, Simulation) and target_simulation.rule != rule:
        raise ArgumentError(
            f"ship and target must have the same rule, got {rule} and {target_simulation.rule}"
        )
    parts = [
        _create_periodic_part(ship_simulation.pattern, rule, "ship"),
        _create_periodic_part(target_simulation.pattern, rule, "target"),
    ]
    if not parts[0].is_ship:
        parts.reverse()
    if not parts[0].is_ship:
        raise ArgumentError("neither ship nor target moves")
    interactions = list(_find_distinct_interactions(parts[0], parts[1], rule).values())
    collisions = []
    for index, interaction in enumerate(interactions):
        run_checkpoint(index / len(interactions))
        collisions.append(_simulate_collision(*interaction, parts[1], rule))
    matching_collisions = (
        collision for collision in collisions if has_products(required_products, collision.objects)
    )
    return sorted(matching_collisions, key=_get_collision_sort_key)


def parse_products(makes: str | Iterable[str] | None) -> Counter[str] | None:
    if makes is None:
        return None
    names = [makes] if isinstance(makes, str) else as_list(makes, "makes")
    required_products = Counter(
        resolve_apgcode(name) for name in names if str(name).lower() != NO_PRODUCTS
    )
    if required_products and required_products.total() < len(names):
        raise ArgumentError(f"makes cannot combine '{NO_PRODUCTS}' with an object")
    return required_products


def has_products(required_products: Counter[str] | None, objects: Mapping[str, int]) -> bool:
    return required_products is None or (
        required_products <= Counter(objects) if required_products else not objects
    )


def _get_collision_sort_key(collision: Collision) -> tuple[object, ...]:
    objects = sort_by_count(collision.objects)
    generations = collision.generations
    return generations is None, sum(objects.values()), [*objects], generations or 0


def _create_periodic_part(pattern: Pattern, rule: Rule, argument_name: str) -> Part:
    if pattern.population > MAX_COLLIDING_CELLS:
        raise LimitError(
            f"the {argument_name} must have at most {MAX_COLLIDING_CELLS:,} cells,"
            f" got {format_integer(pattern.population)}"
        )
    part = Part.from_simulation(Simulation(pattern, rule))
    if not part.cycle:
        raise ArgumentError(
            f"the {argument_name} is not a still life, oscillator or ship of period"
            f" {DEFAULT_MAX_PERIOD} or less"
        )
    return part


def _find_contacts(ship: Part, target: Part, ship_phase: int) -> dict[Cell, list[int]]:
    """Map each lane to the generations at which `ship` is within interaction range of `target`.

    `ship` starts in `ship_phase`. In each common period it moves one step relative to `target`.
    Initial offsets that differ by an integer number of steps share a lane, and one of them is its
    key.
    """
    period = math.lcm(ship.period, target.period)
    step_x, step_y = (
        ship_distance * period // ship.period - target_distance * period // target.period
        for ship_distance, target_distance in zip(
            ship.displacement, target.displacement, strict=True
        )
    )
    if period * ship.start.population * target.start.population > _MAX_CONTACTS:
        raise LimitError(
            f"ship and target are too large to collide: their populations times their common"
            f" period of {period:,} exceed {_MAX_CONTACTS:,}"
        )
    generations_by_lane: dict[Cell, list[int]] = defaultdict(list)
    for generation in range(period if step_x or step_y else 0):
        run_checkpoint()
        cell_pairs = product(
            target.get_pattern(generation).cells(),
            ship.get_pattern(generation + ship_phase).cells(),
        )
        overlap_offsets = {(x - ship_x, y - ship_y) for (x, y), (ship_x, ship_y) in cell_pairs}
        for x, y in {
            (x + dx, y + dy) for x, y in overlap_offsets for dx, dy in _INTERACTION_OFFSETS
        }:
            step_count = (x * step_x + y * step_y) // (step_x**2 + step_y**2)
            generations_by_lane[x - step_count * step_x, y - step_count * step_y].append(
                generation + step_count * period
            )
    return generations_by_lane


def _find_distinct_interactions(
    ship: Part, target: Part, rule: Rule
) -> dict[frozenset[Pattern], tuple[Pattern, int]]:
    """Map each distinct collision to the ship's initial cells and the generations to contact."""
    interactions: dict[frozenset[Pattern], tuple[Pattern, int]] = {}
    empty_simulation = Simulation(Pattern(), rule)
    period = target.period
    for oriented_ship, ship_phase in product(
        ship.iter_orientations(), range(math.gcd(ship.period, period))
    ):
        for lane, generations in sorted(_find_contacts(oriented_ship, target, ship_phase).items()):
            run_checkpoint()
            for generation in sorted(generations):
                current_pattern = oriented_ship.get_pattern(generation + ship_phase).translate(
                    *lane
                ) | target.get_pattern(generation)
                expected_pattern = oriented_ship.get_pattern(generation + ship_phase + 1).translate(
                    *lane
                ) | target.get_pattern(generation + 1)
                if (
                    empty_simulation.replace(pattern=current_pattern).advance().pattern
                    != expected_pattern
                ):
                    period_count = (min(generations) - _APPROACH_GENERATIONS) // period
                    dx, dy = (-period_count * distance for distance in target.displacement)
                    initial_ship = oriented_ship.get_pattern(
                        period_count * period + ship_phase
                    ).translate(lane[0] + dx, lane[1] + dy)
                    shapes = frozenset(
                        translate_to_origin(orientation.transform_cells(current_pattern))
                        for orientation in ORIENTATIONS
                    )
                    interactions.setdefault(
                        shapes, (initial_ship, generation - period_count * period)
                    )
                    break
    return interactions


def _simulate_collision(
    ship: Pattern, interaction_generation: int, target: Part, rule: Rule
) -> Collision:
    result = census(Simulation(ship | target.get_pattern(0), rule))
    if result.ash is None or result.generation is None:
        return Collision(ship, target.get_pattern(0), result.objects, None, False, result)
    undisturbed_target = target.get_pattern(result.ash_after)
    surviving_objects = (
        ash_object.pattern
        for ash_object in result.ash.iter_objects()
        if not ash_object.pattern - undisturbed_target
    )
    target_survives = (
        sum(pattern.population for pattern in surviving_objects) == undisturbed_target.population
    )
    generations = max(result.generation - interaction_generation, 0)
    return Collision(
        ship, target.get_pattern(0), result.objects, generations, target_survives, result
    )
