/* Each landmark probes along its normal as far as the pose's own uncertainty requires. The edges it
 * meets are weighed softly against there being none, and a Gauss-Newton step moves the pose. The
 * weights then sharpen and the step is redone, on the same edges. */
#include "matching/instances/fit.h"

enum { N = PS_PARAMETERS, PASSES = 3 };
static const float SHARPENING = 0.3f;      /* of the predicted variance, from pass to pass */
static const float GATE_SIGMAS = 2.5f;
static const float WIDEST_SIGMA = 4;       /* pixels; a vaguer landmark waits for a later round */
static const float LEAST_COSINE = 0.88f;   /* 28 degrees, for a pose that is still rough */
static const float SEEN = 0.6f;            /* the prior that a landmark's edge is in the scene */
static const float CLUTTER = 0.03f;        /* edges of one polarity and direction per pixel */
static const double MEMORY = 0.2;          /* of past rounds, whose landmarks come up again */
static const double PERSPECTIVE = 0.15;    /* the prior deviation of h6 and h7 */
static const double LEAST_POLARITY = 0.05; /* a background may turn brighter than the object */

/* Replaces the lower triangle with its Cholesky factor, the diagonal inverted. */
static bool factor(ps_matrix *m, int n)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) {
            double rest = m->at[i][j];
            for (int k = 0; k < j; k++) rest -= m->at[i][k] * m->at[j][k];
            if (i == j && !(rest > 0)) return false;
            m->at[i][j] = i == j ? 1 / sqrt(rest) : rest * m->at[j][j];
        }
    return true;
}

static void solve_lower(const ps_matrix *m, int n, double *vector)
{
    for (int i = 0; i < n; i++) {
        for (int k = 0; k < i; k++) vector[i] -= m->at[i][k] * vector[k];
        vector[i] *= m->at[i][i];
    }
}

static void solve_upper(const ps_matrix *m, int n, double *vector)
{
    for (int i = n - 1; i >= 0; i--) {
        for (int k = i + 1; k < n; k++) vector[i] -= m->at[k][i] * vector[k];
        vector[i] *= m->at[i][i];
    }
}

/* Steps are taken about the image of the pose's centre, which keeps the slopes small: the
 * parameters are h0 - h2 h6, h1 - h2 h7, h2, h3 - h5 h6, h4 - h5 h7, h5, h6 and h7. */
static void take_step(ps_pose *pose, const double *step)
{
    double *h = pose->h, before[N];
    memcpy(before, h, sizeof before);
    for (int i = 0; i < N; i++) h[i] += step[i];
    for (int row = 0; row < 6; row += 3)
        for (int column = 0; column < 2; column++)
            h[row + column] += h[row + 2] * h[6 + column] - before[row + 2] * before[6 + column];
}

/* How a point moves along a normal with each parameter. `away` is its distance along that normal
 * from the image of the centre. */
static void fill_slope(float *slope, float u, float v, float normal_x, float normal_y, float away, float inverse_w)
{
    slope[0] = normal_x * u * inverse_w, slope[1] = normal_x * v * inverse_w, slope[2] = normal_x;
    slope[3] = normal_y * u * inverse_w, slope[4] = normal_y * v * inverse_w, slope[5] = normal_y;
    slope[6] = -away * u * inverse_w, slope[7] = -away * v * inverse_w;
}

void ps_trust_point(ps_fit *fit, ps_point point, double deviation)
{
    const ps_pose *pose = &fit->pose;
    ps_point away = ps_minus(ps_project(pose, point), (ps_point){pose->h[2], pose->h[5]});
    float u = (float)((point.x - pose->centre.x) / pose->radius), v = (float)((point.y - pose->centre.y) / pose->radius);
    for (int axis = 0; axis < 2; axis++) {
        float slope[N];
        fill_slope(slope, u, v, axis == 0, axis == 1, (float)(axis ? away.y : away.x), 1);
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++) fit->information.at[i][j] += (double)slope[i] * slope[j] / (deviation * deviation);
    }
}

void ps_constrain(ps_fit *fit)
{
    double *h = fit->pose.h;
    if (fit->model == PS_PROJECTIVE) return;
    take_step(&fit->pose, (double[N]){[6] = -h[6], [7] = -h[7]});
    if (fit->model == PS_AFFINE) return;
    double hand = ps_determinant(&fit->pose) > 0 ? 1 : -1;
    ps_point turn = {(h[0] + hand * h[4]) / 2, (h[3] - hand * h[1]) / 2};
    double scale = fit->model == PS_RIGID ? fit->pose.radius / fit->unit / ps_norm(turn) : 1;
    h[0] = scale * turn.x, h[1] = -hand * scale * turn.y;
    h[3] = scale * turn.y, h[4] = hand * scale * turn.x;
}

/* Rows are the directions in which a rigid or similarity pose may move. */
static ps_matrix allowed_moves(const ps_pose *pose)
{
    const double *h = pose->h;
    return (ps_matrix){{{[2] = 1}, {[5] = 1}, {-h[3], -h[4], 0, h[0], h[1]}, {h[0], h[1], 0, h[3], h[4]}}};
}

static ps_matrix with_perspective_prior(ps_matrix information)
{
    for (int i = 6; i < N; i++) information.at[i][i] += 1 / (PERSPECTIVE * PERSPECTIVE);
    return information;
}

/* Turns the normal equations' right side into the step, within the model. */
static bool solve(const ps_fit *fit, const ps_matrix *information, double *step)
{
    const int n = (int)fit->model;
    ps_matrix system = with_perspective_prior(*information), moves = allowed_moves(&fit->pose);
    double reduced[N] = {0};
    for (int i = 6; i < N; i++) step[i] -= fit->pose.h[i] / (PERSPECTIVE * PERSPECTIVE);
    if (fit->model >= PS_AFFINE) memcpy(reduced, step, (size_t)n * sizeof *step);
    else
        for (int a = 0; a < n; a++) {
            for (int b = 0; b < n; b++) system.at[a][b] = 0;
            for (int i = 0; i < N; i++) {
                reduced[a] += moves.at[a][i] * step[i];
                for (int b = 0; b < n; b++)
                    for (int j = 0; j < N; j++) system.at[a][b] += moves.at[a][i] * information->at[i][j] * moves.at[b][j];
            }
        }
    if (!factor(&system, n)) return false;
    solve_lower(&system, n, reduced);
    solve_upper(&system, n, reduced);
    for (int i = 0; i < N; i++) {
        step[i] = fit->model >= PS_AFFINE ? reduced[i] : 0;
        for (int a = 0; a < n && fit->model < PS_AFFINE; a++) step[i] += reduced[a] * moves.at[a][i];
    }
    return true;
}

/* Columns of the inverse Cholesky factor: a slope's variance is the squared norm of its image. */
static bool invert_root(const ps_fit *fit, float root[N][N])
{
    ps_matrix lower = with_perspective_prior(fit->information);
    if (!factor(&lower, N)) return false;
    for (int j = 0; j < N; j++) {
        double column[N] = {0};
        column[j] = 1;
        solve_lower(&lower, N, column);
        for (int i = 0; i < N; i++) root[j][i] = (float)column[i];
    }
    return true;
}

static inline float dot8(const float *a, const float *b)
{
    float pairs[4];
    for (int i = 0; i < 4; i++) pairs[i] = a[i] * b[i] + a[i + 4] * b[i + 4];
    return (pairs[0] + pairs[2]) + (pairs[1] + pairs[3]);
}

/* Keeps the landmarks that met an edge, and returns how many were certain enough to probe. */
static size_t probe_sample(ps_view view, const ps_fit *fit, ps_workspace *room)
{
    const double scale = 1 / view.scene->pixel;
    const float centre_x = (float)((fit->pose.h[2] + 0.5) * scale - 0.5), centre_y = (float)((fit->pose.h[5] + 0.5) * scale - 0.5);
    const float noise = (float)(fit->noise * fit->noise);
    float root[N][N];
    size_t probes = 0;
    room->probed.count = 0;
    if (!invert_root(fit, root)) return 0;
    for (size_t k = 0; k < room->sample.points.count; k++) {
        const ps_placed *p = &room->sample.points.items[k];
        ps_probed *out = &room->probed.items[room->probed.count];
        float away = p->normal_x * (p->x - centre_x) + p->normal_y * (p->y - centre_y), spread[N] = {0};
        fill_slope(out->slope, p->u, p->v, p->normal_x * (float)scale, p->normal_y * (float)scale, away, p->inverse_w);
        for (int j = 0; j < N; j++)
            for (int i = 0; i < N; i++) spread[i] += root[j][i] * out->slope[j];
        out->variance = dot8(spread, spread);
        if (!(out->variance < WIDEST_SIGMA * WIDEST_SIGMA)) continue;
        out->count = ps_probe(view.scene, p->x, p->y, p->normal_x, p->normal_y,
                              GATE_SIGMAS * sqrtf(out->variance + noise) + (float)fit->noise, LEAST_COSINE,
                              out->contacts, PS_MOST_CONTACTS);
        room->probed.count += out->count > 0;
        probes++;
    }
    return probes;
}

/* exp(-z / 2), near enough for a weight, and the same on every platform. */
static inline float bell(float z)
{
    float root = 1 - z / 16;
    root = root > 0 ? root * root : 0;
    root *= root;
    return root * root;
}

typedef struct {
    float information[N][N], pull[N];
    float inliers, same_polarity, squares, misfit;
    double surprise;
} totals;

static totals weigh(const ps_fit *fit, const ps_workspace *room, const double *step, float sharpness)
{
    const float noise = (float)(fit->noise * fit->noise), cutoff = 9 * noise;
    const float prior[2] = {(float)(1 - fit->same_polarity), (float)fit->same_polarity};
    float moves[N];
    double product = 1;
    totals sum = {0};
    for (int i = 0; i < N; i++) moves[i] = (float)step[i];
    for (size_t k = 0; k < room->probed.count; k++) {
        const ps_probed *p = &room->probed.items[k];
        float moved = dot8(p->slope, moves), inverse = 1 / (p->variance * sharpness + noise);
        float height = SEEN / CLUTTER * 0.4f * sqrtf(inverse), odds = 0, first = 0, second = 0, same = 0, nearest = cutoff;
        for (int c = 0; c < p->count; c++) {
            float gap = p->contacts[c].distance - moved;
            float weight = height * prior[p->contacts[c].same_polarity] * bell(gap * gap * inverse);
            odds += weight, first += weight * gap, second += weight * gap * gap;
            same += p->contacts[c].same_polarity ? weight : 0;
            nearest = gap * gap < nearest ? gap * gap : nearest;
        }
        if (odds < 1e-6f) continue;
        float share = 1 / (1 - SEEN + odds), mean = first / odds;
        float weight = odds * share / (noise + second / odds - mean * mean);
        for (int i = 0; i < N; i++) {
            sum.pull[i] += weight * (mean + moved) * p->slope[i];
            for (int j = 0; j < N; j++) sum.information[i][j] += weight * p->slope[i] * p->slope[j];
        }
        sum.inliers += odds * share, sum.same_polarity += same * share, sum.squares += second * share;
        sum.misfit += nearest - cutoff;
        product *= 1 + odds / (1 - SEEN);
        if (product > 1e200) sum.surprise += log(product), product = 1;
    }
    sum.surprise += log(product);
    return sum;
}

ps_status ps_fit_round(ps_view view, ps_fit *fit, ps_workspace *room, ps_round *round)
{
    room->probed.count = 0;
    PS_TRY(PS_RESERVE(room->probed, room->sample.points.count));
    *round = (ps_round){.probed = (double)probe_sample(view, fit, room)};

    ps_matrix information;
    double step[N] = {0};
    float sharpness = 1;
    for (int pass = 0; pass < PASSES; pass++, sharpness *= SHARPENING) {
        totals sum = weigh(fit, room, step, sharpness);
        if (pass == 0) round->surprise = sum.surprise + round->probed * log(1 - SEEN);
        round->inliers = sum.inliers;
        round->variance = sum.squares / (sum.inliers + 1e-9);
        round->misfit = sum.misfit + round->probed * 9 * fit->noise * fit->noise;
        fit->same_polarity = fmin(fmax((sum.same_polarity + 0.5) / (sum.inliers + 1), LEAST_POLARITY), 1 - LEAST_POLARITY);
        for (int i = 0; i < N; i++) {
            step[i] = sum.pull[i];
            for (int j = 0; j < N; j++) information.at[i][j] = MEMORY * fit->information.at[i][j] + sum.information[i][j];
        }
        if (!solve(fit, &information, step)) {
            round->inliers = 0;
            return PS_OK;
        }
    }
    take_step(&fit->pose, step);
    ps_constrain(fit);
    fit->information = information;
    return PS_OK;
}
