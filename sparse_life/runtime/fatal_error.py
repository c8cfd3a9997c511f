"""Display of fatal errors, including for a process that was started without a terminal."""

import ctypes
import subprocess
import sys
from contextlib import suppress

from ..errors import escape_unprintable

_DIALOG_TITLE = "Sparse Life cannot start"
_ERROR_ICON = 0x10  # MB_ICONERROR in the Windows API.
_MACOS_ALERT_SCRIPT = "on run {title, text}\ndisplay alert title message text\nend run"

has_terminal = True


def show_fatal_error(message: str) -> None:
    """Print `message` to stderr. Without a terminal, also show it in a dialog that avoids Qt."""
    message = escape_unprintable(message)
    print(f"sparse-life: {message}", file=sys.stderr, flush=True)
    if has_terminal:
        return
    text = f"{message[:1].upper()}{message[1:]}."
    if sys.platform == "win32":
        ctypes.windll.user32.MessageBoxW(None, text, _DIALOG_TITLE, _ERROR_ICON)
        return
    for command in (
        ["osascript", "-e", _MACOS_ALERT_SCRIPT, _DIALOG_TITLE, text],
        ["zenity", "--error", "--no-markup", f"--title={_DIALOG_TITLE}", f"--text={text}"],
        ["kdialog", "--title", _DIALOG_TITLE, "--error", text],
        ["xmessage", "-center", f"{_DIALOG_TITLE}. {text}"],
    ):
        with suppress(OSError):  # The program is not installed, so try the next one.
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
            return
