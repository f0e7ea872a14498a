#include "matching/instances/hypothesis.h"

enum { REFINING_ROUNDS = 3, REFINING_WANTED = 2000 }; /* landmarks; more do not steady a pose */
static const float CLAIM_RADIUS = 3;    /* pixels: reaches from one landmark to the next */
static const float MOST_CLAIM_ZOOM = 8; /* of that radius, where the query is the coarser */
static const float CLAIM_COSINE = 0.7f; /* an edge that crosses the outline stays free */

/* The pose is taken to be within half a pixel over the part of the query that the scene shows. */
static ps_status refine(const ps_pair *pair, ps_view view, ps_fit *fit, ps_workspace *room,
                        ps_round *round)
{
    const ps_point size = {(double)view.scene->width, (double)view.scene->height};
    const double shown = ps_norm(size) * view.scene->pixel / ps_zoom(&fit->pose);
    const double reach = fmin(fit->pose.radius, shown) / 2;
    ps_take_step(fit, (double[PS_PARAMETERS]){0});
    ps_trust_pose(fit, (ps_point){reach, 0}, (ps_point){0, reach}, view.scene->pixel / 2);
    for (int i = 0; i < REFINING_ROUNDS && ps_is_plausible(&fit->pose); i++) {
        PS_TRY(ps_place(view, &fit->pose, INFINITY, REFINING_WANTED, &room->sample));
        PS_TRY(PS_FOR_TARGET(ps_fit_round, pair->target)(view, fit, -INFINITY, room, round));
    }
    return PS_OK;
}

ps_status ps_refine(const ps_pair *pair, ps_hypothesis *hypothesis, ps_model model, double noise,
                    ps_round *round)
{
    ps_fit fit = {.pose = hypothesis->pose, .model = model, .unit = pair->unit, .noise = noise,
                  .same_polarity = 0.5};
    ps_view view = ps_view_at(pair, &fit.pose, hypothesis->finest_octave);
    ps_workspace room = {0};
    *round = (ps_round){0};
    ps_status status = refine(pair, view, &fit, &room, round);
    ps_free_workspace(&room);
    hypothesis->pose = fit.pose;
    hypothesis->freedom = (int32_t)model;
    return status == PS_OK ? ps_retest(pair, hypothesis) : status;
}

ps_status ps_retest(const ps_pair *pair, ps_hypothesis *hypothesis)
{
    const ps_pose *pose = &hypothesis->pose;
    ps_sample sample = {0};
    hypothesis->evidence = (ps_evidence){0};
    if (!ps_is_plausible(pose)) return PS_OK;
    ps_status status = ps_weigh_evidence(ps_view_at(pair, pose, hypothesis->octave), pose,
                                         hypothesis->freedom, &sample, &hypothesis->evidence);
    free(sample.points.items);
    return status;
}

static void claim_in_tile(const ps_edges *scene, int64_t column, int64_t row, const ps_placed *p,
                          float radius)
{
    const int64_t tile = row * ps_tiles_across(scene->width) + column;
    for (uint64_t bits = scene->unclaimed[tile]; bits; bits &= bits - 1) {
        int bit = __builtin_ctzll(bits);
        float dx = (float)(8 * column + (bit & 7)) - p->x;
        float dy = (float)(8 * row + (bit >> 3)) - p->y;
        if (dx * dx + dy * dy > radius * radius) continue;
        ps_edge_point edge = ps_edge_point_at(scene, tile, bit);
        float cosine = (edge.normal_x * p->normal_x + edge.normal_y * p->normal_y) / PS_EDGE_UNIT;
        if (fabsf(cosine) > CLAIM_COSINE) scene->unclaimed[tile] &= ~(UINT64_C(1) << bit);
    }
}

static void claim_around(const ps_edges *scene, const ps_placed *p)
{
    const float zoom = fminf(fmaxf(fmaxf(p->along, p->across), 1), MOST_CLAIM_ZOOM);
    const float radius = CLAIM_RADIUS * zoom;
    const int64_t right = (int64_t)fminf(p->x + radius, (float)scene->width - 1) / 8;
    const int64_t bottom = (int64_t)fminf(p->y + radius, (float)scene->height - 1) / 8;
    for (int64_t row = (int64_t)fmaxf(p->y - radius, 0) / 8; row <= bottom; row++)
        for (int64_t column = (int64_t)fmaxf(p->x - radius, 0) / 8; column <= right; column++)
            claim_in_tile(scene, column, row, p, radius);
}

ps_status ps_claim(const ps_pair *pair, const ps_hypothesis *hypothesis)
{
    const ps_pose *pose = &hypothesis->pose;
    const int first_paired = (int)(ps_view_at(pair, pose, 0).scene - pair->scene);
    ps_sample sample = {0};
    ps_status status = PS_OK;
    for (int level = 0; level < pair->scene_levels && status == PS_OK; level++) {
        ps_view view = {ps_view_at(pair, pose, level - first_paired).query, &pair->scene[level]};
        status = ps_place(view, pose, INFINITY, SIZE_MAX, &sample);
        for (size_t i = 0; i < sample.points.count && status == PS_OK; i++)
            claim_around(view.scene, &sample.points.items[i]);
    }
    free(sample.points.items);
    return status;
}
