#include "engine/arena.h"

#include <stdlib.h>

enum { PARALLEL_CELLS = 1 << 17, STRIP_CELLS = 1 << 20 };

struct kz_allocation_list {
    void *memory;
    size_t bytes;
    struct kz_allocation_list *earlier;
};

bool kz_backend_is_sound(const kz_backend *backend, kz_error *error) {
    return !backend->failure[0] ||
           kz_fail(error, "the %s back end failed: %s", backend->name, backend->failure);
}

void *kz_arena_allocate(kz_arena *arena, size_t bytes, kz_error *error) {
    struct kz_allocation_list *stored = kz_allocate(1, sizeof *stored, error);
    if (!stored)
        return NULL;
    *stored = (struct kz_allocation_list){arena->backend->allocate(arena->backend, bytes), bytes,
                                          arena->last};
    arena->last = stored;
    return kz_backend_is_sound(arena->backend, error) ? stored->memory : NULL;
}

void *kz_arena_upload(kz_arena *arena, const void *from, size_t bytes, kz_error *error) {
    void *copy = kz_arena_allocate(arena, bytes, error);
    if (copy)
        arena->backend->upload(arena->backend, copy, bytes, from, bytes, bytes, 1);
    return copy;
}

void kz_arena_release(kz_arena *arena) {
    while (arena->last) {
        struct kz_allocation_list *stored = arena->last;
        arena->last = stored->earlier;
        arena->backend->release(arena->backend, stored->memory, stored->bytes);
        free(stored);
    }
}

static void pad_row(const kz_shape *shape, const uint32_t *cells, uint32_t padding, kz_plane row) {
    if (kz_type_size(row.type) == sizeof *cells)
        memcpy(row.cells, cells, (size_t)shape->cols * sizeof *cells);
    else
        for (int col = 0, cols = shape->cols; col < cols; col++)
            kz_set_count(row, (size_t)col, cells[col]);
    for (int col = shape->cols; col < shape->pitch; col++)
        kz_set_count(row, (size_t)col, padding);
}

bool kz_upload_map(kz_backend *backend, const kz_shape *shape, kz_plane plane, uint32_t padding,
                   kz_strip_filler *fill, const void *source, kz_error *error) {
    int strip = STRIP_CELLS / shape->pitch + 1;
    strip = strip < shape->rows ? strip : shape->rows;
    size_t row_bytes = (size_t)shape->pitch * kz_type_size(plane.type);
    uint32_t *cells = kz_allocate((size_t)strip * shape->cols, sizeof *cells, error);
    char *padded = cells ? kz_allocate((size_t)strip, row_bytes, error) : NULL;
    bool as_filled = kz_type_size(plane.type) == sizeof *cells && shape->pitch == shape->cols;
    for (int first = 0; padded && first < shape->rows; first += strip) {
        int rows = shape->rows - first < strip ? shape->rows - first : strip;
        size_t bytes = rows * row_bytes;
        char *to = (char *)plane.cells + first * row_bytes;
        /* A small map does not repay the pinning of memory. */
        char *given = shape->rows > 2 * strip ? backend->begin_strip(backend, to, bytes) : NULL;
        char *from = given ? given : padded;
        if (as_filled) {
            fill(source, first, rows, from);
        } else {
            fill(source, first, rows, cells);
#pragma omp parallel for if (rows * shape->cols > PARALLEL_CELLS)
            for (int row = 0; row < rows; row++)
                pad_row(shape, cells + (size_t)row * shape->cols, padding,
                        (kz_plane){from + row * row_bytes, plane.type});
        }
        if (given)
            backend->send_strip(backend, to, bytes);
        else
            backend->upload(backend, to, bytes, from, bytes, bytes, 1);
    }
    bool ok = padded && kz_backend_is_sound(backend, error);
    free(cells);
    free(padded);
    return ok;
}

void kz_download_rows(kz_backend *backend, const kz_shape *shape, kz_plane plane, int first_row,
                      int rows, void *cells) {
    size_t size = kz_type_size(plane.type);
    backend->download(backend, cells, shape->cols * size,
                      (char *)plane.cells + kz_cell(shape, first_row, 0) * size,
                      shape->pitch * size, shape->cols * size, (size_t)rows);
}

bool kz_download_counts(kz_backend *backend, const kz_shape *shape, kz_plane plane, uint32_t *cells,
                        kz_error *error) {
    size_t count = (size_t)shape->rows * (size_t)shape->cols;
    kz_plane copy = {kz_allocate(count, kz_type_size(plane.type), error), plane.type};
    if (!copy.cells)
        return false;
    kz_download_rows(backend, shape, plane, 0, shape->rows, copy.cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = kz_is_inside(copy, i) ? kz_count_at(copy, i) : 0;
    free(copy.cells);
    return kz_backend_is_sound(backend, error);
}
