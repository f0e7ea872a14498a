"""One function for each part of the C core. Each makes a case from its generator, and runs it."""

import tempfile
import traceback
import warnings

import numpy as np

import pyshape as ps
from pyshape._native import core
from pyshape.base.images import unit_pixels

from . import inputs, readers
from .inputs import number, options, pick, size


def is_deliberate(error):
    """Raised by pyshape in its own words, and not by NumPy or by a slip in a target."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    in_package = place.filename.startswith(ps.__path__[0])
    return place.filename.endswith(".pyx") or (in_package and place.line.startswith("raise"))


def run_case(name, seed):
    """Whether the case ran to its end. It may be refused instead; anything else is raised."""
    rng, before = np.random.default_rng([seed, *name.encode()]), core.target_name()
    core.use_target(core.TARGETS[seed % len(core.TARGETS)])
    try:
        with warnings.catch_warnings(action="error"):
            TARGETS[name](rng)
    except (OSError, MemoryError):
        return False
    except (ValueError, TypeError) as error:
        if not is_deliberate(error):
            raise
        return False
    finally:
        core.use_target(before)
    return True


def workers(rng):
    return pick(rng, 1, 1, 1, 3)


def coding(rng):
    return {
        "invariance": pick(rng, "affine", "similarity"),
        "frames": pick(rng, "arcs", "tangents"),
    }


def curves(rng):
    given = inputs.curves(rng)
    longest = float(given.lengths().max(initial=0))
    pick(
        rng,
        given.areas,
        lambda: given.resample(size(rng, 500)),
        lambda: given.resample(spacing=max(number(rng, 1), longest / 1000)),
        lambda: given.transform(inputs.rows(rng, *pick(rng, (2, 2), (2, 3), (3, 3)))),
    )()


def hausdorff(rng):
    form = options(rng, directed=True) | pick(
        rng, {}, {"mean": True}, {"percentile": pick(rng, 0, 1e-300, 50, 100 * rng.random())}
    )
    if rng.random() < 0.3:
        count = size(rng, 6)
        sets = [inputs.curves(rng, count=count) for _ in range(2)]
        pick(rng, ps.hausdorff_pairs, ps.hausdorff_matrix)(*sets, **form, workers=workers(rng))
        return
    a = inputs.points(rng, 3000)
    b = pick(rng, inputs.points(rng, 3000), inputs.spoiled(rng, a[::-1]))
    assert ps.hausdorff(a, b, **form) >= 0
    ps.hausdorff_witness(a, b)


def shape_context(rng):
    if rng.random() < 0.2:
        bins = size(rng, 100)
        ps.chi2_matrix(*(abs(inputs.rows(rng, size(rng, 70), bins)) for _ in range(2)))
        return
    given = options(
        rng,
        about=pick(rng, "centroid", inputs.points(rng, 20)),
        rings=size(rng, 40),
        sectors=size(rng, 70),
        inner=number(rng, 0.1),
        outer=number(rng, 2),
        scale=number(rng, 30),
        binning="bilinear",
        orientation=pick(rng, "tangent", number(rng, 3), -number(rng, 3)),
    )
    assert np.isfinite(
        ps.shape_context(pick(rng, inputs.points, inputs.curves)(rng), **given)
    ).all()


def neighbours(rng):
    count, width = size(rng, 3000), size(rng, 140)
    rows, k = inputs.rows(rng, count, width), min(size(rng, 70), count)
    queries = pick(rng, inputs.rows(rng, size(rng, 200), width), rows[: size(rng, 200)])
    if rng.random() < 0.5:
        found = ps.nearest(queries, rows, k, workers=workers(rng))
        assert ((found.indices >= 0) & (found.indices < count)).all()
    else:
        index = ps.NeighbourIndex(rows, rng.integers(size(rng, 50) + 1, size=count))
        pick(rng, index.nearest, index.nearest_per_label)(queries, k, workers=workers(rng))


def pixels(rng):
    image, shape = ps.read_image(inputs.image(rng, 100)), (1 + size(rng, 120), 1 + size(rng, 120))
    shrunk = unit_pixels(image, shape)
    assert shrunk.shape[:2] == shape and ((shrunk >= 0) & (shrunk <= 1)).all()


def level_lines(rng):
    image = inputs.image(rng, 70)
    on_pixels = rng.choice(image.ravel(), size(rng, 8)).astype(float)
    levels = pick(rng, on_pixels, inputs.spoiled(rng, on_pixels), ps.default_levels(image, 9))
    rating = options(rng, eps=number(rng, 1), maximal=False, max_overlap=pick(rng, 0, rng.random()))
    pick(
        rng,
        lambda: ps.level_lines(image, levels, workers(rng)),
        lambda: ps.level_line_tree(image, levels),
        lambda: ps.meaningful_boundaries(image, pick(rng, levels, None), **rating),
    )()


def smoothing(rng):
    given = inputs.curves(rng)
    extent = float(abs(given.points).max(initial=0))
    scale = pick(rng, number(rng, 2), extent * rng.random() ** 4)
    tolerance = pick(rng, 0.01, 0.1, 0.1, 0.3, 1)
    assert np.isfinite(ps.affine_smooth(given, scale, tolerance=tolerance).points).all()


def curve_codes(rng):
    given, how, wiggle = inputs.curves(rng, 100), coding(rng), number(rng, 0.4)
    ps.robust_directions(given, wiggle)
    codes = ps.tangent_codes(given, how["invariance"], min(number(rng, 3), 12), wiggle)
    assert np.isfinite(codes.points).all()
    if rng.random() < 0.3:
        assert np.isfinite(ps.encode(given, **how).points).all()


def image_codes(rng):
    assert np.isfinite(ps.encode(inputs.image(rng, 100), **coding(rng)).points).all()


def index_round_trip(rng):
    """What an index writes, its reader accepts."""
    with tempfile.TemporaryDirectory() as folder:
        index = ps.ShapeIndex(folder, **coding(rng))
        index.add({name: inputs.image(rng, 200) for name in "ab"})
        assert not index.check()
        list(index.search_self())


def code_search(rng):
    codes = inputs.codes(rng, 1500)
    index, queries = ps.CodeIndex(codes), pick(rng, inputs.codes(rng, 20), codes[: size(rng, 20)])
    eps, radius = number(rng, 1), pick(rng, 0, np.inf, number(rng, 0.3))
    pick(
        rng,
        lambda: index.search(queries, eps, workers=workers(rng), most_per_query=size(rng, 1000)),
        lambda: index.nearest(queries, size(rng, 100), radius),
        lambda: index.log10_nfa(queries, abs(inputs.rows(rng, len(queries), size(rng, 20)))),
        lambda: index.radius(queries, eps),
        lambda: ps.code_distances(queries, codes),
    )()


def match(rng):
    """Mostly a shape in a warp of itself, so that poses get grown, refined and claimed."""
    outline, side = inputs.blob(rng, pick(rng, 3, 4, 7, 12, 60, 60)), int(rng.integers(30, 90))
    picture = inputs.stored(rng, inputs.drawing([(outline + 1) * side / 2], side, side))
    scene = inputs.stored(rng, inputs.warped_copies(rng, outline, *rng.integers(50, 170, 2)))
    query, scene = pick(
        rng,
        (picture, scene),
        (picture, scene),
        (ps.Curves.from_list([inputs.spoiled(rng, outline * 50)], rng.random() < 0.8), scene),
        (ps.Region(scene, box=np.sort(rng.uniform(-40, 150, (2, 2)), axis=0).ravel()), scene),
        (ps.Region(picture, mask=inputs.plane(rng, side, side)), scene),
        (nasty := inputs.image(rng, 60), nasty),
        (inputs.curves(rng, 20), scene),
    )
    demands = options(
        rng,
        eps=number(rng, 10),
        model=pick(rng, "rigid", "similarity", "affine", "projective"),
        mirror=True,
        **options(rng, scale=(number(rng, 0.2), number(rng, 8)), angle=(-90, number(rng, 90))),
    )
    for instance in ps.match(query, scene, **coding(rng), **demands).instances:
        assert np.isfinite(instance.transform).all() and np.isfinite(instance.log10_nfa)


def edge_map(rng):
    strengths = ps.edge_map(inputs.image(rng, 100))
    assert ((strengths >= 0) & (strengths <= 1)).all()


def link_edges(rng):
    ps.link_edges(inputs.image(rng, 100), min(number(rng, 0.1), 1))


def detector(rng):
    if rng.random() < 0.98:
        image = inputs.image(rng, 100)
        edges = pick(rng, None, [inputs.plane(rng, *image.shape[:2])])
        readers.small_detector().predict([image], edges, fppi=None)
        return
    images, boxes, labels = ps.synthetic_scenes(3, size=(48, 64), seed=int(rng.integers(1000)))
    images[0] = pick(rng, images[0], images[1], inputs.stored(rng, inputs.plane(rng, 48, 64)))
    boxes[0] = inputs.spoiled(rng, boxes[0])
    model = ps.FragmentDetector(rng.random() < 0.7, mirror=rng.random() < 0.2)
    model.fit(images, boxes, labels).predict(images[:1], fppi=None)


TARGETS = {
    target.__name__: target
    for target in (
        *(curves, pixels, hausdorff, shape_context, neighbours),
        *(level_lines, smoothing, curve_codes, image_codes, code_search, match),
        *(
            edge_map,
            link_edges,
            detector,
            readers.model_file,
            readers.index_files,
            index_round_trip,
        ),
    )
}
