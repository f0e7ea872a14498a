/* The pixels of ridges: where exactly each lies, which way it faces, and how strong it is drawn. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "detection/edges/edges.h"

enum {
    SHARING_ROUNDS = 24, /* along a straight ridge, like a Gaussian of 4 px */
    WIDEST_GAP = 4,      /* the gradient's crests stop this far short of a corner or a junction */
    SQUARINGS = 8,
};

static const float FAINTEST = 0.02f;        /* weaker edges are noise, and are not drawn */
static const float FAINTEST_BRIDGED = 0.2f; /* bridges from texture would put spurs on outlines */

/* The top of the parabola through three values, within half a pixel of the middle one. */
static float peak_offset(const float *value, int64_t step)
{
    float bend = 2 * value[0] - (value[-step] + value[step]);
    float offset = bend > 0 ? 0.5f * (value[step] - value[-step]) / bend : 0;
    return offset < -0.5f ? -0.5f : offset > 0.5f ? 0.5f : offset;
}

void ps_locate_edgels(ps_gradient gradient, const int64_t *pixels, int64_t count, ps_edgel *edgels)
{
    for (int64_t i = 0; i < count; i++) {
        int64_t pixel = pixels[i], x = pixel % gradient.width, y = pixel / gradient.width;
        float cos2 = gradient.cos2[pixel];
        int inside_x = x > 0 && x + 1 < gradient.width, inside_y = y > 0 && y + 1 < gradient.height;
        edgels[i] = (ps_edgel){
            .x = (float)x + peak_offset(gradient.slope + pixel, inside_x & (cos2 > 0)),
            .y = (float)y + peak_offset(gradient.slope + pixel,
                                        (inside_y & (cos2 <= 0)) * gradient.width),
            .normal_x = sqrtf(0.5f * fabsf(1 + cos2)),
            .normal_y = copysignf(sqrtf(0.5f * fabsf(1 - cos2)), gradient.sin2[pixel]),
        };
    }
}

/* The logistic function, with exp(z) as (1 + z/256)^256, since libraries' exp round differently. */
void ps_logistic_layer(const float *inputs, int64_t count, int64_t fan_in, const float *weights,
                       float bias, float *outputs)
{
    for (int64_t i = 0; i < count; i++) outputs[i] = bias;
    for (int64_t k = 0; k < fan_in; k++)
        for (int64_t i = 0; i < count; i++) outputs[i] += inputs[i * fan_in + k] * weights[k];
    for (int64_t i = 0; i < count; i++) {
        float against = 1 / (1 + fabsf(outputs[i]) / (1 << SQUARINGS));
        for (int k = 0; k < SQUARINGS; k++) against *= against;
        outputs[i] = (outputs[i] > 0 ? 1 : against) / (1 + against);
    }
}

typedef struct {
    int32_t one, other;
    float weight;
} link;

/* Pairs each edgel with its neighbours to the right and in the row below; returns how many. */
static int64_t find_links(const int64_t *pixels, int32_t count, int64_t width, link *links)
{
    link *next = links;
    for (int32_t i = 0, below = 0; i < count; i++) {
        int64_t x = pixels[i] % width, under = pixels[i] + width;
        if (x + 1 < width && i + 1 < count && pixels[i + 1] == pixels[i] + 1)
            *next++ = (link){i, i + 1, 0};
        while (below < count && pixels[below] < under - (x > 0)) below++;
        for (int32_t j = below; j < count && pixels[j] <= under + (x + 1 < width); j++)
            *next++ = (link){i, j, 0};
    }
    return next - links;
}

/* cos^8 of the turn between the two, over a count that makes each round a weighted mean. */
static void weigh_links(link *links, int64_t count, const ps_edgel *edgels, float *neighbours)
{
    for (link *l = links; l < links + count; l++) neighbours[l->one]++, neighbours[l->other]++;
    for (link *l = links; l < links + count; l++) {
        ps_edgel a = edgels[l->one], b = edgels[l->other];
        float agreement = a.normal_x * b.normal_x + a.normal_y * b.normal_y;
        for (int k = 0; k < 3; k++) agreement *= agreement;
        float one = neighbours[l->one], other = neighbours[l->other];
        l->weight = agreement / (1 + (one > other ? one : other));
    }
}

ps_status ps_share_along_ridges(const int64_t *pixels, const ps_edgel *edgels, int64_t count,
                                int64_t width, float *strengths)
{
    if (count > INT32_MAX) return PS_TOO_LARGE;
    if (count == 0) return PS_OK;
    link *links = malloc(4 * (size_t)count * sizeof(link));
    float *before = calloc((size_t)count, sizeof(float));
    ps_status status = links && before ? PS_OK : PS_NO_MEMORY;
    if (status == PS_OK) {
        int64_t link_count = find_links(pixels, (int32_t)count, width, links);
        weigh_links(links, link_count, edgels, before);
        for (int round = 0; round < SHARING_ROUNDS; round++) {
            memcpy(before, strengths, (size_t)count * sizeof(float));
            for (const link *l = links; l < links + link_count; l++) {
                float flow = l->weight * (before[l->other] - before[l->one]);
                strengths[l->one] += flow;
                strengths[l->other] -= flow;
            }
        }
    }
    free(links);
    free(before);
    return status;
}

typedef struct {
    float *values;
    int64_t height, width;
} canvas;

typedef struct {
    int x, y;
} step;

static int is_strong(canvas map, int64_t x, int64_t y)
{
    return x >= 0 && y >= 0 && x < map.width && y < map.height &&
           map.values[y * map.width + x] >= FAINTEST_BRIDGED;
}

/* Whether a strong line ends at this pixel, and if so its last step. */
static int is_end(canvas map, int64_t x, int64_t y, step *heading)
{
    int neighbours = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if ((dx || dy) && is_strong(map, x + dx, y + dy))
                neighbours++, *heading = (step){-dx, -dy};
    return neighbours == 1;
}

/* The step to the nearest strong pixel that is not behind an end; zero if none is in reach. */
static step nearest_ahead(canvas map, int64_t x, int64_t y, step heading)
{
    step nearest = {0, 0};
    int least = WIDEST_GAP * WIDEST_GAP + 2;
    for (int dy = -WIDEST_GAP; dy <= WIDEST_GAP; dy++)
        for (int dx = -WIDEST_GAP; dx <= WIDEST_GAP; dx++) {
            int square = dx * dx + dy * dy;
            if (square > 0 && square < least && dx * heading.x + dy * heading.y >= 0 &&
                is_strong(map, x + dx, y + dy))
                least = square, nearest = (step){dx, dy};
        }
    return nearest;
}

static void bridge(float *end, int64_t width, step gap)
{
    float strength = fminf(*end, end[gap.y * width + gap.x]);
    int length = abs(gap.x) > abs(gap.y) ? abs(gap.x) : abs(gap.y);
    for (int k = 1; k < length; k++)
        end[lrint((double)(k * gap.y) / length) * width + lrint((double)(k * gap.x) / length)] =
            strength;
}

void ps_draw_edges(const int64_t *pixels, const float *strengths, int64_t count, int64_t height,
                   int64_t width, float *values)
{
    canvas map = {values, height, width};
    for (int64_t i = 0; i < count; i++)
        values[pixels[i]] = strengths[i] < FAINTEST ? 0 : strengths[i] < 1 ? strengths[i] : 1;
    for (int64_t i = 0; i < count; i++) {
        if (strengths[i] < FAINTEST_BRIDGED) continue;
        int64_t x = pixels[i] % width, y = pixels[i] / width;
        step heading = {0, 0};
        if (is_end(map, x, y, &heading))
            bridge(values + pixels[i], width, nearest_ahead(map, x, y, heading));
    }
}
