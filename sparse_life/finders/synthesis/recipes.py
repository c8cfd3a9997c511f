"""`synthesise`, which finds glider syntheses of a still life, an oscillator or a ship."""

from bisect import bisect_left
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from ...errors import ArgumentError, LimitError
from ...formats.api import load_named
from ...kernels.arena.clusters import INTERACTION_DISTANCE
from ...objects.orientation import ORIENTATIONS
from ...objects.parts import DEFAULT_MAX_PERIOD, Part, translate_to_origin, union_patterns
from ...objects.rule_validation import convert_to_two_state_simulation
from ...pattern import Pattern
from ...rule import Rule, as_rule
from ...runtime.progress import Deadline, DeadlineExceededError
from ...simulation import Simulation, as_simulation
from ...values.formatters import format_integer
from ...values.limits import MAX_COLLIDING_CELLS
from ...values.validation import validate_timeout
from ..circuits.components import GLIDER
from ..trials import compute_canonical_hash
from .glider_index import MAX_REACTION_GENERATIONS, MAX_THIRD_GLIDER_DELAY, load_glider_index
from .incremental import (
    IncrementalSynthesisSearch,
    PartialSynthesis,
    create_partial_synthesis,
    is_rewindable,
)

DEFAULT_TIMEOUT_SECONDS = 60

_MAX_SHIP_POPULATION = 20
_MAX_REWIND_GENERATIONS = 40  # Gliders that do not separate within this rewind are parallel.


@dataclass(frozen=True)
class Recipe:
    """A glider synthesis, as returned by `synthesise`.

    Attributes:
        pattern: The initial gliders.
        gliders: The number of gliders.
        generations: The number of generations after which `pattern` equals the target, in the
            target's position.
    """

    pattern: Pattern = field(repr=False)
    gliders: int
    generations: int

    def __str__(self) -> str:
        return f"{self.gliders} gliders, done by generation {self.generations:,}"


def get_recipe_sort_key(recipe: Recipe) -> tuple[object, ...]:
    return recipe.gliders, recipe.generations, sorted(recipe.pattern.cells())


class SynthesisSearch:
    """A search for recipes: by index lookup for up to three gliders, and incremental for more."""

    def __init__(
        self,
        target: Simulation | Pattern | str,
        rule: Rule | str | None = None,
        ship: Simulation | Pattern | None = None,
    ) -> None:
        target_simulation = load_named(target) if isinstance(target, str) else as_simulation(target)
        target_simulation = convert_to_two_state_simulation(
            target_simulation if rule is None else target_simulation.replace(rule=as_rule(rule)),
            "a synthesis",
        )
        self.rule = target_simulation.rule
        if not 0 < target_simulation.population <= MAX_COLLIDING_CELLS:
            error_type = LimitError if target_simulation.pattern else ArgumentError
            raise error_type(
                f"the target must have from 1 to {MAX_COLLIDING_CELLS:,} cells,"
                f" got {format_integer(target_simulation.population)}"
            )
        self._target = Part.from_simulation(Simulation(target_simulation.pattern, self.rule))
        if not self._target.cycle:
            raise ArgumentError(
                "the target is not a still life, oscillator or ship of period"
                f" {DEFAULT_MAX_PERIOD} or less"
            )
        cells = GLIDER if ship is None else translate_to_origin(as_simulation(ship).pattern)
        self._glider = Part.from_simulation(Simulation(cells, self.rule))
        if not self._glider.is_ship or cells.population > _MAX_SHIP_POPULATION:
            reason = "the glider is not a spaceship" if ship is None else "ship is invalid"
            raise ArgumentError(
                f"{reason} under {self.rule}: ship must be a spaceship of at most"
                f" {_MAX_SHIP_POPULATION} cells"
            )
        self._target_keys = list(
            {
                compute_canonical_hash(self._target.get_pattern(phase)): None
                for phase in range(self._target.period)
            }
        )
        self._incremental_search: IncrementalSynthesisSearch | None = None

    @property
    def coverage_description(self) -> str:
        """A description of the trials so far, for display."""
        incremental_count = self._incremental_search.trial_count if self._incremental_search else 0
        indexed_count = load_glider_index(self._glider).trial_count
        return (
            f"all {indexed_count:,} collisions were tried in which a third glider"
            f" comes within {MAX_THIRD_GLIDER_DELAY} generations and all settles within about"
            f" {MAX_REACTION_GENERATIONS:,}, and {incremental_count:,} with more gliders"
        )

    def find_indexed_recipes(self) -> list[Recipe]:
        index = load_glider_index(self._glider)
        entries = np.concatenate([index.find_entries(key) for key in self._target_keys])
        recipes = (
            self._verify_synthesis(create_partial_synthesis(index, entry))
            for entry in entries
            if not entry["junk"]
        )
        return sorted(set(filter(None, recipes)), key=get_recipe_sort_key)

    def iter_incremental_recipes(self) -> Generator[Recipe]:
        search = self._incremental_search = IncrementalSynthesisSearch(
            load_glider_index(self._glider), self._target_keys
        )
        for synthesis in search:
            if len(synthesis.gliders) < search.best_glider_count and (
                recipe := self._verify_synthesis(synthesis)
            ):
                search.best_glider_count = recipe.gliders
                yield recipe

    def iter_recipes(self, timeout_seconds: float | None) -> Iterator[Recipe]:
        """Yield the indexed recipes if any exist, or else search for `timeout_seconds`.

        If `timeout_seconds` is None, stop at the first recipe or after `DEFAULT_TIMEOUT_SECONDS`.
        """
        if indexed_recipes := self.find_indexed_recipes():
            yield from indexed_recipes
            return
        deadline = Deadline(DEFAULT_TIMEOUT_SECONDS if timeout_seconds is None else timeout_seconds)
        incremental_recipes = self.iter_incremental_recipes()
        with suppress(DeadlineExceededError), closing(incremental_recipes):
            while True:
                with deadline.enforce_timeout():
                    recipe = next(incremental_recipes, None)
                yield from filter(None, [recipe])
                if not recipe or timeout_seconds is None:
                    return

    def _verify_synthesis(self, synthesis: PartialSynthesis) -> Recipe | None:
        """Run `synthesis`, and return its recipe aligned with the target, or None if it fails."""
        if not is_rewindable(synthesis.gliders):
            return None
        rewind_counts = range(_MAX_REWIND_GENERATIONS)
        rewind_count = next(
            (
                generation
                for generation in rewind_counts
                if _are_separated(synthesis.gliders, -generation)
            ),
            None,
        )
        if rewind_count is None:
            return None
        start = Simulation(
            union_patterns([glider.get_pattern(-rewind_count) for glider in synthesis.gliders]),
            self.rule,
        )
        target_pattern = self._target.get_pattern(0)
        ash = Part(start.advance(rewind_count + synthesis.settling_generation), self._target.cycle)
        for phase, orientation in product(range(self._target.period), ORIENTATIONS):
            product_pattern = orientation.transform_cells(ash.get_pattern(phase))
            if (
                product_pattern.bounds
                and target_pattern.bounds
                and translate_to_origin(product_pattern) == translate_to_origin(target_pattern)
            ):
                dx, dy = (
                    target_pattern.bounds.x - product_pattern.bounds.x,
                    target_pattern.bounds.y - product_pattern.bounds.y,
                )
                pattern = orientation.transform_cells(start.pattern).translate(dx, dy)
                generation = self._find_completion_generation(
                    pattern, rewind_count + synthesis.settling_generation + phase
                )
                return Recipe(pattern, len(synthesis.gliders), generation)
        return None

    def _find_completion_generation(self, gliders: Pattern, verified_generation: int) -> int:
        """Return the first generation at which `gliders` has evolved into exactly the target."""
        start = Simulation(gliders, self.rule)
        target_pattern = self._target.get_pattern(0)
        generations = range(
            verified_generation % self._target.period, verified_generation + 1, self._target.period
        )
        if self._target.is_ship:  # A ship is at the target position in only one generation.
            return verified_generation
        return generations[
            bisect_left(
                generations,
                True,
                key=lambda generation: start.advance(generation).pattern == target_pattern,
            )
        ]


def _are_separated(ships: Sequence[Part], generation: int) -> bool:
    cells = union_patterns([ship.get_pattern(generation) for ship in ships])
    return len(cells.components(INTERACTION_DISTANCE)) == len(ships)


def synthesise(
    target: Simulation | Pattern | str,
    *,
    rule: Rule | str | None = None,
    ship: Simulation | Pattern | None = None,
    seconds: float | None = None,
) -> list[Recipe]:
    """List glider syntheses of a target.

    The first call under a rule takes up to a minute, to build an index of all three-glider
    collisions. Use `rewind` to move a recipe's gliders farther back.

    Args:
        target: A still life, oscillator, ship or constellation, or its name or apgcode.
        rule: The rule. The default is that of `target`.
        ship: A spaceship of at most 20 cells to use instead of the glider.
        seconds: The search time if over three gliders are needed. By default the search ends at the
            first recipe, or after 60 seconds.

    Returns:
        A `Recipe` for each synthesis that was found, in ascending order of glider count.

    Raises:
        ArgumentError: If `target` is empty or not periodic, or `ship` or `seconds` is invalid.
        UnsupportedError: If `collide` does not support the rule.
        LimitError: If `target` has over 2,000 cells.
    """
    timeout_seconds = None if seconds is None else validate_timeout(seconds)
    recipes = SynthesisSearch(target, rule, ship).iter_recipes(timeout_seconds)
    return sorted(recipes, key=get_recipe_sort_key)
