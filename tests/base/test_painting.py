import pickle

import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data

import pyshape as ps
from pyshape.base.outlines import read_drawing
from pyshape.base.painting import Painting

ARROW = [(3, 20), (5, 6), (12, 11), (20, 3), (21, 15), (13, 19)]
LINE = '<path d="M2 12h20" {}/>'
NESTED = '<path d="M0 0h20v20H0zM5 5h10v10H5z" fill="red" fill-rule="{}"/>'


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def icon(body, width=2):
    pen = f'stroke="currentColor" stroke-width="{width}" stroke-linecap="round"'
    with open("icon.svg", "w") as file:
        file.write(
            f'<svg viewBox="0 0 24 24" fill="none" {pen} stroke-linejoin="round">{body}</svg>'
        )
    return "icon.svg"


def polyline(points, kind="polyline"):
    return f'<{kind} points="{" ".join(f"{x},{y}" for x, y in points)}"/>'


@pytest.mark.parametrize(
    ("body", "area"),
    [
        (LINE.format(""), 40 + np.pi),
        (LINE.format('stroke-linecap="butt"'), 40),
        (LINE.format('style="stroke-linecap: square"'), 44),
        (LINE.format('stroke-linecap="butt" stroke-dasharray="4"'), 24),
        (LINE.format('stroke-linecap="butt" stroke-dasharray="4,4" stroke-dashoffset="4"'), 16),
        (LINE.format('stroke-linecap="butt" stroke-dasharray="0.0000001"'), 40),
        (LINE.format('stroke-linecap="butt" stroke-dasharray="1" pathLength="1"'), 40),
        (LINE.format('stroke-linecap="butt" stroke-dasharray="2" stroke-dashoffset="1e30"'), 20),
        (LINE.format('stroke-dasharray="0 6"'), 4 * np.pi),
        (LINE.format('stroke-linecap="butt" transform="scale(.5)"'), 10),
        (LINE.format('stroke-linecap="butt" opacity="0.5"'), 20),
        (LINE.format('stroke-linecap="butt" opacity="inherit"'), 40),
        (LINE.format('stroke-linecap="butt" stroke="url(#a)"'), 40),
        ('<path d="M2 12h20M5 5v0"/>', 40 + 2 * np.pi),
        ('<path d="M2 12h20M12 2v20" stroke-linecap="butt"/>', 76),
        ('<circle r="8"/>', 32 * np.pi),
        ('<rect width="9" height="9" stroke-linejoin="miter"/>', 72),
        ('<rect width="9" height="9" stroke-linejoin="bevel" fill="red"/>', 119),
        (NESTED.format("nonzero"), 480 + np.pi),
        (NESTED.format("evenodd"), 480 + np.pi - 64),
    ],
)
def test_the_painted_area(body, area):
    painting = read_drawing(icon(body))
    painted = painting.pixels[..., 3].sum() / 255 / painting.to_pixels[0, 0] ** 2
    assert painted == pytest.approx(area, rel=0.015)


@pytest.mark.parametrize(
    ("body", "width"),
    [
        (polyline(ARROW), 0.5),
        (polyline(ARROW), 0),
        (polyline(ARROW), "1em"),
        (polyline(ARROW), 1e300),
        (polyline(ARROW * 100), 2),
        ('<path d="M0 0h9"/>' * 501, 2),
        ('<circle r="9" fill="red" stroke="none"/><path d="M0 0h2"/>', 2),
    ],
    ids=range(7),
)
def test_other_drawings_stay_outlines(body, width):
    curves = read_drawing(icon(body, width))
    np.testing.assert_array_equal(curves.points, ps.read_outlines("icon.svg").points)


def test_a_drawing_that_rounds_to_a_point():
    with pytest.raises(ValueError, match="has no outline"):
        read_drawing(icon(LINE.format('transform="scale(1e-200)"')))


def in_a_photo(draw):
    """With a unit of the icon as 5 pixels, and its corner at (200, 100)."""
    ink = Image.new("L", (960, 960))
    draw(ImageDraw.Draw(ink), [(40 * x, 40 * y) for x, y in ARROW])
    photo = Image.fromarray(data.coffee() // 2 + 127)
    photo.paste("black", (200, 100), ink.reduce(8))
    return photo


def assert_placed(result):
    (found,) = result.instances
    placed = np.c_[np.subtract(ARROW, 0.5), np.ones(len(ARROW))] @ found.transform.T
    expected = np.multiply(ARROW, 5) + np.array([199.5, 99.5])
    np.testing.assert_allclose(placed[:, :2] / placed[:, 2:], expected, atol=0.5)


def test_an_icon_is_found_as_it_is_painted(tmp_path):
    def draw(pen, points):
        pen.line(points, 255, 80)
        for point in points:
            pen.circle(point, 40, 255)

    path, scene = icon(polyline(ARROW)), in_a_photo(draw)
    assert isinstance(read_drawing(path), Painting)
    result = pickle.loads(pickle.dumps(ps.match(path, scene)))
    assert_placed(result)
    assert len(result.query_codes) and result.plot("found.png").axes
    with pytest.raises(ValueError, match="one of the inputs"):
        result.plot(path)
    index = ps.ShapeIndex(tmp_path / "index")
    index.add([scene], ids=["photo"])
    assert_placed(index.search(path))


def test_a_solid_part_is_found_from_a_thin_line_or_from_centre_lines():
    scene = in_a_photo(lambda pen, points: pen.polygon(points, 255))
    assert_placed(ps.match(icon(polyline(ARROW, "polygon"), 0.5), scene))
    assert_placed(ps.match(ps.read_outlines(icon(polyline(ARROW, "polygon"))), scene))
