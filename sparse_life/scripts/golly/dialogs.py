"""Golly's functions for messages, prompts, and keyboard and mouse events."""

import sys
from typing import NoReturn

from ...geometry import Box
from ..context import script_context
from ..protocol import (
    ChoiceRequest,
    InputCaptureMessage,
    OutputMessage,
    StatusMessage,
    TextInputRequest,
)
from .validation import validate_string

_OK_LABEL = "OK"
_CANCEL_LABEL = "Cancel"
# The deprecated `getkey` and `dokey` represent each of these keys as a character.
_KEY_CHARACTERS = {"space": " ", "delete": "\b", "tab": "\t", "return": "\r"}
_KEY_CHARACTERS |= {"left": "\x1c", "right": "\x1d", "up": "\x1e", "down": "\x1f"}


def show(text: str) -> None:
    script_context.host.send_message(StatusMessage(validate_string(text)))


def error(text: str) -> None:
    script_context.host.send_message(StatusMessage(validate_string(text), is_error=True))


def stderr(text: str) -> None:
    script_context.host.send_message(OutputMessage(validate_string(text)))


def exit(text: str = "") -> NoReturn:
    """End the script and keep its changes. Show `text` as an error message unless it is empty."""
    if validate_string(text):
        error(text)
    raise SystemExit


def _prompt_user(request: object) -> str | None:
    script_context.update_host()  # The user may need the current board to respond.
    response: str | None = script_context.host.send_request(request)
    return response


def _show_message_box(text: str, can_cancel: bool, is_warning: bool) -> None:
    cancel_label = _CANCEL_LABEL if can_cancel else _OK_LABEL
    labels = (_OK_LABEL, _CANCEL_LABEL) if can_cancel else (_OK_LABEL,)
    request = ChoiceRequest("", validate_string(text), labels, cancel_label, is_warning)
    if _prompt_user(request) == _CANCEL_LABEL:
        raise KeyboardInterrupt


def note(text: str, can_cancel: bool = True) -> None:
    _show_message_box(text, can_cancel, is_warning=False)


def warn(text: str, can_cancel: bool = True) -> None:
    _show_message_box(text, can_cancel, is_warning=True)


def query(
    heading: str, text: str, yes: str = "Yes", no: str = "No", cancel: str = _CANCEL_LABEL
) -> str:
    labels = (yes, no, cancel) if cancel else (yes, no)
    return _prompt_user(ChoiceRequest(heading or " ", text, labels, cancel)) or labels[-1]


def getstring(prompt: str, default: str = "", title: str = "") -> str:
    response = _prompt_user(
        TextInputRequest(validate_string(prompt), validate_string(default), validate_string(title))
    )
    if response is None:
        raise KeyboardInterrupt
    return response


def getevent(listens: bool = True) -> str:
    """Return the next input event, or "". While `listens` is true, the script captures input."""
    events = script_context.host.events
    if bool(listens) != script_context.is_capturing_input:
        script_context.is_capturing_input = bool(listens)
        events.clear()
        script_context.host.send_message(InputCaptureMessage(script_context.is_capturing_input))
    return events.popleft() if events else ""


def doevent(event: str) -> None:
    """Pass `event` to the window, which handles only events that change the view."""
    if validate_string(event).startswith(("key ", "zoom")):
        script_context.update_host(event)


def getkey() -> str:
    event_type, _, event_arguments = getevent().partition(" ")
    key, _, modifiers = event_arguments.partition(" ")
    character = _KEY_CHARACTERS.get(key, key) if event_type == "key" else ""
    return "" if len(character) > 1 else character.upper() if modifiers == "shift" else character


def dokey(character: str) -> None:
    if character:
        key_names = {key_character: name for name, key_character in _KEY_CHARACTERS.items()}
        doevent(f"key {key_names.get(character[0], character[0])} none")


def getxy() -> str:
    """Return the cell under the pointer as "x y", or "" if it is not on the board."""
    cell = script_context.host.pointer_cell
    is_on_board = cell and script_context.universe.rule.topology.clip_box(Box(*cell, 1, 1))
    return f"{cell[0]} {cell[1]}" if cell and is_on_board else ""


def os() -> str:
    return {"win32": "Windows", "darwin": "Mac"}.get(sys.platform, "Linux")


def check(is_on: bool) -> None:
    """Do nothing: the script's tabs are locked, so there are no user events to disable."""


def help(file: str) -> None:
    script_context.host.send_message(OutputMessage(f"The script would like you to read {file}\n"))


def sound(action: str = "", file: str = "", volume: float = 1) -> int:
    """Return 0, which in Golly means that sound is not supported."""
    return 0
