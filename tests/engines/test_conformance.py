"""Each engine matches the reference engine or rejects the rule, for all families and topologies.

The test-only families are not registered. They show the minimal interface of a rule family.
"""

import signal
from dataclasses import dataclass

import pytest
from helpers import LARGE_OFFSET, generate_simulation, generate_states

from sparse_life import Rule, Simulation, SparseLifeError, States, UnsupportedError, series
from sparse_life.rule import create_rule
from sparse_life.rules.families.registry import RULE_FAMILIES
from sparse_life.rules.logic import count_set_terms, match_values
from sparse_life.rules.topology import UNBOUNDED, parse_topology
from sparse_life.rules.transition import EvaluationMethod, LogicTransition, Transition


@dataclass(frozen=True)
class AsymmetricTransition(Transition):
    """A transition with only `compute_next_state`, which weights each neighbour differently."""

    states = 5
    parse = None

    def compute_next_state(self, state, neighbours, generation):
        if sum(map(bool, neighbours)) not in (2, 3):
            return 0
        return (
            state
            + sum(weight * neighbour_state for weight, neighbour_state in enumerate(neighbours, 1))
        ) % 5


@dataclass(frozen=True)
class KnightMoveTransition(LogicTransition):
    """A logic transition whose radius exceeds that of the compiled circuits."""

    neighbour_offsets = tuple((x, y) for x in range(-2, 3) for y in range(-2, 3) if abs(x * y) == 2)
    parse = None

    def compute_next_state(self, state, neighbours, generation):
        return int(sum(neighbours) == 3)

    def compute_live_mask(self, cells, generation):
        return match_values(
            count_set_terms([cells(*offset)[0] for offset in self.neighbour_offsets]), {3}
        )


RULESTRINGS = [
    *("B3/S23", "B2/S34H", "B2-a/S12", "B0123478/S34678", "B017/S1", "B01e2cei/S01e2"),
    *("LifeHistory", "B36/S23Super", "B2-a/S12History", "B2/S34HSuper", "B13/S012VHistory"),
    *("/2/3", "345/2/4", "12/13/5V", "234/23/17H", "2-a34/2ce3/256", "WireWorld"),
    *("JvN29", "Hutton32", "LifeInvestigator"),
    *("R2,C0,M1,S5..9,B7..9,NM", "R3,C4,S2-6,B3-4,7,N+", "R2,C0,S2-4,B3,N@891891"),
    *("R1,C0,S4-8,B5-7,NW1A3421923", "R2,C0,S3-9,B0-4,NC", "R1,C0,S0-8,B0-2,5"),
]
TRANSITIONS = {rulestring: Rule(rulestring).transition for rulestring in RULESTRINGS}
TRANSITIONS |= {"asymmetric": AsymmetricTransition(), "knight_move": KnightMoveTransition()}
TOPOLOGY_SUFFIXES = [
    *("T13,9", "P70,9", "T66+5,7", "T9,67-2", "K66*,7", "K7,66*+1", "C67,6", "S11", "T0,7"),
    *("T1,9", "P66,1", "K2*,5"),
]
parametrize_transitions = pytest.mark.parametrize(
    "transition", TRANSITIONS.values(), ids=TRANSITIONS
)


def list_supported_engines(rule):
    """Return the names of the engines that must run `rule`. The others must reject it."""
    transition = rule.transition
    if isinstance(transition, KnightMoveTransition):
        return ["auto"]
    supports_hashlife = (
        transition.evaluation_method is not EvaluationMethod.RANGE_COUNTS
        and not rule.topology.is_bounded
    )
    return ["auto", "tiles", "hashlife"] if supports_hashlife else ["auto", "tiles"]


def assert_engines_match_reference(simulation, generations):
    expected = simulation.advance(generations, engine="sets")
    for engine in "auto", "tiles", "hashlife":
        if engine in list_supported_engines(simulation.rule) and (
            simulation.chance.is_deterministic or engine != "hashlife"
        ):
            assert simulation.advance(generations, engine=engine) == expected, (
                engine,
                simulation.rule,
            )
        else:
            with pytest.raises(UnsupportedError, match=f"the {engine} engine cannot run"):
                simulation.advance(generations, engine=engine)


def test_transitions_cover_every_family_and_evaluation_method():
    assert {type(transition) for transition in TRANSITIONS.values()} >= set(RULE_FAMILIES)
    assert {transition.evaluation_method for transition in TRANSITIONS.values()} == set(
        EvaluationMethod
    )


@parametrize_transitions
@pytest.mark.parametrize(("offset", "generations"), [(0, 1), (1, 6), (LARGE_OFFSET + 1, 11)])
def test_engines_match_reference_on_unbounded_board(transition, offset, generations):
    simulation = generate_simulation(
        create_rule(transition, UNBOUNDED), generations, generation=offset
    )
    assert_engines_match_reference(
        simulation.replace(states=simulation.states.translate(offset, -offset)), generations
    )


@parametrize_transitions
def test_engines_match_reference_on_bounded_boards(transition):
    for seed, topology in enumerate(map(parse_topology, TOPOLOGY_SUFFIXES)):
        try:
            rule = create_rule(transition, topology)
        except SparseLifeError:
            assert transition.evaluation_method is EvaluationMethod.RANGE_COUNTS
        else:
            assert_engines_match_reference(generate_simulation(rule, seed), 4)


@parametrize_transitions
def test_probabilistic_run_and_series_match_reference(transition):
    chance = 1 if transition.has_b0 else 0.8
    simulation = generate_simulation(create_rule(transition, UNBOUNDED), 3, chance=chance, seed=5)
    assert_engines_match_reference(simulation, 4)
    assert series(simulation, 4).population[-1] == simulation.advance(4, engine="sets").population


@parametrize_transitions
def test_hashlife_matches_tiles_on_long_run(transition):
    rule = create_rule(transition, UNBOUNDED)
    if "hashlife" in list_supported_engines(rule):
        simulation = Simulation(States.from_array(generate_states(rule, 1, 70, 90)), rule)
        # This rule is explosive, and calls Python for each of millions of neighbourhoods.
        first_generations, second_generations = (
            (13, 32) if isinstance(transition, AsymmetricTransition) else (77, 256)
        )
        expected = simulation.advance(first_generations + second_generations, engine="tiles")
        assert (
            simulation.advance(first_generations, engine="hashlife").advance(
                second_generations, engine="hashlife"
            )
            == expected
        )
        assert (
            simulation.advance(first_generations + second_generations)
            == series(simulation, first_generations + second_generations).final
            == expected
        )


@pytest.mark.parametrize("engine", ["tiles", "hashlife"])
def test_sigint_in_transition_callback_propagates_without_corrupting_state(engine):
    @dataclass(frozen=True)
    class InterruptingTransition(AsymmetricTransition):
        def compute_next_state(self, *arguments):
            if not interrupts:
                interrupts.append(1)
                signal.raise_signal(signal.SIGINT)
            return super().compute_next_state(*arguments)

    simulation = generate_simulation(create_rule(InterruptingTransition(), UNBOUNDED), 1)
    interrupts = []
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            simulation.advance(4, engine=engine)
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert simulation.advance(4, engine=engine) == simulation.advance(4, engine="sets")
