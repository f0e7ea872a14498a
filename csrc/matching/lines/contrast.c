/* H(m) is the share of cells with a gradient of norm m or more, among those that are not flat.
 *
 * Norms are binned, about 1% apart and relative to the image's range, so that cells of equal
 * contrast stay equal after a gain or a change of type. An image with many flat cells is a clean
 * drawing, for which two things change:
 * - Flat cells count. Otherwise the outline of a binary logo, which holds the weakest gradient,
 *   would have H = 1.
 * - Two ink pixels that touch at a corner make a cell with no gradient at its centre, but lines
 *   avoid that centre. So a strong saddle's contrast is at least its twist, |a + d - b - c| / 2.
 *   In noise, that would leave too few weak cells on the lines, and raise false alarms. */
#include "matching/lines/contrast.h"

/* The range is scaled to an irrational length, so that no quantised gradient is on a bin's edge. */
static const double RANGE = 1.0471975511965976;
static const double FARTHEST = 1e6;     /* outliers stop here, far from overflow */
static const float FLAT = 0x1p-24f;     /* squared: 1/4096 of the range is rounding, not contrast */
static const float STEEPEST = 0x1.fp7f; /* squared, and in the last bin */
static const float STRONG_TWIST = 0.2f; /* photos have hardly any cell above it */
enum { DROPPED_BITS = 18 };             /* of a float's 23, which leaves 32 bins to a doubling */

/* The count starts to include flat cells when they are 29% of all, and holds them all from 40%.
 * Binary noise has 25%, and most photos less. */
static const double CELLS_PER_FLAT_CELL = 2.5;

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
static void bin_row(const float *above, const float *below, int32_t count, float strong_twist,
                    uint16_t *bins)
{
    for (int32_t x = 0; x < count; x++) {
        float a = above[x], b = above[x + 1], c = below[x], d = below[x + 1];
        float twist = ((a + d) - (b + c)) / 2;
        int32_t norm = float_bits(((d - a) * (d - a) + (b - c) * (b - c)) / 2);
        int32_t saddle = float_bits(twist * twist) & -(fabsf(twist) > strong_twist);
        int16_t bin = (int16_t)((norm > saddle ? norm : saddle) >> DROPPED_BITS);
        int16_t first = (int16_t)(float_bits(FLAT) >> DROPPED_BITS);
        int16_t last = (int16_t)(float_bits(STEEPEST) >> DROPPED_BITS);
        bin = bin > first ? bin : first;
        bins[x] = (uint16_t)((bin < last ? bin : last) - first);
    }
}

typedef struct {
    double middle, scale;
    float *rows; /* two, scaled */
    uint16_t *bins;
    double at_least[PS_CONTRAST_BINS + 1]; /* the cells in each bin or above */
} binning;

static ps_status bin_cells(const ps_level_grid *grid, float strong_twist, binning *cells)
{
    ps_grey_image image = grid->image;
    uint32_t counts[PS_CONTRAST_BINS][PS_TALLIES] = {{0}};
    float scaled_byte[UINT8_MAX + 1];
    for (int value = 0; value <= UINT8_MAX; value++)
        scaled_byte[value] = scaled(value, cells->middle, cells->scale);
    ps_pacer pacer = {grid->cancelled, 0};
    size_t width = image.width;
    for (int32_t y = 0; y < image.height; y++) {
        float *below = cells->rows + y % 2 * width, *above = cells->rows + (y + 1) % 2 * width;
        for (size_t from = 0; from < width; from += PS_SPAN) {
            size_t to = ps_span_end(from, width), left = from - (from > 0);
            PS_TRY(ps_advance(&pacer, to - from));
            for (size_t x = from, at = y * width + from; x < to; x++, at++)
                below[x] = image.type == PS_GREY_U8
                               ? scaled_byte[((const uint8_t *)image.pixels)[at]]
                               : scaled(ps_grey_at(image, at), cells->middle, cells->scale);
            if (y == 0) continue;
            uint16_t *bins = cells->bins + ps_site(grid, 0, y - 1);
            bin_row(above + left, below + left, to - 1 - left, strong_twist, bins + left);
            for (size_t x = left; x < to - 1; x++) counts[bins[x]][x % PS_TALLIES]++;
        }
    }
    for (int bin = PS_CONTRAST_BINS - 1; bin >= 0; bin--) {
        cells->at_least[bin] = cells->at_least[bin + 1];
        for (int tally = 0; tally < PS_TALLIES; tally++) cells->at_least[bin] += counts[bin][tally];
    }
    return PS_OK;
}

static ps_status share_cells(const ps_level_grid *grid, binning *cells, double *log_share)
{
    const double *at_least = cells->at_least;
    PS_TRY(bin_cells(grid, INFINITY, cells));
    double counted = fmin(at_least[0], CELLS_PER_FLAT_CELL * (at_least[0] - at_least[1]));
    if (counted > at_least[1]) PS_TRY(bin_cells(grid, STRONG_TWIST, cells));
    counted = fmax(counted, at_least[1]);
    log_share[0] = 0;
    for (int bin = 1; bin < PS_CONTRAST_BINS; bin++) /* no cell asks for an empty bin's share */
        log_share[bin] = at_least[bin] > at_least[bin + 1] ? log10(at_least[bin] / counted) : 0;
    return PS_OK;
}

ps_status ps_measure_contrast(const ps_level_grid *grid, double low, double high,
                              ps_contrast *contrast)
{
    binning cells = {.middle = (low + high) / 2, .scale = RANGE / (high - low)};
    cells.rows = malloc(2 * sizeof(float) * grid->image.width);
    cells.bins = contrast->bins = malloc(grid->site_count * sizeof *contrast->bins);
    ps_status status = PS_NO_MEMORY;
    if (cells.rows && cells.bins) status = share_cells(grid, &cells, contrast->log_share);
    free(cells.rows);
    return status;
}
