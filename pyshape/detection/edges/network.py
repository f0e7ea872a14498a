"""The small network that turns an edgel's cues into the probability of a boundary."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ..._native import edges as native
from ...base.arguments import Array

WEIGHTS = Path(__file__).with_name("weights.npz")
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Network:
    """Two rectified layers and a logistic one, all float32."""

    first_weights: Array
    first_biases: Array
    second_weights: Array
    second_biases: Array
    last_weights: Array
    last_bias: Array

    def probabilities(self, cues: Array) -> Array:
        hidden = native.rectified_layer(cues, self.first_weights, self.first_biases)
        hidden = native.rectified_layer(hidden, self.second_weights, self.second_biases)
        return native.logistic_layer(hidden, self.last_weights, float(self.last_bias))

    def save(self, path: Path) -> None:
        np.savez_compressed(path, version=FORMAT_VERSION, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Network":
        with np.load(path) as arrays:
            return cls(**{name: arrays[name] for name in arrays if name != "version"})


@cache
def shipped_network() -> Network:
    return Network.load(WEIGHTS)
