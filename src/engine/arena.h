/* Back-end memory that is given back all at once. */
#pragma once

#include "base/error.h"
#include "kernels/backend.h"

typedef struct {
    kz_backend *backend;
    struct kz_allocation_list *last;
} kz_arena;

/* Zeroed. */
void *kz_arena_allocate(kz_arena *arena, size_t bytes, kz_error *error);

/* A copy of host memory. */
void *kz_arena_upload(kz_arena *arena, const void *from, size_t bytes, kz_error *error);

void kz_arena_release(kz_arena *arena);

/* Fails with the back end's failure, if it has had one. */
bool kz_backend_is_sound(const kz_backend *backend, kz_error *error);

/* Fills `rows` rows from `first_row`, `cols` cells of four bytes to a row. */
typedef void kz_strip_filler(const void *source, int first_row, int rows, void *cells);

/* Sends a map a strip at a time, so that the host never holds it whole. Counts are narrowed to the
 * plane's type, and each row's padding gets the bits of `padding`. */
bool kz_upload_map(kz_backend *backend, const kz_shape *shape, kz_plane plane, uint32_t padding,
                   kz_strip_filler *fill, const void *source, kz_error *error);

/* Waits, and copies rows of a plane without their padding. */
void kz_download_rows(kz_backend *backend, const kz_shape *shape, kz_plane plane, int first_row,
                      int rows, void *cells);

/* The same for a whole plane of counts, which it widens, with 0 in the cells that are outside. */
bool kz_download_counts(kz_backend *backend, const kz_shape *shape, kz_plane plane, uint32_t *cells,
                        kz_error *error);
