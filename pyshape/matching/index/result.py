"""What a search of an index returns, and its contact sheet."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...base.arguments import Array, positive_integer
from ...base.files import PathLike
from ...base.images import read_image
from ...base.parallel import Pool
from ...base.plotting import finish_figure, new_figure, plain_text, show_pixels
from ..drawing import draw_instances, draw_outline, draw_query
from ..result import Result
from ..search.index import CodeMatches
from .adding import digest_of
from .searching import Found
from .shards import StoredImage
from .snapshot import Snapshot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLUMNS, PANEL_INCHES = 4, (3.4, 2.8)
EDGE_GAIN = 3  # makes the edges of an image that has gone bright enough to see
TOP_IMAGES = 11  # with the query, three rows


@dataclass(frozen=True, eq=False)
class SearchResult(Result):
    """The instances of one query in a `ShapeIndex`.

    Attributes
    ----------
    instances : list of Instance
        The most meaningful first. Each one's `image` is a path or an id.
    reason : str or None
        Why there is none.
    query : str or int
        The query's path or id or, if it has none, its place among the queries.
    """

    _snapshot: Snapshot = field(repr=False)
    _found: list[Found] = field(repr=False)
    _serial: int | None = field(repr=False)  # of the stored image that is the query, if one is

    @cached_property
    def matches(self) -> CodeMatches:
        """The paper's eps-meaningful matches with all codes of the index, computed on first use.

        Ask before the index is changed: files that are merged away cannot answer.
        """
        return self._snapshot.code_index(Pool()).search(self._query.codes, self._eps)

    def plot(self, path: PathLike | None = None, top: int = TOP_IMAGES) -> "Figure":
        """Draw a contact sheet. An image that has moved or changed is shown by its stored edges.

        Parameters
        ----------
        path : path, optional
            A PNG, JPEG, SVG or PDF file to save to. Without it, pyplot shows the figure.
        top : int
            The number of images to show beside the query.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return contact_sheet([self], path, positive_integer("top", top))


def contact_sheet(results: Sequence[SearchResult], path: PathLike | None, top: int) -> "Figure":
    """For each result, rows that start with its query and go on with its best images."""
    shown = [list(dict.fromkeys(each.serial for each in result._found))[:top] for result in results]
    columns = min(COLUMNS, 1 + max(map(len, shown)))
    rows = np.cumsum([0, *(math.ceil((1 + len(serials)) / columns) for serials in shown)])
    figure = new_figure(columns * PANEL_INCHES[0], rows[-1] * PANEL_INCHES[1], path)
    inputs: list[object] = [each for r in results for each in (r.query, r._query.source)]
    for result, serials, row in zip(results, shown, rows, strict=False):
        places = row * columns + 1 + np.arange(1 + len(serials))
        first, *panels = (figure.add_subplot(int(rows[-1]), columns, int(at)) for at in places)
        if result._serial is None:
            draw_query(first, result)
        else:
            inputs.append(_show_stored(first, result._snapshot.image(result._serial)))
            for best in result._found[:1]:
                draw_outline(first, best.outline)
        first.set_title(f"{_short(result.query)}\n{result.summary:.45}", size=9)
        for axes, serial in zip(panels, serials, strict=True):
            image = result._snapshot.image(serial)
            inputs.append(_show_stored(axes, image))
            found = [each for each in result._found if each.serial == serial]
            draw_instances(axes, found[0].outline, [each.instance for each in found])
            axes.set_title(_short(image.name), size=9)
    return finish_figure(figure, path, inputs)


def _short(name: Path | str | int) -> str:
    return "query" if isinstance(name, int) else plain_text(Path(name).name)


def _show_stored(axes: "Axes", image: StoredImage) -> Path | str:
    show_pixels(axes, _picture(image), image.shape)
    return image.name


def _picture(image: StoredImage) -> Array:
    if isinstance(image.name, Path) and image.name.is_file():
        with suppress(OSError, ValueError):
            if digest_of(pixels := read_image(image.name)) == image.digest:
                return pixels
    return image.edges[0].image().clip(0, 255 // EDGE_GAIN) * EDGE_GAIN
