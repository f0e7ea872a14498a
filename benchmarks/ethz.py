"""Recall, average precision, calibration and time on ETHZ Shape Classes.

    python -m benchmarks.ethz PATH/TO/ETHZShapeClasses-V1.2

Each split trains on half of each class's photos, and tests on all the others. The data set is by
Ferrari, Tuytelaars and Van Gool (ECCV 2006).
"""

import argparse
import time

import numpy as np

import pyshape as ps
from pyshape.cli.output import print_table

# Each variant's use of the data set's own edge maps, and of rescoring.
VARIANTS = {"paper": (True, False), "berkeley": (True, True), "photos": (False, True)}
RECALL_RATES = (0.3, 0.4)
ASKED_RATES = (0.03, 0.1, 0.3, 1.0)


def halves(data, seed):
    rng, train, test = np.random.default_rng(seed), [], []
    for label in sorted(data.class_ids):
        own = rng.permutation([i for i, labels in enumerate(data.labels) if label in labels])
        train += own[: len(own) // 2].tolist()
        test += own[len(own) // 2 :].tolist()
    return data.select(train), data.select(test)


def decoded(data, berkeley):
    """The photos and their edge maps or None, read beforehand so that decoding is not timed."""
    edges = [path.with_name(f"{path.stem}_edges.tif") for path in data.images]
    images = [ps.read_image(path) for path in data.images]
    return images, [ps.read_image(path) for path in edges] if berkeley else None


def measure(train, test, berkeley, rescore):
    """A row of figures for each class, then the CPU seconds to train and per test image."""
    images, edges = decoded(train, berkeley)
    start = time.process_time()
    detector = ps.FragmentDetector(rescore).fit(images, train.boxes, train.labels, edges)
    training = time.process_time() - start
    images, edges = decoded(test, berkeley)
    start = time.process_time()
    found = detector.predict(images, edges, fppi=None)
    per_image = (time.process_time() - start) / len(test)
    rows = [
        [*map(one.recall_at, RECALL_RATES), one.voc_ap]
        + [one.fppi[one.scores >= -np.log10(rate)].max(initial=0) for rate in ASKED_RATES]
        for _, one in sorted(ps.evaluate(test, found).classes.items())
    ]
    return rows, (training, per_image)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help="the folder that holds Applelogos, Bottles and so on")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    arguments = parser.parse_args()
    data = ps.read_annotations(arguments.data, form="ethz")
    header = [*(f"recall at {r}" for r in RECALL_RATES), "AP", *(f"fppi={r}" for r in ASKED_RATES)]
    for variant in arguments.variants:
        runs = [measure(*halves(data, seed), *VARIANTS[variant]) for seed in arguments.seeds]
        figures, (training, per_image) = (np.mean(part, axis=0) for part in zip(*runs, strict=True))
        named = zip([*sorted(data.class_ids), "mean"], [*figures, figures.mean(0)], strict=True)
        rows = [
            [name, *(f"{v:.1%}" for v in row[:2]), *(f"{v:.3f}" for v in row[2:])]
            for name, row in named
        ]
        print_table([variant, *header], rows)
        print(f"{training:.1f} CPU s to train, {per_image * 1e3:.0f} ms an image\n")


if __name__ == "__main__":
    main()
