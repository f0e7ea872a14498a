"""Stored files, damaged at random, or changed with their checksums made right again."""

import functools
import io
import json
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np

import pyshape as ps
from pyshape.matching.index import blocks

from .inputs import blob, drawing, mutated_array, mutated_bytes, pick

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


@functools.cache
def small_index():
    """A query, and the files of an index that has it: one segment, with a removed image."""
    rng = np.random.default_rng(0)
    outline = blob(rng, 60)
    scenes = {str(shift): drawing([outline * 28 + shift], 64, 70) for shift in range(30, 35)}
    with tempfile.TemporaryDirectory() as folder:
        ps.ShapeIndex(folder).add(scenes)
        ps.ShapeIndex(folder).remove("31")
        paths = [path for path in Path(folder).rglob("*") if path.is_file()]
        return scenes["31"], {path.relative_to(folder): path.read_bytes() for path in paths}


def mutated_block(rng, block):
    if rng.random() < 0.1:
        return [np.frombuffer(mutated_bytes(rng, block.tobytes()), np.uint8)]
    facts, arrays = blocks.unpack(block)
    if rng.random() < 0.3:
        return blocks.pack(mutated_json(rng, facts), arrays)
    name = pick(rng, *arrays)
    return blocks.pack(facts, arrays | {name: mutated_array(rng, arrays[name])})


def mutate_segment(rng, path, table):
    """Appends a changed block and a new table with right checksums. Returns the table's place."""
    content = np.frombuffer(path.read_bytes(), np.uint8)
    facts, arrays = blocks.unpack(content[table[0] :])
    images, part = arrays["images"].copy(), pick(rng, "image", "image", "codes", "codes", "table")
    with open(path, "ab") as file:
        if part != "table":
            place = pick(rng, *images[:, 2:]) if part == "image" else facts["codes"]
            place[:] = blocks.append(file, mutated_block(rng, content[place[0] :][: place[1]]))
        block = blocks.pack(facts, {"images": images})
        block = mutated_block(rng, np.concatenate(block)) if part == "table" else block
        return blocks.append(file, block)


def mutate_index(rng, folder):
    with closing(sqlite3.connect(folder / "catalogue.sqlite")) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        state = json.loads(*database.execute("SELECT json FROM state").fetchone())
        if (way := rng.random()) < 0.7:
            segment = pick(rng, *state["segments"])
            segment[1] = mutate_segment(rng, folder / "segments" / segment[0], segment[1])
        elif way < 0.9:
            state = mutated_json(rng, state)
        else:
            column = pick(rng, "serial", "name", "is_path", "kinds")
            value = pick(rng, -1, 1, 99, "", b"\xff", "[[300, 1]]", "[[0, 99999]]", "[0]")
            value = pick(rng, -1, 1, 99) if column == "serial" else value
            database.execute(f"UPDATE OR IGNORE images SET {column} = ? WHERE serial = 0", [value])
        text = json.dumps(state).encode()
        database.execute("UPDATE state SET json = ?, checksum = ?", (text, zlib.crc32(text)))


def index_files(rng):
    query, files = small_index()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "segments").mkdir()
        damaged = pick(rng, *files) if rng.random() < 0.2 else None
        for name, content in files.items():
            Path(folder, name).write_bytes(
                mutated_bytes(rng, content) if name == damaged else content
            )
        if damaged is None:
            mutate_index(rng, Path(folder))
        index = ps.ShapeIndex(folder)
        pick(
            rng,
            lambda: index.search(query),
            lambda: next(index.search_self(), None),
            lambda: index.code_index().search(ps.encode(query, frames="arcs")[:9], 1),
            lambda: (index.info(), index.images(), index.check(), index.repair()),
            lambda: index.remove(["30", "32"]),
        )()
