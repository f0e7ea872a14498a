from ..base.arguments import Array

STAGES: int

class Database:
    def __init__(
        self, rows: Array, labels: Array | None, label_count: int, queries: int
    ) -> None: ...
    def prepare(self, stage: int, parts: int, part: int) -> None: ...
    def search(self, queries: Array, per_label: bool, distances: Array, rows: Array) -> None: ...
