"""The paper's check of the NFA: how many matches arise by chance, against the eps promised.

Run as `python -m benchmarks.false_alarms`. It prints a Markdown table for random walks, whose
pieces are independent, and one for level lines of white noise, whose pieces are not quite.
"""

import argparse
from collections.abc import Callable

import numpy as np

import pyshape as ps

EPS = (0.01, 0.1, 1, 10)
NOISE_SIDE = 512
NOISE_CODE_LENGTH = 40  # in pixels, so that each step crosses about one cell
SMALL_DATABASES = 10  # a small database is a noisy sample, so several are averaged


def random_walks(rng: np.random.Generator, count: int) -> np.ndarray:
    """Forty steps of length 1/8 in independent directions."""
    angles = rng.random((count, 41), np.float32) * np.float32(2 * np.pi)
    return (np.stack([np.cos(angles), np.sin(angles)], axis=-1) / 8).cumsum(axis=1)


def noise_lines(rng: np.random.Generator, count: int) -> np.ndarray:
    """Disjoint stretches of the median level lines of white noise, in steps of one pixel."""
    stretches: list[np.ndarray] = []
    while len(stretches) < count:
        lines = ps.level_lines(rng.normal(size=(NOISE_SIDE, NOISE_SIDE)), [0])
        for index in np.flatnonzero(lines.lengths() > 2 * NOISE_CODE_LENGTH):
            line = lines[int(index)] @ [1, 1j]
            along = np.abs(np.diff(line, prepend=line[0])).cumsum()
            starts = np.arange(0, along[-1] - NOISE_CODE_LENGTH, NOISE_CODE_LENGTH)
            places = starts[:, None] + np.linspace(0, NOISE_CODE_LENGTH, 41)
            stretches.extend(np.interp(places, along, line) / 8)
    points = np.array(stretches[:count])
    return np.stack([points.real, points.imag], axis=-1)


def matches_per_query(make: Callable, size: int, queries: int, seed: int) -> np.ndarray:
    """The mean number of matches at each eps, with N_Q = 1."""
    rng = np.random.default_rng(seed)
    points = make(rng, size + queries)
    codes = ps.Codes.from_points(points - points[:, 20:21])
    found = ps.CodeIndex(codes[:size]).search(codes[size:], max(EPS), n_queries=1)
    return (found.log10_nfa[:, None] <= np.log10(EPS)).sum(axis=0) / queries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=1000)
    queries = parser.parse_args().queries
    for make, largest in ((random_walks, 6), (noise_lines, 5)):
        print(f"\n{make.__name__}\n\n| Codes |", *(f"eps = {eps} |" for eps in EPS))
        print("|---" * (len(EPS) + 1) + "|")
        for size in 10 ** np.arange(2, largest + 1):
            seeds = range(SMALL_DATABASES if size <= 1000 else 1)
            means = np.mean([matches_per_query(make, size, queries, seed) for seed in seeds], 0)
            print(f"| {size:,} |", *(f"{mean:.3g} |" for mean in means), flush=True)


if __name__ == "__main__":
    main()
