"""Pixel intensities: one byte per pixel, logarithmic in the density of its live cells."""

import numpy as np

from ..kernels.store.raster import INTENSITY_STEPS_PER_OCTAVE, MAX_INTENSITY
from ..runtime.arrays import Array

__all__ = [
    "DENSITY_BY_INTENSITY",
    "INTENSITY_STEPS_PER_OCTAVE",
    "MAX_INTENSITY",
    "compute_opacities",
]

DENSITY_BY_INTENSITY = np.append(
    0, 2 ** (np.arange(1 - MAX_INTENSITY, 1) / INTENSITY_STEPS_PER_OCTAVE)
).astype("f4")

_MIN_OPACITY = 0.3  # For a pixel with any live cell, so that an isolated glider is visible.
_CONTRAST_EXPONENT = 0.55  # Opacity increases with this power of the density.


def compute_opacities(max_intensity: int) -> Array:
    """Return the opacity, from 0 to 1, of each intensity. `max_intensity` is fully opaque."""
    log2_densities = (
        np.minimum(np.arange(MAX_INTENSITY + 1) - max_intensity, 0) / INTENSITY_STEPS_PER_OCTAVE
    )
    opacities: Array = _MIN_OPACITY + (1 - _MIN_OPACITY) * 2 ** (
        log2_densities * _CONTRAST_EXPONENT
    )
    opacities[0] = 0
    return opacities
