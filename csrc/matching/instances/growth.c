/* A seed is right only near its codes, so the fit starts there, on levels where they are a few
 * dozen pixels across, and widens its disc round by round. Most wrong seeds die in two rounds. */
#include "matching/instances/growth.h"

static const double SEED_PIXELS = 12;     /* the least radius of a seed on its level */
static const double SEED_ERROR = 0.08;    /* of a frame's axes, as a share of their length */
static const double GROWTH = 1.8;         /* of the disc's radius, per round */
static const double ROUGH_NOISE = 0.55;   /* pixels; it includes what a fit still gets wrong */
static const double LEAST_SURPRISE = 0.1; /* per probed landmark; wrong seeds average below 0 */
static const double LEAST_SHARE = 0.3;    /* of the probed landmarks that must meet an edge */
static const double LEAST_INLIERS = 3;    /* fewer fix no pose */
static const double ALL_REACHED = 0.9;    /* of the landmarks, probed once the pose is firm */
static const double SHARP_ENOUGH = 0.7;   /* of the best share seen; a level below it is blurred */
static const double FIRST_WANTED = 20, MORE_WANTED = 1.3, MOST_WANTED = 150; /* landmarks a round */
static const double FRONTAL_TILT = 1.5;   /* what a wrong choice among plain arcs adds */
enum { MOST_WHOLE_ROUNDS = 3 };           /* that cover all of the query */

/* A photo gives hundreds of seeds for one pose. A few are grown, in case the first got stuck. */
static const double SURE_LOG10_CHANCE = -20;
enum { ENOUGH_AGREEING = 3, MOST_REMEMBERED = 512, SEEDS_PER_POLL = 128 };

typedef struct {
    const ps_pair *pair;
    ps_workspace room;
    ps_fit fit;
    bool alive;     /* whether the scene has borne the pose out so far */
    double reached; /* the share of the last round's landmarks that were probed */
} grower;

static ps_point column(const float frame[2][3], int index)
{
    return (ps_point){frame[0][index], frame[1][index]};
}

static ps_point in_frame(const float frame[2][3], ps_point at)
{
    return (ps_point){frame[0][0] * at.x + frame[0][1] * at.y + frame[0][2],
                      frame[1][0] * at.x + frame[1][1] * at.y + frame[1][2]};
}

static double frame_radius(const float frame[2][3])
{
    return sqrt(fabs(ps_cross(column(frame, 0), column(frame, 1))));
}

/* The scene's frame after the inverse of the query's. */
static ps_pose pose_of(const ps_pair *pair, const ps_code_pair *seed)
{
    ps_point x_axis = column(seed->query, 0), y_axis = column(seed->query, 1);
    ps_pose pose = {.centre = column(seed->query, 2),
                    .radius = ps_norm(ps_minus(pair->high, pair->low)) / 2};
    double scale = pose.radius / ps_cross(x_axis, y_axis);
    for (int row = 0; row < 2; row++) {
        const float *scene = seed->scene[row];
        pose.h[3 * row] = (scene[0] * y_axis.y - scene[1] * x_axis.y) * scale;
        pose.h[3 * row + 1] = (scene[1] * x_axis.x - scene[0] * y_axis.x) * scale;
        pose.h[3 * row + 2] = scene[2];
    }
    return pose;
}

static double farthest_corner(const ps_pair *pair, ps_point from)
{
    return ps_norm((ps_point){fmax(from.x - pair->low.x, pair->high.x - from.x),
                              fmax(from.y - pair->low.y, pair->high.y - from.y)});
}

static int first_octave(const ps_pair *pair, const ps_pose *pose, double seed_radius)
{
    int octave = 0;
    for (const ps_edges *level = ps_view_at(pair, pose, 0).scene;; octave++) {
        const ps_edges *coarser = ps_view_at(pair, pose, octave + 1).scene;
        if (coarser == level || seed_radius < SEED_PIXELS * coarser->pixel) return octave;
        level = coarser;
    }
}

static ps_status try_round(grower *g, ps_view view, double radius, double wanted)
{
    ps_round round;
    const double before = ps_determinant(&g->fit.pose);
    const size_t landmarks = (size_t)fmin(wanted, MOST_WANTED);
    PS_TRY(ps_place(view, &g->fit.pose, radius, landmarks, &g->room.sample));
    PS_TRY(PS_FOR_TARGET(ps_fit_round, g->pair->target)(view, &g->fit, LEAST_SURPRISE, &g->room,
                                                        &round));
    g->reached = round.probed / (double)g->room.sample.points.count;
    g->alive = round.inliers > fmax(LEAST_INLIERS, LEAST_SHARE * round.probed) &&
               ps_is_plausible(&g->fit.pose) && ps_determinant(&g->fit.pose) * before > 0;
    return PS_OK;
}

static ps_status widen(grower *g, ps_view view, double radius)
{
    const double whole = farthest_corner(g->pair, g->fit.pose.centre);
    double wanted = FIRST_WANTED;
    for (int whole_rounds = 0; whole_rounds < MOST_WHOLE_ROUNDS; wanted *= MORE_WANTED) {
        radius *= GROWTH;
        whole_rounds += !(radius < whole);
        PS_TRY(try_round(g, view, radius, wanted));
        if (!g->alive || (whole_rounds && g->reached > ALL_REACHED)) break;
    }
    return PS_OK;
}

/* Refinement may find that a similarity is enough, so for now the pose pays only for that. */
static ps_status sharpen(grower *g, int octave, ps_hypothesis *best)
{
    for (bool improved = false; octave >= 0; octave--) {
        ps_view view = ps_view_at(g->pair, &g->fit.pose, octave);
        PS_TRY(try_round(g, view, INFINITY, MOST_WANTED));
        if (!g->alive) break;
        ps_hypothesis next = {
            .pose = g->fit.pose, .octave = (int16_t)octave, .freedom = PS_SIMILARITY};
        PS_TRY(ps_weigh_evidence(view, &next.pose, next.freedom, &g->room.sample, &next.evidence));
        if (next.evidence.log10_chance < best->evidence.log10_chance) *best = next, improved = true;
        if (improved && next.evidence.seen >= SHARP_ENOUGH * best->evidence.seen)
            best->finest_octave = next.octave;
    }
    return PS_OK;
}

static ps_status grow(grower *g, const ps_code_pair *seed, ps_model model, ps_hypothesis *best)
{
    const ps_pose pose = pose_of(g->pair, seed);
    const ps_point x_axis = column(seed->query, 0), y_axis = column(seed->query, 1);
    const double seed_radius = frame_radius(seed->scene);
    const int octave = first_octave(g->pair, &pose, seed_radius);
    const ps_view view = ps_view_at(g->pair, &pose, octave);
    g->fit = (ps_fit){.pose = pose, .model = model, .noise = ROUGH_NOISE, .same_polarity = 0.5};
    ps_take_step(&g->fit, (double[PS_PARAMETERS]){0});
    ps_trust_pose(&g->fit, x_axis, y_axis, SEED_ERROR * seed_radius + view.scene->pixel / 2);
    PS_TRY(widen(g, view, fmax(ps_norm(x_axis), ps_norm(y_axis))));
    return g->alive ? sharpen(g, octave, best) : PS_OK;
}

/* A plain arc says little about its tilt, and a free fit may then stray to a neighbour's edge. So
 * a seed that fails, and that could be a view from straight ahead, gets a second try as one. */
static ps_status grow_both_ways(grower *g, const ps_code_pair *seed, ps_hypothesis *best)
{
    const bool frontal = ps_tilts_less(&best->pose, FRONTAL_TILT);
    PS_TRY(grow(g, seed, PS_PROJECTIVE, best));
    if (!frontal || best->evidence.log10_chance < SURE_LOG10_CHANCE) return PS_OK;
    return grow(g, seed, PS_SIMILARITY, best);
}

static bool agrees(const ps_pose *pose, const ps_code_pair *seed, double tolerance)
{
    static const ps_point AXIS_ENDS[] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    for (int end = 0; end < 4; end++) {
        ps_point placed = ps_project(pose, in_frame(seed->query, AXIS_ENDS[end]));
        ps_point gap = ps_minus(placed, in_frame(seed->scene, AXIS_ENDS[end]));
        if (!(ps_dot(gap, gap) < tolerance * tolerance)) return false;
    }
    return true;
}

static bool is_known(const ps_pose *const *sure, int count, const ps_code_pair *seed)
{
    const double tolerance = 3 * SEED_ERROR * frame_radius(seed->scene);
    int agreeing = 0;
    for (int k = 0; k < count && agreeing < ENOUGH_AGREEING; k++)
        agreeing += agrees(sure[k], seed, tolerance);
    return agreeing == ENOUGH_AGREEING;
}

ps_status ps_grow_seeds(const ps_pair *pair, const ps_code_pair *seeds, int64_t count,
                        ps_hypothesis *hypotheses, ps_cancelled cancelled)
{
    const ps_pose *sure[MOST_REMEMBERED];
    int sure_count = 0;
    grower g = {.pair = pair};
    ps_status status = PS_OK;
    for (int64_t i = 0; i < count && status == PS_OK; i++) {
        ps_hypothesis *hypothesis = &hypotheses[i];
        *hypothesis = (ps_hypothesis){.pose = pose_of(pair, &seeds[i])};
        if (ps_is_plausible(&hypothesis->pose) && !is_known(sure, sure_count, &seeds[i]))
            status = grow_both_ways(&g, &seeds[i], hypothesis);
        if (hypothesis->evidence.log10_chance < SURE_LOG10_CHANCE && sure_count < MOST_REMEMBERED)
            sure[sure_count++] = &hypothesis->pose;
        if (i % SEEDS_PER_POLL == SEEDS_PER_POLL - 1 && cancelled()) status = PS_CANCELLED;
    }
    ps_free_workspace(&g.room);
    return status;
}
