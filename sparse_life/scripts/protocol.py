"""The messages between a script and its host. With a window, they are pickled through pipes."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..geometry import Box, Cell
from ..rules.files.search_path import RuleSource
from ..simulation import Simulation
from ..values.validation import validate_integer

MAX_QUEUED_MESSAGES = 256  # A script that sends messages faster than the window reads them blocks.
END_OF_OUTPUT = b"\xff"  # Terminates each script's printed text. It is invalid in UTF-8.

_LENGTH_PREFIX_BYTES = 8


class ScriptSource(NamedTuple):
    """A script's path or source text. If `is_single_statement`, the value is printed."""

    source: str | Path
    is_single_statement: bool = False
    rule_sources: tuple[RuleSource, ...] = ()  # Searched for rule files while a script file runs.


@dataclass(slots=True)
class ScriptView:
    """A script's copy of a tab's view. A cell is 2^`zoom` pixels wide."""

    centre: Cell = 0, 0
    zoom: int = 3
    size_pixels: tuple[int, int] = field(default=(1000, 700), repr=False)
    is_fit_requested: bool = field(default=False, repr=False)

    def __setattr__(self, name: str, value: Any) -> None:
        """Validate on assignment, so that an invalid view cannot prevent a commit."""
        if name == "centre":
            x, y = value
            value = (
                validate_integer(x, "the view's centre"),
                validate_integer(y, "the view's centre"),
            )
        elif name == "zoom":
            value = validate_integer(value, "the view's zoom")
        object.__setattr__(self, name, value)

    def fit(self) -> None:
        self.is_fit_requested = True


@dataclass
class TabState:
    """The state of one tab, before or during a script."""

    tab_id: int  # Constant while the tab is open. It is negative for a tab that a script creates.
    simulation: Simulation | None  # None if the receiver has it cached.
    selection: Box | None
    view: ScriptView
    name: str
    path: str = ""
    step_size: int = 1
    has_history: bool = False  # True if Reset would restore an earlier generation.
    has_only_advanced: bool = True
    is_replaced: bool = False  # True if the script replaced the contents, as `new` and `open` do.
    is_locked: bool = True  # If False, the script has not sent `LockTabRequest` for this tab.
    saved_path: str = ""  # The file to which the script saved exactly this board, if any.


@dataclass
class WorkspaceState:
    """The state of all tabs in order, and the values of Golly's options."""

    tabs: list[TabState]
    active_tab_index: int
    options: dict[str, int | str]


# Messages from the window to the script.


class ScriptJob(NamedTuple):
    script: ScriptSource
    initial_state: WorkspaceState
    memory_limit_megabytes: int


class StopMessage(NamedTuple):
    """Raise KeyboardInterrupt in the script. If `is_forced`, send its state and suspend it."""

    is_forced: bool = False


class Response(NamedTuple):
    value: object


class InputEventMessage(NamedTuple):
    text: str  # In the format of Golly's `getevent`.


class PointerMessage(NamedTuple):
    cell: Cell | None


# Requests from the script, which blocks until it receives a `Response`.


class UpdateRequest(NamedTuple):
    """Commit `workspace_state` and handle any `event`. The response is the active tab's view."""

    workspace_state: WorkspaceState
    event: str = ""


class LockTabRequest(NamedTuple):
    """Lock a tab against user edits. The response is its `TabState`, or None if it is closed."""

    tab_id: int


class TextInputRequest(NamedTuple):
    """Prompt for a string. The response is the string, or None if the user cancels."""

    prompt: str
    default_text: str
    title: str


class ChoiceRequest(NamedTuple):
    """Show a message box. The response is a button label. Esc selects `cancel_label`, if set."""

    heading: str
    text: str
    button_labels: tuple[str, ...]
    cancel_label: str
    is_warning: bool = False


class FileDialogRequest(NamedTuple):
    """Show a file dialog. The response is a path, or "" if the user cancels.

    `mode` is "existing", "any", "new" or "folder".
    """

    title: str
    filters: list[str]
    directory: str
    file_name: str
    mode: str


class ClipboardRequest(NamedTuple):
    pass


class InitialBoardRequest(NamedTuple):
    """Request the simulation at the start of a tab's timeline."""

    tab_id: int


# Messages from the script, which have no response.


class OutputMessage(NamedTuple):
    text: str


class StatusMessage(NamedTuple):
    text: str
    is_error: bool = False


class SetClipboardMessage(NamedTuple):
    text: str


class InputCaptureMessage(NamedTuple):
    """Start or stop forwarding keyboard and mouse events to the script."""

    is_enabled: bool


class ProgressMessage(NamedTuple):
    fraction: float


class FinishingMessage(NamedTuple):
    """The script's code has returned or raised. `ScriptExit` follows with its exported state."""


class ScriptExit(NamedTuple):
    """The script has ended. `workspace_state` is None only if it could not be exported or sent."""

    workspace_state: WorkspaceState | None
    error_message: str = ""
    was_stopped: bool = False


def serialise_message(message: object) -> bytes:
    return pickle.dumps(message, pickle.HIGHEST_PROTOCOL)


def write_message(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_PREFIX_BYTES))
    pipe.write(message)
    pipe.flush()


def iter_messages(pipe: IO[bytes]) -> Iterator[bytes]:
    """Yield each complete message from `pipe` until end of file."""
    while len(prefix := pipe.read(_LENGTH_PREFIX_BYTES)) == _LENGTH_PREFIX_BYTES:
        message = pipe.read(length := int.from_bytes(prefix))
        if len(message) < length:
            return
        yield message
