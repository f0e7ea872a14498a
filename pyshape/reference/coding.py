"""Robust directions, frames and codes of one curve, whose points are complex numbers.

A frame is its (x axis, y axis, origin). Vertex i is at position i, and a closed curve wraps around.
"""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Self

import numpy as np

from ..base.arguments import Array
from ..base.curves import Curves
from ..matching.codes import Codes
from .curves import curve_length, resample_curve

Frame = tuple[complex, complex, complex]
Direction = tuple[str, int, int, complex, complex]  # its kind, two vertices and two contacts


class NoFrameError(Exception):
    """The curve lacks something that a frame is built on."""


def dot(a: complex, b: complex) -> float:
    return (a.conjugate() * b).real


def cross(a: complex, b: complex) -> float:
    return (a.conjugate() * b).imag


def unit(a: complex) -> complex:
    return a / abs(a)


@dataclass
class Path:
    """A curve without repeated vertices."""

    points: list[complex]
    closed: bool

    @classmethod
    def of(cls, points: Array, closed: bool) -> Self:
        kept = [point for point, _ in groupby(complex(x, y) for x, y in points)]
        return cls(kept[:-1] if closed and kept[:1] == kept[-1:] else kept, bool(closed))

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, i: int) -> complex:
        return self.points[i % len(self) if self.closed else min(max(i, 0), len(self) - 1)]

    def at(self, position: float) -> complex:
        i = math.floor(position)
        return self[i] + (position - i) * self.edge(i)

    def edge(self, i: int) -> complex:
        return self[i + 1] - self[i]

    def walk(self, start: int, step: int) -> Iterator[int]:
        """The vertices after `start`, to the end or for one lap."""
        lap = range(start + step, start + step * (len(self) + 1), step)
        return (i for i in lap if self.closed or 0 <= i < len(self))

    def piece(self, start: float, stop: float) -> Array:
        between = range(math.floor(start) + 1, math.floor(stop) + 1)
        return np.array([self.at(start), *(self[i] for i in between), self.at(stop)])

    def contact(self, i: int, up: complex, wiggle: float) -> complex:
        """The top of a parabola through vertex i, with equal arms; a corner stays as it is."""
        arm = min(abs(self.edge(i - 1)), abs(self.edge(i)))
        before, after = arm * unit(self.edge(i - 1)), arm * unit(self.edge(i))
        rise, fall = dot(up, before), -dot(up, after)
        if min(rise, fall) < 0 or rise + fall == 0 or abs(after - before) / 8 > wiggle:
            return self[i]
        t = (rise - fall) / (2 * (rise + fall))
        return self[i] + t * (before + after) / 2 + t * t * (after - before) / 2


def robust_directions(points: Array, closed: bool, wiggle: float = 0.4) -> list[Direction]:
    """The inflections, bitangents and flat parts of the curve through (n, 2) `points`."""
    path = Path.of(points, closed)
    if len(path) < 2:
        return []
    inflections = _inflections(path)
    return [
        *(("inflection", i, i + 1, path[i], path[i + 1]) for i, _ in inflections),
        *_bitangents(path, inflections, wiggle),
        *(("flat", i, j, path[i], path[j]) for i, j in _flat_parts(path, wiggle)),
    ]


def _inflections(path: Path) -> list[tuple[int, int]]:
    """The edges from which the heading swings back by 0.15 radians, and the way that it swings."""
    run_up = len(path) * path.closed
    found, angle, extreme, edge, turn = [], 0.0, 0.0, 0, 0
    for i in range(1, run_up + len(path) - (not path.closed)):
        angle += cmath.phase(path.edge(i) / path.edge(i - 1))
        if abs(angle - extreme) > 0.15 and turn * (angle - extreme) <= 0:
            if turn and i >= run_up:
                found.append((edge, -turn))
            turn = 1 if angle > extreme else -1
        if turn * (angle - extreme) > 0:
            extreme, edge = angle, i
    return found


def _bitangents(path: Path, found: list[tuple[int, int]], wiggle: float) -> Iterator[Direction]:
    """Lids over one to three pockets, rolled outward until they rest on the arcs beside them."""
    edges = [0, *(edge for edge, _ in found), len(path) - 2]
    if path.closed and found:
        laps = [edge + lap * len(path) for lap in (-1, 0, 1, 2) for edge, _ in found]
        edges = laps[len(found) - 1 :]
    for k, (start, turn) in enumerate(found):
        for end in range(k + 1, min(k + 6, len(found) + k * path.closed), 2):
            i, j = start, edges[end + 1] + 1
            while resting := i > edges[k] and j <= edges[end + 2] and path[i] != path[j]:
                up = 1j * turn * unit(path[j] - path[i])
                if dot(up, path[i - 1] - path[i]) > 0:
                    i -= 1
                elif dot(up, path[j + 1] - path[i]) > 0:
                    j += 1
                else:
                    break
            if resting and j - i < len(path):
                heights = [dot(up, path[m] - path[i]) for m in range(i, j)]
                if max(heights) <= wiggle < -min(heights):
                    contacts = path.contact(i, up, wiggle), path.contact(j, up, wiggle)
                    yield "bitangent", i, j, *contacts


def _flat_parts(path: Path, wiggle: float) -> Iterator[tuple[int, int]]:
    """Maximal stretches within 0.1% of their chord; of those that overlap, the longest."""
    edges = len(path) - (not path.closed)
    walked = np.cumsum([0, *(abs(path.edge(i)) for i in range(edges * (1 + path.closed)))])

    def is_flat(i: int, j: int) -> bool:
        return j < len(walked) and walked[j] - walked[i] <= 1.001 * abs(path[j] - path[i])

    stretches, j = [], 0
    for i in range(edges):
        reached, j = j, max(j, i + 1)
        while is_flat(i, j + 1):
            j += 1
        if j > reached and is_flat(i, j) and walked[j] - walked[i] > 24 * wiggle:
            stretches.append((walked[i] - walked[j], i, j))
    taken: set[int] = set()
    for _, i, j in sorted(stretches):
        if taken.isdisjoint(own := {m % len(path) for m in range(i, j)}):
            taken |= own
            yield i, j


def tangent_codes(
    curves: Curves, invariance: str = "affine", length: float = 5.0, wiggle: float = 0.4
) -> Codes:
    """The code of the given length in the frame of each robust direction."""
    frame_of = _affine_frame if invariance == "affine" else _similarity_frame
    coded = []
    for points, closed in zip(curves, curves.closed, strict=True):
        path = Path.of(points, closed)
        for direction in robust_directions(points, closed, wiggle):
            try:
                frame, centre = frame_of(path, direction, wiggle)
                start, stop = (_along(path, frame, centre, step, length / 2) for step in (-1, 1))
            except NoFrameError:
                continue
            if stop - start <= len(path):
                coded.append((_sampled(path.piece(start, stop), frame), frame))
    return _codes(coded)


def _peak(path: Path, start: int, step: int, up: complex, wiggle: float) -> int:
    peak = start
    for i in path.walk(start, step):
        if (height := dot(up, path[i] - path[peak])) > 0:
            peak = i
        elif height < -wiggle:
            return peak
    raise NoFrameError


def _opposite_tangent(path: Path, start: int, along: complex, wiggle: float) -> complex:
    i, side = start, 1
    while i - start < len(path):
        i = _peak(path, i, 1, 1j * side * along, wiggle)
        if i > start and side * cross(path.edge(i - 1), path.edge(i)) > 0:
            return path.contact(i, 1j * side * along, wiggle)
        side = -side
    raise NoFrameError


def _crossing(path: Path, start: int, normal: complex, through: complex) -> float:
    for i in path.walk(start, 1):
        before, after = dot(normal, path[i - 1] - through), dot(normal, path[i] - through)
        if (before < 0) != (after < 0):
            return i - 1 + before / (before - after)
    raise NoFrameError


def _meet(a: complex, along_a: complex, b: complex, along_b: complex) -> complex:
    return a + along_a * cross(b - a, along_b) / cross(along_a, along_b)


def _similarity_frame(path: Path, direction: Direction, wiggle: float) -> tuple[Frame, float]:
    _, first, last, contact, other = direction
    d = unit(other - contact)
    before, after = _peak(path, first, -1, -d, wiggle), _peak(path, last, 1, d, wiggle)
    back = _meet(contact, d, path.contact(before, -d, wiggle), 1j * d)
    front = _meet(contact, d, path.contact(after, d, wiggle), 1j * d)
    if dot(d, front - back) < 6 * wiggle:
        raise NoFrameError
    middle = (back + front) / 2
    return (front - back, 1j * (front - back), middle), _crossing(path, before, d, middle)


def _affine_frame(path: Path, direction: Direction, wiggle: float) -> tuple[Frame, float]:
    _, _, last, other, on_d = direction
    d = unit(on_d - other)
    on_d2 = _opposite_tangent(path, last, d, wiggle)
    p1, centre, p2 = (
        _crossing(path, last, 1j * d, on_d + share * (on_d2 - on_d))
        for share in (1 / 3, 1 / 2, 2 / 3)
    )
    if abs(cross(d, on_d2 - on_d)) < 6 * wiggle:
        raise NoFrameError
    t = unit(path.at(p2) - path.at(p1))
    on_t1, on_t2 = path.at(p1), _opposite_tangent(path, math.floor(p2), t, wiggle)
    if abs(cross(d, t)) <= 0.2 or abs(cross(t, on_t2 - on_t1)) < 6 * wiggle:
        raise NoFrameError
    origin = _meet(on_d, d, on_t2, t)
    return (_meet(on_d, d, on_t1, t) - origin, _meet(on_d2, d, on_t2, t) - origin, origin), centre


def _along(path: Path, frame: Frame, position: float, step: int, length: float) -> float:
    for i in path.walk(math.floor(position) + (step < 0), step):
        ahead = math.dist(*_in_frame(np.array([path.at(position), path[i]]), frame))
        if ahead > length:
            return position + (i - position) * length / ahead
        position, length = i, length - ahead
    raise NoFrameError


def _in_frame(points: Array, frame: Frame) -> Array:
    x, y, origin = frame
    offsets = points - origin
    return np.linalg.solve([[x.real, y.real], [x.imag, y.imag]], [offsets.real, offsets.imag]).T


def _sampled(piece: Array, frame: Frame) -> Array:
    return resample_curve(_in_frame(piece, frame), False, 41)


def _codes(coded: list[tuple[Array, Frame]]) -> Codes:
    points = np.array([points for points, _ in coded]).reshape(-1, 41, 2)
    frames = np.array([frame for _, frame in coded]).reshape(-1, 3)
    codes = Codes(points, np.stack([frames.real, frames.imag], 1), np.zeros(len(coded), np.uint8))
    return codes[abs(points).max(axis=(1, 2)) < 8]


def arc_codes(curves: Curves, affine: bool, options: tuple[float, float, int, float]) -> Codes:
    """Codes of arcs between anchors, in the frames of their moments.

    The options are the least length of an arc, the widest gap between anchors as a share of that,
    the number of arcs from each anchor, and the least standard deviation across an arc.
    """
    length, gap, partners, thinnest = options
    coded = []
    for points, closed in zip(curves, curves.closed, strict=True):
        if (steps := 32 * curve_length(points, closed) / length) < 32:
            continue
        even = resample_curve(points, closed, math.ceil(steps) + (not closed))
        path = Path([complex(x, y) for x, y in even], closed)
        for start, stop in _arcs(path, _anchors(path, 32 * gap), partners):
            coded += _arc_code(path.piece(start, stop), affine, thinnest)
    return _codes(coded)


def _anchors(path: Path, gap: float) -> list[tuple[float, float]]:
    """The position and sharpness of the corners, the ends, and the points that fill wide gaps."""
    corners = []
    for i in range(not path.closed, len(path) - (not path.closed)):
        near = [abs(path[m - 3] - 2 * path[m] + path[m + 3]) for m in range(i - 3, i + 4)]
        if near[3] > max(near[:3]) and near[3] >= max(near[4:]):
            rise, fall = near[3] - near[2], near[3] - near[4]
            corners.append((i + (rise - fall) / (2 * (rise + fall)), near[3]))
    end = (len(path) - 1.0, 0.0)
    corners = (corners or [end]) if path.closed else [(0.0, 0.0), *corners, end]
    places = [place for place, _ in corners] + [corners[0][0] + len(path)] * int(path.closed)
    gaps = (np.linspace(a, b, math.ceil((b - a) / gap) + 1)[1:-1] for a, b in pairwise(places))
    return sorted(corners + [(place, 0.0) for between in gaps for place in between])


def _arcs(
    path: Path, anchors: list[tuple[float, float]], count: int
) -> Iterator[tuple[float, float]]:
    """From each anchor, the arcs of 32 to 64 steps: a whole lap, then those to the sharpest."""
    for k, (start, _) in enumerate(anchors):
        ends = anchors[k + 1 :]
        if path.closed:
            ends += [(at + len(path), sharp) for at, sharp in [*anchors[:k], (start, math.inf)]]
        ends = sorted((end for end in ends if 32 <= end[0] - start < 64), key=lambda end: -end[1])
        yield from ((start, stop) for stop, _ in ends[:count])


def _moments(points: Array) -> tuple[Array, Array]:
    middles, lengths = (points[1:] + points[:-1]) / 2, np.hypot(*np.diff(points, axis=0).T)
    return np.average(middles, 0, lengths), np.cov(middles.T, aweights=lengths, bias=True)


def _arc_code(piece: Array, affine: bool, thinnest: float) -> list[tuple[Array, Frame]]:
    """In its frame an arc has mean 0 and standard deviation 1/2 each way, and runs along +x."""
    axes, origin = np.array([1, 1j]), 0j
    least, most = np.linalg.eigvalsh(_moments(_in_frame(piece, (1, 1j, 0)))[1])
    if least <= max(thinnest**2, most / 14**2):
        return []
    for _ in range(8):
        mean, covariance = _moments(_in_frame(piece, (axes[0], axes[1], origin)))
        covariance = covariance if affine else np.eye(2) * covariance.trace() / 2
        origin, axes = origin + axes @ mean, 2 * axes @ np.linalg.cholesky(covariance)
        if np.ptp(np.linalg.eigvalsh(covariance)) < 0.02 * covariance.trace():
            break
    run = -np.cos(np.linspace(0, np.pi, 41)) @ _sampled(piece, (axes[0], axes[1], origin))
    cos, sin = run / np.hypot(*run)
    frame = (axes @ [cos, sin], axes @ [-sin, cos], origin)
    return [(_sampled(piece, frame), frame)]
