"""Results must not depend on where large arrays are cut."""

import numpy as np
import pytest

import pyshape as ps
from pyshape.base import blocks, ranges
from pyshape.base.images import grey, unit_pixels

SPAN = 1 << 20  # as in csrc/matching/lines/level_grid.h


@pytest.mark.parametrize("shape", [(1, 300_001), (300_001, 1), (2, 70_000, 4), (600, 500), (0, 2)])
def test_small_parts_hold_each_value_once(shape):
    visits = np.zeros(shape, np.uint8)
    for part in blocks.parts(visits):
        assert part.size <= blocks.BLOCK_VALUES
        part += 1
    assert (visits == 1).all()


@pytest.mark.parametrize("shape", [(1, 3000), (3000, 1), (5, 700, 3), (50, 60, 4)])
def test_images_do_not_depend_on_the_size_of_blocks(rng, shape, monkeypatch):
    pixels = rng.random(shape)
    pixels.flat[[100, 2000]] = -40, 50
    smaller = (-(-shape[0] // 7), -(-shape[1] // 7))

    def results():
        return grey(pixels), unit_pixels(pixels.T.copy().T), unit_pixels(pixels, smaller)

    whole = results()
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 50)
    monkeypatch.setattr(ranges, "STRIP_PIXELS", 50)
    np.testing.assert_equal(results(), whole)


def test_a_row_and_a_line_may_be_longer_than_a_span():
    image = np.zeros((3, SPAN + 9), np.uint8)
    image[2] = 200
    [line] = ps.meaningful_boundaries(image)
    np.testing.assert_array_equal(np.sort(line[:, 0]), np.arange(SPAN + 9))
    np.testing.assert_allclose(line[:, 1], 1.5, atol=0.01)
    [chain] = ps.link_edges(image)
    np.testing.assert_array_equal(chain[:, 0], np.arange(SPAN + 9))
