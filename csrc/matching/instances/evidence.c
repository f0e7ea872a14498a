/* Of n independent points on the query's outline, k meet a scene edge of their direction within a
 * tolerance. By accident each does so with a chance p, read from the scene beside it. Then
 *
 *     P(k or more) <= exp(-n KL(k / n, p))                                    (Hoeffding, 1963)
 *
 * also where points have unequal chances, and weights between 0 and 1. */
#include "matching/instances/evidence.h"

enum { TOLERANCES = 4, POLARITIES = 3, MOST_CONTACTS = 64, ORIENTATIONS = 8 };
enum { OPPOSITE, SAME, EITHER };
static const float TOLERANCE[TOLERANCES] = {0.25f, 0.5f, 1, 2}; /* pixels */
enum { SEEN_TOLERANCE = 2 }; /* the one, 1 pixel, within which an edge is reported as seen */
static const float SURROUNDINGS = 20;    /* pixels each way, over which the chance is read */
static const float LEAST_COSINE = 0.94f; /* 20 degrees */
static const size_t WANTED = 600;        /* landmarks: more would only add digits to a sure case */
static const float CURVE_PER_CELL = 0.8f; /* a curve crosses 4 / pi cells per cell of length */
static const float CORRELATION = 4;       /* pixels: the blur ties nearer edge points together */
static const double MISS_PRICE = 0.25;    /* hits: so a fifth of an outline proves nothing */
enum { OWN_EDGE = 3 };                    /* pixels, within which an echo is the hit itself */
static const double STRAY_ECHO = 0.13;    /* the share of an outline that clutter echoes */
static const double ECHO_GAIN = 4;        /* the pose is the best of many that are in step */
static const double MOST_IN_STEP = 0.6;   /* a random lattice has half of its edges */
static const double WHOLE = 0.95;         /* the share seen, from which nothing counts as missed */
/* The digits of all directions are at most LEAN times those of all but the main one, plus ALONE,
 * which is about the number of tests: so one direction alone is never meaningful. */
static const double LEAN = 2, ALONE = 4;

typedef struct {
    double points, chances[POLARITIES], hits[POLARITIES][TOLERANCES];
} tally;

/* The weight of the landmarks that meet an edge at each whole distance along their normals. */
enum { LONGEST_PERIOD = 48, OFFSETS = 2 * LONGEST_PERIOD + 1 };
typedef float echoes[POLARITIES][OFFSETS];

/* A straight or gently bent edge that is met at one point is likely met at the next. So points are
 * independent at the geometric mean of the blur's reach and the length that the edge stays
 * straight. Where the pose squeezes edges together they count once. */
static float independence(const ps_placed *p, float spacing)
{
    float straight = p->straight * p->along / sqrtf(p->across);
    float apart = sqrtf(CORRELATION * (straight > CORRELATION ? straight : CORRELATION));
    float room = spacing * p->across / PS_CELL;
    float weight = CURVE_PER_CELL * spacing * p->along * (room < 1 ? room : 1) / apart;
    return weight < 1 ? weight : 1;
}

static void count_point(const ps_edges *scene, const ps_placed *p, float weight, tally *sum,
                        echoes heard)
{
    ps_contact contacts[MOST_CONTACTS];
    int count = ps_probe(scene, p->x, p->y, p->normal_x, p->normal_y, LONGEST_PERIOD, LEAST_COSINE,
                         contacts, MOST_CONTACTS);
    int met[POLARITIES] = {0};
    float nearest[POLARITIES] = {INFINITY, INFINITY, INFINITY};
    for (int c = 0; c < count; c++) {
        int polarity = contacts[c].same_polarity;
        float distance = fabsf(contacts[c].distance);
        int offset = (int)(contacts[c].distance + LONGEST_PERIOD);
        heard[polarity][offset] += weight, heard[EITHER][offset] += weight;
        met[polarity] += distance <= SURROUNDINGS, met[EITHER] += distance <= SURROUNDINGS;
        if (distance < nearest[polarity]) nearest[polarity] = distance;
        if (distance < nearest[EITHER]) nearest[EITHER] = distance;
    }
    sum->points += weight;
    for (int polarity = 0; polarity < POLARITIES; polarity++) {
        float edges = (float)(met[polarity] ? met[polarity] : 1);
        sum->chances[polarity] += weight * edges / SURROUNDINGS;
        for (int t = 0; t < TOLERANCES; t++)
            sum->hits[polarity][t] += nearest[polarity] <= TOLERANCE[t] ? weight : 0;
    }
}

/* A fit can put as many points on edges as it has parameters, so those prove nothing. Nor does a
 * small share of hits, which any two pages in one font reach: each miss cancels part of a hit. */
static double log10_tail(double points, double hits, double chance, int freedom)
{
    double n = points - freedom, k = hits - freedom - MISS_PRICE * (points - hits);
    if (!(k > 0 && k > n * chance)) return 0;
    double misses = n > k ? (n - k) * log10((n - k) / (n * (1 - chance))) : 0;
    return -(k * log10(k / (n * chance)) + misses);
}

/* On a lattice, such as tiles or a bar code, a pose in step hits far more often than edges are
 * dense. It then also hits when moved along its normals by one period, which tells how often.
 * That explains partial agreement only: where nothing is missed, the neighbours are copies. */
static double chance_in_step(const float *heard, double points, double seen)
{
    float loudest = 0;
    for (int offset = 0; offset + 1 < OFFSETS; offset++)
        if (abs(offset + 1 - LONGEST_PERIOD) > OWN_EDGE)
            loudest = fmaxf(loudest, heard[offset] + heard[offset + 1]);
    double chance = fmin(ECHO_GAIN * (loudest / points - STRAY_ECHO), MOST_IN_STEP);
    return fmin(chance, 2 * (WHOLE - seen));
}

static double log10_best_tail(const tally *sum, const double *least_chances, int freedom)
{
    double best = 0;
    for (int polarity = 0; polarity < POLARITIES && sum->points > 0; polarity++)
        for (int t = 0; t < TOLERANCES; t++) {
            double chance = fmax(sum->chances[polarity] / sum->points * TOLERANCE[t],
                                 least_chances[polarity]);
            best = fmin(best, log10_tail(sum->points, sum->hits[polarity][t], chance, freedom));
        }
    return fmin(0, best + log10(POLARITIES * TOLERANCES));
}

/* The octant of twice the normal's angle. */
static int orientation(const ps_placed *p)
{
    float x = p->normal_x * p->normal_x - p->normal_y * p->normal_y;
    float y = 2 * p->normal_x * p->normal_y;
    int quarter = y >= 0 ? x < 0 : 2 + (x >= 0);
    return 2 * quarter + ((fabsf(y) > fabsf(x)) != (quarter & 1));
}

static tally summed(const tally *by_orientation, int first, int count)
{
    tally sum = {0};
    for (int i = first; i < first + count; i++) {
        const tally *part = &by_orientation[i % ORIENTATIONS];
        sum.points += part->points;
        for (int polarity = 0; polarity < POLARITIES; polarity++) {
            sum.chances[polarity] += part->chances[polarity];
            for (int t = 0; t < TOLERANCES; t++) sum.hits[polarity][t] += part->hits[polarity][t];
        }
    }
    return sum;
}

/* Fences, bricks and lines of text put parallel edges in step, which is not accident but no match
 * either. So the 45 degrees with most hits beyond chance are set aside, and the rest is tested. */
static double log10_tail_without_main_direction(const tally *by_orientation,
                                                const double *least_chances)
{
    int busiest = 0;
    double most = 0;
    for (int i = 0; i < ORIENTATIONS; i++) {
        tally window = summed(by_orientation, i, 2);
        double expected = window.chances[EITHER] * TOLERANCE[SEEN_TOLERANCE];
        double excess = window.hits[EITHER][SEEN_TOLERANCE] - expected;
        if (excess > most) most = excess, busiest = i;
    }
    tally rest = summed(by_orientation, busiest + 2, ORIENTATIONS - 2);
    return log10_best_tail(&rest, least_chances, 0);
}

ps_status ps_weigh_evidence(ps_view view, const ps_pose *pose, int freedom, ps_sample *sample,
                            ps_evidence *evidence)
{
    tally by_orientation[ORIENTATIONS] = {0};
    echoes heard = {{0}};
    PS_TRY(ps_place(view, pose, INFINITY, WANTED, sample));
    for (size_t i = 0; i < sample->points.count; i++) {
        const ps_placed *point = &sample->points.items[i];
        float weight = independence(point, (float)sample->spacing);
        count_point(view.scene, point, weight, &by_orientation[orientation(point)], heard);
    }
    tally all = summed(by_orientation, 0, ORIENTATIONS);
    *evidence = (ps_evidence){.points = all.points};
    if (!(all.points > 0)) return PS_OK;
    evidence->seen = all.hits[EITHER][SEEN_TOLERANCE] / all.points;
    double in_step[POLARITIES];
    for (int polarity = 0; polarity < POLARITIES; polarity++)
        in_step[polarity] = chance_in_step(heard[polarity], all.points, evidence->seen);
    double others = log10_tail_without_main_direction(by_orientation, in_step);
    evidence->log10_chance = fmax(log10_best_tail(&all, in_step, freedom), LEAN * others - ALONE);
    return PS_OK;
}
