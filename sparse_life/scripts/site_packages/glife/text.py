"""Rendering of text as cells, in three fonts."""

from pathlib import Path

from . import *  # noqa: F403
from . import pattern

type _Font = dict[str, tuple[pattern, int]]  # The cells and the width of each character.

# The segments of each digit on a seven-segment display. They are lettered clockwise from the top,
# and "g" is the middle one.
_DIGIT_SEGMENTS = (
    "abcdef",
    "bc",
    "abdeg",
    "abcdg",
    "bcfg",
    "acdfg",
    "acdefg",
    "abc",
    "abcdefg",
    "abcdfg",
)
_SEGMENT_POSITIONS = {
    "a": (0, 0),
    "g": (0, 1),
    "d": (0, 2),
    "f": (0, 0),
    "e": (0, 1),
    "b": (1, 0),
    "c": (1, 1),
}  # (column, row)
_HORIZONTAL_SEGMENTS = "adg"


def _create_digit(
    segments: str, horizontal_bar: pattern, vertical_bar: pattern, pitch: int
) -> pattern:
    """Place `horizontal_bar` or `vertical_bar` at each of `segments`, `pitch` cells apart."""
    cells: set[tuple[int, int]] = set()
    for segment in segments:
        column, row = _SEGMENT_POSITIONS[segment]
        bar = horizontal_bar if segment in _HORIZONTAL_SEGMENTS else vertical_bar
        coordinates = list(bar(pitch * column, pitch * row))
        cells.update(zip(coordinates[::2], coordinates[1::2], strict=True))
    return pattern([coordinate for cell in sorted(cells) for coordinate in cell])


def _create_angelini_font() -> _Font:
    """Return Eric Angelini's font of 3x5 digits."""
    horizontal_bar = pattern("3o!", 0, -5)
    vertical_bar = pattern("o$o$o!", 0, -5)
    font = {
        str(digit): (_create_digit(segments, horizontal_bar, vertical_bar, 2), 4)
        for digit, segments in enumerate(_DIGIT_SEGMENTS)
    }
    return font | {"1": (font["1"][0](-2, 0), 2), " ": (pattern(), 2), "-": (pattern(), 0)}


def _create_snakial_font() -> _Font:
    """Return the font whose digits are still lifes built from snakes."""
    horizontal_bar = pattern("2obo$ob2o!", 2, -14)
    vertical_bar = pattern("2o$o$bo$2o!", 0, -12)
    font = {
        str(digit): (_create_digit(segments, horizontal_bar, vertical_bar, 6), 10)
        for digit, segments in enumerate(_DIGIT_SEGMENTS)
    }
    one_bar = pattern("2o$bo$o$2o!", 1, -14)
    four_rle = "2o3b2o$2o3b2o2$2o3b2o$obobobo$2bobo$b2obo$5b2o$6bo$5bo$5b2o$6bo$5bo$5b2o!"
    return font | {
        "1": (one_bar + one_bar(0, 5) + one_bar(0, 10), 6),
        "3": (font["3"][0](-2, 0), 8),
        "4": (pattern(four_rle, 0, -14), 9),
        "7": (pattern("ob2o$2obo$4b2o$5bo$4bo$4b2o$2b2o$3bo$2bo$2b2o$2o$bo$o$2o!", 0, -14), 8),
        "-": (horizontal_bar(-2, 6), 6),
    }


def _load_mono_font() -> _Font:
    lines = Path(__file__).with_name("mono.txt").read_text("ascii").splitlines()
    font = {line[0]: (pattern("\n".join(line[2:].split())), 6) for line in lines}
    return font | {" ": (pattern(), 6)}


_ANGELINI_FONT = _create_angelini_font()
_SNAKIAL_FONT = _create_snakial_font()
_MONO_FONT = _load_mono_font()


def make_text(string: str, font: str = "Snakial") -> pattern:
    """Return `string` as cells in `font`: "mono" for text, or "Snakial" or "EA" for digits.

    A character that the font lacks is rendered as "?" in "mono", and otherwise as "-".
    """
    font_name = font.lower()
    glyphs = (
        _MONO_FONT
        if font_name == "mono"
        else _ANGELINI_FONT
        if font_name.startswith("ea")
        else _SNAKIAL_FONT
    )
    text_pattern = pattern()
    x = 0
    for character in string:
        cells, width = glyphs.get(character) or glyphs["?" if glyphs is _MONO_FONT else "-"]
        text_pattern.extend(cells(x, 0))
        x += width
    return text_pattern
