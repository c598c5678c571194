/* A ring buffer of chunks that worker threads shuffle and deflate, as HDF5's two filters would. One
 * thread feeds it, and takes the chunks back in the order given. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct kz_deflater kz_deflater;

typedef struct {
    unsigned char *bytes; /* plain when given, deflated when taken */
    size_t size;
    size_t cell_size;
    int dataset, snapshot, first_row; /* the caller's own */
} kz_chunk;

/* `threads` is 0 for every core. */
kz_deflater *kz_deflater_create(size_t chunk_bytes, int chunks, int threads, kz_error *error);
void kz_deflater_free(kz_deflater *deflater);

/* The next chunk to fill, or NULL if none is vacant. kz_deflater_submit hands it to the workers. */
kz_chunk *kz_deflater_vacant(kz_deflater *deflater);
void kz_deflater_submit(kz_deflater *deflater);

/* The oldest chunk, good until the next is filled. NULL if the ring is empty or, without `wait`,
 * if that chunk is not ready. */
const kz_chunk *kz_deflater_take(kz_deflater *deflater, bool wait);
