/* An image prepared for tracing: each pixel's rank among the levels. */
#ifndef PS_LEVEL_GRID_H
#define PS_LEVEL_GRID_H

#include "base/curves.h"
#include "base/pacer.h"

typedef enum { PS_GREY_U8, PS_GREY_F32, PS_GREY_F64 } ps_grey_type;

/* Finite values, row after row. Products of two differences must fit a double. */
typedef struct {
    const void *pixels;
    ps_grey_type type;
    int32_t width, height;
} ps_grey_image;

static inline double ps_grey_at(ps_grey_image image, size_t index)
{
    return image.type == PS_GREY_U8    ? ((const uint8_t *)image.pixels)[index]
           : image.type == PS_GREY_F32 ? (double)((const float *)image.pixels)[index]
                                       : ((const double *)image.pixels)[index];
}

enum { PS_OUTSIDE = UINT16_MAX, PS_MAX_LEVELS = PS_OUTSIDE - 1 };

/* A site is a pixel's index in `ranks`, which frames the image with PS_OUTSIDE. A rank is the
 * number of levels below the pixel, so the pixel is on the bright side of level k if rank > k.
 * The image and the rising levels are borrowed. Threads may share a grid. */
typedef struct {
    ps_grey_image image;
    const double *levels;
    int32_t level_count, stride, site_count;
    uint64_t row_factor; /* divides by the stride */
    uint16_t *ranks;
    ps_cancelled cancelled;
} ps_level_grid;

/* free(grid->ranks) releases a grid, also after a failure. One without cells gets no ranks. */
ps_status ps_rank_pixels(ps_level_grid *grid, ps_grey_image image, const double *levels,
                         size_t level_count, ps_cancelled cancelled);

/* counts[k] becomes the number of points on the lines of level k. `counts` starts zeroed. */
ps_status ps_count_crossings(const ps_level_grid *grid, int64_t *counts);

/* One row or one line can hold most of an image, so even those are taken in spans. */
enum { PS_SPAN = 1 << 20 };

static inline size_t ps_span_end(size_t start, size_t count)
{
    return count - start < PS_SPAN ? count : start + PS_SPAN;
}

/* Polls if a whole span or more is done. */
static inline ps_status ps_poll_after(const ps_level_grid *grid, size_t done)
{
    return done >= PS_SPAN && grid->cancelled && grid->cancelled() ? PS_CANCELLED : PS_OK;
}

/* For a loop over single items: polls where a span begins. */
static inline ps_status ps_poll_at(const ps_level_grid *grid, size_t index)
{
    return __builtin_expect(index % PS_SPAN != 0, 1) ? PS_OK : ps_poll_after(grid, index);
}

static inline bool ps_has_cells(const ps_level_grid *grid)
{
    return grid->image.width > 1 && grid->image.height > 1;
}

static inline int32_t ps_site(const ps_level_grid *grid, int32_t x, int32_t y)
{
    return (y + 1) * grid->stride + x + 1;
}

static inline int32_t ps_site_y(const ps_level_grid *grid, int32_t site)
{
    return (int32_t)((unsigned __int128)grid->row_factor * (uint32_t)site >> 64) - 1;
}

static inline int32_t ps_site_x(const ps_level_grid *grid, int32_t site)
{
    return site - ps_site(grid, 0, ps_site_y(grid, site));
}

/* The site's index among the image's pixels. */
static inline int32_t ps_site_pixel(const ps_level_grid *grid, int32_t site)
{
    return site - ps_site_y(grid, site) - grid->stride - 1;
}

/* Neighbouring pixels often share a histogram's bin. Counting them in this many separate tallies
 * keeps each increment from waiting for the one before. */
enum { PS_TALLIES = 4 };

#endif
