# pyshape's kernels for compiled code: `from pyshape cimport cython_kernels`.
#
# None needs the GIL, and none polls for Ctrl-C. Arrays are contiguous, and points are x, y pairs.
# Each call checks its values and returns a Status; results are valid only after OK.

from libc.stdint cimport int64_t


cdef enum Status:
    OK = 0
    NO_MEMORY = 1
    TOO_LARGE = 2  # 2^31 points or rows, or more
    INVALID = 4  # NaN, infinity, a negative count or an option out of range

ctypedef struct Binning:  # as in pyshape.shape_context
    int rings
    int sectors
    double inner
    double outer
    double scale  # 0 for the mean distance between points
    bint bilinear

ctypedef struct Rows:
    const void *values
    int64_t count
    int64_t width
    bint is_double  # or else float

ctypedef void *Index


# `percentile` is 100 for the usual distance. Only then may `witness` be other than NULL: it
# receives an index into `a` and one into `b`.
cdef Status hausdorff(
    const double *a, int64_t a_count, const double *b, int64_t b_count, bint directed,
    double percentile, bint mean, double *distance, int64_t *witness,
) noexcept nogil

# Fills rings * sectors counts for each reference. `angles` has one for each, or is NULL.
cdef Status shape_context(
    const double *points, int64_t count, const double *references, int64_t reference_count,
    const double *angles, Binning binning, float *counts,
) noexcept nogil

# The rows must outlive the index. `labels` has a number below `label_count` for each row, or is
# NULL. There are no more labels than rows.
cdef Status prepare_index(
    Rows rows, const int64_t *labels, int64_t label_count, Index *index
) noexcept nogil

cdef void free_index(Index index) noexcept nogil

# Fills (queries, k) results, or with `per_label` (queries, labels, k). Places for which there is no
# row get infinity and -1. Threads may share an index.
cdef Status nearest(
    Index index, Rows queries, int64_t k, bint per_label, double *distances, int64_t *indices
) noexcept nogil
