"""What a search for a shape returns."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..base.arguments import Array
from ..base.curves import Curves
from ..base.files import PathLike
from .codes import Codes
from .instances.instance import Instance
from .query import Query
from .search.index import CodeIndex, CodeMatches

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Result:
    """The instances of one query.

    Attributes
    ----------
    instances : list of Instance
        The most meaningful first.
    reason : str or None
        Why there is none.
    query : str or int
        The query's path or, if it has none, its place among the queries.
    """

    instances: list[Instance]
    reason: str | None
    query: str | int
    _query: Query = field(repr=False)
    _eps: float = field(repr=False)

    @property
    def summary(self) -> str:
        """The number of instances in words, or why there is none."""
        return self.reason or f"{len(self.instances)} instance{'s' * (len(self.instances) > 1)}"

    @property
    def query_codes(self) -> Codes:
        """The codes that ``matches.query`` counts through."""
        return self._query.codes.placed(np.linalg.inv(self._query.to_work))

    @property
    def outline(self) -> Curves:
        """The query's boundaries in its own coordinates, ready for an instance's transform."""
        return self._query.outline.transform(np.linalg.inv(self._query.to_work))

    def as_dict(self) -> dict[str, Any]:
        """The result as plain data for JSON."""
        instances = [instance.as_dict() for instance in self.instances]
        return {"query": self.query, "instances": instances, "reason": self.reason}


@dataclass(frozen=True, eq=False)
class MatchResult(Result):
    """The instances of one query in one scene.

    Attributes
    ----------
    instances : list of Instance
        The most meaningful first.
    reason : str or None
        Why there is none: no boundaries, no codes, or the best NFA seen.
    query, scene : str or int
        Each one's path or, if it has none, its place among the queries or scenes.
    scene_codes : Codes
        The codes that ``matches.database`` counts through.
    """

    scene: str | int
    scene_codes: Codes = field(repr=False)
    _scene_source: Path | Array = field(repr=False)

    @cached_property
    def matches(self) -> CodeMatches:
        """The paper's eps-meaningful matches between codes, computed on first use."""
        return CodeIndex(self.scene_codes).search(self._query.codes, self._eps)

    def as_dict(self) -> dict[str, Any]:
        """The result as plain data for JSON."""
        return {"query": self.query, "scene": self.scene} | super().as_dict()

    def plot(self, path: PathLike | None = None) -> "Figure":
        """Draw both images, the matched pieces, and the query's outline at each instance.

        Parameters
        ----------
        path : path, optional
            A PNG, JPEG, SVG or PDF file to save to. Without it, pyplot shows the figure.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from .drawing import plot_results

        return plot_results([self], path)


def why_none(query: Query, searched: str, searched_codes: int, best_log10_nfa: float) -> str:
    """The reason for an empty result. `searched` names what was searched."""
    if not len(query.outline.points):
        return "the query has no boundaries"
    if not len(query.codes) or not len(query.points):
        return "the query has no codes: its boundaries are too short or too straight"
    if not searched_codes:
        return f"{searched} has no codes: its boundaries are too short or too straight"
    return f"nothing is meaningful: the best NFA seen is {10**best_log10_nfa:.2g}"
