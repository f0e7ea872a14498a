/* Joins pieces of edge through junctions and across gaps: the smoothest, shortest links first.
 *
 * Piece i has the ends 2i (its first point) and 2i + 1. A link costs its turning, in about radians,
 * plus a price per pixel of gap. Ends are hashed in a grid and links sorted by counting, so the
 * time is linear. */
#include "detection/chains/linking.h"

#include "base/pacer.h"

enum {
    WIDEST_GAP = 10,  /* pixels */
    TANGENT_SPAN = 8, /* points that give an end its direction */
    TIP_POINTS = 2,   /* the last points curl toward junctions, so links start before them */
    COST_STEPS = 256,
    END_CYCLES = 1000, /* to propose the links of one end */
    NONE = -1,
};
static const double COST_PER_PIXEL = 0.1;
static const double HIGHEST_COST = 2.0; /* admits a right angle where two ends nearly touch */

typedef struct {
    ps_point tip, anchor, heading;
    int32_t next_in_cell, partner;
} piece_end;

typedef struct {
    int32_t from, to;
} end_pair;

typedef struct {
    const ps_edge_pieces *pieces;
    piece_end *ends;
    int32_t end_count, columns, *cells;
    PS_LIST(end_pair) links[COST_STEPS];
    bool *used;
    ps_pacer pacer;
} joiner;

static int64_t piece_start(const ps_edge_pieces *pieces, int32_t piece)
{
    return piece ? pieces->ends.items[piece - 1] : 0;
}

static ps_point point_of(ps_pixel pixel) { return (ps_point){pixel.x, pixel.y}; }

static ps_point direction(ps_point from, ps_point to)
{
    ps_point step = ps_minus(to, from);
    double length = ps_norm(step);
    return (ps_point){step.x / length, step.y / length};
}

/* Pieces have three points or more and share none, so no direction is undefined. */
static piece_end describe_end(const ps_edge_pieces *pieces, int32_t end)
{
    int64_t first = piece_start(pieces, end / 2), steps = pieces->ends.items[end / 2] - 1 - first;
    const ps_pixel *tip = pieces->pixels.items + first + (end % 2 ? steps : 0);
    int64_t inward = end % 2 ? -1 : 1, span = steps < TANGENT_SPAN ? steps : TANGENT_SPAN;
    int64_t back = (steps - 1) / 2 < TIP_POINTS ? (steps - 1) / 2 : TIP_POINTS;
    ps_point heading = direction(point_of(tip[inward * span]), point_of(*tip));
    return (piece_end){point_of(*tip), point_of(tip[inward * back]), heading, NONE, NONE};
}

static ps_status propose_link(joiner *job, int32_t from, int32_t to)
{
    const piece_end *a = &job->ends[from], *b = &job->ends[to];
    ps_point gap = ps_minus(a->tip, b->tip);
    if (ps_dot(gap, gap) > WIDEST_GAP * WIDEST_GAP) return PS_OK;
    ps_point across = direction(a->anchor, b->anchor), back = {-across.x, -across.y};
    double cost = ps_norm(ps_minus(a->heading, across)) + ps_norm(ps_minus(b->heading, back)) +
                  COST_PER_PIXEL * ps_norm(gap);
    int step = (int)(cost * (COST_STEPS / HIGHEST_COST));
    return step < COST_STEPS ? PS_APPEND(job->links[step], (end_pair){from, to}) : PS_OK;
}

/* Proposes links from an end to the earlier ones around it, then files it in the grid. */
static ps_status add_end(joiner *job, int32_t end)
{
    ps_point tip = job->ends[end].tip;
    int32_t row = (int32_t)tip.y / WIDEST_GAP + 1, column = (int32_t)tip.x / WIDEST_GAP + 1;
    int32_t cell = row * job->columns + column;
    for (int32_t near = 0; near < 9; near++) {
        int32_t other = job->cells[cell + (near / 3 - 1) * job->columns + near % 3 - 1];
        for (; other != NONE; other = job->ends[other].next_in_cell)
            PS_TRY(propose_link(job, other, end));
    }
    job->ends[end].next_in_cell = job->cells[cell];
    job->cells[cell] = end;
    return PS_OK;
}

static ps_status pair_ends(joiner *job)
{
    for (int32_t end = 0; end < job->end_count; end++) {
        PS_TRY(ps_spend(&job->pacer, END_CYCLES));
        job->ends[end] = describe_end(job->pieces, end);
        if (!job->pieces->closed.items[end / 2]) PS_TRY(add_end(job, end));
    }
    for (int step = 0; step < COST_STEPS; step++)
        for (size_t i = 0; i < job->links[step].count; i++) {
            PS_TRY(ps_advance(&job->pacer, 1));
            end_pair link = job->links[step].items[i];
            if (job->ends[link.from].partner != NONE || job->ends[link.to].partner != NONE)
                continue;
            job->ends[link.from].partner = link.to;
            job->ends[link.to].partner = link.from;
        }
    return PS_OK;
}

/* Appends the chain that is entered at `end`. */
static ps_status emit_chain(joiner *job, int32_t end, bool closed, ps_curve_list *chains)
{
    for (; end != NONE && !job->used[end / 2]; end = job->ends[end ^ 1].partner) {
        job->used[end / 2] = true;
        int64_t first = piece_start(job->pieces, end / 2), stop = job->pieces->ends.items[end / 2];
        for (int64_t i = 0; i < stop - first; i++) {
            PS_TRY(ps_advance(&job->pacer, 1));
            chains->points.items[chains->points.count++] =
                point_of(job->pieces->pixels.items[end % 2 ? stop - 1 - i : first + i]);
        }
    }
    return ps_end_curve(chains, closed);
}

static ps_status emit_chains(joiner *job, ps_curve_list *chains)
{
    PS_TRY(PS_RESERVE(chains->points, job->pieces->pixels.count));
    /* Open chains go first, from a free end; what remains is loops. */
    for (int closed = 0; closed < 2; closed++)
        for (int32_t end = 0; end < job->end_count; end++) {
            PS_TRY(ps_advance(&job->pacer, 1));
            bool is_free = job->ends[end].partner == NONE && !job->pieces->closed.items[end / 2];
            if (!job->used[end / 2] && (closed || is_free))
                PS_TRY(emit_chain(job, end, closed, chains));
        }
    return PS_OK;
}

static ps_status join_pieces(const ps_edge_pieces *pieces, int64_t height, int64_t width,
                             ps_curve_list *chains, ps_cancelled cancelled)
{
    size_t count = pieces->ends.count;
    if (!count) return PS_OK;
    joiner job = {pieces, malloc(2 * count * sizeof(piece_end)), (int32_t)(2 * count),
                  (int32_t)(width / WIDEST_GAP + 3), .used = calloc(count, sizeof(bool)),
                  .pacer = {cancelled, 0}};
    size_t cell_bytes = (size_t)(height / WIDEST_GAP + 3) * (size_t)job.columns * sizeof(int32_t);
    job.cells = malloc(cell_bytes);
    ps_status status = job.ends && job.used && job.cells ? PS_OK : PS_NO_MEMORY;
    if (status == PS_OK) {
        memset(job.cells, NONE, cell_bytes);
        status = pair_ends(&job);
    }
    if (status == PS_OK) status = emit_chains(&job, chains);
    for (int step = 0; step < COST_STEPS; step++) free(job.links[step].items);
    free(job.ends);
    free(job.used);
    free(job.cells);
    return status;
}

ps_status ps_link_edges(const uint8_t *strengths, int64_t height, int64_t width,
                        ps_curve_list *chains, ps_cancelled cancelled)
{
    ps_edge_pieces pieces = {0};
    ps_status status = ps_trace_edges(strengths, height, width, &pieces, cancelled);
    if (status == PS_OK) status = join_pieces(&pieces, height, width, chains, cancelled);
    free(pieces.pixels.items);
    free(pieces.ends.items);
    free(pieces.closed.items);
    return status;
}
