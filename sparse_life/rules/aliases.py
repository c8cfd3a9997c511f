"""Rule aliases: common names, and the rulestrings that they denote."""

import re
from functools import cache
from pathlib import Path

from ..errors import ParseError

# The best-known rules, which the window lists. They take precedence over aliases.tsv.
NAMED_RULES = {
    "Life": "B3/S23",
    "LifeHistory": "LifeHistory",
    "LifeSuper": "LifeSuper",
    "Brian's Brain": "/2/3",
    "Star Wars": "345/2/4",
    "WireWorld": "WireWorld",
    "Bosco's Rule": "R5,C0,M1,S34..58,B34..45,NM",
    "HighLife": "B36/S23",
    "Day & Night": "B3678/S34678",
    "Seeds": "B2/S",
    "Life without Death": "B3/S012345678",
    "2x2": "B36/S125",
    "34 Life": "B34/S34",
    "Amoeba": "B357/S1358",
    "Anneal": "B4678/S35678",
    "Assimilation": "B345/S4567",
    "Coagulations": "B378/S235678",
    "Coral": "B3/S45678",
    "Diamoeba": "B35678/S5678",
    "DotLife": "B3/S023",
    "DryLife": "B37/S23",
    "EightLife": "B3/S238",
    "Flock": "B3/S12",
    "Fredkin": "B1357/S02468",
    "Gnarl": "B1/S1",
    "HoneyLife": "B38/S238",
    "Just Friends": "B2-a/S12",
    "Live Free or Die": "B2/S0",
    "Long Life": "B345/S5",
    "LowLife": "B3/S13",
    "Maze": "B3/S12345",
    "Mazectric": "B3/S1234",
    "Morley": "B368/S245",
    "Pedestrian Life": "B38/S23",
    "Pseudo Life": "B357/S238",
    "Replicator": "B1357/S1357",
    "Serviettes": "B234/S",
    "Stains": "B3678/S235678",
    "tlife": "B3/S2-i34q",
    "Vote": "B5678/S45678",
    "Walled Cities": "B45678/S2345",
}
_LIFE_ALIASES = "Conway", "Conway's Life", "Conway's Game of Life", "Game of Life"


def resolve_rule_alias(text: str) -> str:
    """Return the rulestring for the alias `text`, or `text` itself if it is not an alias."""
    rulestrings = _load_aliases().get(_normalise_name(text))
    if not rulestrings:
        return text
    if text.strip() in rulestrings:
        return rulestrings[text.strip()]
    if len(set(rulestrings.values())) > 1:
        candidates = " and ".join(
            f"{name} is {rulestring}" for name, rulestring in rulestrings.items()
        )
        raise ParseError(f"the name is ambiguous: {candidates}")
    return next(iter(rulestrings.values()))


def is_primary_alias(name: str) -> bool:
    return _normalise_name(name) in _get_primary_aliases()


@cache
def _get_primary_aliases() -> dict[str, dict[str, str]]:
    names = NAMED_RULES | dict.fromkeys(_LIFE_ALIASES, NAMED_RULES["Life"])
    return {_normalise_name(name): {name: rulestring} for name, rulestring in names.items()}


def _normalise_name(name: str) -> str:
    """Return `name` in lower case, without spaces, apostrophes, underscores or inner hyphens."""
    normalised_name = re.sub(
        r"[\s'_\N{RIGHT SINGLE QUOTATION MARK}]", "", name.lower().replace("&", "and")
    )
    return re.sub(r"(?<=\w)-(?=\w)", "", normalised_name)


@cache
def _load_aliases() -> dict[str, dict[str, str]]:
    """Map each normalised name to the aliases that have it, each with its rulestring."""
    lines = Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines()
    aliases: dict[str, dict[str, str]] = {}
    for name, rulestring in (line.split("\t") for line in lines if not line.startswith("#")):
        aliases.setdefault(_normalise_name(name), {}).setdefault(name, rulestring)
    return aliases | _get_primary_aliases()
