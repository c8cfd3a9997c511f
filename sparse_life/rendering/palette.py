"""Conversion of states to pixels and colours, for the window, thumbnails and exported images."""

import colorsys
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from ..rules.transition import MAX_STATES, Colour, Transition
from ..runtime.arrays import Array
from .intensity import INTENSITY_STEPS_PER_OCTAVE, MAX_INTENSITY, compute_opacities

# The maximum luminance of a prominent colour on white, for a contrast ratio of 4.
_MAX_LUMINANCE_ON_WHITE = 0.21
_FADE_FACTOR = 0.6  # Further reduces the contrast of dim colours, so that live cells stand out.
_GAMMA = 2.2
_LINEAR_LUMINANCE_WEIGHTS = (0.2126, 0.7152, 0.0722)
_LUMA_WEIGHTS = 0.299, 0.587, 0.114


class ColourScheme(NamedTuple):
    background: Colour
    foreground: Colour  # The colour of live cells if the rule defines none.
    # If True, the live states of History and Super also use `foreground`.
    has_uniform_live_colour: bool = False


class RenderStyle(NamedTuple):
    """The style settings of an exported image or animation."""

    colour_scheme: ColourScheme = ColourScheme(background=(255, 255, 255), foreground=(20, 27, 43))
    grid_colour: Colour | None = (236, 237, 238)
    frame_duration_ms: int = 80


DEFAULT_RENDER_STYLE = RenderStyle()


class IndexedImage(NamedTuple):
    pixels: Array  # uint8 [height, width]: intensities if `has_intensities`, otherwise states.
    has_intensities: bool

    def get_palette(self, transition: Transition, colour_scheme: ColourScheme) -> Array:
        """Return the colour of each pixel value as uint8 [256, 3].

        The highest intensity in the image gets the full colour of state 1.
        """
        if not self.has_intensities:
            return create_state_palette(transition, colour_scheme)
        return _create_intensity_palette(transition, colour_scheme, int(self.pixels.max(initial=0)))


class Drawable(Protocol):
    def render_intensities(
        self, left: int, top: int, width: int, height: int, scale_log2: int
    ) -> Array: ...


class RenderSource(NamedTuple):
    """The inputs for rendering a `States`: its bit planes, their union and the transition."""

    planes: Sequence[Drawable]
    occupied_cells: Drawable
    transition: Transition

    def render_region(
        self, left: int, top: int, width: int, height: int, scale_log2: int
    ) -> IndexedImage:
        """Render a region. The parameters are those of `Pattern.render_intensities`.

        When zoomed out, a single plane gives intensities, and multiple planes give states.
        """
        region = left, top, width, height, scale_log2
        if not scale_log2:
            pixels = self.planes[0].render_intensities(*region) & 1
            for bit_index, plane in enumerate(self.planes[1:], 1):
                pixels |= plane.render_intensities(*region) & 1 << bit_index
            return IndexedImage(pixels, has_intensities=False)
        occupied_intensities = self.occupied_cells.render_intensities(*region)
        if len(self.planes) == 1:
            return IndexedImage(occupied_intensities, has_intensities=True)
        planes = [plane.render_intensities(*region) for plane in self.planes]
        return IndexedImage(
            _compute_majority_states(occupied_intensities, planes, self.transition),
            has_intensities=False,
        )


def _compute_majority_states(
    occupied_intensities: Array, planes: list[Array], transition: Transition
) -> Array:
    """Return each pixel's state by a majority vote of its cells on each bit.

    If one state has a majority, it is the result. Live cells take precedence over markings.
    """
    occupied_indices = np.flatnonzero(occupied_intensities)
    plane_intensities = np.stack([plane.ravel()[occupied_indices] for plane in planes])
    majority_threshold = (
        np.maximum(occupied_intensities.ravel()[occupied_indices], INTENSITY_STEPS_PER_OCTAVE)
        - INTENSITY_STEPS_PER_OCTAVE
    )
    states = np.packbits(plane_intensities > majority_threshold, axis=0, bitorder="little")[0]
    tied_indices = np.flatnonzero(states == 0)
    states[tied_indices] = 1 << plane_intensities[:, tied_indices].argmax(axis=0)
    if transition.has_markings:
        states[(plane_intensities[0] > 0) & (states % 2 == 0)] = 1
    pixels = np.zeros(occupied_intensities.shape, np.uint8)
    pixels.ravel()[occupied_indices] = np.minimum(states, transition.states - 1)
    return pixels


@lru_cache(maxsize=32)
def create_state_palette(transition: Transition, colour_scheme: ColourScheme) -> Array:
    """Return the colour of each state, adapted to the background of `colour_scheme`."""
    rule_colours = transition.colours
    should_invert = _is_light(rule_colours.get(0, (0, 0, 0))) != _is_light(colour_scheme.background)
    colours = np.full((MAX_STATES, 3), colour_scheme.foreground, np.uint8)
    for state, colour in rule_colours.items():
        colours[state] = _invert_lightness(colour) if should_invert else colour
    if transition.has_markings and colour_scheme.has_uniform_live_colour:
        colours[1::2] = colour_scheme.foreground
    colours[0] = colour_scheme.background
    return colours


@lru_cache(maxsize=256)
def _create_intensity_palette(
    transition: Transition, colour_scheme: ColourScheme, max_intensity: int
) -> Array:
    state_colours = create_state_palette(transition, colour_scheme).astype(int)
    colours: Array = np.rint(
        state_colours[0]
        + np.outer(
            compute_opacities(max_intensity or MAX_INTENSITY), state_colours[1] - state_colours[0]
        )
    )
    return colours.astype(np.uint8)


def _compute_luma(colour: tuple[float, ...]) -> float:
    return float(np.dot(colour, _LUMA_WEIGHTS))


def _is_light(colour: Colour) -> bool:
    return _compute_luma(colour) > MAX_INTENSITY / 2


def _invert_lightness(colour: Colour) -> Array:
    """Invert the lightness of `colour`, preserving its hue. Low contrast remains low."""
    hue, lightness, saturation = colorsys.rgb_to_hls(
        *(channel / MAX_INTENSITY for channel in colour)
    )
    is_bright = lightness >= 0.45
    inverted_rgb = colorsys.hls_to_rgb(
        hue, 1 - lightness * (1 if is_bright else _FADE_FACTOR), saturation
    )
    luminance = max(
        float(np.dot(np.power(inverted_rgb, _GAMMA), _LINEAR_LUMINANCE_WEIGHTS)),
        _MAX_LUMINANCE_ON_WHITE,
    )
    scale = (_MAX_LUMINANCE_ON_WHITE / luminance) ** (1 / _GAMMA) if is_bright else 1
    adapted_colour: Array = np.rint(np.array(inverted_rgb) * MAX_INTENSITY * scale)
    return adapted_colour
