#include "io/hdf5/deflater.h"

#include <libdeflate.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Higher levels take several times as long for a few percent. */
enum { LEVEL = 1, MAX_WORKERS = 32 };

typedef struct {
    kz_chunk chunk;
    bool ready;
} slot;

typedef struct {
    kz_deflater *deflater;
    pthread_t thread;
    struct libdeflate_compressor *compressor;
    unsigned char *shuffled;
} worker;

struct kz_deflater {
    pthread_mutex_t lock;
    pthread_cond_t given_more, deflated_more;
    size_t given, started, taken; /* chunks so far */
    bool closing;
    slot *slots;
    size_t slot_count, slot_bytes;
    unsigned char *memory;
    worker workers[MAX_WORKERS];
    int running;
};

/* All first bytes, then all second bytes, and so on. */
static inline void shuffle(const unsigned char *restrict from, unsigned char *restrict to,
                           size_t cells, size_t cell_size) {
    for (size_t cell = 0; cell < cells; cell++)
        for (size_t byte = 0; byte < cell_size; byte++)
            to[byte * cells + cell] = from[cell * cell_size + byte];
}

static void deflate_chunk(const worker *self, kz_chunk *chunk) {
    /* Constant sizes let the compiler vectorise. */
    if (chunk->cell_size == 4)
        shuffle(chunk->bytes, self->shuffled, chunk->size / 4, 4);
    else if (chunk->cell_size == 2)
        shuffle(chunk->bytes, self->shuffled, chunk->size / 2, 2);
    else
        memcpy(self->shuffled, chunk->bytes, chunk->size);
    chunk->size = libdeflate_zlib_compress(self->compressor, self->shuffled, chunk->size,
                                           chunk->bytes, self->deflater->slot_bytes);
}

static void *work(void *argument) {
    const worker *self = argument;
    kz_deflater *deflater = self->deflater;
    pthread_mutex_lock(&deflater->lock);
    while (!deflater->closing) {
        if (deflater->started == deflater->given) {
            pthread_cond_wait(&deflater->given_more, &deflater->lock);
            continue;
        }
        slot *next = &deflater->slots[deflater->started++ % deflater->slot_count];
        pthread_mutex_unlock(&deflater->lock);
        deflate_chunk(self, &next->chunk);
        pthread_mutex_lock(&deflater->lock);
        next->ready = true;
        pthread_cond_signal(&deflater->deflated_more);
    }
    pthread_mutex_unlock(&deflater->lock);
    return NULL;
}

static bool start_worker(kz_deflater *deflater, size_t chunk_bytes, kz_error *error) {
    worker *next = &deflater->workers[deflater->running];
    next->deflater = deflater;
    next->compressor = libdeflate_alloc_compressor(LEVEL);
    next->shuffled = malloc(chunk_bytes);
    if (!next->compressor || !next->shuffled || pthread_create(&next->thread, NULL, work, next))
        return kz_fail(error, "cannot start a thread to compress maps; lower --threads");
    deflater->running++;
    return true;
}

kz_deflater *kz_deflater_create(size_t chunk_bytes, int chunks, int threads, kz_error *error) {
    kz_deflater *deflater = kz_allocate(1, sizeof *deflater, error);
    if (!deflater)
        return NULL;
    pthread_mutex_init(&deflater->lock, NULL);
    pthread_cond_init(&deflater->given_more, NULL);
    pthread_cond_init(&deflater->deflated_more, NULL);
    deflater->slot_count = (size_t)chunks;
    /* Rounded up, so that every chunk is aligned for any type. */
    deflater->slot_bytes = (libdeflate_zlib_compress_bound(NULL, chunk_bytes) + 63) / 64 * 64;
    deflater->slots = kz_allocate(deflater->slot_count, sizeof *deflater->slots, error);
    deflater->memory = kz_allocate(deflater->slot_count, deflater->slot_bytes, error);

    bool ok = deflater->slots && deflater->memory;
    int wanted = threads ? threads : omp_get_max_threads();
    for (int i = 0; ok && i < wanted && i < chunks && i < MAX_WORKERS; i++)
        ok = start_worker(deflater, chunk_bytes, error);
    if (ok)
        return deflater;
    kz_deflater_free(deflater);
    return NULL;
}

void kz_deflater_free(kz_deflater *deflater) {
    if (!deflater)
        return;
    pthread_mutex_lock(&deflater->lock);
    deflater->closing = true;
    pthread_cond_broadcast(&deflater->given_more);
    pthread_mutex_unlock(&deflater->lock);
    for (int i = 0; i < MAX_WORKERS; i++) {
        if (i < deflater->running)
            pthread_join(deflater->workers[i].thread, NULL);
        libdeflate_free_compressor(deflater->workers[i].compressor);
        free(deflater->workers[i].shuffled);
    }
    pthread_cond_destroy(&deflater->given_more);
    pthread_cond_destroy(&deflater->deflated_more);
    pthread_mutex_destroy(&deflater->lock);
    free(deflater->slots);
    free(deflater->memory);
    free(deflater);
}

kz_chunk *kz_deflater_vacant(kz_deflater *deflater) {
    if (deflater->given - deflater->taken == deflater->slot_count)
        return NULL;
    size_t index = deflater->given % deflater->slot_count;
    deflater->slots[index] = (slot){.chunk.bytes = deflater->memory + index * deflater->slot_bytes};
    return &deflater->slots[index].chunk;
}

void kz_deflater_submit(kz_deflater *deflater) {
    pthread_mutex_lock(&deflater->lock);
    deflater->given++;
    pthread_cond_signal(&deflater->given_more);
    pthread_mutex_unlock(&deflater->lock);
}

const kz_chunk *kz_deflater_take(kz_deflater *deflater, bool wait) {
    if (deflater->taken == deflater->given)
        return NULL;
    const slot *oldest = &deflater->slots[deflater->taken % deflater->slot_count];
    pthread_mutex_lock(&deflater->lock);
    while (wait && !oldest->ready)
        pthread_cond_wait(&deflater->deflated_more, &deflater->lock);
    bool ready = oldest->ready;
    pthread_mutex_unlock(&deflater->lock);
    deflater->taken += ready;
    return ready ? &oldest->chunk : NULL;
}
