/* The well-contrasted pieces of level lines. */
#ifndef PS_PIECES_H
#define PS_PIECES_H

#include "matching/lines/level_lines.h"

typedef PS_LIST(double) ps_score_list;

typedef struct {
    const float *plane;
    int64_t width, height;
    double contrast;  /* the gradient at which a point counts neither for nor against its piece */
    int64_t shortest; /* in points */
    ps_curve_list *pieces;
    ps_score_list *scores; /* the mean over the points of each piece, from -1 to 1 */
} ps_piece_search;

/* Appends the pieces of the plane's lines at the rising `levels`, and their scores. */
ps_status ps_find_pieces(ps_piece_search search, const double *levels, size_t level_count,
                         ps_cancelled cancelled);

/* Goes through curves in the given order, and appends to `distinct` each that neither repeats an
 * earlier one of those nor lies where they already have its density, in points to the pixel.
 * The curves lie within the image. */
ps_status ps_keep_distinct(const ps_curves *curves, const int64_t *order, int64_t width,
                           int64_t height, const double *densities, ps_curve_list *distinct);

#endif
