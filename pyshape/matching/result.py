"""What a search for a shape returns."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ..base.arguments import Array
from ..base.curves import Curves
from ..base.files import PathLike
from .codes import Codes
from .coding.encoding import encode
from .coding.frames import Coding
from .instances.instance import Instance
from .query import Query, QueryLike, prepare_query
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
        return self._query.own_outline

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
    """

    scene: str | int
    _scene_source: Path | Array = field(repr=False)
    _invariance: str = field(repr=False)
    _mirror: bool = field(repr=False)

    @cached_property
    def query_codes(self) -> Codes:
        """The query's codes in the paper's frames, which ``matches.query`` counts through."""
        coding = Coding(self._invariance, "tangents")
        query = prepare_query(cast(QueryLike, self._query.given), coding, self._mirror)
        return query.codes.placed(np.linalg.inv(query.to_work))

    @cached_property
    def scene_codes(self) -> Codes:
        """The scene's codes in the paper's frames, which ``matches.database`` counts through."""
        return encode(self._scene_source, self._invariance, frames="tangents")

    @cached_property
    def matches(self) -> CodeMatches:
        """The paper's eps-meaningful matches between codes, computed on first use.

        A match whose frames differ in handedness is left out, unless mirror images were asked for.
        """
        found = CodeIndex(self.scene_codes).search(self.query_codes, self._eps)
        query_hand = self.query_codes.areas()[found.query] > 0
        scene_hand = self.scene_codes.areas()[found.database] > 0
        return found[(query_hand == scene_hand) | self._mirror]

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
