/* Turns a window of a file's stored numbers into values, and shares windows among threads. */
#include "base/vectorised.h"
#include "geo/gdal.h"
#include "io/raster/raster.h"
#include "io/raster/raster_file.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { STRIP_CELLS = 1 << 18, LARGEST_STRIP = 1 << 22, RUN = 1024 };

/* A scale of 0.01 kept in single precision would turn 100 into 0.99999998. */
static double as_written(double number) {
    if (!(fabs(number) < KZ_NO_DATA_BEYOND) || (double)(float)number != number)
        return number;
    char text[32];
    snprintf(text, sizeof text, "%.6g", number);
    double shorter = strtod(text, NULL);
    return (float)shorter == (float)number && number != floor(number) ? shorter : number;
}

typedef struct {
    double marks[2 * (KZ_NODATA_MARKS + KZ_MOST_FILL_VALUES)];
    int mark_count;
    double lowest, highest, scale, offset;
} decoder;

static void add_mark(decoder *rules, double mark) {
    if (!(fabs(mark) < KZ_NO_DATA_BEYOND))
        return;
    rules->marks[rules->mark_count++] = mark;
    /* Either the mark or the cells may have passed through single precision. */
    double rounded = (double)(float)mark != mark ? (float)mark : as_written(mark);
    if (rounded != mark)
        rules->marks[rules->mark_count++] = rounded;
}

static decoder decoder_of(const kz_raster_source *source, const kz_coding *coding) {
    decoder rules = {.lowest = fmax(coding->lowest, -KZ_NO_DATA_BEYOND),
                     .highest = fmin(coding->highest, KZ_NO_DATA_BEYOND),
                     .scale = as_written(coding->scale),
                     .offset = as_written(coding->offset)};
    for (int i = 0; i < KZ_NODATA_MARKS; i++)
        add_mark(&rules, coding->nodata[i]);
    for (size_t i = 0; i < source->nodata_count; i++)
        add_mark(&rules, source->nodata[i]);
    return rules;
}

/* Each loop does one thing to a run that stays in the cache, so that it is vectorised. */
KZ_VECTORISED
static void decode(const kz_raster_source *source, decoder rules, double *restrict cells,
                   size_t count, float *restrict values) {
    for (int mark = 0; mark < rules.mark_count; mark++)
        for (size_t i = 0; i < count; i++)
            cells[i] = cells[i] == rules.marks[mark] ? NAN : cells[i];
    for (size_t i = 0; i < count; i++)
        cells[i] = cells[i] < rules.lowest ? NAN : cells[i];
    for (size_t i = 0; i < count; i++)
        cells[i] = cells[i] > rules.highest ? NAN : cells[i];
    if (source->fill_search)
        kz_fill_search_add(source->fill_search, cells, count);
    for (size_t i = 0; i < count; i++)
        cells[i] = cells[i] * rules.scale + rules.offset;
    if (source->recode)
        source->recode(source->rules, cells, count);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)cells[i];
}

static int least(int a, int b) {
    return a < b ? a : b;
}

/* Reads what the file has of the window, a strip at a time. */
static bool read_overlap(kz_raster *raster, int band, kz_raster_window window, float *values,
                         size_t stride, kz_error *error) {
    const kz_raster_file *file = &raster->file;
    int top = file->south_first ? file->grid.rows - window.row - window.rows : window.row;
    int end = least(top + window.rows, file->grid.rows);
    kz_raster_window strip = {.row = top > 0 ? top : 0, .col = window.col > 0 ? window.col : 0};
    strip.cols = least(window.col + window.cols, file->grid.cols) - strip.col;
    if (strip.cols <= 0 || strip.row >= end)
        return true;
    int block = least(file->block_rows > 1 ? file->block_rows : 1, LARGEST_STRIP / strip.cols + 1);
    int height = (STRIP_CELLS / strip.cols / block + 1) * block;
    size_t cols = (size_t)strip.cols;
    double *cells = malloc((size_t)least(height, end - strip.row) * cols * sizeof *cells);
    bool ok = cells || kz_fail(error, "out of memory");
    for (; ok && strip.row < end; strip.row += strip.rows) {
        strip.rows = least(height - strip.row % height, end - strip.row);
        kz_coding coding = KZ_PLAIN_CODING;
        ok = file->read(file->state, band, strip, cells, &coding, error);
        if (!ok)
            break;
        decoder rules = decoder_of(&raster->source, &coding);
        /* Decoding takes longer than reading, also from a file that one thread must read. */
#pragma omp parallel for if (strip.rows * cols > STRIP_CELLS / 2 && !omp_in_parallel())
        for (int i = 0; i < strip.rows; i++) {
            int row = strip.row + i - top;
            row = file->south_first ? window.rows - 1 - row : row;
            float *to = values + (size_t)row * stride + (strip.col - window.col);
            for (size_t col = 0; col < cols; col += RUN)
                decode(&raster->source, rules, cells + (size_t)i * cols + col,
                       cols - col < RUN ? cols - col : RUN, to + col);
        }
    }
    free(cells);
    return ok;
}

/* As kz_raster_copy, through one handle of the file and with `stride` values to a row. */
static bool read_strided(kz_raster *raster, int band, kz_raster_window window, float *values,
                         size_t stride, kz_error *error) {
    const kz_grid *grid = &raster->file.grid;
    bool within = window.row >= 0 && window.col >= 0 && window.row + window.rows <= grid->rows &&
                  window.col + window.cols <= grid->cols;
    for (int row = 0; !within && row < window.rows; row++)
        for (int col = 0; col < window.cols; col++)
            values[(size_t)row * stride + (size_t)col] = NAN;
    /* A map of the whole Earth goes on past its own edges. */
    bool whole_earth = kz_grid_circles_earth(grid);
    int turn = whole_earth ? (int)lround(360 / grid->cell_width) : 0;
    bool ok = true;
    window.col -= turn;
    pthread_mutex_lock(&raster->lock);
    for (int i = 0; ok && i < (whole_earth ? 3 : 1); i++, window.col += turn)
        ok = read_overlap(raster, band, window, values, stride, error);
    pthread_mutex_unlock(&raster->lock);
    return ok;
}

typedef struct {
    int band;
    kz_raster_window window;
    kz_raster_window first; /* piece, which starts with a block, at or before the window's corner */
    int across;
    float *values;
} copying;

static bool copy_piece(kz_raster *raster, int index, const copying *copy, kz_error *error) {
    kz_raster_window whole = copy->window;
    int row = copy->first.row + index / copy->across * copy->first.rows;
    int col = copy->first.col + index % copy->across * copy->first.cols;
    kz_raster_window piece = {row > whole.row ? row : whole.row, col > whole.col ? col : whole.col,
                              0, 0};
    piece.rows = least(row + copy->first.rows, whole.row + whole.rows) - piece.row;
    piece.cols = least(col + copy->first.cols, whole.col + whole.cols) - piece.col;
    size_t stride = (size_t)whole.cols;
    float *to = copy->values + (size_t)(piece.row - whole.row) * stride + (piece.col - whole.col);
    return read_strided(raster, copy->band, piece, to, stride, error);
}

/* Each thread opens the file for itself. */
static bool copy_pieces(kz_raster *raster, int count, const copying *copy, kz_error *error) {
    int failed = count;
#pragma omp parallel num_threads(least(omp_get_max_threads(), count))
    {
        kz_gdal_enter();
        kz_error own;
        kz_raster *reopened =
            omp_get_thread_num() > 0 ? kz_raster_open(&raster->source, NULL, &own) : NULL;
        bool ok = true;
#pragma omp for schedule(dynamic)
        for (int i = 0; i < count; i++) {
            if (!ok)
                continue;
            ok = copy_piece(reopened ? reopened : raster, i, copy, &own);
            /* The message is that of the first piece to fail, whatever the threads. */
#pragma omp critical(kz_raster_failure)
            if (!ok && i < failed) {
                failed = i;
                *error = own;
            }
        }
        kz_raster_close(reopened);
        kz_gdal_leave();
    }
    return failed == count;
}

static int round_down(int value, int step) {
    return value - (value % step + step) % step;
}

bool kz_raster_copy(kz_raster *raster, int band, kz_raster_window window, float *values,
                    kz_error *error) {
    const kz_raster_file *file = &raster->file;
    if (!file->concurrent || (double)window.rows * window.cols <= 4.0 * STRIP_CELLS)
        return read_strided(raster, band, window, values, (size_t)window.cols, error);
    /* Pieces are whole blocks, so that none is unpacked twice. */
    copying copy = {.band = band, .window = window, .values = values};
    kz_raster_window *first = &copy.first;
    int blocks = STRIP_CELLS / file->block_rows / file->block_cols;
    int across = least(blocks > 1 ? blocks : 1, (window.cols - 1) / file->block_cols + 1);
    first->cols = across * file->block_cols;
    first->rows = (blocks > across ? blocks / across : 1) * file->block_rows;
    first->row = round_down(window.row, file->block_rows);
    first->col = round_down(window.col, file->block_cols);
    copy.across = (window.col + window.cols - first->col - 1) / first->cols + 1;
    int down = (window.row + window.rows - first->row - 1) / first->rows + 1;
    return copy_pieces(raster, down * copy.across, &copy, error);
}
