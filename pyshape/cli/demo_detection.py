"""The detection half of `pyshape demo`."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..detection.boxes import overlaps
from ..detection.detector import FragmentDetector
from ..detection.synthetic import synthetic_scenes
from .output import echo, print_table, progress

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TRAINING_SCENES = 16
OBJECTS = 3
FPPI = 0.001  # only the sure ones


def demo_detection(axes: "Sequence[Axes]", workers: int = -1) -> None:
    """Learn four classes from generated scenes; print and draw one new scene for each axes."""
    start = time.perf_counter()
    training = synthetic_scenes(TRAINING_SCENES, objects=OBJECTS)
    detector = FragmentDetector(workers=workers).fit(*training, progress=progress)
    echo(
        f"Learnt {', '.join(detector.classes_)} from {TRAINING_SCENES} generated scenes "
        f"in {time.perf_counter() - start:.1f} s. In new scenes:"
    )
    images, boxes, labels = synthetic_scenes(len(axes), objects=OBJECTS, seed=1)
    rows = []
    for index, found in enumerate(detector.predict(images, fppi=FPPI)):
        found.plot(axes=axes[index])
        axes[index].set_title("Detections, with the fragments that support them", size=9)
        right = overlaps(found.boxes, boxes[index]) * (found.labels[:, None] == labels[index])
        rows += [
            [index + 1, label, f"{score:.1f}", f"{overlap:.0%}"]
            for label, score, overlap in zip(found.labels, found.scores, right.max(1), strict=True)
        ]
    print_table(["scene", "class", "score", "overlap with the true box"], rows)
