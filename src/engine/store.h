/* Back-end memory that is given back all at once. */
#pragma once

#include "base/error.h"
#include "kernels/backend.h"

typedef struct {
    kz_backend *backend;
    struct kz_stored *last;
} kz_store;

/* Zeroed. */
void *kz_store_take(kz_store *store, size_t bytes, kz_error *error);

/* A copy of host memory. */
void *kz_store_copy(kz_store *store, const void *from, size_t bytes, kz_error *error);

void kz_store_empty(kz_store *store);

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
