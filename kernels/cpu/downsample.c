/* A row of samples first reduces its rows of cells to one, which vectorises, and then reduces along
 * that row. */
#include "kernels/cpu/downsample.h"

enum { STRIPE = 4096 }; /* columns reduced at a time, to stay in the first-level cache */

typedef struct {
    size_t first_cell;
    int rows, cols;
} stripe;

KZ_RULE void reduce_as(kz_type type, const kz_downsample *pass, stripe part,
                       float *restrict ranks) {
    kz_plane plane = {pass->plane.cells, type};
    bool earliest = pass->earliest;
    for (int col = 0; col < part.cols; col++)
        ranks[col] = KZ_RANK_OUTSIDE;
    for (int row = 0; row < part.rows; row++) {
        size_t start = part.first_cell + (size_t)row * (size_t)pass->pitch;
        for (int col = 0; col < part.cols; col++) {
            float rank = kz_downsample_rank(kz_value_at(plane, start + (size_t)col), earliest);
            ranks[col] = kz_downsample_keep(ranks[col], rank);
        }
    }
}

/* Compares one-byte counts as bytes. Adding 1 wraps the no-data value to below every count. */
static void reduce_largest_bytes(const kz_downsample *pass, stripe part, float *restrict ranks) {
    uint8_t best[STRIPE];
    memset(best, 0, (size_t)part.cols);
    for (int row = 0; row < part.rows; row++) {
        const uint8_t *cells = (const uint8_t *)pass->plane.cells + part.first_cell +
                               (size_t)row * (size_t)pass->pitch;
        for (int col = 0; col < part.cols; col++) {
            uint8_t raised = (uint8_t)(cells[col] + 1);
            best[col] = raised > best[col] ? raised : best[col];
        }
    }
    for (int col = 0; col < part.cols; col++)
        ranks[col] = best[col] ? (float)(best[col] - 1) : KZ_RANK_OUTSIDE;
}

static void reduce_rows(const kz_downsample *pass, stripe part, float *ranks) {
    kz_type type = pass->plane.type;
    if (type == KZ_UINT8 && !pass->earliest)
        reduce_largest_bytes(pass, part, ranks);
    else if (type == KZ_UINT16)
        reduce_as(KZ_UINT16, pass, part, ranks);
    else if (type == KZ_INT16)
        reduce_as(KZ_INT16, pass, part, ranks);
    else if (type == KZ_FLOAT32)
        reduce_as(KZ_FLOAT32, pass, part, ranks);
    else
        reduce_as(type, pass, part, ranks);
}

static void downsample_row(const kz_downsample *pass, int row) {
    kz_span across = pass->across;
    float *samples = pass->samples + (size_t)row * (size_t)across.samples;
    int top = kz_span_start(pass->down, row);
    stripe part = {.rows = kz_span_start(pass->down, row + 1) - top};
    float ranks[STRIPE];
    float best = KZ_RANK_OUTSIDE;
    /* Counts up to each kz_span_start without its division. */
    int64_t reach = 0;
    for (int left = 0; left < across.cells; left += STRIPE) {
        part.first_cell = (size_t)top * (size_t)pass->pitch + (size_t)(across.first + left);
        part.cols = across.cells - left < STRIPE ? across.cells - left : STRIPE;
        reduce_rows(pass, part, ranks);
        for (int col = 0; col < part.cols; col++) {
            best = kz_downsample_keep(best, ranks[col]);
            reach += across.samples;
            if (reach + across.samples > across.cells) {
                *samples++ = kz_downsample_value(best, pass->earliest);
                best = KZ_RANK_OUTSIDE;
                reach -= across.cells;
            }
        }
    }
}

void kz_downsample_on_host(const kz_downsample *pass, int threads) {
#pragma omp parallel for schedule(dynamic, 16) num_threads(threads)
    for (int row = 0; row < pass->down.samples; row++)
        downsample_row(pass, row);
}
