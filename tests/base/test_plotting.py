import os

import numpy as np
import pytest

from pyshape import Curves, read_image
from pyshape.base import plotting

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.uint16, np.float64])
@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (2000, 30, 3), (9, 9, 4)])
def test_any_pixels_keep_their_coordinates(rng, dtype, shape):
    axes = plotting.new_figure(2, 2, "a.png").subplots()
    plotting.show_pixels(axes, rng.integers(0, 200, shape).astype(dtype))
    plotting.draw_curves(axes, Curves.from_list([[[0, 0], [1e4, 1e4]]]))
    assert axes.axis() == (-0.5, shape[1] - 0.5, shape[0] - 0.5, -0.5)
    assert max(axes.images[0].get_array().shape) <= plotting.LONGEST_SIDE


def test_boxes_and_closed_curves():
    axes = plotting.new_figure(2, 2, "a.png").subplots()
    plotting.draw_boxes(axes, [[0, 0, 2, 3]])
    plotting.draw_curves(axes, Curves.from_list([np.eye(3, 2)] * 2, [True, False]))
    assert axes.patches[0].get_bbox().extents.tolist() == [-0.5, -0.5, 1.5, 2.5]
    assert list(map(len, axes.collections[0].get_segments())) == [4, 3]


@pytest.mark.parametrize("text", [r"$\bad{$", r"\$a$", "猫\x1b\n", os.fsdecode(b"\xff"), "a" * 999])
def test_users_text_is_drawn_as_it_is(tmp_path, text, caplog):
    figure = plotting.new_figure(8, 2, tmp_path / "a.png")
    axes = figure.subplots()
    axes.set_title(plotting.plain_text(text))
    plotting.draw_boxes(axes, [[1, 1, 2, 2]], [text])
    plotting.finish_figure(figure, tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").shape[:2] == (300, 1200)
    assert not [record for record in caplog.records if "glyph" in record.message.lower()]


def test_only_a_figure_without_a_path_belongs_to_pyplot():
    import matplotlib.pyplot as plt

    before = len(plt.get_fignums())
    shown, _ = plotting.new_figure(1, 1), plotting.new_figure(1, 1, "a.png")
    assert len(plt.get_fignums()) == before + 1
    plt.close(shown)


def test_a_picture_is_checked_before_the_work(tmp_path):
    (tmp_path / "a.png").touch()
    with pytest.raises(ValueError, match="one of the inputs"):
        plotting.check_picture(tmp_path / "a.png", [tmp_path / "a.png"])
    with pytest.raises(ValueError, match="unknown suffix"):
        plotting.check_picture(tmp_path / "a.docx")


@pytest.mark.parametrize(
    "backend", ["inline", "module://matplotlib_inline.backend_inline", "qtagg"]
)
def test_a_figure_that_a_notebook_has_shown_leaves_pyplot(monkeypatch, backend):
    import matplotlib.pyplot as plt

    figure = plotting.new_figure(2, 2)
    assert plt.fignum_exists(figure.number)
    monkeypatch.setattr("matplotlib.get_backend", lambda: backend)
    assert figure._repr_mimebundle_(include=None, exclude=None) is None
    assert plt.fignum_exists(figure.number) == (backend == "qtagg")
    plt.close(figure)
