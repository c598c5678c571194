#include "scenario/layer_stream.h"

#include "scenario/layer_reader.h"

#include <hdf5.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

/* Replicates read the same dates again, so a layer this small is kept whole. */
enum { KEEP_BYTES = 64 << 20, NONE = -1 };

typedef struct {
    int slice;
    float *values;
} slot;

struct kz_layer_stream {
    const kz_timeline *timeline;
    kz_layer_reader reader;
    int steps, threads;
    slot start; /* the world's */
    slot *slots;
    int slot_count, turn;
    const slot *shown;

    /* The reader, `wanted` and `failure` are the thread's while `busy`. */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool threaded, busy, closing;
    slot *wanted;
    kz_error failure;
};

static void fill_wanted(kz_layer_stream *stream) {
    slot *place = stream->wanted;
    if (!place->values)
        place->values = kz_layer_allocate(stream->reader.grid, &stream->failure);
    if (!place->values || !kz_layer_read(&stream->reader, &stream->timeline->slices[place->slice],
                                         place->values, NULL, &stream->failure))
        place->slice = NONE;
}

static void *read_ahead(void *argument) {
    kz_layer_stream *stream = argument;
    omp_set_num_threads(stream->threads);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    pthread_mutex_lock(&stream->lock);
    while (!stream->closing) {
        if (!stream->busy) {
            pthread_cond_wait(&stream->changed, &stream->lock);
            continue;
        }
        pthread_mutex_unlock(&stream->lock);
        fill_wanted(stream);
        pthread_mutex_lock(&stream->lock);
        stream->busy = false;
        pthread_cond_broadcast(&stream->changed);
    }
    pthread_mutex_unlock(&stream->lock);
    kz_layer_reader_close(&stream->reader);
    H5Eclear2(H5E_DEFAULT);
    return NULL;
}

static void wait_for_reader(kz_layer_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    while (stream->busy)
        pthread_cond_wait(&stream->changed, &stream->lock);
    pthread_mutex_unlock(&stream->lock);
}

static const slot *find(const kz_layer_stream *stream, int slice) {
    if (slice == stream->start.slice)
        return &stream->start;
    for (int i = 0; i < stream->slot_count; i++)
        if (stream->slots[i].slice == slice)
            return &stream->slots[i];
    return NULL;
}

/* Has the slice read into the oldest slot that is not on show. The reader must be idle. */
static void order(kz_layer_stream *stream, int slice) {
    if (find(stream, slice))
        return;
    do {
        stream->turn = (stream->turn + 1) % stream->slot_count;
        stream->wanted = &stream->slots[stream->turn];
    } while (stream->wanted == stream->shown);
    stream->wanted->slice = slice;
    if (!stream->threaded) {
        fill_wanted(stream);
        return;
    }
    pthread_mutex_lock(&stream->lock);
    stream->busy = true;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
}

static void order_next(kz_layer_stream *stream, int step) {
    while (++step <= stream->steps) {
        int slice = kz_timeline_slice(stream->timeline, step);
        if (slice != stream->shown->slice) {
            order(stream, slice);
            return;
        }
    }
}

kz_layer_stream *kz_layer_stream_open(const kz_scenario *scenario, const kz_world *world, int layer,
                                      kz_error *error) {
    const kz_timeline *timeline = world->layers[layer].timeline;
    int most = timeline->used < timeline->count ? timeline->used : timeline->count;
    bool keep = scenario->replicates > 1 &&
                (double)most * (double)kz_grid_cells(&world->grid) * sizeof(float) <= KEEP_BYTES;
    int slot_count = keep ? most : 2;
    kz_layer_stream *stream = kz_allocate(1, sizeof *stream, error);
    slot *slots = stream ? kz_allocate((size_t)slot_count, sizeof *slots, error) : NULL;
    if (!slots) {
        free(stream);
        return NULL;
    }
    *stream = (kz_layer_stream){
        .timeline = timeline,
        .reader = {.layer = &scenario->layers[layer], .grid = &world->grid, .many_dates = true},
        .steps = scenario->steps,
        .threads = omp_get_max_threads(),
        .start = {kz_timeline_slice(timeline, 0), world->layers[layer].values},
        .slots = slots,
        .slot_count = slot_count,
        .shown = &stream->start,
    };
    for (int i = 0; i < slot_count; i++)
        slots[i].slice = NONE;
    pthread_mutex_init(&stream->lock, NULL);
    pthread_cond_init(&stream->changed, NULL);
    /* The result is written through HDF5 meanwhile, which not every build of it allows. */
    hbool_t safe = false;
    H5is_library_threadsafe(&safe);
    stream->threaded = safe && pthread_create(&stream->thread, NULL, read_ahead, stream) == 0;
    order_next(stream, 1);
    return stream;
}

void kz_layer_stream_close(kz_layer_stream *stream) {
    if (!stream)
        return;
    pthread_mutex_lock(&stream->lock);
    stream->closing = true;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
    if (stream->threaded)
        pthread_join(stream->thread, NULL);
    kz_layer_reader_close(&stream->reader);
    pthread_cond_destroy(&stream->changed);
    pthread_mutex_destroy(&stream->lock);
    for (int i = 0; i < stream->slot_count; i++)
        free(stream->slots[i].values);
    free(stream->slots);
    free(stream);
}

const float *kz_layer_stream_seek(kz_layer_stream *stream, int step, int *slice, kz_error *error) {
    *slice = kz_timeline_slice(stream->timeline, step);
    if (*slice == stream->shown->slice)
        return stream->shown->values;
    if (*slice < 0) {
        kz_error_set(error, KZ_FAILED, "step %d is past the layer's dates", step);
        return NULL;
    }
    wait_for_reader(stream);
    order(stream, *slice);
    wait_for_reader(stream);
    const slot *found = find(stream, *slice);
    if (!found) {
        *error = stream->failure;
        return NULL;
    }
    stream->shown = found;
    order_next(stream, step);
    return found->values;
}
