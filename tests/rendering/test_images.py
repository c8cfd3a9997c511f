"""PNG and GIF rendering."""

import io

import numpy as np
import pytest
from helpers import GLIDER
from PIL import Image, ImageSequence

from sparse_life import Pattern, SparseLifeError, identify, load, render
from sparse_life.runtime.progress import set_progress_callback


def extract_cells(image, pixels_per_cell):
    dark_mask = (
        np.array(image.convert("L"))[
            pixels_per_cell // 2 :: pixels_per_cell, pixels_per_cell // 2 :: pixels_per_cell
        ]
        < 128
    )
    return Pattern.from_array(dark_mask, -1, -1).cells()


def test_png_file_and_notebook_image_show_live_cells(tmp_path):
    render(load("glider"), tmp_path / "glider.png", 4000)
    for source in tmp_path / "glider.png", io.BytesIO(Pattern(GLIDER)._repr_png_()):
        with Image.open(source) as image:
            assert extract_cells(image, 16) == GLIDER


def test_gif_frames_share_one_viewport(tmp_path):
    render(load("glider"), tmp_path / "glider.gif", 8, step=2)
    with Image.open(tmp_path / "glider.gif") as image:
        frames = [extract_cells(frame, 16) for frame in ImageSequence.Iterator(image)]
    assert frames == [
        load("glider").advance(generations).pattern.cells() for generations in range(0, 9, 2)
    ]


@pytest.mark.parametrize("generations", [0, 333, 2**20, 2**999])
def test_render_fits_any_pattern_in_requested_size(tmp_path, generations):
    render(load("breeder"), tmp_path / "breeder.png", generations, size=(200, 97))
    with Image.open(tmp_path / "breeder.png") as image:
        assert image.width <= 200
        assert 40 < image.height <= 97
        assert image.convert("L").getextrema()[0] < 50


def test_render_rejects_too_many_frames(tmp_path):
    with pytest.raises(SparseLifeError, match="larger step"):
        render(load("glider"), tmp_path / "a.gif", 10**6, step=1)


@pytest.mark.parametrize("name", ["diehard", "acorn"])
def test_progress_is_monotonic(tmp_path, name):
    for operation in identify, lambda simulation: render(simulation, tmp_path / "a.gif"):
        fractions = []
        with set_progress_callback(fractions.append):
            operation(load(name))
        reported_fractions = [fraction for fraction in fractions if fraction is not None]
        assert reported_fractions == sorted(reported_fractions)
        assert 0 <= reported_fractions[0] < reported_fractions[-1] <= 1


@pytest.mark.parametrize(("generations", "expected_frame_count"), [(3, 3), (7, 6), (2, 3)])
def test_oscillator_gif_loops_without_duplicate_frame(tmp_path, generations, expected_frame_count):
    render(load("pulsar"), tmp_path / "a.gif", generations)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == expected_frame_count
