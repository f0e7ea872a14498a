"""Stored files, damaged at random, or changed with their checksums made right again."""

import functools
import io
import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np

import pyshape as ps

from .inputs import mutated_array, mutated_bytes, pick

JSON_VALUES = [None, True, -1, 0, 1, 2, 3999, 2**63, 1.5, 1e308, np.nan, "", "..", "a", [], [0], {}]


def mutated_json(rng, value):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return pick(rng, *JSON_VALUES)
    key = pick(rng, *(value if isinstance(value, dict) else range(len(value))))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = mutated_json(rng, value[key])
    return value


def mutated_file(rng, name, content):
    """As a rule still well formed, so that the change gets past the parser."""
    if rng.random() < 0.15:
        return mutated_bytes(rng, content)
    if name.endswith(".json"):
        return json.dumps(mutated_json(rng, json.loads(content))).encode()
    np.save(file := io.BytesIO(), mutated_array(rng, np.load(io.BytesIO(content))))
    return file.getvalue()


@functools.cache
def training_scenes():
    return ps.synthetic_scenes(6, classes=["fish", "mug"], objects=1, size=(80, 100))


@functools.cache
def small_detector():
    return ps.FragmentDetector().fit(*training_scenes())


def model_file(rng):
    with tempfile.TemporaryDirectory() as folder:
        small_detector().save(path := Path(folder, "model"))
        if rng.random() < 0.2:
            path.write_bytes(mutated_bytes(rng, path.read_bytes()))
        else:
            with zipfile.ZipFile(path) as archive:
                members = {name: archive.read(name) for name in archive.namelist()}
            name = pick(rng, "detector.json", *members)
            members[name] = mutated_file(rng, name, members[name])
            with zipfile.ZipFile(path, "w") as archive:
                for name, content in members.items():
                    archive.writestr(name, content)
        [found] = ps.FragmentDetector.load(path).predict(training_scenes().images[:1], fppi=None)
    assert np.isfinite(found.boxes).all() and np.isfinite(found.scores).all()
