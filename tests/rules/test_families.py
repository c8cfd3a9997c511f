"""Multistate rulestrings, and transitions checked against manually computed cases."""

import pickle
from random import Random

import pytest
from helpers import generate_rule_table

from sparse_life import Rule, Simulation, SparseLifeError, States


@pytest.mark.parametrize(
    ("text", "canonical_rulestring", "state_count"),
    [
        ("b3/s23history", "LifeHistory", 7),
        ("HighLifeSuper", "B36/S23Super", 26),
        ("Brian's Brain", "/2/3", 3),
        ("B2/S345/C4", "345/2/4", 4),
        ("g4b2s345", "345/2/4", 4),
        ("23/3/2", "B3/S23", 2),
        ("wireworld:t10,10", "WireWorld:T10,10", 4),
        ("B3/S23:K30*,20", "B3/S23:K30*,20", 2),
    ],
)
def test_multistate_rulestring_is_canonicalised(text, canonical_rulestring, state_count):
    rule = Rule(text)
    assert (str(rule), rule.states) == (canonical_rulestring, state_count)
    assert Rule(str(rule)) == pickle.loads(pickle.dumps(rule)) == rule


def test_boscos_rule_notations_are_equal():
    rulestrings = "R5,C0,M1,S34..58,B34..45,NM", "R5,C2,S33-57,B34-45", "5,34,45,34,58"
    assert set(map(Rule, rulestrings)) == {Rule("Bosco's Rule")}


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("R2,C0,S2,B3,NA", "asterisk"),
        ("R501,C0,S2,B3", "1 to 500"),
        ("/2/257", "2 to 256"),
        ("B03/S23History", "B0"),
        ("NoSuchRule", r"no NoSuchRule\.rule .* was found in .*rules"),
    ],
)
def test_invalid_multistate_rule_is_rejected_with_reason(text, expected_message):
    with pytest.raises(SparseLifeError, match=expected_message):
        Rule(text)


@pytest.mark.parametrize(
    ("rule", "initial_states", "expected_states"),
    [
        # A blinker: state 5 dies to marked state 4, and a birth on state 4 is marked.
        ("LifeHistory", [[0, 4, 0], [5, 5, 1], [0, 0, 0]], [[0, 3, 0], [4, 5, 2], [0, 1, 0]]),
        # A wall kills adjacent cells, and never changes state.
        ("LifeHistory", [[1, 1, 6], [1, 3, 0]], [[1, 2, 6], [1, 4, 0]]),
        ("LifeSuper", [[0, 0, 0], [9, 9, 9], [0, 0, 0]], [[0, 9, 0], [10, 9, 10], [0, 9, 0]]),
        ("LifeSuper", [[0, 0, 0], [13, 15, 13], [0, 0, 0]], [[0, 13, 0], [0, 15, 0], [0, 13, 0]]),
        ("/2/3", [[2, 1, 0], [2, 1, 0]], [[0, 2, 1], [0, 2, 1]]),
        ("WireWorld", [[2, 1, 3, 3]], [[3, 2, 1, 3]]),
    ],
)
def test_one_generation_matches_manual_result(rule, initial_states, expected_states):
    start = Simulation(States.from_array(initial_states), rule)
    assert start.advance(engine="sets").states == States.from_array(expected_states)


def test_mutated_rule_is_parsed_or_rejected():
    generator = Random(1)
    texts = [generate_rule_table(1), "R3,C4,S2-6,B3-4,7,N+:T20,20", "345/2/4H:K30*+1,20"]
    state_counts = []
    error_messages = []
    for _ in range(600):
        text = list(generator.choice(texts))
        text[generator.randrange(len(text))] = generator.choice(["", *"0129,{}=-a\n:*"])
        try:
            state_counts.append(Rule("".join(text)).states)
        except SparseLifeError as error:
            error_messages.append(str(error))
    assert min(state_counts) >= 2
    assert error_messages
    assert all(message.startswith("rule '") for message in error_messages)
