"""MCell's format (.mcl): settings on `#` lines, and RLE cells on `#L` lines."""

import re

from ..errors import LineError, UnsupportedError, add_line_context, quote_text
from ..rule import LIFE_RULESTRING
from ..rules.transition import MAX_STATES
from ..states import States
from ..values.parsers import parse_size
from .header import MULTIPLE_PATTERNS_WARNING, Header, ReadResult, iter_numbered_matches
from .options import ReadOptions
from .rle import read_cells

_SIGNATURE_REGEX = re.compile(r"^[ \t]*+#MCell", re.MULTILINE)
_DIRECTIVE_REGEX = re.compile(r"^[ \t]*+#([A-Z]++)(.*)", re.MULTILINE)
_NON_CELL_TEXT_REGEX = re.compile(r"^[ \t]*+(?:#L|.*+)", re.MULTILINE)
# Other games have their own notations, and require a recognised table or a #GOLLY line.
_SUPPORTED_GAMES = "life", "generations", "larger than life"
# The tables of the game "Rules table" that equal built-in rules, without trailing zeros.
_WIREWORLD_TABLE = (
    "1,0,0,0,0,0,0,0,0,0,0,0,0,2,2,2,2,2,2,2,2,2,0,3,3,3,3,3,3,3,3,3,0,3,1,1,3,3,3,3,3,3"
)
_HISTORY_TABLE = "1,0,1,0,0,0,1,0,0,0,0,0,0,2,2,1,1,2,2,2,2,2,0,2,2,2,1,2,2,2,2,2"
_LIFE_TABLE = "1,0,0,0,0,0,1,0,0,0,0,0,0,0,0,1,1"
_RULESTRING_BY_TABLE = {
    _WIREWORLD_TABLE: "WireWorld",
    "WireWorld": "WireWorld",
    _HISTORY_TABLE: "LifeHistory",
    _LIFE_TABLE: LIFE_RULESTRING,
}
# A longer table with the prefix _HISTORY_TABLE has markings. This maps them to Golly's states.
_MARKING_STATE_MAP = {3: 5, 5: 3, 8: 4}
# MCell's prefix letters for states from 25 start at `a`, whereas RLE's start at `p`.
_PREFIX_TRANSLATION = str.maketrans("abcdefghij", "pqrstuvwxy")
_INVALID_PREFIX_REGEX = re.compile(r"[a-j](?![A-X])|[k-z]")


def read_mcell(text: str, options: ReadOptions) -> ReadResult | None:
    """Read MCell's format, which may follow prose. Return None for other `text`."""
    signature = _SIGNATURE_REGEX.search(text) if "#MCell" in text else None
    if not signature:
        return None
    header = Header(options)
    settings: dict[str, str] = {}
    if second_signature := _SIGNATURE_REGEX.search(text, signature.end()):
        text = text[: second_signature.start()]
        header.record_data_loss(MULTIPLE_PATTERNS_WARNING)
    for line_number, directive in iter_numbered_matches(_DIRECTIVE_REGEX, text):
        with add_line_context(line_number):
            if directive[1] == "D":
                header.add_comment(directive[2].removeprefix(" ").rstrip())
            elif directive[1] == "N":
                header.name = directive[2].strip()
            elif directive[1] != "L":
                settings[directive[1]] = settings.get(directive[1], "") + directive[2].strip()
    if "DIV" in settings:
        header.record_data_loss(
            "MCell's diversities (#DIV), such as noise and streams, are not run"
        )
    header.read_rule(_build_rulestring(settings))
    body = _NON_CELL_TEXT_REGEX.sub("", text)
    if invalid_prefix := _INVALID_PREFIX_REGEX.search(body):
        line_number = body.count("\n", 0, invalid_prefix.start()) + 1
        raise LineError(line_number, f"expected a state, got {quote_text(invalid_prefix[0])}")
    states = read_cells(body.translate(_PREFIX_TRANSLATION), 1, header, MAX_STATES)[0]
    if _has_markings(settings):
        states = states.map_states(lambda state: _MARKING_STATE_MAP.get(state, state))
    if not states.has_only_states_below(state_count := header.rule.states):
        header.record_data_loss(
            f"states that {header.rule.transition} lacks were read as 1, as in Golly"
        )
        states = states.map_states(lambda state: state if state < state_count else 1)
    return header.build_result(_centre_pattern(states, header))


def _get_rule_table(settings: dict[str, str]) -> str:
    return "".join(settings.get("RULE", "").split()).rstrip(",0")


def _has_markings(settings: dict[str, str]) -> bool:
    return "GOLLY" not in settings and _get_rule_table(settings).startswith(f"{_HISTORY_TABLE},")


def _build_rulestring(settings: dict[str, str]) -> str:
    game = settings.get("GAME", "Life")
    table_rulestring = (
        "LifeHistory"
        if _has_markings(settings)
        else _RULESTRING_BY_TABLE.get(_get_rule_table(settings))
    )
    if "GOLLY" not in settings and not table_rulestring and game.lower() not in _SUPPORTED_GAMES:
        raise UnsupportedError(f"MCell's game {quote_text(game)} is not supported")
    rulestring = settings.get("GOLLY") or table_rulestring or settings.get("RULE", LIFE_RULESTRING)
    if "BOARD" not in settings:
        return rulestring
    width, height = parse_size(settings["BOARD"])
    return f"{rulestring}:{'P' if settings.get('WRAP', '0') == '0' else 'T'}{width},{height}"


def _centre_pattern(pattern: States, header: Header) -> States:
    """Centre `pattern` on the board if it is bounded, as Golly does."""
    board_box = header.rule.topology.box
    bounds = pattern.bounds
    if not (board_box and bounds):
        return pattern
    return pattern.translate(
        board_box.x + (board_box.width - bounds.width + 1) // 2,
        board_box.y + (board_box.height - bounds.height + 1) // 2,
    )
