from ..base.arguments import Array

RUN: int

def range_of_runs(pixels: Array) -> tuple[float, float]: ...
