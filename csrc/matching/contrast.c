/* H(m) is the share of cells whose gradient has a norm of at least m, among those that are not flat.
 *
 * Norms are binned, about 1% apart and relative to the image's range, so that cells of equal
 * contrast stay equal after a gain or a change of type. Two rules extend H to clean drawings, and
 * leave photos as they are:
 * - Where flat cells are the majority, the share is taken of their number. Otherwise the outline of
 *   a binary logo, which holds the weakest gradient, would have H = 1.
 * - Two ink pixels that touch at a corner make a cell with no gradient at its centre, but lines
 *   avoid that centre. A strong saddle's contrast is at least its twist, |a + d - b - c| / 2. */
#include "matching/contrast.h"

/* The range is scaled to an irrational length, so that no quantised gradient is on a bin's edge. */
static const double RANGE = 1.0471975511965976;
static const double FARTHEST = 1e6;     /* outliers stop here, far from overflow */
static const float FLAT = 0x1p-24f;     /* squared: 1/4096 of the range is rounding, not contrast */
static const float STEEPEST = 0x1.fp7f; /* squared, and in the last bin */
static const float STRONG_TWIST = 0.2f; /* photos have hardly any cell above it */
enum { DROPPED_BITS = 18 };             /* of a float's 23, which leaves 32 bins to a doubling */

static inline int32_t float_bits(float value)
{
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float scaled(double value, double middle, double scale)
{
    double result = (value - middle) * scale;
    result = result < FARTHEST ? result : FARTHEST;
    return (float)(result > -FARTHEST ? result : -FARTHEST);
}

/* Positive floats are ordered as their bits are, and those grow as a logarithm does. */
static void bin_row(const float *above, const float *below, int32_t count, uint16_t *bins)
{
    for (int32_t x = 0; x < count; x++) {
        float a = above[x], b = above[x + 1], c = below[x], d = below[x + 1];
        float twist = ((a + d) - (b + c)) / 2;
        int32_t norm = float_bits(((d - a) * (d - a) + (b - c) * (b - c)) / 2);
        int32_t saddle = float_bits(twist * twist) & -(fabsf(twist) > STRONG_TWIST);
        int16_t bin = (int16_t)((norm > saddle ? norm : saddle) >> DROPPED_BITS);
        int16_t first = (int16_t)(float_bits(FLAT) >> DROPPED_BITS);
        int16_t last = (int16_t)(float_bits(STEEPEST) >> DROPPED_BITS);
        bin = bin > first ? bin : first;
        bins[x] = (uint16_t)((bin < last ? bin : last) - first);
    }
}

/* Neighbouring cells often share a bin. Counting them in separate tallies keeps each increment
 * from waiting for the one before. */
enum { TALLIES = 4 };
typedef uint32_t tallies[PS_CONTRAST_BINS][TALLIES];

static ps_status bin_cells(const ps_level_grid *grid, double low, double high, float *rows,
                           uint16_t *bins, tallies counts)
{
    ps_grey_image image = grid->image;
    double middle = (low + high) / 2, scale = RANGE / (high - low);
    float scaled_byte[UINT8_MAX + 1];
    for (int value = 0; value <= UINT8_MAX; value++)
        scaled_byte[value] = scaled(value, middle, scale);
    size_t work = 0, width = image.width;
    for (int32_t y = 0; y < image.height; y++) {
        float *below = rows + y % 2 * width, *above = rows + (y + 1) % 2 * width;
        for (size_t x = 0; x < width; x++)
            below[x] = image.type == PS_GREY_U8
                           ? scaled_byte[((const uint8_t *)image.pixels)[y * width + x]]
                           : scaled(ps_grey_at(image, y * width + x), middle, scale);
        if (y == 0) continue;
        uint16_t *row = bins + ps_site(grid, 0, y - 1);
        bin_row(above, below, image.width - 1, row);
        for (size_t x = 0; x < width - 1; x++) counts[row[x]][x % TALLIES]++;
        PS_TRY(ps_grid_work(grid, &work, width));
    }
    return PS_OK;
}

static void share_bins(tallies counts, double *log_share)
{
    double at_least[PS_CONTRAST_BINS + 1] = {0};
    for (int bin = PS_CONTRAST_BINS - 1; bin >= 0; bin--) {
        at_least[bin] = at_least[bin + 1];
        for (int tally = 0; tally < TALLIES; tally++) at_least[bin] += counts[bin][tally];
    }
    double counted = fmax(at_least[1], at_least[0] - at_least[1]);
    log_share[0] = 0;
    for (int bin = 1; bin < PS_CONTRAST_BINS; bin++) /* no cell asks for an empty bin's share */
        log_share[bin] = at_least[bin] > at_least[bin + 1] ? log10(at_least[bin] / counted) : 0;
}

ps_status ps_measure_contrast(const ps_level_grid *grid, double low, double high,
                              ps_contrast *contrast)
{
    tallies counts = {{0}};
    float *rows = malloc(2 * sizeof(float) * grid->image.width);
    contrast->bins = malloc(grid->site_count * sizeof *contrast->bins);
    ps_status status = PS_NO_MEMORY;
    if (rows && contrast->bins) status = bin_cells(grid, low, high, rows, contrast->bins, counts);
    free(rows);
    share_bins(counts, contrast->log_share);
    return status;
}
