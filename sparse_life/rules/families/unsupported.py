"""Rule families of LifeViewer, Golly's scripts and Catagolue that are recognised but not run."""

import re

_MAX_RULESTRING_LENGTH = 300
_GENERATIONS_PREFIX = r"(?:g\d+/?)?"
_GENERATIONS_SUFFIX = r"(?:/[cg]?\d+)?"
_HENSEL_RULE = _GENERATIONS_PREFIX + r"b[-\daceijknqrtwyz]*/?s[-\daceijknqrtwyz]*"
# Matches the start of a B/S or S/B rulestring, which excludes the names of rule files.
_BIRTH_SURVIVAL_LOOKAHEAD = _GENERATIONS_PREFIX + r"(?=[bs]?[\d/]|bs|[bs][xyz]+/)"

# Each key matches a lower-case rulestring without whitespace. The first match is used.
_FAMILY_BY_REGEX = {
    r".+\|.+": "alternating rules",
    r"m(?:s,d)?\d+(?:[,;]\d+)+": "Margolus rules",
    r"2pca4(?:[,;]\d+)+": "partitioned cellular automata (PCA)",
    r"3d[\d.,]*/[\d.,]*[a-z]?|busyboxesw?": "three-dimensional rules",
    r"c\d+k\d+r\d+": "totalistic one-dimensional rules",
    r"r\d+,.*,p[\d#,]*": "probabilistic HROT rules",
    r"r\d+,.*,nf.*": "far-corner and far-edge neighbourhoods",
    _BIRTH_SURVIVAL_LOOKAHEAD
    + rf"[\d/_bscgxyz]*l[eviobr]?{_GENERATIONS_SUFFIX}": "triangular rules",
    _BIRTH_SURVIVAL_LOOKAHEAD + rf"[\d/_bscg]*ht{_GENERATIONS_SUFFIX}": "hexagonal tripod rules",
    _BIRTH_SURVIVAL_LOOKAHEAD + rf"(?=.*[omp])[-\d/_bscgomp]*h{_GENERATIONS_SUFFIX}": (
        "non-totalistic hexagonal rules"
    ),
    r"b\d*/?s\d*/?f\d*/?k\d*/?l\d*": "BSFKL rules",
    _HENSEL_RULE + r"/?dp?": "deficient rules",
    _HENSEL_RULE + r"/?d\d+(?:-\d+)*|\d*/\d*/\d+(?:-\d+)+": "extended Generations rules",
    _HENSEL_RULE + r"/?f[ce]|(?:g\d+)?b\d[-\da-z]*s[-\da-z]*v2": "range-2 isotropic rules",
}


def describe_unsupported_family(rulestring: str) -> str | None:
    """Return an error message that names the unsupported family of `rulestring`, or None."""
    text = "".join(rulestring.lower().split())[:_MAX_RULESTRING_LENGTH]
    if text == "none":
        return "LifeViewer's rule none only displays a pattern and has no transitions"
    text = re.sub(r"(?:history|super|investigator)$", "", text)
    for regex, family in _FAMILY_BY_REGEX.items():
        if re.fullmatch(regex, text):
            return f"{family} are not supported"
    return None
