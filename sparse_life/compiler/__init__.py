"""Numba adaptations, the on-disk kernel cache and background precompilation."""

from ..runtime.signals import defer_interrupts

# Numba's import runs C callbacks, in which Python would discard a KeyboardInterrupt.
with defer_interrupts():
    import numba  # noqa: F401
