/* A seed is right only near its codes, so the fit starts there, on levels where they are a few
 * dozen pixels across, and widens its disc round by round. Most wrong seeds die in two rounds. */
#include "matching/instances/growth.h"

static const double SEED_PIXELS = 12;     /* the least radius of a seed on its level */
static const double SEED_ERROR = 0.08;    /* of a frame's axes, as a share of their length */
static const double GROWTH = 1.8;         /* of the disc's radius, per round */
static const double ROUGH_NOISE = 0.55;   /* pixels; it includes what a fit still gets wrong */
static const double LEAST_SHARE = 0.3;    /* of the probed landmarks that must meet an edge */
static const double LEAST_SURPRISE = 0.1; /* per probed landmark; wrong seeds average below 0 */
static const double FIRST_WANTED = 20, MOST_WANTED = 150, MORE_WANTED = 1.3; /* landmarks a round */
static const double SHARP_ENOUGH = 0.7;   /* of the best share seen; a level below it is blurred */
static const size_t REFINING_WANTED = 2000;
static const double ALL_REACHED = 0.9;
enum { MOST_WHOLE_ROUNDS = 3, REFINING_ROUNDS = 3 };
enum { ENOUGH_AGREEING = 3, MOST_REMEMBERED = 512, SEEDS_PER_POLL = 256 };
static const double SURE_LOG10_CHANCE = -20;

static ps_point column(const float frame[2][3], int index) { return (ps_point){frame[0][index], frame[1][index]}; }

static ps_point in_frame(const float frame[2][3], double u, double v)
{
    return (ps_point){frame[0][0] * u + frame[0][1] * v + frame[0][2], frame[1][0] * u + frame[1][1] * v + frame[1][2]};
}

static const ps_point AXIS_ENDS[4] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};

static double frame_radius(const float frame[2][3]) { return sqrt(fabs(ps_cross(column(frame, 0), column(frame, 1)))); }

static ps_pose pose_of(const ps_pair *pair, const ps_code_pair *seed)
{
    ps_pose pose = {.centre = column(seed->query, 2), .radius = ps_norm(ps_minus(pair->high, pair->low)) / 2};
    const float(*q)[3] = seed->query;
    double scale = pose.radius / ps_cross(column(q, 0), column(q, 1));
    for (int row = 0; row < 2; row++) {
        const float *s = seed->scene[row];
        pose.h[3 * row] = ((double)s[0] * q[1][1] - (double)s[1] * q[1][0]) * scale;
        pose.h[3 * row + 1] = ((double)s[1] * q[0][0] - (double)s[0] * q[0][1]) * scale;
        pose.h[3 * row + 2] = s[2];
    }
    return pose;
}

static double farthest_corner(const ps_pair *pair, ps_point from)
{
    return ps_norm((ps_point){fmax(from.x - pair->low.x, pair->high.x - from.x), fmax(from.y - pair->low.y, pair->high.y - from.y)});
}

/* Sets `alive` if the scene bears the pose out. */
static ps_status try_round(ps_view view, ps_fit *fit, double radius, double wanted, ps_workspace *room, bool *alive, double *reached)
{
    ps_round round;
    double before = ps_determinant(&fit->pose);
    PS_TRY(ps_place(view, &fit->pose, radius, (size_t)fmin(wanted, MOST_WANTED), &room->sample));
    PS_TRY(ps_fit_round(view, fit, room, &round));
    *reached = round.probed / (double)room->sample.points.count;
    *alive = round.inliers > 3 && round.inliers > LEAST_SHARE * round.probed && round.surprise > LEAST_SURPRISE * round.probed &&
             ps_is_plausible(&fit->pose) && ps_determinant(&fit->pose) * before > 0;
    return PS_OK;
}

static int octave_of(const ps_pair *pair, const ps_pose *pose, const ps_code_pair *seed)
{
    int octave = 0;
    for (const ps_edges *level = ps_view_at(pair, pose, 0).scene;; octave++) {
        const ps_edges *coarser = ps_view_at(pair, pose, octave + 1).scene;
        if (coarser == level || frame_radius(seed->scene) < SEED_PIXELS * coarser->pixel) return octave;
        level = coarser;
    }
}

static ps_status grow(const ps_pair *pair, const ps_code_pair *seed, ps_workspace *room, ps_hypothesis *best)
{
    ps_fit fit = {.pose = best->pose, .model = PS_PROJECTIVE, .noise = ROUGH_NOISE, .same_polarity = 0.5};
    int octave = octave_of(pair, &fit.pose, seed);
    ps_view view = ps_view_at(pair, &fit.pose, octave);
    for (int end = 0; end < 4; end++)
        ps_trust_point(&fit, in_frame(seed->query, AXIS_ENDS[end].x, AXIS_ENDS[end].y),
                       SEED_ERROR * frame_radius(seed->scene) + view.scene->pixel / 2);

    double radius = fmax(ps_norm(column(seed->query, 0)), ps_norm(column(seed->query, 1))), wanted = FIRST_WANTED;
    bool alive = true;
    double reached;
    for (int whole = 0; whole < MOST_WHOLE_ROUNDS; wanted *= MORE_WANTED) {
        radius *= GROWTH;
        whole += !(radius < farthest_corner(pair, fit.pose.centre));
        PS_TRY(try_round(view, &fit, radius, wanted, room, &alive, &reached));
        if (!alive) return PS_OK;
        if (whole && reached > ALL_REACHED) break;
    }
    /* Refinement may find that a similarity is enough, so for now the pose pays only for that. */
    for (; octave >= 0; octave--) {
        ps_hypothesis next = {.octave = octave, .freedom = PS_SIMILARITY};
        view = ps_view_at(pair, &fit.pose, octave);
        PS_TRY(try_round(view, &fit, INFINITY, MOST_WANTED, room, &alive, &reached));
        if (!alive) break;
        next.pose = fit.pose;
        PS_TRY(ps_weigh_evidence(view, &fit.pose, next.freedom, &room->sample, &next.evidence));
        if (next.evidence.log10_chance < best->evidence.log10_chance) *best = next;
        if (next.evidence.seen >= SHARP_ENOUGH * best->evidence.seen) best->finest_octave = octave;
    }
    return PS_OK;
}

static bool agrees(const ps_pose *pose, const ps_code_pair *seed)
{
    double tolerance = 3 * SEED_ERROR * frame_radius(seed->scene);
    for (int end = 0; end < 4; end++) {
        ps_point at = AXIS_ENDS[end];
        ps_point gap = ps_minus(ps_project(pose, in_frame(seed->query, at.x, at.y)), in_frame(seed->scene, at.x, at.y));
        if (!(ps_dot(gap, gap) < tolerance * tolerance)) return false;
    }
    return true;
}

ps_status ps_grow_seeds(const ps_pair *pair, const ps_code_pair *seeds, int64_t count,
                        ps_hypothesis *hypotheses, ps_cancelled cancelled)
{
    const ps_pose *sure[MOST_REMEMBERED];
    int sure_count = 0;
    ps_workspace room = {0};
    ps_status status = PS_OK;
    for (int64_t i = 0; i < count && status == PS_OK; i++) {
        ps_hypothesis *hypothesis = &hypotheses[i];
        *hypothesis = (ps_hypothesis){.pose = pose_of(pair, &seeds[i])};
        int agreeing = 0;
        for (int k = 0; k < sure_count && agreeing < ENOUGH_AGREEING; k++) agreeing += agrees(sure[k], &seeds[i]);
        if (agreeing < ENOUGH_AGREEING && ps_is_plausible(&hypothesis->pose)) status = grow(pair, &seeds[i], &room, hypothesis);
        if (hypothesis->evidence.log10_chance < SURE_LOG10_CHANCE && sure_count < MOST_REMEMBERED)
            sure[sure_count++] = &hypothesis->pose;
        if (i % SEEDS_PER_POLL == SEEDS_PER_POLL - 1 && cancelled()) status = PS_CANCELLED;
    }
    ps_free_workspace(&room);
    return status;
}

static ps_status refine(ps_view view, ps_fit *fit, ps_workspace *room, ps_round *round)
{
    ps_constrain(fit);
    double reach = fmin(fit->pose.radius, ps_norm((ps_point){(double)view.scene->width, (double)view.scene->height}) * view.scene->pixel / ps_zoom(&fit->pose)) / 2;
    for (int end = 0; end < 4; end++)
        ps_trust_point(fit, (ps_point){fit->pose.centre.x + reach * AXIS_ENDS[end].x, fit->pose.centre.y + reach * AXIS_ENDS[end].y},
                       view.scene->pixel / 2);
    for (int i = 0; i < REFINING_ROUNDS && ps_is_plausible(&fit->pose); i++) {
        PS_TRY(ps_place(view, &fit->pose, INFINITY, REFINING_WANTED, &room->sample));
        PS_TRY(ps_fit_round(view, fit, room, round));
    }
    return PS_OK;
}

ps_status ps_refine(const ps_pair *pair, ps_hypothesis *hypothesis, ps_model model, double noise,
                    ps_round *round)
{
    ps_fit fit = {.pose = hypothesis->pose, .model = model, .unit = pair->unit, .noise = noise, .same_polarity = 0.5};
    ps_view view = ps_view_at(pair, &fit.pose, hypothesis->finest_octave);
    ps_workspace room = {0};
    *round = (ps_round){0};
    ps_status status = refine(view, &fit, &room, round);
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

ps_status ps_claim(const ps_pair *pair, const ps_hypothesis *hypothesis)
{
    ps_sample sample = {0};
    ps_status status = ps_claim_edges(pair, &hypothesis->pose, &sample);
    free(sample.points.items);
    return status;
}
