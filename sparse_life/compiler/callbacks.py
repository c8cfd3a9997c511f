"""Python functions that a kernel can call, with `intrinsics.call_with_array`."""

import ctypes
import weakref
from collections.abc import Callable

import numpy as np

from ..runtime.arrays import Array

_CALLBACK_SIGNATURE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint64)


def create_c_callback(function: Callable[[bytes], int], size: int) -> Array:
    """Wrap `function` as a C callback, and return an array that holds the callback's address.

    The callback passes the first `size` bytes of its buffer to `function`, and overwrites the first
    byte with the result. It is valid for the lifetime of the array. Python discards a
    KeyboardInterrupt raised in a callback, so run the kernel within `defer_interrupts`.
    """
    callback = _CALLBACK_SIGNATURE(
        lambda memory, _: ctypes.memset(memory, function(ctypes.string_at(memory, size)), 1)
    )
    address = np.array([ctypes.cast(callback, ctypes.c_void_p).value], np.uint64)
    # The finalizer holds a reference to `callback` until `address` is collected.
    weakref.finalize(address, id, callback)
    return address
