/* Frames and codes. A frame is an affine map that moves with the shape. A code is a piece of the
 * curve as 41 points, evenly spaced in the frame, so the same piece gives the same code from any
 * viewpoint. */
#ifndef PS_CODES_H
#define PS_CODES_H

#include "base/pacer.h"
#include "base/polyline.h"
#include "matching/code_layout.h"

/* The frame's point (u, v) is origin + u * x_axis + v * y_axis in the image. */
typedef struct {
    ps_point origin, x_axis, y_axis;
} ps_frame;

typedef struct {
    float points[PS_CODE_POINTS][2];
    float frame[2][3];
} ps_code;

typedef PS_LIST(ps_code) ps_code_list;

/* Replaces `piece` with the part of the path between two positions. */
ps_status ps_cut_piece(ps_polyline path, double from, double to, ps_point_list *piece);

/* Writes 41 points of the piece, in the frame's coordinates and evenly spaced in them.
 * The piece is left in those coordinates. */
void ps_sample_piece(ps_point_list *piece, ps_frame frame, ps_point *samples);

/* Appends the code, unless its frame is degenerate. */
ps_status ps_append_code(ps_code_list *codes, const ps_point *samples, ps_frame frame);

/* The frame's coordinates of a vector in the image. */
static inline ps_point ps_vector_in_frame(ps_frame frame, ps_point vector)
{
    double scale = 1 / ps_cross(frame.x_axis, frame.y_axis);
    ps_point areas = {ps_cross(vector, frame.y_axis), ps_cross(frame.x_axis, vector)};
    return ps_times(areas, scale);
}

static inline ps_point ps_point_in_frame(ps_frame frame, ps_point point)
{
    return ps_vector_in_frame(frame, ps_minus(point, frame.origin));
}

enum { PS_MOST_LENGTHS = 2 };

typedef struct {
    double lengths[PS_MOST_LENGTHS]; /* the paper's F */
    int length_count;
    double wiggle; /* a smaller reversal is not a tangent */
} ps_tangent_options;

/* The paper's codes: a length of curve around the centre of each frame that a robust direction
 * gives. `codes` has a list for each length. */
ps_status ps_code_tangent_frames(const ps_curves *curves, bool affine, ps_tangent_options options,
                                 ps_cancelled cancelled, ps_code_list *codes);

typedef struct {
    double length;   /* arcs are from one to two times this long, in pixels */
    double gap;      /* the widest gap between anchors, as a share of `length` */
    int partners;    /* arcs that start at each anchor */
    double thinnest; /* the least standard deviation across an arc, in pixels */
} ps_arc_options;

/* Codes of arcs from corner to corner, each in the frame of its own moments. */
ps_status ps_code_arcs(const ps_curves *curves, bool affine, ps_arc_options options,
                       ps_cancelled cancelled, ps_code_list *codes);

#endif
