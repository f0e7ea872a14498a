"""What all pictures share. Matplotlib is imported on first use."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array
from .curves import Curves
from .files import PathLike, check_output, replacing
from .images import opaque, shrink, unit_pixels
from .text import escaped, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DOTS_PER_INCH = 150
LONGEST_SIDE = 1600  # pixels drawn: more than a panel shows, and quick to render
LONGEST_TEXT = 60  # characters, so that a long path does not squeeze the panels


def new_figure(width: float, height: float, path: PathLike | None = None) -> "Figure":
    """A figure of the given inches, to be passed to `finish_figure` with the same `path`.

    Without a path it belongs to pyplot, so notebooks and ``plt.show()`` display it. With one, it
    touches no display and no global state.
    """
    if path is None:
        import matplotlib.pyplot as plt

        from .notebook import Figure as ShownOnce

        return plt.figure(figsize=(width, height), layout="constrained", FigureClass=ShownOnce)
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def finish_figure(
    figure: "Figure", path: PathLike | None, inputs: Iterable[object] = ()
) -> "Figure":
    """Save the figure if there is a path, in the format of its suffix and never over an input."""
    if path is not None:
        kind = _picture_format(path)
        with replacing(path, inputs) as file:
            figure.savefig(file, format=kind, dpi=DOTS_PER_INCH)
    return figure


def check_picture(path: PathLike | None, inputs: Iterable[object] = ()) -> None:
    """Refuse, before long work, a path that `finish_figure` would refuse."""
    if path is not None:
        check_output(path, inputs)
        _picture_format(path)


def _picture_format(path: PathLike) -> str:
    kind = os.path.splitext(path)[1][1:].lower() or "png"
    if kind not in ("png", "jpg", "jpeg", "webp", "tif", "tiff", "svg", "pdf", "eps"):
        raise ValueError(f"{path} has an unknown suffix; expected .png, .jpg, .svg or .pdf")
    return kind


def show_pixels(axes: "Axes", pixels: Array, size: tuple[float, float] | None = None) -> None:
    """Show an image of any dtype and size, with pixel centres at integers and no ticks.

    If `pixels` is a thumbnail, `size` is the (height, width) of the image that it stands for.
    """
    height, width = size or pixels.shape[:2]
    ratio = min(1.0, LONGEST_SIDE / max(pixels.shape[:2]))
    shape = (max(1, round(len(pixels) * ratio)), max(1, round(pixels.shape[1] * ratio)))
    if pixels.dtype == np.uint8:
        shown = shrink(opaque(pixels), shape).round().astype(np.uint8)
    else:
        shown = (unit_pixels(pixels, shape) * 255).round().astype(np.uint8)
    extent = (-0.5, width - 0.5, height - 0.5, -0.5)
    axes.imshow(shown, cmap="gray", vmin=0, vmax=255, extent=extent)
    axes.set(xlim=extent[:2], ylim=extent[2:], xticks=[], yticks=[])


def draw_curves(axes: "Axes", curves: Curves, **style: Any) -> None:
    """Draw curves, in the style of a ``LineCollection``. Axes without an image are fit to them."""
    from matplotlib.collections import LineCollection

    lines = [
        np.concatenate([points, points[:1]]) if closed else points
        for points, closed in zip(curves, curves.closed, strict=True)
    ]
    axes.add_collection(LineCollection(lines, **style))
    if not axes.images:
        axes.autoscale_view()
        axes.set_aspect("equal")
        axes.yaxis.set_inverted(True)


def draw_boxes(
    axes: "Axes", boxes: ArrayLike, captions: Iterable[object] = (), color: Any = "C1"
) -> None:
    """Draw x0, y0, x1, y1 boxes, whose origin is the image's outer corner, and their captions."""
    from matplotlib.patches import Rectangle

    corners = np.reshape(boxes, (-1, 4)) - 0.5
    for x0, y0, x1, y1 in corners:
        axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, color=color, lw=1.5))
    plate = {"facecolor": color, "edgecolor": "none", "pad": 1.5}
    for (x0, y0, _, _), caption in zip(corners.clip(-0.5), captions, strict=False):
        axes.text(x0, y0, plain_text(caption), size=8, va="top", bbox=plate, clip_on=True)


def plain_text(value: object) -> str:
    """Users' text for any Matplotlib label: no mathtext, and escapes for missing glyphs."""
    from matplotlib.font_manager import FontProperties, findfont, get_font

    fonts = [
        get_font(findfont(FontProperties(family=[name]))) for name in FontProperties().get_family()
    ]
    text = "".join(
        character if any(f.get_char_index(ord(character)) for f in fonts) else escaped(character)
        for character in printable(value)
    )
    if len(text) > LONGEST_TEXT:
        text = "..." + text[3 - LONGEST_TEXT :]
    return text.replace("$", r"\$")
