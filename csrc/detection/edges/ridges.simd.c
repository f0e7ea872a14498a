/* The crests of the gradient, as 8-connected lines one pixel wide. */
#include "base/simd.h"
#include "detection/edges/edges.h"

static const float LEAST_SLOPE = 0.025f; /* a step of about 4 levels in 255 */

/* Within 15 degrees of a diagonal, a crest along either axis counts, so that lines do not break
 * where they turn from one axis to the other. */
static const float DIAGONAL_COS2 = 0.5f;

/* A clean step lies midway between two pixels. The later one has to lead by this factor, or the
 * line would hop between them at the least disturbance. */
static const float LEAD = 1.01f;

static void mark_crests(ps_gradient gradient, int64_t y, uint8_t *restrict marks)
{
    int64_t width = gradient.width, up = y > 0 ? -width : 0;
    int64_t down = y + 1 < gradient.height ? width : 0;
    const float *restrict slope = gradient.slope + y * width;
    const float *restrict cos2 = gradient.cos2 + y * width;
    for (int64_t x = 0; x < width; x++)
        marks[x] = (slope[x] > LEAST_SLOPE) & (cos2[x] < DIAGONAL_COS2) & (down != 0) &
                   (slope[x] > LEAD * slope[x + up]) &
                   (LEAD * slope[x] >= slope[x + down]);
    for (int64_t x = 1; x < width - 1; x++)
        marks[x] |= (slope[x] > LEAST_SLOPE) & (cos2[x] > -DIAGONAL_COS2) &
                    (slope[x] > LEAD * slope[x - 1]) & (LEAD * slope[x] >= slope[x + 1]);
}

/* Whether a pixel is the corner of a stair: it has two neighbours at a right angle, and removing
 * it neither cuts a line nor opens a hole (Yokoi's connectivity number is 1). */
PS_INLINE int is_stair(const uint8_t *pixel, int64_t stride)
{
    int east = pixel[1], north = pixel[-stride], west = pixel[-1], south = pixel[stride];
    int runs = (east < (pixel[1 - stride] | north)) + (north < (pixel[-1 - stride] | west)) +
               (west < (pixel[stride - 1] | south)) + (south < (pixel[stride + 1] | east));
    return pixel[0] & (east | west) & (north | south) & (runs == 1);
}

/* In reading order, since each removal changes what its neighbours may do. */
static void remove_stairs(uint8_t *row, int64_t width, int64_t stride)
{
    int64_t x = 0;
    for (; x + PS_U8_LANES <= width; x += PS_U8_LANES) {
        const uint8_t *p = row + x;
        vu8 corners = *(vu8 *)p & (*(vu8 *)(p - 1) | *(vu8 *)(p + 1)) &
                      (*(vu8 *)(p - stride) | *(vu8 *)(p + stride));
        for (uint64_t bits = vi8_bits(corners != 0); bits; bits &= bits - 1) {
            uint8_t *pixel = row + x + __builtin_ctzll(bits);
            *pixel ^= is_stair(pixel, stride);
        }
    }
    for (; x < width; x++) row[x] ^= is_stair(row + x, stride);
}

void PS_TARGETED(ps_mark_ridges)(ps_gradient gradient, uint8_t *ridges)
{
    int64_t stride = gradient.width + 2;
    uint8_t *first = ridges + stride + 1;
    for (int64_t y = 0; y < gradient.height; y++) mark_crests(gradient, y, first + y * stride);
    for (int64_t y = 0; y < gradient.height; y++)
        remove_stairs(first + y * stride, gradient.width, stride);
}
