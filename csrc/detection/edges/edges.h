/* The stages of the boundary detector; docs/edge-map.md describes the method.
 *
 * pixels - channels and gradient - ridges - half-disc cues - network - strength along ridges */
#ifndef PS_EDGES_H
#define PS_EDGES_H

#include <stdint.h>

#include "base/status.h"
#include "base/target.h"

/* What a cell holds. Appearance comes first, then texture, which ends with two pairs of the form
 * (cos 2t, sin 2t) that get turned into each edge's own frame. */
enum {
    PS_BRIGHTNESS, PS_RED_GREEN, PS_YELLOW_BLUE, PS_RED_SHARE, PS_YELLOW_SHARE,
    PS_DARK, PS_MIDDLE, PS_LIGHT,
    PS_GRAIN, PS_ROUGHNESS, PS_COLOUR_SLOPE, PS_SLOPE,
    PS_SLOPE_COS, PS_SLOPE_SIN, PS_GRAIN_COS, PS_GRAIN_SIN,
    PS_CHANNELS,
    PS_FIRST_TEXTURE = PS_GRAIN,
    PS_FIRST_ORIENTED = PS_SLOPE_COS,
};

enum { PS_SCALES = 4, PS_SCALE_CUES = 3 * PS_CHANNELS, PS_CUES = PS_SCALES * PS_SCALE_CUES };

/* One scale of the pyramid: (height, width, PS_CHANNELS). Scale s has cells of 2^(s+1) pixels. */
typedef struct {
    float *cells;
    int64_t height, width;
} ps_cells;

/* Three (height, width) planes: the colour gradient's size, and cos 2t and sin 2t of its angle. */
typedef struct {
    float *slope, *cos2, *sin2;
    int64_t height, width;
} ps_gradient;

/* The sub-pixel position and unit normal of a ridge's pixel. */
typedef struct {
    float x, y, normal_x, normal_y;
} ps_edgel;

/* `pixels` is (height, width, 1 or 3) in [0, 1]. Fills the gradient and the finest cells. */
PS_DECLARE_TARGETED(ps_status, ps_edge_channels, (const float *pixels, int colours,
                                                  ps_gradient gradient, ps_cells finest));

/* Blurs by (1 3 3 1) / 8 each way and keeps every second cell. */
PS_DECLARE_TARGETED(void, ps_halve_cells, (ps_cells fine, ps_cells coarse));

/* Marks the crests of the gradient in `ridges`, (height + 2, width + 2) zeros with a frame of one
 * pixel, as 8-connected lines one pixel wide. */
PS_DECLARE_TARGETED(void, ps_mark_ridges, (ps_gradient gradient, uint8_t *ridges));

/* `pixels` holds indices into a plane of the gradient. */
void ps_locate_edgels(ps_gradient gradient, const int64_t *pixels, int64_t count, ps_edgel *edgels);

/* Writes (count, PS_CUES) cues. */
PS_DECLARE_TARGETED(void, ps_edge_cues, (const ps_cells *pyramid, const ps_edgel *edgels,
                                         int64_t count, float *cues));

enum { PS_UNIT_GROUP = 16 }; /* a layer's width is a multiple of this, the widest vector */

/* outputs = max(0, biases + inputs @ weights), summed in the order of the inputs. */
PS_DECLARE_TARGETED(void, ps_rectified_layer, (const float *inputs, int64_t count, int64_t fan_in,
                                               const float *weights, const float *biases,
                                               int64_t units, float *outputs));

/* outputs = logistic(bias + inputs @ weights), to within 0.002. */
void ps_logistic_layer(const float *inputs, int64_t count, int64_t fan_in, const float *weights,
                       float bias, float *outputs);

/* Evens out strengths between neighbours that face the same way. `pixels` is in rising order. */
ps_status ps_share_along_ridges(const int64_t *pixels, const ps_edgel *edgels, int64_t count,
                                int64_t width, float *strengths);

/* Draws on (height, width) zeros, and joins each strong line's end to a strong line just ahead. */
void ps_draw_edges(const int64_t *pixels, const float *strengths, int64_t count, int64_t height,
                   int64_t width, float *values);

#endif
