"""Detection of the generation at which an object fails during a noisy run.

An object *fails* at the first generation from which it is not intact for `recovery_generations`. It
is *intact* in any phase and position if it is isolated. At the position that it has in the
deterministic run, it may also have debris that does not touch it. Only a gun's engine counts: ships
are removed once they have left it. An object other than a still life also fails the test in any
generation in which it does not change.
"""

from functools import cached_property

from ...chance import DETERMINISTIC_CHANCE
from ...errors import ArgumentError, LimitError, UnsupportedError
from ...geometry import Box
from ...objects.identification.identifier import classify_by_stepping
from ...objects.parts import dilate_pattern, translate_to_origin, union_patterns
from ...objects.recognition import recognise_objects
from ...pattern import Pattern
from ...rule import Rule
from ...rule_change import strip_markings
from ...rules.topology import Torus
from ...runtime.progress import run_checkpoint, suppress_progress
from ...simulation import Simulation
from ...values.formatters import format_integer

MAX_POPULATION = 5000
MAX_PERIOD = 1000

_CHECK_INTERVAL = 16  # Generations between checks while the object is intact.
_MIN_RECOVERY_GENERATIONS = 64
_GUN_MARGIN = 4  # cells
_GUN_STARTUP_GENERATIONS = 256
_SUPPORTED_KINDS = "still life", "oscillator", "spaceship", "gun"


def _validate_topology(rule: Rule, object_kind: str) -> None:
    """Raise UnsupportedError if the topology of `rule` would disturb a ship or a gun."""
    topology = rule.topology
    if topology.is_bounded and not (object_kind == "spaceship" and isinstance(topology, Torus)):
        requirement = "the unbounded board" + ("" if object_kind == "gun" else " or a torus")
        raise UnsupportedError(f"the lifetime of a {object_kind} needs {requirement}, got {rule}")


def _has_wraparound_interaction(ship: Simulation, rule: Rule, period: int) -> bool:
    """Return True if the population after 2 * `period` generations changes under `rule`."""
    expected = ship.advance(2 * period)
    actual = ship.replace(rule=rule).advance(2 * period)
    return actual.population != expected.population


class FailureDetector:
    """The exact `phases` of an object, against which a noisy run is compared.

    `initial_simulation` is the first phase, at generation 0.
    """

    def __init__(self, subject: Simulation, has_spontaneous_births: bool = False) -> None:
        """`has_spontaneous_births` is True if the noise causes births on 0 neighbours."""
        unmarked_simulation = strip_markings(subject)
        if unmarked_simulation.rule.states > 2 or unmarked_simulation.rule.transition.has_b0:
            raise UnsupportedError(
                f"a lifetime needs a two-state rule without B0, got {unmarked_simulation.rule}"
            )
        if not 0 < (population := unmarked_simulation.population) <= MAX_POPULATION:
            raise (LimitError if population else ArgumentError)(
                f"the object must have from 1 to {MAX_POPULATION:,} cells,"
                f" got {format_integer(population)}"
            )
        start = Simulation(unmarked_simulation.pattern, unmarked_simulation.rule)
        unbounded_start = start.replace(rule=start.rule.to_unbounded())
        with suppress_progress():
            classification = classify_by_stepping(unbounded_start, MAX_PERIOD)
            if start.rule.topology.is_bounded and classification.kind not in ("spaceship", "gun"):
                classification = classify_by_stepping(start, MAX_PERIOD)
            elif has_spontaneous_births:
                raise UnsupportedError(
                    "with births on 0 neighbours, a lifetime needs a still life or an oscillator"
                    " on a bounded board"
                )
            else:
                _validate_topology(start.rule, classification.kind)
                start = unbounded_start
        if classification.kind not in _SUPPORTED_KINDS or not classification.period:
            raise UnsupportedError(
                "a lifetime needs a still life, oscillator, ship or gun of period up to"
                f" {MAX_PERIOD:,}, but the pattern is not one ({classification})"
            )
        self.kind = classification.kind
        self.period = classification.period
        self.recovery_generations = (
            -(-max(_MIN_RECOVERY_GENERATIONS, 2 * self.period) // _CHECK_INTERVAL) * _CHECK_INTERVAL
        )
        self._displacement = classification.displacement or (0, 0)
        self._gun_box: Box | None = None  # Clusters outside this box are removed.
        self.initial_simulation = self._isolate_gun_engine(start) if self.kind == "gun" else start
        self.phases = [self.initial_simulation]
        while len(self.phases) < self.period:
            run_checkpoint()
            self.phases.append(self._remove_escaped_clusters(self.phases[-1].advance()))
        if self.kind == "spaceship" and _has_wraparound_interaction(
            start, unmarked_simulation.rule, self.period
        ):
            raise UnsupportedError(
                f"the spaceship collides with itself on the board of {unmarked_simulation.rule}"
            )
        self._normalised_phases = {translate_to_origin(phase.pattern) for phase in self.phases}

    def _isolate_gun_engine(self, gun: Simulation) -> Simulation:
        """Set the box of `gun`'s engine. Return the gun after its startup, in the same phase."""
        period_count = -(-_GUN_STARTUP_GENERATIONS // self.period)
        simulation = gun.advance(period_count * self.period)
        engines = []
        for _ in range(self.period):
            run_checkpoint()
            ships = [
                detected_object.pattern
                for detected_object in recognise_objects(
                    simulation.pattern, simulation.rule
                ).objects
                if detected_object.is_ship
            ]
            engines.append(simulation.pattern - union_patterns(ships))
            simulation = simulation.advance()
        self._envelope_halo = dilate_pattern(union_patterns(engines))
        self._gun_box = (self._envelope_halo.bounds or Box(0, 0, 0, 0)).with_margin(_GUN_MARGIN)
        return self._remove_escaped_clusters(simulation.replace(generation=0))

    def _remove_escaped_clusters(self, simulation: Simulation) -> Simulation:
        """Remove the clusters that are entirely outside a gun's box."""
        box = self._gun_box
        bounds = simulation.bounds
        if not box or not bounds or box.contains_box(bounds):
            return simulation
        remaining_clusters = [
            cluster for cluster in simulation.pattern.components(2) if cluster.crop(box)
        ]
        return simulation.replace(pattern=union_patterns(remaining_clusters))

    @cached_property
    def _envelope_halo(self) -> Pattern:
        """The envelope of a stationary object, dilated by one cell."""
        return dilate_pattern(union_patterns([phase.pattern for phase in self.phases]))

    @cached_property
    def _phases_in_halo(self) -> set[Pattern]:
        return {phase.pattern & self._envelope_halo for phase in self.phases}

    @cached_property
    def _phase_halos(self) -> list[Pattern]:
        return [dilate_pattern(phase.pattern) for phase in self.phases]

    @cached_property
    def _phase_populations(self) -> set[int]:
        return {phase.population for phase in self.phases}

    def is_intact(self, simulation: Simulation) -> bool:
        """Return True if the object is isolated, or is undisturbed at its expected position."""
        cells = simulation.pattern
        if self._is_isolated_phase(cells):
            return True
        if self._displacement == (0, 0):
            return cells & self._envelope_halo in self._phases_in_halo
        period_count, phase = divmod(simulation.generation, self.period)
        dx, dy = (-period_count * distance for distance in self._displacement)
        return cells.translate(dx, dy) & self._phase_halos[phase] == self.phases[phase].pattern

    def _is_isolated_phase(self, cells: Pattern) -> bool:
        return (
            cells.population in self._phase_populations
            and translate_to_origin(cells) in self._normalised_phases
        )

    def _is_running(self, previous_simulation: Simulation, current_simulation: Simulation) -> bool:
        """Return True if `current_simulation` is the object, and it has not stalled."""
        if not self.is_intact(current_simulation):
            return False
        if self.kind == "still life":
            return True
        if self.kind == "spaceship" or self._is_isolated_phase(current_simulation.pattern):
            return current_simulation.pattern != previous_simulation.pattern
        return bool(
            (current_simulation.pattern ^ previous_simulation.pattern) & self._envelope_halo
        )

    def find_failure_generation(self, start: Simulation, limit: int) -> int | None:
        """Return the generation at which the run from `start` fails, or None if not by `limit`."""
        last_intact = start
        while last_intact.generation < limit:
            run_checkpoint()
            previous_simulation = last_intact.advance(
                _CHECK_INTERVAL - 1 - last_intact.generation % _CHECK_INTERVAL
            )
            checked_simulation = self._advance_simulation(previous_simulation, 1)
            if self._is_running(previous_simulation, checked_simulation):
                last_intact = checked_simulation
                continue
            # A run does not depend on the step size, so replay this interval one generation at a
            # time.
            stepped_simulation = last_intact
            while last_intact.generation < checked_simulation.generation:
                previous_simulation = stepped_simulation
                stepped_simulation = self._advance_simulation(previous_simulation, 1)
                if self._is_running(previous_simulation, stepped_simulation):
                    last_intact = stepped_simulation
                elif (
                    stepped_simulation.generation - last_intact.generation
                    >= self.recovery_generations
                    or self._is_extinct(stepped_simulation)
                ):
                    return last_intact.generation + 1 if last_intact.generation < limit else None
        return None

    def estimate_recovery_time(self, faulty_simulation: Simulation) -> int | None:
        """Return the approximate generations to recover without noise, or None on failure."""
        times = [time for time in (0, 1, 2, 4, 8, 16, 32) if time < self.recovery_generations]
        times.append(self.recovery_generations)
        simulation = faulty_simulation.replace(chance=DETERMINISTIC_CHANCE)
        recovery_time = None
        for time in times:
            simulation = simulation.advance(
                faulty_simulation.generation + time - simulation.generation
            )
            recovery_time = (
                (time if recovery_time is None else recovery_time)
                if self.is_intact(simulation)
                else None
            )
        return recovery_time

    def _advance_simulation(self, simulation: Simulation, generations: int) -> Simulation:
        advanced_simulation = simulation.advance(generations)
        return (
            advanced_simulation
            if advanced_simulation.generation % _CHECK_INTERVAL
            else self._remove_escaped_clusters(advanced_simulation)
        )

    @staticmethod
    def _is_extinct(simulation: Simulation) -> bool:
        return not simulation.pattern and not simulation.chance.has_spontaneous_births
