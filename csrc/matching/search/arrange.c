#include "matching/search/arrange.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROWS_BETWEEN_POLLS = 1 << 16,
    SAMPLED_ROWS = 32, /* enough to tell a cell's widest column */
    STRIP = 16, /* columns handled at once; a fixed count lets the compiler vectorise */
};

static const uint8_t *row_at(ps_byte_rows rows, int32_t row)
{
    return rows.bytes + (size_t)row * rows.width;
}

static uint64_t hash_row(ps_byte_rows rows, int32_t row)
{
    uint64_t hash = 0, word;
    size_t last = rows.width - sizeof word; /* may overlap the word before */
    for (size_t at = 0; at < (size_t)rows.width; at += sizeof word) {
        memcpy(&word, row_at(rows, row) + (at < last ? at : last), sizeof word);
        word = (word + at) * 0x9e3779b97f4a7c15u;
        hash = (hash << 5 | hash >> 59) + (word ^ word >> 32);
    }
    return hash * 0x9e3779b97f4a7c15u;
}

ps_status ps_find_originals(ps_byte_rows rows, int32_t *originals, ps_cancelled cancelled)
{
    struct {
        uint32_t hash;
        int32_t row_plus_one;
    } *slots;
    uint64_t slot_count = 2 * (uint64_t)rows.count + 1;
    if (!(slots = calloc(slot_count, sizeof *slots))) return PS_NO_MEMORY;
    ps_status status = PS_OK;
    for (int32_t row = 0; row < rows.count && status == PS_OK; row++) {
        uint32_t hash = (uint32_t)(hash_row(rows, row) >> 32);
        uint64_t slot = hash * slot_count >> 32;
        while (slots[slot].row_plus_one &&
               (slots[slot].hash != hash ||
                memcmp(row_at(rows, slots[slot].row_plus_one - 1), row_at(rows, row), rows.width)))
            slot = slot + 1 < slot_count ? slot + 1 : 0;
        if (!slots[slot].row_plus_one) slots[slot].hash = hash, slots[slot].row_plus_one = row + 1;
        originals[row] = slots[slot].row_plus_one - 1;
        if ((row + 1) % ROWS_BETWEEN_POLLS == 0 && cancelled()) status = PS_CANCELLED;
    }
    free(slots);
    return status;
}

bool ps_pack_on_grid(const ps_code_coordinates *codes, int64_t count, int16_t *packed)
{
    /* Adding this leaves a small multiple of 1 / PS_GRID in the low bits of the sum. */
    const float shift = 1.5f * (1 << 23) / PS_GRID;
    for (int64_t i = 0; i < count; i++, packed += 2 * PS_CODE_POINTS) {
        int lossy = 0;
        for (int j = 0; j < 2 * PS_CODE_POINTS; j++) {
            float value = codes[i][j], sum = value + shift;
            int32_t bits;
            memcpy(&bits, &sum, sizeof bits);
            packed[j] = (int16_t)bits;
            lossy |= (int16_t)bits * (1.0f / PS_GRID) != value;
        }
        if (lossy) return false;
    }
    return true;
}

/* The column of greatest variance, in a sample of the cell's rows. */
static int widest_column(ps_byte_rows rows, const int32_t *cell, int32_t count)
{
    int samples = count < SAMPLED_ROWS ? count : SAMPLED_ROWS, stride = count / samples, widest = 0;
    int32_t greatest = 0;
    for (int strip = 0; strip < rows.width; strip += STRIP) {
        uint16_t sums[STRIP] = {0};
        int32_t squares[STRIP] = {0};
        for (int i = 0; i < samples; i++) {
            const uint8_t *row = row_at(rows, cell[i * stride]) + strip;
            _Pragma("GCC unroll 1") for (int j = 0; j < STRIP; j++) sums[j] += row[j],
                squares[j] += (uint16_t)(row[j] * row[j]);
        }
        for (int j = 0; j < STRIP; j++) {
            int32_t variance = samples * squares[j] - sums[j] * sums[j];
            if (variance > greatest) greatest = variance, widest = strip + j;
        }
    }
    return widest;
}

typedef struct {
    int32_t *rows;
    uint8_t *values;
} split_scratch;

/* Moves the `left` rows with the lowest values in the widest column to the front, stably. */
static void split(ps_byte_rows rows, int32_t *cell, int32_t count, int32_t left,
                  split_scratch scratch)
{
    int column = widest_column(rows, cell, count), cut = 0;
    int32_t histogram[256] = {0}, ties = left;
    for (int32_t i = 0; i < count; i++)
        histogram[scratch.values[i] = row_at(rows, cell[i])[column]]++;
    while (histogram[cut] < ties) ties -= histogram[cut++];

    /* Rows that tie with the cut go left until that side is full. No branch depends on a row. */
    int32_t i = 0, lows = 0;
    for (; ties > 0; i++) {
        cell[lows] = scratch.rows[i - lows] = cell[i];
        lows += scratch.values[i] <= cut;
        ties -= scratch.values[i] == cut;
    }
    for (; i < count; i++) {
        cell[lows] = scratch.rows[i - lows] = cell[i];
        lows += scratch.values[i] < cut;
    }
    memcpy(cell + left, scratch.rows, (size_t)(count - left) * sizeof *cell);
}

static void bound_leaf(ps_byte_rows rows, const int32_t *leaf, int32_t count, uint8_t *box)
{
    for (int strip = 0; strip < rows.width; strip += STRIP) {
        uint8_t low[STRIP], high[STRIP] = {0};
        memset(low, 255, STRIP);
        for (int32_t i = 0; i < count; i++) {
            const uint8_t *row = row_at(rows, leaf[i]) + strip;
            _Pragma("GCC unroll 1") for (int j = 0; j < STRIP; j++)
            {
                low[j] = row[j] < low[j] ? row[j] : low[j];
                high[j] = row[j] > high[j] ? row[j] : high[j];
            }
        }
        memcpy(box + strip, low, STRIP);
        memcpy(box + rows.width + strip, high, STRIP);
    }
}

/* Depth first: on reaching a leaf, split every cell that starts there, the largest first. */
static ps_status split_all(ps_byte_rows rows, int32_t leaf_size, int32_t *order, uint8_t *boxes,
                           split_scratch scratch, ps_cancelled cancelled)
{
    for (int64_t leaf = 0, start = 0; start < rows.count; leaf++, start += leaf_size) {
        int64_t left_over = rows.count - start;
        int64_t size = leaf ? (leaf & -leaf) * leaf_size : (int64_t)leaf_size << 31;
        for (; size > leaf_size; size /= 2) {
            if (left_over <= size / 2) continue;
            if (size >= ROWS_BETWEEN_POLLS && cancelled()) return PS_CANCELLED;
            split(rows, order + start, (int32_t)(left_over < size ? left_over : size),
                  (int32_t)(size / 2), scratch);
        }
        bound_leaf(rows, order + start, (int32_t)(left_over < size ? left_over : size),
                   boxes + leaf * 2 * rows.width);
    }
    return PS_OK;
}

ps_status ps_order_in_leaves(ps_byte_rows rows, int32_t leaf_size, int32_t *order, uint8_t *boxes,
                             ps_cancelled cancelled)
{
    size_t room = (size_t)rows.count + 1;
    split_scratch scratch = {malloc(room * sizeof(int32_t)), malloc(room)};
    for (int32_t row = 0; row < rows.count; row++) order[row] = row;
    ps_status status = scratch.rows && scratch.values
                           ? split_all(rows, leaf_size, order, boxes, scratch, cancelled)
                           : PS_NO_MEMORY;
    free(scratch.rows);
    free(scratch.values);
    return status;
}

void ps_rows_in_lanes(ps_byte_rows rows, const int32_t *order, int32_t lanes, uint8_t *blocks)
{
    for (int64_t first = 0; first < rows.count; first += lanes, blocks += lanes * rows.width)
        for (int32_t lane = 0; lane < lanes; lane++) {
            int64_t place = first + lane < rows.count ? first + lane : rows.count - 1;
            const uint8_t *row = row_at(rows, order[place]);
            for (int32_t column = 0; column < rows.width; column++)
                blocks[column * lanes + lane] = row[column];
        }
}
