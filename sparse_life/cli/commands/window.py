"""`sparse-life [FILE]`: open the window. No other command imports Qt."""

from typing import Annotated

import typer

from ...errors import ExecutionError
from ...runtime.startup import defer_gc_and_interrupts


def window(files: Annotated[list[str] | None, typer.Argument(metavar="[FILE]...")] = None) -> None:
    """Open the window."""
    # Typer has imported pydantic by now. A later import can fail in PySide's import hook.
    try:
        with defer_gc_and_interrupts():
            from ...gui.application import run_application
    except ImportError as error:
        raise ExecutionError(
            f"Qt cannot start ({error}); the README lists the system libraries that it needs"
        ) from None
    raise typer.Exit(run_application(files or []))
