"""Entry points of `sparse-life`, which import little before they can catch a SIGINT."""

import gc
import os
import sys

from .runtime.signals import defer_interrupts
lazy from .runtime import fatal_error

_SIGINT_EXIT_CODE = 130
_GC_THRESHOLD = 50_000
# The log2 of the CPU cycles for which an idle thread of NumPy's OpenBLAS spins. With the default,
# 28, importing NumPy occupies every other core for a tenth of a second.
_OPENBLAS_THREAD_TIMEOUT = "20"


def main(arguments: list[str] | None = None) -> int:
    # Numba's many objects live until exit, so scanning them only slows startup and shutdown.
    gc.set_threshold(_GC_THRESHOLD)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", _OPENBLAS_THREAD_TIMEOUT)
    try:
        with defer_interrupts():
            from .cli import run_cli

        return run_cli(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        return _SIGINT_EXIT_CODE
    finally:
        gc.freeze()


def open_window() -> int:
    """Run the `sparse-life-gui` program. It has no console, so fatal errors go in a dialog."""
    fatal_error.has_terminal = False
    try:
        return main(["window", *sys.argv[1:]])
    except Exception as error:
        fatal_error.show_fatal_error(f"an internal error in Sparse Life ({error!r})")
        raise


if __name__ == "__main__":
    sys.exit(main())
