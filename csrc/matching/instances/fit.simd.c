/* Each landmark probes along its normal as far as the pose's own uncertainty requires. The edges it
 * meets are weighed softly against there being none, and a Gauss-Newton step moves the pose. The
 * weights then sharpen and the step is redone, on the same edges. */
#include "matching/instances/fit.h"

enum { N = PS_PARAMETERS, PASSES = 3 };
static const float SHARPENING = 0.3f;      /* of the predicted variance, from pass to pass */
static const float GATE_SIGMAS = 2.5f;     /* how far a landmark probes */
static const float WIDEST_SIGMA = 4;       /* pixels; a vaguer landmark waits for a later round */
static const float LEAST_COSINE = 0.88f;   /* 28 degrees, for a pose that is still rough */
static const float SEEN = 0.6f;            /* the prior that a landmark's edge is in the scene */
static const float CLUTTER = 0.03f;        /* edges of one polarity and direction per pixel */
static const float BELL_HEIGHT = 0.4f;     /* 1 / sqrt(2 pi) */
static const float CUTOFF = 9;             /* variances: the most misfit that a landmark adds */
static const double MEMORY = 0.2;          /* of past rounds, whose landmarks come up again */
static const double LEAST_POLARITY = 0.05; /* a background may turn brighter than the object */

/* One value per parameter. The width is the same on every target, and so are the sums. */
typedef float row __attribute__((vector_size(N * sizeof(float)), aligned(4), may_alias));

static inline float total(const row *values)
{
    const row v = *values;
    return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
}

static inline float variance_of(const float *slope, const row *root)
{
    row spread = root[0] * slope[0];
    for (int j = 1; j < N; j++) spread += root[j] * slope[j];
    spread *= spread;
    return total(&spread);
}

/* Keeps the landmarks that met an edge, and returns how many were certain enough to probe. */
static size_t probe_sample(ps_view view, const ps_fit *fit, ps_workspace *room)
{
    const float scale = (float)(1 / view.scene->pixel), noise = (float)fit->noise;
    const float centre_x = ((float)fit->pose.h[2] + 0.5f) * scale - 0.5f;
    const float centre_y = ((float)fit->pose.h[5] + 0.5f) * scale - 0.5f;
    float root[N][N];
    size_t probes = 0;
    if (!ps_covariance_root(fit, root)) return 0;
    for (size_t k = 0; k < room->sample.points.count; k++) {
        const ps_placed *p = &room->sample.points.items[k];
        ps_probed *out = &room->probed.items[room->probed.count];
        ps_placed scaled = *p; /* the pose is in the image's pixels, and distances in the level's */
        scaled.normal_x *= scale, scaled.normal_y *= scale;
        float away = p->normal_x * (p->x - centre_x) + p->normal_y * (p->y - centre_y);
        ps_fill_slope(out->slope, scaled, away);
        out->variance = variance_of(out->slope, (const row *)root);
        if (!(out->variance < WIDEST_SIGMA * WIDEST_SIGMA)) continue;
        float reach = GATE_SIGMAS * sqrtf(out->variance + noise * noise) + noise;
        out->count = ps_probe(view.scene, p->x, p->y, p->normal_x, p->normal_y, reach,
                              LEAST_COSINE, out->contacts, PS_MOST_CONTACTS);
        room->probed.count += out->count > 0;
        probes++;
    }
    return probes;
}

/* exp(-z / 2), near enough for a weight, and the same on every platform. */
static inline float bell(float z)
{
    float root = 1 - z / 16;
    root = (root + fabsf(root)) / 2;
    root *= root, root *= root;
    return root * root;
}

typedef struct {
    float inliers, same_polarity, squares, misfit;
    double surprise;
} totals;

/* The odds that a landmark's edge is one of its contacts, rather than clutter. */
static inline float weigh_landmark(ps_probed *p, const ps_fit *fit, const row *step,
                                   float sharpness, totals *sum)
{
    const float noise = (float)(fit->noise * fit->noise);
    const float prior[2] = {(float)(1 - fit->same_polarity), (float)fit->same_polarity};
    const row moves = *(const row *)p->slope * *step;
    const float moved = total(&moves), inverse = 1 / (p->variance * sharpness + noise);
    const float height = SEEN / CLUTTER * BELL_HEIGHT * sqrtf(inverse);
    float odds = 1e-12f, first = 0, second = 0, same = 0, nearest = CUTOFF * noise;
    for (int c = 0; c < p->count; c++) {
        float gap = p->contacts[c].distance - moved;
        float weight = height * prior[p->contacts[c].same_polarity] * bell(gap * gap * inverse);
        odds += weight, first += weight * gap, second += weight * gap * gap;
        same += p->contacts[c].same_polarity * weight;
        nearest = gap * gap < nearest ? gap * gap : nearest;
    }
    float share = 1 / (1 - SEEN + odds), mean = first / odds;
    p->weight = odds * share / (noise + second / odds - mean * mean);
    p->target = moved + mean;
    sum->inliers += odds * share, sum->same_polarity += same * share;
    sum->squares += second * share;
    sum->misfit += nearest - CUTOFF * noise;
    return odds;
}

static totals weigh(const ps_fit *fit, ps_workspace *room, const double *step, float sharpness)
{
    totals sum = {0};
    double product = 1;
    row moves;
    for (int i = 0; i < N; i++) moves[i] = (float)step[i];
    for (size_t k = 0; k < room->probed.count; k++) {
        float odds = weigh_landmark(&room->probed.items[k], fit, &moves, sharpness, &sum);
        product *= 1 + odds / (1 - SEEN);
        if (product > 1e200) sum.surprise += log(product), product = 1;
    }
    sum.surprise += log(product);
    return sum;
}

static void build_equations(const ps_fit *fit, const ps_workspace *room, ps_matrix *left,
                            double *right)
{
    row products[N] = {{0}}, pull = {0};
    for (size_t k = 0; k < room->probed.count; k++) {
        const ps_probed *p = &room->probed.items[k];
        const row weighted = *(const row *)p->slope * p->weight;
        pull += weighted * p->target;
        for (int i = 0; i < N; i++) products[i] += weighted * p->slope[i];
    }
    for (int i = 0; i < N; i++) {
        right[i] = pull[i];
        for (int j = 0; j < N; j++)
            left->at[i][j] = MEMORY * fit->information.at[i][j] + products[i][j];
    }
}

ps_status PS_TARGETED(ps_fit_round)(ps_view view, ps_fit *fit, double least_surprise,
                                    ps_workspace *room, ps_round *round)
{
    room->probed.count = 0;
    PS_TRY(PS_RESERVE(room->probed, room->sample.points.count));
    const double probed = (double)probe_sample(view, fit, room);
    *round = (ps_round){.probed = probed};

    ps_matrix information;
    double step[N] = {0};
    float sharpness = 1;
    totals sum;
    for (int pass = 0; pass < PASSES; pass++, sharpness *= SHARPENING) {
        sum = weigh(fit, room, step, sharpness);
        if (pass == 0 && !(sum.surprise > (least_surprise - log(1 - SEEN)) * probed)) return PS_OK;
        double same = (sum.same_polarity + 0.5) / (sum.inliers + 1);
        fit->same_polarity = fmin(fmax(same, LEAST_POLARITY), 1 - LEAST_POLARITY);
        build_equations(fit, room, &information, step);
        if (!ps_solve_step(fit, &information, step)) return PS_OK;
    }
    ps_take_step(fit, step);
    fit->information = information;
    *round = (ps_round){probed, sum.inliers, sum.squares / (sum.inliers + 1e-9),
                        sum.misfit + probed * CUTOFF * fit->noise * fit->noise};
    return PS_OK;
}
