"""`Classification`, the result type of `identify`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ...rule import Rule
from ...simulation import Simulation
from ..names import format_object_counts, get_object_name
from .rule_ranges import compute_mod, compute_rule_range


@dataclass(frozen=True)
class Classification:
    """The type and properties of a pattern, as returned by `identify`.

    An attribute that does not apply, or would take too long to compute, is None. `str` formats the
    classification as text.

    Attributes:
        kind: "still life", "oscillator", "spaceship", "died", "became periodic", "stabilised",
            "gun", "puffer", "growing" or "unknown".
        generation: The generation at which the pattern died, stabilised or entered its cycle, or
            else the last generation that was analysed.
        period: The period of the cycle, gun or puffer.
        displacement: The translation (dx, dy) in one period.
        objects: The count for each apgcode in the ash, or in a gun's or puffer's output per period.
        apgcode: The apgcode of the cycle.
        heat: The mean number of births and deaths per generation of the cycle.
        volatility: The fraction of the cycle's envelope that is not alive in every phase.
        population_range: The minimum and maximum population of the cycle.
        growth: "linear", "quadratic", "sublinear", "superlinear" or "irregular".
    """

    kind: str
    generation: int
    period: int | None = None
    displacement: tuple[int, int] | None = None
    objects: Mapping[str, int] | None = field(default=None, compare=False)
    apgcode: str | None = field(default=None, compare=False)
    heat: float | None = field(default=None, compare=False)
    volatility: float | None = field(default=None, compare=False)
    population_range: tuple[int, int] | None = field(default=None, compare=False)
    growth: str | None = field(default=None, compare=False)
    _phase: Simulation | None = field(default=None, compare=False, repr=False)

    @cached_property
    def mod(self) -> int | None:
        """The number of generations after which the cycle recurs in any orientation, or None."""
        return compute_mod(self._phase, self.period) if self._phase and self.period else None

    @cached_property
    def _rule_range(self) -> tuple[Rule, Rule] | None:
        return compute_rule_range(self._phase, self.period) if self._phase and self.period else None

    @property
    def min_rule(self) -> str | None:
        """The minimal isotropic rule under which the cycle evolves identically, or None."""
        return self._rule_range and str(self._rule_range[0])

    @property
    def max_rule(self) -> str | None:
        """The maximal isotropic rule under which the cycle evolves identically, or None."""
        return self._rule_range and str(self._rule_range[1])

    @property
    def name(self) -> str | None:
        """The common name, or None if there is none."""
        return self.apgcode and get_object_name(self.apgcode)

    @property
    def speed(self) -> str | None:
        """The speed, such as "c/4 diagonal" or "(2,1)c/6 oblique", or None if stationary."""
        if not self.period or not self.displacement or self.displacement == (0, 0):
            return None
        divisor = math.gcd(*self.displacement, self.period)
        min_distance, max_distance = sorted(
            abs(distance) // divisor for distance in self.displacement
        )
        speed_unit = f"c/{self.period // divisor}".removesuffix("/1")
        if min_distance not in (0, max_distance):
            return f"({max_distance},{min_distance}){speed_unit} oblique"
        direction = "diagonal" if min_distance else "orthogonal"
        return f"{max_distance if max_distance > 1 else ''}{speed_unit} {direction}"

    def format_details(self) -> list[str]:
        """Return lines of text with the cycle's properties that `str` omits.

        :meta private:
        """
        if not (self.apgcode and self.population_range):
            return []
        details = [f"{self.name}, {self.apgcode}" if self.name else self.apgcode]
        if self.heat:
            min_population, max_population = self.population_range
            population_text = (
                f"{min_population:,} cells"
                if min_population == max_population
                else f"{min_population:,} to {max_population:,} cells"
            )
            details.append(
                f"heat {self.heat:,.2f}, volatility {self.volatility:.2f}, {population_text}"
            )
        if self.mod and self.mod != self.period:
            details.append(f"mod {self.mod:,}")
        return (
            [*details, f"works from {self.min_rule} to {self.max_rule}"]
            if self.min_rule
            else details
        )

    def __str__(self) -> str:
        if self.kind == "died":
            return f"died at generation {self.generation:,}"
        if self.kind == "stabilised":
            objects_text = format_object_counts(self.objects or {})
            return f"stabilised at generation {self.generation:,}: {objects_text}"
        if self.kind == "growing":
            hint = ", as of a replicator or a sawtooth" if self.growth == "irregular" else ""
            return f"{self.growth} growth{hint}, followed to generation {self.generation:,}"
        if self.period is None:
            return f"neither died nor became periodic by generation {self.generation:,}"
        cycle_text = (
            "still life" if self.period == 1 and not self.speed else f"period {self.period:,}"
        )
        if self.speed:
            cycle_text += f", moving {self.displacement}, {self.speed}"
        if self.kind in ("gun", "puffer"):
            emits_only_ships = self.objects and all(
                apgcode.startswith("xq") for apgcode in self.objects
            )
            emitter_type = "rake" if self.speed else "gun"
            type_name, verb = (emitter_type, "fires") if emits_only_ships else (self.kind, "leaves")
            products_text = (
                f", {verb} {format_object_counts(self.objects)} each period" if self.objects else ""
            )
            return f"{type_name}, {cycle_text}{products_text}"
        if self.kind == "became periodic":
            return f"became periodic at generation {self.generation:,}: {cycle_text}"
        return cycle_text if self.kind == "still life" else f"{self.kind}, {cycle_text}"
