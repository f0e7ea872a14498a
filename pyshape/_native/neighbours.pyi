from ..base.arguments import Array

class Database:
    def __init__(
        self, rows: Array, labels: Array | None, label_count: int, queries: int
    ) -> None: ...
    def search(self, queries: Array, per_label: bool, distances: Array, rows: Array) -> None: ...
