from ..base.arguments import Array
from ..base.curves import Curves

def shape_contexts(
    sets: Curves,
    references: Curves | None,
    angles: Array | None,
    binning: tuple[int, int, float, float, float, bool],
    counts: Array,
) -> None: ...
def chi2_costs(a: Array, b: Array, costs: Array) -> None: ...
