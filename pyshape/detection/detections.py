"""What the detector finds in one image."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ..base.arguments import Array
from ..base.curves import Curves
from ..base.files import PathLike
from ..base.images import ImageLike, read_image
from ..base.plotting import draw_boxes, draw_curves, finish_figure, new_figure, show_pixels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Light enough for black captions, and vivid on photos.
COLOURS = ("#ffb000", "#00d5ff", "#7dff4f", "#ff7ad9", "#fff04f", "#b9a0ff", "#ff7a5c", "#4fffc8")
INCHES = 7
CAPTION_ROOM = 0.06  # of the image's height


@dataclass(frozen=True, eq=False, repr=False)
class Detections:
    """The objects found in one image, best first.

    Indexing with a slice, a mask or indices selects some: ``found[found.labels == "mug"]``.

    Attributes
    ----------
    boxes : (n, 4) array
        x0, y0, x1, y1 in the image's pixels, with (0, 0) at its outer corner.
    scores : (n,) array
        Higher is better. At a score of s, the class has about ``10 ** -s`` false positives per
        image that score as well, so scores compare across classes.
    labels : (n,) array
        The classes, as they were given to ``fit``.
    fragments : list of Curves
        For each detection, the image's contour fragments that support it, best first.
    image : path, Pillow image or array
        The image as it was given; not a copy.
    """

    boxes: Array
    scores: Array
    labels: Array
    fragments: list[Curves]
    image: ImageLike

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: Any) -> "Detections":
        rows = np.atleast_1d(np.arange(len(self))[index])
        fragments = [self.fragments[row] for row in rows]
        return Detections(
            self.boxes[rows], self.scores[rows], self.labels[rows], fragments, self.image
        )

    def __repr__(self) -> str:
        best = zip(self.labels[:5].tolist(), self.scores, strict=False)
        listed = ", ".join(f"{label!r} {score:.1f}" for label, score in best)
        more = f" and {len(self) - 5} more" if len(self) > 5 else ""
        return f"<Detections: {listed or 'none'}{more}>"

    def plot(self, path: PathLike | None = None, *, axes: "Axes | None" = None) -> "Figure":
        """Draw the image, with each detection's box, label, score and supporting fragments.

        Parameters
        ----------
        path : path, optional
            A PNG, JPEG, SVG or PDF file to write. Without one, the figure belongs to pyplot.
        axes : matplotlib.axes.Axes, optional
            Where to draw, instead of in a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """
        pixels = read_image(self.image)
        if axes is None:
            height, width = np.maximum(
                INCHES * np.divide(pixels.shape[:2], max(pixels.shape[:2])), 1
            )
            axes = new_figure(width, height, path).add_subplot()
        show_pixels(axes, pixels)
        for rank in reversed(range(len(self))):  # the best on top
            colour, caption = (
                COLOURS[rank % len(COLOURS)],
                f"{self.labels[rank]} {self.scores[rank]:.1f}",
            )
            draw_curves(axes, self.fragments[rank], colors="black", linewidths=2.6, alpha=0.6)
            draw_curves(axes, self.fragments[rank], colors=colour, linewidths=1.3)
            draw_boxes(axes, self.boxes[rank], [caption], colour)
            if self.boxes[rank, 1] > CAPTION_ROOM * len(pixels):
                axes.texts[-1].set_verticalalignment("bottom")  # so that it hides no fragment
        return finish_figure(cast("Figure", axes.figure), path, [self.image])
