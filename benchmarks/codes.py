"""Draws docs/codes.png: one shape from two viewpoints, a frame in each, and their codes."""

import sys

import numpy as np
from matplotlib.figure import Figure

import pyshape as ps

VIEW = np.array([[1.1, 0.6, 300], [-0.3, 0.7, 0]])


def main(path: str = "docs/codes.png") -> None:
    angle = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    radius = 80 + 20 * np.sin(2 * angle) + 17 * np.sin(3 * angle + 1) + 13 * np.sin(5 * angle + 2)
    shape = ps.Curves.from_list([radius[:, None] * np.c_[np.cos(angle), np.sin(angle)]], True)
    views = shape, shape.transform(VIEW)

    figure = Figure((7.5, 2.4), layout="constrained")
    image, frame = figure.subplots(1, 2, width_ratios=[2.2, 1])
    for view, colour, marker in zip(views, ("C0", "C1"), "o+", strict=True):
        code = ps.tangent_codes(view, length=4)[0]
        square = code.frames[0] @ [[0, 1, 1, 0, 0], [0, 0, 1, 1, 0], [1] * 5]
        image.fill(*view[0].T, color="0.88")
        image.plot(*square, color="0.3", linewidth=0.8)
        image.plot(*code.in_image()[0].T, marker, color=colour, markersize=3)
        frame.plot(*code.points[0].T, marker, color=colour, markersize=5)
    frame.plot([0, 1, 1, 0, 0], [0, 0, 1, 1, 0], color="0.3", linewidth=0.8)
    for axes, title in ((image, "A frame and its code, in two views"), (frame, "In the frame")):
        axes.set(aspect="equal", title=title)
        axes.set_axis_off()
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
