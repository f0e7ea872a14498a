"""Pictures of matches."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..base.curves import Curves
from ..base.files import PathLike
from ..base.images import read_image
from ..base.plotting import (
    draw_boxes,
    draw_curves,
    finish_figure,
    new_figure,
    plain_text,
    show_pixels,
)
from .instances.instance import Instance
from .instances.poses import project
from .result import MatchResult, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PANEL_INCHES = 5.5, 4.4
PIECE_STYLE = {"colors": "#ff9f1c", "linewidths": 2.6}
OUTLINE_STYLE = {"colors": "#00e5ff", "linewidths": 0.8}
BOX_COLOUR = "#b8f35a"
MOST_OUTLINE_POINTS = 12_000  # more would hide the scene under a photo's lines
MOST_CAPTIONS = 6  # more would hide the instances


def plot_results(results: Sequence[MatchResult], path: PathLike | None) -> "Figure":
    """A row for each result: its query, then its scene."""
    figure = new_figure(2 * PANEL_INCHES[0], len(results) * PANEL_INCHES[1], path)
    for result, row in zip(results, figure.subplots(len(results), 2, squeeze=False), strict=True):
        draw_result(result, *row)
    sources = [source for r in results for source in (r.query, r._query.source, r._scene_source)]
    return finish_figure(figure, path, sources)


def draw_result(result: MatchResult, query_axes: "Axes", scene_axes: "Axes") -> None:
    draw_query(query_axes, result)
    show_pixels(scene_axes, read_image(result._scene_source))
    draw_instances(scene_axes, result.outline, result.instances)
    scene_axes.set_title(f"{_title('scene', result.scene)}\n{result.summary}", size=10)


def draw_query(axes: "Axes", result: Result) -> None:
    """The query with its outline, and the pieces that matched in its best instance."""
    if result._query.source is not None:
        show_pixels(axes, read_image(result._query.source))
    for best in result.instances[:1]:
        draw_curves(axes, _mapped(best.pieces, np.linalg.inv(best.transform)), **PIECE_STYLE)
    draw_outline(axes, result.outline)
    axes.set_title(_title("query", result.query), size=10)


def draw_outline(axes: "Axes", outline: Curves) -> None:
    draw_curves(axes, _longest(outline), **OUTLINE_STYLE)


def draw_instances(axes: "Axes", outline: Curves, instances: Sequence[Instance]) -> None:
    """Over a scene: each instance's matched pieces, the query's outline, and a box with its NFA."""
    for instance in instances:
        draw_curves(axes, instance.pieces, **PIECE_STYLE)
        draw_curves(axes, _mapped(_longest(outline), instance.transform), **OUTLINE_STYLE)
    captions = [f"NFA 1e{instance.log10_nfa:.0f}" for instance in instances[:MOST_CAPTIONS]]
    draw_boxes(axes, [instance.box for instance in instances], captions, BOX_COLOUR)


def _longest(outline: Curves) -> Curves:
    order = np.argsort(-outline.sizes, kind="stable")
    return outline[order[: 1 + np.searchsorted(outline.sizes[order].cumsum(), MOST_OUTLINE_POINTS)]]


def _mapped(curves: Curves, transform: np.ndarray) -> Curves:
    """Points beyond the horizon become NaN, which Matplotlib leaves out."""
    return Curves.trusted(project(transform, curves.points), curves.offsets, curves.closed)


def _title(role: str, label: str | int) -> str:
    return plain_text(label) if isinstance(label, str) else role
