"""A small call of each public function that reaches C. Prepared objects are shared by all calls."""

import tempfile

import numpy as np

import pyshape as ps

from ..fuzz import inputs
from ..fuzz.readers import small_detector, training_scenes

# Too slow to repeat dozens of times; it runs the kernels of `predict` and `NeighbourIndex`.
SLOW = "fit"


def poses(result):
    assert result.instances
    return [instance.transform for instance in result.instances]


def prepare_calls(folder):
    """Functions by name. Each takes `workers`, and returns arrays."""
    rng = np.random.default_rng(0)
    outline = inputs.blob(rng, 60)
    query = inputs.drawing([outline * 30 + 32], 64, 64)
    scene = inputs.drawing([outline @ [[30, 9], [-7, 33]] + 45], 80, 96)
    drawn = ps.Curves.from_list([outline * 40], closed=True)
    curves, codes = ps.level_lines(scene, [0.3, 0.6]), ps.encode(scene, frames="arcs")
    rows, points = rng.random((700, 20), np.float32), rng.normal(size=(2, 1500, 2))
    database, code_index = ps.NeighbourIndex(rows, np.arange(700) % 3), ps.CodeIndex(codes)
    detector, images = small_detector(), training_scenes().images[:1]
    mugs = ps.synthetic_scenes(2, classes=["mug"], objects=1, size=(80, 100))
    (index := ps.ShapeIndex(folder / "index")).add({"query": query, "scene": scene})

    def add(workers):
        with tempfile.TemporaryDirectory(dir=folder) as own:
            ps.ShapeIndex(own).add({"a": query, "b": query.T}, workers=workers)
            return ps.ShapeIndex(own).info()["codes"]

    def fit(workers):
        clutter = np.kron(np.random.default_rng(0).random((2, 83, 83)), np.ones((3, 3)))
        extras = clutter, [[], []], [[], []]  # less background would take a second to generate
        given = ([*own, *more] for own, more in zip(mugs, extras, strict=True))
        return ps.FragmentDetector(workers=workers).fit(*given).predict(images, fppi=None)[0].scores

    return {
        "resample": lambda _: curves.resample(50).points,
        "hausdorff": lambda _: ps.hausdorff(*points, percentile=90),
        "hausdorff_matrix": lambda workers: ps.hausdorff_matrix(points, curves, workers=workers),
        "shape_context": lambda workers: ps.shape_context(curves, workers=workers),
        "chi2_matrix": lambda workers: ps.chi2_matrix(rows[:9], rows[:30], workers=workers),
        "nearest": lambda workers: ps.nearest(rows[:99], rows, 3, workers=workers),
        "shared NeighbourIndex": lambda workers: database.nearest_per_label(rows, workers=workers),
        "level_lines": lambda workers: ps.level_lines(scene, [0.3, 0.6], workers).points,
        "level_line_tree": lambda _: ps.level_line_tree(scene).parent,
        "meaningful_boundaries": lambda _: ps.meaningful_boundaries(scene, max_overlap=0.5).points,
        "affine_smooth": lambda workers: ps.affine_smooth(curves, 3, workers).points,
        "robust_directions": lambda _: ps.robust_directions(curves).contacts,
        "encode": lambda _: ps.encode(query).points,
        "CodeIndex": lambda workers: ps.CodeIndex(codes).radius(codes[:9], 1, workers=workers),
        "shared CodeIndex": lambda workers: code_index.search(codes[:9], 1, workers=workers).query,
        "match": lambda workers: poses(ps.match(query, scene, workers=workers)),
        "match an outline": lambda workers: poses(ps.match(drawn, scene, workers=workers)),
        "add": add,
        "shared ShapeIndex": lambda workers: poses(index.search(query, workers=workers)),
        "edge_map": lambda workers: ps.edge_map(scene, workers=workers),
        "link_edges": lambda _: ps.link_edges(scene).points,
        "shared FragmentDetector": lambda _: detector.predict(images, fppi=None)[0].scores,
        SLOW: fit,
    }
