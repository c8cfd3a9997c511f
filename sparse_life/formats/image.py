"""Reader for two-colour images, in which each pixel is a cell."""

import io
import warnings

import numpy as np
lazy from PIL import Image  # Pillow is slow to import.

from ..errors import LimitError, ParseError
from ..pattern import Pattern
from .header import Header, ReadResult
from .options import ReadOptions

MAGIC_NUMBERS = b"\x89PNG", b"GIF87a", b"GIF89a"

_MAX_PIXELS = 1 << 26
_COLOUR_NAMES = {"#000000": "black", "#ffffff": "white"}


def read_image(data: bytes, options: ReadOptions) -> ReadResult:
    """Read a PNG or GIF. The dead colour is the transparent one, or the majority at the edge."""
    header = Header(options)
    try:
        with warnings.catch_warnings(action="ignore"):  # `_MAX_PIXELS` is below Pillow's limit.
            image = Image.open(io.BytesIO(data), formats=["PNG", "GIF"])
        if image.width * image.height > _MAX_PIXELS:
            raise Image.DecompressionBombError
        if getattr(image, "is_animated", False):
            header.record_data_loss("only the first frame of the animation was read")
        channels = np.array(image.convert("RGBA"))
    except Image.DecompressionBombError:
        raise LimitError(f"an image is limited to {_MAX_PIXELS:,} pixels") from None
    except MemoryError:
        raise
    except Exception:  # Pillow propagates any exception from its decoders.
        raise ParseError("the image is corrupt or truncated") from None

    channels[channels[..., 3] == 0] = 0
    pixels = channels.view(">u4")[..., 0]
    is_first_colour = pixels == pixels[0, 0]
    second_colour = pixels.flat[is_first_colour.argmin()]
    if is_first_colour.all() or not (is_first_colour | (pixels == second_colour)).all():
        colour_count = "one colour" if is_first_colour.all() else "more than two colours"
        raise ParseError(
            f"the image has {colour_count}, so the live cells are ambiguous: expected two colours,"
            " and one pixel per cell"
        )
    edge_mask = np.concatenate(
        [is_first_colour[0], is_first_colour[-1], is_first_colour[:, 0], is_first_colour[:, -1]]
    )
    is_first_colour_dead = second_colour != 0 and (pixels[0, 0] == 0 or edge_mask.mean() >= 0.5)
    live_colour = int(second_colour if is_first_colour_dead else pixels[0, 0])
    hex_colour = f"#{live_colour >> 8:06x}"
    header.record_data_loss(
        f"each {_COLOUR_NAMES.get(hex_colour, hex_colour)} pixel was read as a live cell"
    )
    return header.build_result(Pattern.from_array(pixels == live_colour))
