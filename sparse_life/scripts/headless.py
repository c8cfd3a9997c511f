"""Script execution without a window."""

import sys
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import ArgumentError, ExecutionError, quote_text, validate_callback
from ..geometry import Cell
from ..pattern import Pattern, as_box
from ..rules.files.search_path import RuleSource
from ..simulation import Simulation, as_simulation
from ..storage.paths import FileName, validate_file_name
from ..values.validation import as_list
from . import protocol, runner
from .protocol import ScriptSource, ScriptView, TabState, WorkspaceState


@dataclass(frozen=True)
class ScriptResult:
    """The result of `script`.

    Attributes:
        simulation: The simulation in the layer that was active when the script ended.
        clipboard: The final text of the script's clipboard.
        messages: Each text that the script passed to Golly's `show`, `error`, `note`, `warn` or
            `exit`, in order.
    """

    simulation: Simulation
    clipboard: str
    messages: list[str]
    was_stopped: bool = False  #: :meta private:
    error_message: str = ""  #: :meta private:


class ScriptError(ExecutionError):
    """A script raised an exception. The message contains its traceback."""


class _HeadlessHost:
    """A host without input events. A prompt gets the next of `responses`, or its default."""

    has_window = False
    pointer_cell: Cell | None = None

    def __init__(
        self, clipboard: str, responses: list[str], on_message: Callable[[str], object] | None
    ):
        self.events: deque[str] = deque()
        self.clipboard = clipboard
        self._pending_responses = deque(responses)
        self._on_message = on_message
        self.messages: list[str] = []

    def send_message(self, message: object) -> None:
        match message:
            case protocol.StatusMessage(text):
                self.messages.append(text)
                if self._on_message and text:
                    self._on_message(text)
            case protocol.SetClipboardMessage(text):
                self.clipboard = text
            case protocol.OutputMessage(text):
                print(text, end="", file=sys.stderr)

    def send_request(self, request: object) -> Any:
        match request:
            case protocol.ClipboardRequest():
                return self.clipboard
            case protocol.TextInputRequest(_, default):
                return self._pop_response(default)
            case protocol.FileDialogRequest(_, _, directory, file_name):
                return self._pop_response(str(Path(directory, file_name)) if file_name else "")
            # A message box, which takes no response.
            case protocol.ChoiceRequest("", text, labels):
                self.send_message(protocol.StatusMessage(text))
                return labels[0]
            case protocol.ChoiceRequest(_, _, labels):
                response = self._pop_response(labels[0])
                if response not in labels:
                    raise ArgumentError(
                        f"the answer must be one of {', '.join(labels)}, got {quote_text(response)}"
                    )
                return response
        return None

    def _pop_response(self, default: str) -> str:
        return self._pending_responses.popleft() if self._pending_responses else default


def script(
    file: FileName,
    subject: Simulation | Pattern | None = None,
    *,
    select: tuple[int, int, int, int] | None = None,
    clipboard: str = "",
    answers: Iterable[str] = (),
    show: Callable[[str], object] | None = None,
) -> ScriptResult:
    """Run a Python script, which may `import golly`, on a pattern or on an empty board.

    The script runs in the calling process. While it runs, the working directory is the directory of
    `file`.

    Args:
        file: The path of the script.
        subject: The initial contents of the board. By default the board is empty.
        select: The initial selection, as (x, y, width, height).
        clipboard: The initial text of the script's clipboard.
        answers: The responses to the script's prompts, in order. Any further prompt gets its
            default value.
        show: A callback that receives each message when the script shows it.

    Returns:
        A `ScriptResult` with the final `simulation`, the `clipboard` and the `messages`.

    Raises:
        ArgumentError: An argument has an invalid type or value.
        ExecutionError: `file` cannot be read or is a Lua script, or the script raised an
            exception. The message contains the script's frames of the traceback.
    """
    result = run_script_file(file, subject, select, clipboard, answers, show)
    if result.was_stopped:
        raise KeyboardInterrupt
    if result.error_message:
        raise ScriptError(result.error_message)
    return result


def run_script_file(
    file: FileName,
    initial_board: Simulation | Pattern | None,
    initial_selection: tuple[int, int, int, int] | None,
    clipboard: str,
    responses: Iterable[str],
    on_message: Callable[[str], object] | None,
    board_path: str = "",
    rule_sources: tuple[RuleSource, ...] = (),
) -> ScriptResult:
    """Like `script`, but return the partial result after Ctrl-C or an error in the script.

    `board_path` is the path of the file that `initial_board` was read from. `rule_sources` are
    searched for the rule files that the script names.
    """
    validate_callback(on_message, "show")
    simulation = as_simulation(Pattern() if initial_board is None else initial_board)
    response_list = [responses] if isinstance(responses, str) else as_list(responses, "answers")
    host = _HeadlessHost(str(clipboard), list(map(str, response_list)), on_message)
    box = (
        None
        if initial_selection is None
        else simulation.rule.topology.clip_box(as_box(initial_selection))
    )
    selection = box if box and box.width and box.height else None
    name = Path(board_path).name or simulation.name or "untitled"
    tab = TabState(0, simulation, selection, ScriptView(), name, board_path)
    source = ScriptSource(Path(validate_file_name(file)).absolute(), rule_sources=rule_sources)
    script_exit = runner.run_script(
        source, host, WorkspaceState([tab], 0, {}), runner.create_script_globals()
    )
    error_message = script_exit.error_message.rstrip()
    final_state = script_exit.workspace_state
    if not final_state:
        raise ScriptError(error_message)
    final_simulation = final_state.tabs[final_state.active_tab_index].simulation or simulation
    return ScriptResult(
        final_simulation, host.clipboard, host.messages, script_exit.was_stopped, error_message
    )
