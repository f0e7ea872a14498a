"""Small, nasty inputs, each drawn from a NumPy generator."""

import numpy as np
from PIL import Image, ImageDraw

import pyshape as ps

# Around the ends of float64 and float32, and where their squares overflow or vanish.
MAGNITUDES = [5e-324, 1e-310, 1e-160, 1e-45, 1e-38, 1e-20, 1e-7, 1e7, 1e19, 3e38, 1e154, 1.7e308]
DTYPES = [bool, np.uint8, np.int8, np.uint16, ">u2", np.int32, np.int64, np.uint64, np.float16]


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def size(rng, most):
    """From 0 to `most`: mostly small, and often next to a multiple of a vector's width."""
    if rng.random() < 0.2:
        return min(most, 2 ** int(rng.integers(2, 11)) + int(rng.integers(-1, 2)))
    return int((most + 1) ** rng.random() ** 0.6) - int(rng.random() < 0.1)


def number(rng, usual):
    """A positive number, as a rule near the usual one."""
    return pick(rng, *MAGNITUDES) if rng.random() < 0.15 else usual * 2 ** rng.normal()


def options(rng, **choices):
    """About half of the keyword arguments."""
    return {name: value for name, value in choices.items() if rng.random() < 0.5}


def strided(rng, array):
    """The same values, often not in C order, unaligned or read-only."""
    way = rng.integers(10)
    if way == 0:
        return np.asfortranarray(array)
    if way == 1:
        return array[::-1].copy()[::-1]
    if way == 2:
        return array.repeat(2, axis=-1)[..., ::2]
    if way == 3 and array.size:
        return np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)
    return array.copy()


@np.errstate(all="ignore")
def spoiled(rng, values, dtype=np.float64):
    """Finite values, half of the time scaled, shifted, rounded or with a few outliers."""
    values, way = np.array(values, float), rng.integers(12)
    if way == 0:
        values *= pick(rng, *MAGNITUDES)
    elif way == 1:
        values = values / abs(values).max(initial=0) * pick(rng, *MAGNITUDES)
    elif way == 2:
        values += pick(rng, -1, 1) * 10.0 ** rng.integers(3, 18)
    elif way == 3:
        values = values.round()
    elif way == 4:
        values *= [pick(rng, 0, 1, *MAGNITUDES) for _ in range(values.shape[-1])]
    elif way == 5 and values.size:
        for place in rng.integers(values.size, size=rng.integers(1, 4)):
            values.flat[place] = pick(rng, -1, 1) * pick(rng, *MAGNITUDES)
    return strided(rng, np.nan_to_num(values.astype(dtype)))


def blob(rng, count):
    """The vertices of an irregular star, within 1 of the origin."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    waves = np.sin(np.outer(angles, rng.integers(1, 9, 4)) + rng.uniform(0, 7, 4))
    radii = 0.6 + 0.1 * waves.sum(axis=1)
    return np.column_stack([np.cos(angles), np.sin(angles)]) * radii[:, None]


def plain_points(rng, count):
    steps = np.arange(count)[:, None]
    turn = np.hstack([np.cos(angles := steps * rng.random() ** 2), np.sin(angles)])
    return pick(
        rng,
        lambda: blob(rng, count) * 100,
        lambda: rng.normal(0, 30, (count, 2)),
        lambda: rng.normal(0, 3, (count, 2)).cumsum(axis=0),
        lambda: rng.integers(-1, 2, (count, 2)).cumsum(axis=0) * pick(rng, 1, 20),
        lambda: rng.integers(0, 3, (count, 2)) * 25,
        lambda: rng.normal(0, 50, (count, 1)) * rng.integers(-2, 3, 2),  # collinear
        lambda: steps * [1, 0] + steps % 2 * [0, pick(rng, 0, 1e-12, 1, 40)],
        lambda: turn * 40,
        lambda: turn * steps,
        lambda: turn * 100 * 0.5**steps,
        lambda: np.ones((count, 2)),
        lambda: (blob(rng, count) * 100)[np.sort(rng.integers(count or 1, size=count))],
    )()


def points(rng, most=300):
    return spoiled(rng, plain_points(rng, size(rng, most)))


def curves(rng, most=300, count=None):
    count = size(rng, 5) if count is None else count
    parts = [plain_points(rng, size(rng, most)) for _ in range(count)]
    plain = ps.Curves.from_list(parts, closed=rng.random(count) < 0.6)
    return ps.Curves(spoiled(rng, plain.points), plain.offsets, plain.closed)


def rows(rng, count, width):
    values = pick(
        rng,
        lambda: rng.normal(size=(count, width)),
        lambda: rng.integers(0, 2, (count, width)),
        lambda: rng.normal(size=(3, width))[rng.integers(3, size=count)],
        lambda: rng.normal(size=(count, 2)) @ rng.normal(size=(2, width)),
        lambda: rng.normal(size=(count, width)) * 10.0 ** rng.integers(-30, 30, (count, 1)),
        lambda: np.zeros((count, width)),
    )()
    return spoiled(rng, values, pick(rng, np.float32, np.float64))


def drawing(outlines, height, width):
    """Filled outlines, white on black, from 0 to 1."""
    canvas = Image.new("L", (2 * width, 2 * height))
    for outline in outlines:
        ImageDraw.Draw(canvas).polygon((2 * outline).clip(-1e4, 1e4).ravel().tolist(), fill=255)
    return np.asarray(canvas.reduce(2)) / 255


def plane(rng, height, width):
    y, x = np.indices((height, width))
    period, middle = rng.integers(1, 12), np.array([width, height]) / 2
    return pick(
        rng,
        lambda: rng.random(y.shape),
        lambda: rng.random(y.shape) < rng.random(),
        lambda: rng.integers(0, 3, y.shape) / 2,
        lambda: (x // period + y // period) % 2,
        lambda: pick(rng, x, y, x + y) // period % 2,
        lambda: (x % (period + 1) == 0) | (y % (period + 1) == 0),
        lambda: np.sin(np.hypot(x - middle[0], y - middle[1]) / period) ** 2,
        lambda: (x + y) / (height + width + 1),
        lambda: np.full(y.shape, rng.integers(2)),
        lambda: drawing([(blob(rng, 40) + 1) * middle], height, width),
        lambda: drawing([rng.uniform(-1, 3, (period + 2, 2)) * middle], height, width),
    )().astype(float)


@np.errstate(all="ignore")
def stored(rng, pixels):
    """Pixels from 0 to 1, in any type, range and order."""
    if rng.random() < 0.4:
        return spoiled(rng, pixels, pick(rng, np.float32, np.float64))
    dtype = np.dtype(pick(rng, *DTYPES) if rng.random() < 0.4 else np.uint8)
    full = np.iinfo(dtype).max if dtype.kind in "iu" else 1
    return strided(rng, (pixels * pick(rng, full, full, min(full, 3))).round().astype(dtype))


def image(rng, side=150):
    height, width = max(size(rng, side), 1), max(size(rng, side), 1)
    if rng.random() < 0.05:
        height, width = rng.permutation([rng.integers(1, 20), rng.integers(500, 2500)])
    planes = [plane(rng, height, width) for _ in range(pick(rng, 1, 1, 1, 2, 3, 3, 4))]
    return stored(rng, np.dstack(planes) if len(planes) > 1 else planes[0])


def warped_copies(rng, outline, height, width):
    """A scene with up to four copies of an outline of radius 1, some cut off or overlapping."""
    copies = []
    for _ in range(pick(rng, 1, 1, 2, 4)):
        angle = rng.uniform(0, 2 * np.pi) * rng.integers(2)
        linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = linear * [pick(rng, 1, 1, 1, -1), 1] + rng.normal(
            0, pick(rng, 0, 0.1, 0.4), (2, 2)
        )
        depth = 1 + outline @ rng.uniform(-1, 1, 2) * pick(rng, 0, 0, 0.2, 0.6)
        radius = min(height, width) * rng.uniform(0.2, 0.6)
        centre = (0.5 + rng.normal(0, pick(rng, 0.05, 0.25), 2)) * [width, height]
        copies.append(outline @ linear / depth[:, None] * radius + centre)
    clutter = pick(rng, 0, 0, 0.05, 0.3)
    return (1 - clutter) * drawing(copies, height, width) + clutter * plane(rng, height, width)


def codes(rng, most):
    """Codes of up to three kinds, with clusters and exact repeats."""
    count, noise = size(rng, most), pick(rng, 0, 1e-7, 1e-3, 0.1, 1)
    shapes = np.array([plain_points(rng, 41) / 40 for _ in range(rng.integers(1, 6))])
    values = shapes[rng.integers(len(shapes), size=count)] + rng.normal(0, noise, (count, 41, 2))
    made = ps.Codes.from_points(spoiled(rng, values).clip(-1e6, 1e6))
    kinds = np.array([0, 1, 255], np.uint8)[rng.integers(pick(rng, 1, 3), size=count)]
    return ps.Codes(made.points, made.frames, kinds)


def mutated_bytes(rng, content):
    """With bytes changed, a part removed or repeated, or cut short."""
    content = bytearray(content)
    for _ in range(pick(rng, 1, 1, 3, 20)):
        # Formats keep their structure at the ends.
        near_start = size(rng, len(content))
        at = pick(rng, near_start, len(content) - near_start, rng.integers(len(content) + 1))
        length = size(rng, 8)
        new = pick(rng, rng.bytes(length), b"\xff" * length, bytes(length), b"9" * length)
        content[at : at + pick(rng, length, length, length, 0, len(content))] = new
    return bytes(content)


@np.errstate(all="ignore")
def mutated_array(rng, array):
    """With other values or, less often, another shape or type."""
    array, way = np.array(array, ndmin=1), rng.integers(12)
    if way == 0:
        return pick(
            rng, array[:0], array[:1], array[:-1], array.T, array.ravel(), array.repeat(2, 0)
        )
    if array.dtype.kind not in "iuf" or not array.size:
        return np.frombuffer(rng.bytes(array.nbytes), array.dtype).reshape(array.shape)
    if way == 1:
        return array.astype(pick(rng, *DTYPES, float))
    if way == 2:
        return rng.permutation(array)
    if array.dtype.kind == "f":
        value = pick(rng, -1, 1) * pick(rng, 0, 1.9, 19, 9e5, np.nan, np.inf, *MAGNITUDES)
    else:
        ends = np.iinfo(array.dtype)
        value = pick(rng, 0, 1, -1, len(array), int(array.max()) // 2, ends.min, ends.max)
    places = rng.integers(array.size, size=pick(rng, 1, 1, 5, array.size))
    array.flat[slice(None) if way == 3 else places] = np.array(value).astype(array.dtype)
    return array
