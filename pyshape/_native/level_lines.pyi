from ..base.arguments import Array

MAX_LEVELS: int
CLOSED_LINE: int

class LevelGrid:
    def __init__(self, pixels: Array, levels: Array) -> None: ...
    def point_counts(self) -> Array: ...
    def store_lines(
        self, first: int, last: int, points: Array, marks: Array, next_point: Array
    ) -> None: ...
