/* The layout of a prepared database: one k-d tree per label. */
#ifndef PS_DATABASE_H
#define PS_DATABASE_H

#include "kernels/embedding.h"

enum {
    PS_LEAF_ROWS = 128, /* scanning these costs about as much as the box tests that led there */
    PS_PANEL_ROWS = 32, /* two of the widest vectors of floats */
    PS_FEW_ROWS = 8,    /* are measured sooner than bounded */
    PS_NARROW = 8       /* up to this width, neighbours lie closer than codes can tell */
};

typedef struct {
    float low[PS_AXES], high[PS_AXES]; /* the box of its rows' projections */
    int32_t first, count;              /* its rows, as a run of `order` */
    int32_t right;                     /* a child, or 0 in a leaf; the left one is the next node */
    int32_t axis;
    float split;
    int32_t block; /* a leaf's place in `codes` or `panels`, unless it has few rows */
    bool uniform;  /* a leaf whose rows are all equal; they are then in rising order */
} ps_node;

/* Two coordinates of each row of a leaf, side by side, so that one row fills a 16-bit lane.
 * A block is a line of codes for each pair of coordinates, then one of terms for each section. */
typedef union {
    int8_t codes[PS_LEAF_ROWS][2];
    uint16_t terms[PS_LEAF_ROWS];
} ps_code_line;

/* What is kept of each row only while the trees are built. */
typedef struct {
    float (*projections)[PS_AXES];
    int8_t *codes;
    uint16_t *terms; /* [row][section] */
    float *errors;
    uint64_t *keys;
} ps_row_images;

struct ps_database {
    ps_rows rows;
    int64_t label_count;
    int32_t *order;        /* row numbers, by label and then by leaf */
    int32_t *label_starts; /* [label_count + 1], into `order` */

    ps_embedding embedding; /* zeroed if there are too few queries or rows to bound distances */

    /* The rest is there only if trees were worth building. */
    ps_row_images images;
    ps_node *nodes;
    int32_t node_count, block_count;
    int32_t *roots;      /* [label_count] */
    ps_code_line *codes; /* for wide rows: [block][pairs + sections] */
    float *panels;       /* for narrow rows: [block], each as ps_fill_panels leaves it */
    float code_error;    /* the largest of any row */
};

void ps_free_row_images(ps_row_images *images);

static inline int64_t ps_code_pairs(int64_t width) { return (width + 1) / 2; }

static inline int64_t ps_code_lines(int64_t width)
{
    return ps_code_pairs(width) + ps_sections(width);
}

/* Half a section's squared norm, rounded up so that half a squared distance is never negative. */
static inline int32_t ps_half_square(ps_code_summary code) { return (code.square_sum + 1) / 2; }

/* Writes a leaf's normalised rows as [panel][coordinate][PS_PANEL_ROWS], repeating the last row to
 * fill a panel. `scratch` holds one normalised row. */
PS_DECLARE_TARGETED(void, ps_fill_panels,
                    (const ps_database *database, const ps_node *leaf, float *scratch,
                     float *panels));

#endif
