"""Each stage of the boundary detector against its definition."""

import numpy as np
import pytest
import skimage.data
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import pyshape as ps
from pyshape._native import core
from pyshape._native import edges as native
from pyshape.base.images import unit_pixels
from pyshape.reference import edges as reference

# Sizes on both sides of a strip's height and of each vector width.
PICTURES = {
    "colour": skimage.data.astronaut()[40:141, 150:281],
    "grey": skimage.data.camera()[100:148, 200:264, None],
    "noise": np.random.default_rng(0).integers(0, 256, (49, 15, 3)),
    "one row": np.random.default_rng(1).integers(0, 256, (1, 70, 1)),
    "two columns": np.random.default_rng(2).integers(0, 256, (33, 2, 3)),
}


@pytest.fixture(params=PICTURES)
def pixels(request):
    return (PICTURES[request.param] / 255).astype(np.float32)


def edgels_of(pixels):
    gradient, pyramid = native.channels(pixels)
    ridges = native.ridges(gradient)
    return ridges, native.edgels(gradient, np.flatnonzero(ridges)), pyramid


def test_channels(pixels, simd_target):
    gradient, pyramid = native.channels(pixels)
    expected_gradient, expected_pyramid = reference.edge_channels(pixels)
    assert_allclose(gradient[0], expected_gradient[0], atol=1e-5)
    assert_allclose(gradient[1:] * gradient[0], expected_gradient[1:] * gradient[0], atol=1e-3)
    for cells, expected in zip(pyramid, expected_pyramid, strict=True):
        assert_allclose(cells, expected, atol=2e-4)


def test_ridges_and_edgels(pixels, simd_target):
    gradient, _ = native.channels(pixels)
    ridges, edgels, _ = edgels_of(pixels)
    assert ridges.any()
    assert_array_equal(ridges, reference.edge_ridges(gradient))
    assert_allclose(edgels, reference.edgels(gradient, ridges), atol=2e-3)


def test_cues(pixels, simd_target):
    _, edgels, pyramid = edgels_of(pixels)
    cues, expected = native.cues(pyramid, edgels), reference.edge_cues(pyramid, edgels)
    assert_allclose(cues * abs(cues), expected * abs(expected), atol=2e-4)


def test_cues_ignore_which_way_the_normal_points(pixels):
    _, edgels, pyramid = edgels_of(pixels)
    turned = edgels * np.float32([1, 1, -1, -1])
    assert_allclose(native.cues(pyramid, edgels) ** 2, native.cues(pyramid, turned) ** 2, atol=1e-5)


@pytest.mark.parametrize("count", [0, 1, 7, 8, 21])
def test_layers(count, rng, simd_target):
    inputs, weights, biases = (
        rng.standard_normal(shape, np.float32) for shape in [(count, 37), (37, 48), 48]
    )
    hidden = native.rectified_layer(inputs, weights, biases)
    assert_allclose(hidden, (inputs @ weights + biases).clip(0), atol=1e-4)
    outputs = native.logistic_layer(hidden, biases / 8, 0.5)
    assert_allclose(outputs, expit(hidden @ biases / 8 + 0.5), atol=2e-3)


def test_layers_refuse_weights_of_another_shape():
    inputs, weights = np.ones((2, 5), np.float32), np.ones((4, 16), np.float32)
    with pytest.raises(ValueError, match="do not fit"):
        native.rectified_layer(inputs, weights, weights[0])
    with pytest.raises(ValueError, match="do not fit"):
        native.logistic_layer(inputs, weights[0], 0)


def test_sharing_and_drawing(pixels, rng):
    ridges, edgels, _ = edgels_of(pixels)
    indices, strengths = np.flatnonzero(ridges), rng.random(len(edgels), np.float32)
    shared = native.share_along_ridges(indices, edgels, strengths, ridges.shape[1])
    assert_allclose(shared, reference.share_along_ridges(ridges, edgels, strengths), atol=1e-5)
    drawn = native.draw(indices, strengths, *ridges.shape)
    assert_array_equal(drawn, reference.draw_edges(ridges, strengths))


def test_the_whole_detector():
    photo = PICTURES["colour"]
    differences = abs(ps.edge_map(photo) - ps.reference.edge_map(unit_pixels(photo)))
    assert (differences > 0.01).mean() < 0.002  # rounding may tip a crest or a bridge


def test_every_target_gives_the_same_bits(pixels, simd_target):
    found = ps.edge_map(pixels)
    core.use_target("baseline")
    assert_array_equal(found, ps.edge_map(pixels))
