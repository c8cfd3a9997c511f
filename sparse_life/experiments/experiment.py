"""The fixed parameters of an experiment, and the measurement of one run of a sweep."""

import hashlib
import math
import zlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..chance import AnyChance, Chance, ChanceTable
from ..change_counts import compute_change_counts, create_counting_runner, iter_change_counts
from ..formats import macrocell
from ..objects.identification.guns_and_puffers import compute_extent, has_sustained_growth
from ..pattern import Pattern
from ..rule import LIFE_RULESTRING, Rule
from ..rules.families.elementary import get_wolfram_number
from ..rules.random_stream import compute_stream_key, compute_threshold
from ..runtime.progress import run_checkpoint, suppress_progress
from ..simulation import Simulation, SimulationRunner
from .labels import format_chance_label

FINAL_STATES = DIED, FROZE, ACTIVE = "died", "froze", "active"

_ASH_PERIOD = 120  # A multiple of every common period.
_SHALLOW_ANGLE_FACTOR = 4
_MAX_WRAPAROUND_PERIODS = 1 << 14


class RunOutcome(NamedTuple):
    """The measurements of one run. Journals of release 0.1.0 lack the last three fields.

    Pickles store the fields by position, so their order must not change.
    """

    probability: float
    run_index: int
    mean_population: float  # The means exclude the burn-in.
    mean_changes: float  # Births plus deaths per generation.
    final_state: str  # One of FINAL_STATES.
    mean_squared_changes: float | None = None
    freezing_time: int | None = None  # Generations until the last change, if it died or froze.
    is_ash: bool | None = None  # True if it is deterministic, with only oscillators and ships.


@dataclass(frozen=True)
class Experiment:
    """The parameters that all runs of a row share. The field names are a pickle format."""

    start: Simulation | None  # If None, random soups fill the rule's board.
    rule: Rule
    soup_density: float
    generations: int
    burn_in: int
    seed: int
    pattern_digest: str = ""
    death: float | None = None  # If set, a run's `probability` applies only to births.
    table: str = ""  # Changes to the probability table, such as "b2=0.004".

    @property
    def board_area(self) -> int:
        """The number of cells of the board, or 0 if it is unbounded."""
        return self.rule.topology.width * self.rule.topology.height

    @property
    def is_ring(self) -> bool:
        return get_wolfram_number(self.rule.transition) is not None

    @property
    def ring_count(self) -> int:
        """The number of independent rings in one run. It is 1 unless soups fill several rows."""
        return self.rule.topology.height if self.is_ring and not self.start else 1

    @property
    def side_length(self) -> float:
        """The length of a ring, or else the side of a square with the board's area."""
        return self.rule.topology.width if self.is_ring else math.sqrt(self.board_area)

    @property
    def rule_name(self) -> str:
        """The rulestring without its topology suffix, or "W" and the Wolfram number for a ring."""
        return (
            f"W{get_wolfram_number(self.rule.transition)}"
            if self.is_ring
            else str(self.rule.transition)
        )

    @property
    def parameters(self) -> dict[str, object]:
        """The values that determine a run, together with its probability and its index."""
        optional_parameters = {
            "death": self.death,
            "table": self.table,
            "dimensions": 1 if self.is_ring else None,
        }
        return {
            "rule": f"{self.rule_name}{self.rule.topology}",
            "soup_density": "" if self.start else self.soup_density,
            "pattern_digest": self.pattern_digest,
            "generations": self.generations,
            "burn_in": self.burn_in,
            "seed": self.seed,
        } | {key: value for key, value in optional_parameters.items() if value not in (None, "")}

    def create_chance(self, probability: float) -> AnyChance:
        chance = Chance(probability, self.get_death_probability(probability))
        return chance.as_table(self.rule).with_changes(self.table) if self.table else chance

    def get_death_probability(self, probability: float) -> float:
        return probability if self.death is None else self.death

    def format_label(self, probability: float) -> str:
        """Return a label for the chance at `probability`, for text output and plots."""
        return format_chance_label(probability, self.get_death_probability(probability), self.table)

    def create_simulation(self, probability: float, run_index: int) -> Simulation:
        """Return the start of run `run_index`, with a seed that is the same in every process."""
        key_components = [] if self.death is None else [compute_threshold(self.death)]
        key_components += [zlib.crc32(self.table.encode())] if self.table else []
        seed = compute_stream_key(
            self.seed, compute_threshold(probability), run_index, *key_components
        )
        chance = self.create_chance(probability)
        if self.start:
            return self.start.replace(chance=chance, seed=seed)
        topology = self.rule.topology
        soup = Pattern.soup(topology.width, topology.height, self.soup_density, seed=seed)
        return Simulation(soup, self.rule, chance=chance, seed=seed)

    def measure_run(self, probability: float, run_index: int) -> RunOutcome:
        start = self.create_simulation(probability, run_index)
        runner = create_counting_runner(start)
        population = start.population
        last_change_generation = 0
        for end_generation in self.burn_in, self.generations:
            total_population = 0
            total_changes = 0
            total_squares = 0
            for counts in iter_change_counts(runner, start.generation + end_generation):
                run_checkpoint()
                net_births = counts[:, 0] - counts[:, 1]
                changes = counts.sum(axis=1)
                total_population += population * len(counts) + int(net_births.cumsum().sum())
                population += int(net_births.sum())
                total_changes += int(changes.sum())
                exact_type = object if changes.max() >> 24 else np.int64
                total_squares += int((changes.astype(exact_type) ** 2).sum())
                elapsed_generations = runner.generation - start.generation
                if len(changed_indices := np.flatnonzero(changes)):
                    last_change_generation = (
                        elapsed_generations - len(counts) + int(changed_indices[-1]) + 1
                    )
                elif is_frozen(runner.get_simulation()):
                    total_population += population * (end_generation - elapsed_generations)
                    runner.run_to_generation(start.generation + end_generation)

        final_simulation = runner.get_simulation()
        measured_generations = self.generations - self.burn_in
        del runner  # The next step needs its engine's memory.
        has_stopped = is_frozen(final_simulation)
        final_state = DIED if not final_simulation.pattern else FROZE if has_stopped else ACTIVE
        means = total_population / measured_generations, total_changes / measured_generations
        mean_square = total_squares / measured_generations
        freezing_time = last_change_generation if has_stopped else None
        has_only_ash = final_state == ACTIVE and is_ash(final_simulation)
        return RunOutcome(
            probability, run_index, *means, final_state, mean_square, freezing_time, has_only_ash
        )


def compute_pattern_digest(start: Simulation) -> str:
    """Hash the cells, generation and any rule file of `start`. A rule's name is not unique."""
    rule = (
        start.rule if start.rule.states > 2 or start.rule.transition.file_text else LIFE_RULESTRING
    )
    canonical_simulation = Simulation(start.states, rule, generation=start.generation)
    return hashlib.sha256(b"".join(macrocell.encode_simulation(canonical_simulation))).hexdigest()[
        :16
    ]


def is_frozen(simulation: Simulation) -> bool:
    """Return True if no cell can ever change again. Marker states are ignored."""
    chance = simulation.chance
    if isinstance(chance, Chance) and chance.birth == chance.death == 0:
        return True
    next_simulation = SimulationRunner(
        simulation.replace(chance=_maximise_change_probability(chance))
    ).advance_generations(1)
    if simulation.rule.transition.has_markings:
        return next_simulation.pattern == simulation.pattern
    return next_simulation.states == simulation.states


def find_active_cells(simulation: Simulation) -> Pattern:
    """Return the cells that may be born or die in the next generation."""
    next_simulation = SimulationRunner(
        simulation.replace(chance=_maximise_change_probability(simulation.chance))
    ).advance_generations(1)
    return next_simulation.pattern ^ simulation.pattern


def is_ash(simulation: Simulation) -> bool:
    """Return True if `simulation` is deterministic, with only non-colliding periodic objects."""
    if not simulation.chance.is_deterministic:
        return False
    record = compute_change_counts(simulation, 3 * _ASH_PERIOD)
    counts = np.stack([record.births[1:], record.deaths[1:]])
    if not np.array_equal(counts[:, _ASH_PERIOD:], counts[:, :-_ASH_PERIOD]):
        return False
    if record.final.pattern == simulation.pattern:
        return True
    with suppress_progress():
        return has_sustained_growth(
            simulation, _ASH_PERIOD, 0, _compute_collision_time_bound(simulation)
        )


def _compute_collision_time_bound(simulation: Simulation) -> int:
    """Return an upper bound on the generations until a ship collides, if it ever does.

    A ship moves by whole cells in each `_ASH_PERIOD`. On a torus it therefore returns to its
    position after lcm(width, height) periods. Otherwise it passes every nearby object much sooner.
    """
    topology = simulation.rule.topology
    period_count = _SHALLOW_ANGLE_FACTOR * max(
        compute_extent(simulation), topology.width, topology.height
    )
    if topology.box:
        wraparound_periods = (
            2 * topology.width * topology.height
            if topology.has_twist_or_shift
            else math.lcm(*topology.box[2:])
        )
        period_count = min(wraparound_periods, max(period_count, _MAX_WRAPAROUND_PERIODS))
    return _ASH_PERIOD * period_count


def _maximise_change_probability(chance: AnyChance) -> AnyChance:
    """Return the chance in which every possible change is certain."""
    if isinstance(chance, Chance):
        return Chance(math.ceil(chance.birth), math.ceil(chance.death))
    return ChanceTable(map(math.ceil, chance.birth), map(math.floor, chance.survival))
