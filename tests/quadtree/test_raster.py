"""Tree rasterisation, compared with NumPy block sums."""

import numpy as np
import pytest
from helpers import GLIDER, translate_cells
from hypothesis import given
from hypothesis import strategies as st

from sparse_life import Pattern
from sparse_life.kernels.store.raster import INTENSITY_STEPS_PER_OCTAVE, MAX_INTENSITY
from sparse_life.quadtree.raster import rasterise_tree


def rasterise_pattern(pattern, *viewport):
    assert pattern.population  # Rasterisation requires the cached node populations.
    return rasterise_tree(pattern.tree, *viewport)


@given(st.integers(0, 6), st.integers(-40, 9), st.integers(-40, 9), st.sampled_from([0.002, 0.4]))
def test_pixel_intensity_is_logarithmic_in_density(scale_log2, left, top, density):
    soup = Pattern.soup(1100, 1100, density, seed=1)
    side = 1 << scale_log2
    cells = soup.to_array((left * side, top * side, 37 * side, 35 * side))
    densities = cells.reshape(35, side, 37, side).mean(axis=(1, 3))
    intensities = rasterise_pattern(soup, left, top, 37, 35, scale_log2)
    occupied_mask = densities > 0
    assert np.array_equal(intensities > 0, occupied_mask)
    expected = MAX_INTENSITY + INTENSITY_STEPS_PER_OCTAVE * np.log2(densities[occupied_mask])
    assert np.all(np.abs(intensities[occupied_mask] - expected) < 2)


@pytest.mark.parametrize("scale_log2", [0, 1, 2, 3, 4, 5, 9, 64, 1000])
@pytest.mark.parametrize("is_isolated", [True, False])
def test_glider_is_visible_at_any_scale_and_offset(scale_log2, is_isolated):
    x, y = 3 << 1005, -(5 << 1003)
    pattern = Pattern(translate_cells(GLIDER, x, y) | (set() if is_isolated else {(0, 0)}))
    intensities = rasterise_pattern(
        pattern, (x >> scale_log2) - 10, (y >> scale_log2) - 10, 20, 20, scale_log2
    )
    occupied_pixels = np.argwhere(intensities)
    assert len(occupied_pixels) > 0
    assert np.abs(occupied_pixels - 10).max() <= 2
