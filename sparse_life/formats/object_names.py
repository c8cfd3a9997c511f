"""The table of common object names, and the normalisation that every name lookup uses."""

import re
from functools import cache
from pathlib import Path

_ALIASES = {
    "eater": "eater 1",
    "fishhook": "eater 1",
    "lwss": "lightweight spaceship",
    "mwss": "middleweight spaceship",
    "hwss": "heavyweight spaceship",
}


def normalise_name(name: str) -> str:
    """Return `name` in lower case, without whitespace, hyphens, underscores or apostrophes."""
    return re.sub(r"[-\s_'\N{RIGHT SINGLE QUOTATION MARK}]", "", name.lower())


@cache
def read_object_names() -> dict[str, str]:
    """Map each apgcode in the table to its name, in descending order of frequency."""
    lines = Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines()
    return dict(line.split("\t") for line in lines if not line.startswith("#"))


def list_object_names() -> list[str]:
    """Return every name and alias that `find_apgcode` accepts."""
    return [*read_object_names().values(), *_ALIASES]


def find_apgcode(name: str) -> str | None:
    """Return the apgcode of the most frequent object with the name or alias `name`, or None."""
    return _index_apgcodes().get(normalise_name(name))


@cache
def _index_apgcodes() -> dict[str, str]:
    codes = {normalise_name(name): code for code, name in reversed(read_object_names().items())}
    return codes | {alias: codes[normalise_name(name)] for alias, name in _ALIASES.items()}
