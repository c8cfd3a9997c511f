"""Conversion of any name that `load` accepts to the apgcode that a census reports."""

import re

from ..errors import ArgumentError, quote_text, quote_value
from ..formats.api import load_named
from ..formats.object_names import find_apgcode
from .identification.identifier import classify_by_stepping
from .parts import DEFAULT_MAX_PERIOD

_CENSUS_CODE_REGEX = re.compile(
    r"x[spq]\d+_[0-9a-z_]+|yl\d+_[0-9a-f_]+|ov_[spq]\d+|zz_[A-Z]+|PATHOLOGICAL", re.ASCII
)


def resolve_apgcode(name: str) -> str:
    """Return the apgcode of a named object or a bundled pattern. An apgcode is returned as is.

    Raise a SparseLifeError subclass if `name` is unknown, or is an aperiodic bundled pattern.
    """
    if not isinstance(name, str):
        raise ArgumentError(f"an object must be a name or an apgcode, got {quote_value(name)}")
    if _CENSUS_CODE_REGEX.fullmatch(name.strip()):
        return name.strip()
    if apgcode := find_apgcode(name):
        return apgcode
    classification = classify_by_stepping(load_named(name), DEFAULT_MAX_PERIOD)
    if not classification.apgcode or classification.kind == "became periodic":
        raise ArgumentError(
            f"{quote_text(name)} has no apgcode: it is not a two-state still life, oscillator or"
            " spaceship"
        )
    return classification.apgcode
