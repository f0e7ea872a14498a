from ..base.arguments import Array

GRID_LENGTH: int
PANEL: int

def squared_distances(rows: Array, panels: Array) -> Array: ...
def match_in_boxes(
    distances: Array,
    positions: Array,
    places: Array,
    penalties: Array,
    extents: Array,
    boxes: Array,
    margin: float,
    position_weight: float,
    size_weight: float,
    unmatched: float,
) -> tuple[Array, Array]: ...
def group_boxes(boxes: Array, overlap: float, inside: float) -> Array: ...
def sum_orientations(pixels: Array, height: int, width: int) -> Array: ...
def describe_boxes(table: Array, boxes: Array) -> Array: ...
