import numpy as np

from ..base.arguments import Array
from ..matching.search.trees import CodeTree, PieceTrees

GRID: int
SIGNATURE: int
CODE_FAN: int
PIECE_KEY: int
PIECE_LEAF: int
PIECE_FAN: int
NEIGHBOUR: np.dtype[np.void]

def features(points: Array) -> Array: ...
def distances(query_features: Array, points: Array) -> Array: ...
def signatures(points: Array, scale: Array) -> Array: ...
def piece_keys(
    points: Array, piece: int, step: float, origin_x: float, origin_y: float
) -> Array: ...
def find_originals(points: Array) -> Array: ...
def pack_on_grid(points: Array, rows: Array) -> Array | None: ...
def order_in_leaves(keys: Array, leaf_size: int) -> tuple[Array, Array]: ...
def bound_leaves(points: Array, piece: int, rows: Array) -> Array: ...
def nearest(tree: CodeTree, points: Array, radii: Array, k: int, ends_only: bool) -> Array: ...
def count_ends(
    tree: CodeTree, points: Array, offsets: Array, radii: Array, counts: Array
) -> None: ...
def count_pieces(
    trees: PieceTrees,
    piece: int,
    points: Array,
    query_features: Array,
    offsets: Array,
    radii: Array,
    effort: int,
    counts: Array,
) -> None: ...
