"""The affine scale space of curves."""

from numbers import Real

from .._native import smoothing
from ..base.arguments import number_between, positive_number
from ..base.curves import Curves
from ..base.parallel import parallel_map, worker_count

FINEST_TOLERANCE = 0.001  # 400 erosions; the work grows with the inverse square
SECONDS_PER_POINT = 4e-7  # generous, so that the lines of one photo make a few chunks


def affine_smooth(
    curves: Curves, scale: float, workers: int = 1, *, tolerance: float = 0.1
) -> Curves:
    """Smooth curves in the affine scale space.

    Each point moves along its normal at the cube root of the curvature. Smoothing commutes with
    an affine map of determinant D when `scale` is multiplied by sqrt(abs(D)).

    Parameters
    ----------
    curves : Curves
        Open or closed polygons, in any unit and at any sampling.
    scale : float
        The radius of the circle that just vanishes, in the unit of `curves`. A circle of radius R
        becomes one of radius ``(R**(4/3) - scale**(4/3))**(3/4)``. Zero changes nothing.
    workers : int, default 1
        The number of threads, or -1 for all cores.
    tolerance : float, default 0.1
        The error allowed, as a share of `scale`, from 0.001 to 1. On level lines of photos, about
        99% of the result is that near to the exact one, and the mean error is a fifth of it.
        Halving it takes up to four times as long, and doubles the vertices of the result.

    Returns
    -------
    Curves
        As many curves, in the same order and direction. A closed one that vanished is empty, and
        may otherwise start anywhere; an open one keeps its ends. Vertices gather on bends.

    Notes
    -----
    This is the erosion scheme of L. Moisan, "Affine plane curve evolution: a fully consistent
    scheme", IEEE Transactions on Image Processing 7(3), 1998. Time and memory are linear in the
    number of vertices.

    Examples
    --------
    >>> import pyshape as ps
    >>> square = ps.Curves.from_list([[(0, 0), (10, 0), (10, 10), (0, 10)]], closed=True)
    >>> len(ps.affine_smooth(square, 7)[0])
    0
    """
    if not isinstance(curves, Curves):
        raise TypeError(
            f"curves is a {type(curves).__name__}; expected Curves, as from Curves.from_list"
        )
    scale = 0.0 if isinstance(scale, Real) and scale == 0 else positive_number("scale", scale)
    tolerance = number_between("tolerance", tolerance, FINEST_TOLERANCE, 1)

    def smooth(part: Curves) -> Curves:
        return Curves.trusted(*smoothing.affine_smooth(part, scale, tolerance))

    if worker_count(workers) == 1:  # the kernel itself listens for Ctrl-C
        return smooth(curves)
    runs = curves.chunks(SECONDS_PER_POINT * (0.1 / tolerance) ** 2)
    return Curves.concatenate(parallel_map(smooth, (curves[run] for run in runs), workers))
