"""Apgcodes: Catagolue's encoding of still lifes, oscillators and spaceships."""

import re

from ..errors import LimitError, ParseError, UnsupportedError, quote_text
from ..pattern import Pattern
from ..rule import Rule
from ..rules.families.generations import GenerationsTransition
from ..simulation import Simulation
from ..states import States, create_states
from .header import Header, ReadResult
from .options import ReadOptions

# The code may be followed by a slash and a rulestring, as in a Catagolue URL.
_APGCODE_REGEX = re.compile(
    r"(?P<address>https?://\S+/object/)?"
    r"(?P<code>x(?P<type>[spq])(?P<number>\d{1,18})_[0-9a-z_]*)"
    r"(?:/(?P<rule>/?[^\s/]\S*))?/?",
    re.ASCII,
)
_CELL_FREE_CODE_REGEX = re.compile(
    r"yl\d+_[0-9a-f_]+|zz_[A-Z]+|ov_[spq]\d+|(?:methuselah|messless)_\w+"
)
_STRIP_HEIGHT = 5
_GAP_LENGTHS = {"w": 2, "x": 3}
_MIN_Y_GAP = 4
_MAX_CODE_LENGTH = 1 << 20
_MAX_LAYERS = 8
_MAX_SEARCH_PERIOD = 256  # `search` writes no Generations code with a longer period.


def read_apgcode(text: str, options: ReadOptions) -> ReadResult | None:
    """Read an apgcode, or return None if `text` is not one."""
    if len(text) > _MAX_CODE_LENGTH:
        return None
    text = text.strip()
    if _CELL_FREE_CODE_REGEX.fullmatch(text):
        raise UnsupportedError("only apgcodes that start with xs, xp or xq encode their cells")
    match = _APGCODE_REGEX.fullmatch(text)
    if not match:
        return None
    header = Header(options, name=match["code"])
    if match["rule"]:
        header.read_rule(match["rule"].rstrip("/"))
    states = decode_layers(match["code"])
    population = states.occupied.population
    if match["type"] == "s" and population != int(match["number"]):
        raise ParseError(
            f"the apgcode {quote_text(match['code'])} declares {match['number']} cells, but encodes"
            f" {population}"
        )
    if not states and match["type"] != "s":
        raise ParseError(f"the apgcode {quote_text(match['code'])} has no cells")
    if len(states.planes) > 1:
        states = _interpret_layers(states, header.rule, match)
    return header.build_result(states)


def decode_layers(code: str) -> States:
    """Return the cells of `code`, whose layer n holds bit n of each state."""
    if not code.startswith("x"):
        raise UnsupportedError(f"{quote_text(code)} does not encode its cells")
    layers = code.rstrip("_").split("_")[1:]
    if len(layers) > _MAX_LAYERS:
        raise LimitError(f"an apgcode has at most {_MAX_LAYERS} layers, got {len(layers):,}")
    return create_states(map(decode_wechsler, layers))


def _interpret_layers(states: States, rule: Rule, match: re.Match[str]) -> States:
    """Convert the `states` of a multi-layer apgcode to the state numbers of `rule`.

    Under a Generations rule, Catagolue and `search` number the dying states differently.
    Catagolue's numbering is used for a Catagolue URL, and if only it gives a periodic pattern.
    """
    if rule.states == 2:
        raise UnsupportedError(
            "the apgcode has more than two states, so its rule is required: use CODE/RULE, as in"
            " xq1_303_033/345/2/4, or pass --rule"
        )
    converted_states = _convert_from_catagolue(states, rule)
    if converted_states is None or converted_states == states:
        return states
    if match["address"] or not states.has_only_states_below(rule.states):
        return converted_states
    period = 1 if match["type"] == "s" else int(match["number"])
    if period > _MAX_SEARCH_PERIOD:
        return converted_states
    is_catagolue = not _is_periodic(states, rule, period) and _is_periodic(
        converted_states, rule, period
    )
    return converted_states if is_catagolue else states


def _convert_from_catagolue(states: States, rule: Rule) -> States | None:
    """Map Catagolue's values to Generations states, or return None if a value has no state."""
    state_by_value = {1: 1} | {
        4 * (rule.states - state) - 2: state for state in range(2, rule.states)
    }
    if (
        not isinstance(rule.transition, GenerationsTransition)
        or states.counts().keys() - state_by_value.keys()
    ):
        return None
    return states.map_states(lambda value: state_by_value.get(value, 0))


def _is_periodic(states: States, rule: Rule, period: int) -> bool:
    """Return True if `states` recur, possibly translated, after `period` generations."""
    advanced_states = Simulation(states, rule.to_unbounded()).advance(period).states
    if not (states.bounds and advanced_states.bounds):
        return False
    dx = advanced_states.bounds.x - states.bounds.x
    dy = advanced_states.bounds.y - states.bounds.y
    return states.translate(dx, dy) == advanced_states


def decode_wechsler(code: str) -> Pattern:
    """Decode one layer of an apgcode, which is in extended Wechsler format."""
    cells = []
    x = 0
    y = 0
    for token in re.findall(r"y?.", code):
        if token == "y":
            raise ParseError("the apgcode is truncated: it cannot end with y")
        if token == "z":
            x, y = 0, y + _STRIP_HEIGHT
        elif token[0] == "y":
            x += _MIN_Y_GAP + int(token[1], 36)
        elif token in _GAP_LENGTHS:
            x += _GAP_LENGTHS[token]
        else:
            cells += [(x, y + row) for row in range(_STRIP_HEIGHT) if int(token, 32) >> row & 1]
            x += 1
    return Pattern(cells)
