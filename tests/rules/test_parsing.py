"""Parsing of two-state rulestrings and aliases."""

import pytest

from sparse_life import Rule, SparseLifeError

# From Golly's documentation.
LIFE_MAP = (
    "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAA"
)


@pytest.mark.parametrize(
    ("canonical_rulestring", "rulestrings"),
    {
        "B3/S23": ["b3s23", "S23/B3", "s23b3", "B3/23", "23/3", "B3 / S32", "Life", "B3/S23:T0,0"],
        "B3678/S34678": ["Day & Night", "day and night", "DayAndNight"],
        "B36/S23:T9,9": ["HighLife:T9", "23/36/2:T9"],
        "B2-a/S12": ["B2ceikn_S1ce2", "b2-as12", "12/2-a", "Just Friends"],
        "B2/S34H": ["34/2h"],
        "B1/S012V": ["b1s012v"],
        "W22": ["w22"],
        "B3/S23:P9,9": [LIFE_MAP + ":P9", LIFE_MAP + "==:P9"],
        "B2/S": ["B2/", "/2", "B2", "S/B2"],
        "B/S0": ["0/", "S0"],
        "B36/S23:T30,30": ["b36/s23:t30", "23/36:T30, 30"],
        "B3/S23:P20,0": ["Life:P20,0"],
    }.items(),
)
def test_equivalent_rulestrings_have_one_canonical_form(canonical_rulestring, rulestrings):
    assert {str(Rule(rulestring)) for rulestring in rulestrings} == {canonical_rulestring}
    assert {Rule(rulestring) for rulestring in rulestrings} == {Rule(canonical_rulestring)}


@pytest.mark.parametrize(
    ("rule", "expected_message"),
    {
        "B03/S23/3": "B0",
        "B5/S23V": "5 neighbours",
        "B2z/S23": "no 2z",
        "B2a/S23H": "Hensel letters",
        "B2o/S2m34H": "non-totalistic hexagonal",
        "MAPAAAA": "86, 22 or 6",
        "B39/S23": "9 neighbours",
        "": "unknown",
        "323": "unknown",
        "B3/S23:T30,x": "expected a board like",
        "B3/S23:T99999999999": "limited",
    }.items(),
)
def test_invalid_rulestring_is_rejected_with_reason(rule, expected_message):
    with pytest.raises(SparseLifeError, match=expected_message):
        Rule(rule)
