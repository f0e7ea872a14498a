"""The Berkeley Segmentation Data Set (Arbeláez, Maire, Fowlkes and Malik, TPAMI 2011)."""

from collections.abc import Iterator
from pathlib import Path

from scipy.io import loadmat

import pyshape as ps
from pyshape.base.arguments import Array

HELD_OUT_STEP = 5  # every fifth training photo is kept aside while settings are chosen
SPLITS = ("train", "fit", "held-out", "val", "test")


def photos(root: Path, split: str) -> Iterator[tuple[Array, list[Array]]]:
    """Each photo with its annotators' boundary masks. "fit" and "held-out" divide "train"."""
    folder = "train" if split in ("fit", "held-out") else split
    paths = sorted((root / "images" / folder).glob("*.jpg"))
    if not paths:
        raise SystemExit(f"{root / 'images' / folder} holds no JPEG files; expected BSDS500")
    for index, path in enumerate(paths):
        if folder == split or (index % HELD_OUT_STEP == 0) == (split == "held-out"):
            truth = loadmat(root / "groundTruth" / folder / f"{path.stem}.mat")["groundTruth"]
            yield ps.read_image(path), [each["Boundaries"][0, 0] > 0 for each in truth[0]]
