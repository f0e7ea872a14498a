/* Normal equations of eight parameters, solved by Cholesky's factors. */
#include "matching/instances/model.h"

enum { N = PS_PARAMETERS };
static const double PERSPECTIVE = 0.15; /* the prior deviation of h6 and h7: a wall at 45 degrees */

/* Replaces the lower triangle with its Cholesky factor, the diagonal inverted. */
static inline bool factor(ps_matrix *m, int n)
{
#pragma GCC unroll 8
    for (int j = 0; j < n; j++) {
        if (!(m->at[j][j] > 0)) return false;
        m->at[j][j] = 1 / sqrt(m->at[j][j]);
        for (int i = j + 1; i < n; i++) m->at[i][j] *= m->at[j][j];
        for (int i = j + 1; i < n; i++)
            for (int k = j + 1; k <= i; k++) m->at[i][k] -= m->at[i][j] * m->at[k][j];
    }
    return true;
}

static inline bool solve(ps_matrix *system, int n, double *vector)
{
    if (!factor(system, n)) return false;
    for (int i = 0; i < n; i++) {
        for (int k = 0; k < i; k++) vector[i] -= system->at[i][k] * vector[k];
        vector[i] *= system->at[i][i];
    }
    for (int i = n - 1; i >= 0; i--) {
        for (int k = i + 1; k < n; k++) vector[i] -= system->at[k][i] * vector[k];
        vector[i] *= system->at[i][i];
    }
    return true;
}

static ps_matrix with_perspective_prior(ps_matrix information)
{
    for (int i = PS_AFFINE; i < N; i++) information.at[i][i] += 1 / (PERSPECTIVE * PERSPECTIVE);
    return information;
}

static void trust_point(ps_fit *fit, ps_point offset, double precision)
{
    const ps_pose *pose = &fit->pose;
    ps_point place = {pose->centre.x + offset.x, pose->centre.y + offset.y};
    ps_point image = ps_project(pose, place);
    ps_placed point = {.u = (float)(offset.x / pose->radius), .v = (float)(offset.y / pose->radius),
                       .inverse_w = 1};
    for (int axis = 0; axis < 2; axis++) {
        float slope[N];
        point.normal_x = axis == 0, point.normal_y = axis == 1;
        ps_fill_slope(slope, point, (float)(axis ? image.y - pose->h[5] : image.x - pose->h[2]));
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                fit->information.at[i][j] += precision * slope[i] * slope[j];
    }
}

void ps_trust_pose(ps_fit *fit, ps_point x_axis, ps_point y_axis, double deviation)
{
    const ps_point ends[] = {x_axis, {-x_axis.x, -x_axis.y}, y_axis, {-y_axis.x, -y_axis.y}};
    for (int end = 0; end < 4; end++) trust_point(fit, ends[end], 1 / (deviation * deviation));
}

/* The transposed inverse of the information's Cholesky factor. */
bool ps_covariance_root(const ps_fit *fit, float root[N][N])
{
    ps_matrix lower = with_perspective_prior(fit->information), inverse = {{{0}}};
    if (!factor(&lower, N)) return false;
    for (int i = 0; i < N; i++) {
        inverse.at[i][i] = 1;
        for (int k = 0; k < i; k++)
            for (int j = 0; j < N; j++) inverse.at[i][j] -= lower.at[i][k] * inverse.at[k][j];
        for (int j = 0; j < N; j++) root[j][i] = (float)(inverse.at[i][j] *= lower.at[i][i]);
    }
    return true;
}

/* Solves for as many of these moves as the model has: the two shifts, a turn, a zoom, and the two
 * shears that complete the affine maps. */
static bool solve_without_perspective(const ps_fit *fit, const ps_matrix *information, double *step)
{
    const double *h = fit->pose.h;
    const ps_matrix moves = {{{[2] = 1}, {[5] = 1},
                              {-h[3], -h[4], 0, h[0], h[1]}, {h[0], h[1], 0, h[3], h[4]},
                              {h[3], h[4], 0, h[0], h[1]}, {h[0], h[1], 0, -h[3], -h[4]}}};
    const int n = (int)fit->model;
    ps_matrix system = {{{0}}};
    double amounts[N] = {0};
    for (int a = 0; a < n; a++)
        for (int i = 0; i < N; i++) {
            amounts[a] += moves.at[a][i] * step[i];
            for (int b = 0; b < n; b++)
                for (int j = 0; j < N; j++)
                    system.at[a][b] += moves.at[a][i] * information->at[i][j] * moves.at[b][j];
        }
    if (!solve(&system, n, amounts)) return false;
    for (int i = 0; i < N; i++) {
        step[i] = 0;
        for (int a = 0; a < n; a++) step[i] += amounts[a] * moves.at[a][i];
    }
    return true;
}

bool ps_solve_step(const ps_fit *fit, const ps_matrix *information, double *step)
{
    if (fit->model != PS_PROJECTIVE) return solve_without_perspective(fit, information, step);
    ps_matrix system = with_perspective_prior(*information);
    for (int i = PS_AFFINE; i < N; i++) step[i] -= fit->pose.h[i] / (PERSPECTIVE * PERSPECTIVE);
    return solve(&system, N, step);
}

/* The rotation and zoom nearest to an affine pose, of the same handedness. */
static void make_similarity(ps_fit *fit)
{
    double *h = fit->pose.h, hand = ps_determinant(&fit->pose) > 0 ? 1 : -1;
    ps_point turn = {(h[0] + hand * h[4]) / 2, (h[3] - hand * h[1]) / 2};
    double scale = fit->model == PS_RIGID ? fit->pose.radius / fit->unit / ps_norm(turn) : 1;
    h[0] = scale * turn.x, h[1] = -hand * scale * turn.y;
    h[3] = scale * turn.y, h[4] = hand * scale * turn.x;
}

void ps_take_step(ps_fit *fit, const double *step)
{
    const ps_pose before = fit->pose;
    double *h = fit->pose.h;
    for (int i = 0; i < N; i++) h[i] += step[i];
    if (fit->model != PS_PROJECTIVE) h[6] = h[7] = 0;
    for (int row = 0; row < 6; row += 3)
        for (int column = 0; column < 2; column++)
            h[row + column] +=
                h[row + 2] * h[6 + column] - before.h[row + 2] * before.h[6 + column];
    if (fit->model < PS_AFFINE) make_similarity(fit);
}
