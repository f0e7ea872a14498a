"""Shapes with known outlines, and scenes that hold them at known poses."""

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from scipy.spatial import cKDTree


def radial(radius_at, count=360):
    angle = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return radius_at(angle)[:, None] * np.c_[np.cos(angle), np.sin(angle)]


def regular(radii, offset=0.0):
    angle = np.linspace(0, 2 * np.pi, len(radii), endpoint=False) + offset
    return np.array(radii)[:, None] * np.c_[np.cos(angle), np.sin(angle)]


def _teeth(angle):
    return 0.88 + 0.1 * np.tanh(4 * np.sin(12 * angle))


# Each lies within the unit disc.
SHAPES = {
    "blob": radial(
        lambda t: 0.62 + 0.16 * np.sin(2 * t) + 0.13 * np.sin(3 * t + 1) + 0.1 * np.sin(5 * t + 2)
    ),
    "bracket": np.array(
        [[-7, -6], [7, -6], [7, -2], [2, -2], [2, 1], [5, 4], [3, 7], [-2, 3], [-4, 7], [-7, 7]]
    )
    / 10,
    "key": np.array(
        [
            [-10, 0],
            [-8, -3],
            [-5, -3],
            [-4, -1],
            [9, -1],
            [10, 0],
            [9, 1],
            [8, 1],
            [8, 3],
            [6, 3],
            [6, 1],
            [4, 1],
            [4, 2],
            [3, 2],
            [3, 1],
            [-4, 1],
            [-5, 3],
            [-8, 3],
        ]
    )
    / 10,
    "star": regular([1, 0.45] * 5),
    "gear": radial(_teeth, 720),
    "hexagon": regular([1] * 6),
    "square": regular([1] * 4, np.pi / 4),
    "triangle": regular([1] * 3),
    "disc": radial(np.ones_like),
}


def pose(x, y, angle=0.0, scale=1.0, tilt=1.0, tilt_angle=0.0, perspective=(0, 0)):
    """A transform that takes the origin to (x, y). Angles are degrees."""

    def turn(degrees):
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        return np.array([[cos, -sin], [sin, cos]])

    matrix = np.eye(3)
    squash = turn(tilt_angle) @ np.diag([1, 1 / tilt]) @ turn(-tilt_angle)
    matrix[:2, :2], matrix[2, :2] = scale * turn(angle) @ squash, perspective
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]]) @ matrix


def project(transform, points):
    mapped = np.c_[points, np.ones(len(points))] @ transform.T
    return mapped[:, :2] / mapped[:, 2:]


def cover(polygons, shape):
    """The share of each pixel that the polygons cover."""
    renderer = RendererAgg(shape[1], shape[0], 72)
    pen = renderer.new_gc()
    pen.set_linewidth(0)
    pen.set_snap(False)
    upright = Affine2D().translate(0.5, 0.5 - shape[0]).scale(1, -1)
    for polygon in polygons:
        path = Path(polygon)
        path.should_simplify = False
        renderer.draw_path(pen, path, upright, (1, 1, 1))
    return np.asarray(renderer.buffer_rgba())[..., 3] / 255


class Logo:
    """A shape, white on black, and scenes of it."""

    def __init__(self, name, radius=80):
        self.centre = radius + 12
        self.outline = SHAPES[name] * radius + self.centre
        self.image = cover([self.outline], (2 * self.centre, 2 * self.centre))

    def at(self, *arguments, **options):
        """The transform that puts the logo's centre at a `pose`."""
        return pose(*arguments, **options) @ pose(-self.centre, -self.centre)

    def paint(self, transforms, ground, ink=1.0):
        alpha = cover([project(t, self.outline) for t in transforms], ground.shape[:2])
        alpha = alpha if ground.ndim == 2 else alpha[..., None]
        return ground + alpha * (np.asarray(ink) - ground)

    def error(self, found, truth):
        """The mean distance between the vertices as two transforms place them."""
        gaps = project(found, self.outline) - project(truth, self.outline)
        return np.linalg.norm(gaps, axis=1).mean()

    def outline_error(self, found, truth):
        """The largest distance between the two outlines, whichever symmetry was found."""
        ahead = np.roll(self.outline, -1, axis=0)
        dense = np.linspace(self.outline, ahead, 20_000 // len(ahead)).reshape(-1, 2)
        return cKDTree(project(truth, dense)).query(project(found, dense[::7]))[0].max()
