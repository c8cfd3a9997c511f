"""The loops that Numba compiles to machine code.

A kernel is a free function over arrays. It allocates nothing and releases the GIL. A long-running
kernel returns after a few milliseconds (a *slice*), with its progress saved in its array arguments.
"""

from .. import compiler  # noqa: F401  # Imports Numba with SIGINT deferred.
