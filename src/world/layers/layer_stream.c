#include "world/layers/layer_stream.h"

#include "base/c_locale.h"
#include "world/layers/coarse_cells.h"
#include "world/layers/layer_cache.h"
#include "world/layers/layer_reader.h"

#include <hdf5.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct slot {
    struct kz_wanted_map wanted; /* its key is 0 if the slot is free */
    const float *map;            /* NULL until it is read */
    float *buffer;
    const kz_grid *grid; /* of its maps */
    bool current, was_read;
    struct slot *next;
} slot;

struct kz_layer_stream {
    const kz_scenario *scenario;
    const kz_world *world;
    const kz_band_inspector *inspector;
    kz_layer_reader *readers; /* one for each layer */
    slot *slots;
    int threads;

    /* The readers, `failure` and the slots without a map are the thread's while `busy`. */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool threaded, busy, closing;
    kz_error failure;
};

/* The world's own map, or a cached one. */
static const float *loaded_map(const kz_world *world, const struct kz_wanted_map *wanted) {
    const kz_aggregate *aggregate = &wanted->aggregate;
    if (aggregate->method == KZ_OVER_FIRST_DAY) {
        const kz_layer *layer = &world->layers[aggregate->factors[0].layer];
        if (kz_band_on(layer->timeline, aggregate->shift, aggregate->days.first, &(kz_period){0}) ==
            layer->timeline->start)
            return kz_first_band(world, aggregate->factors[0].layer);
    }
    return kz_layer_cache_find(world->cache, wanted->key);
}

static bool read_band(kz_layer_stream *stream, int layer, int shift, kz_date day, float *map,
                      kz_error *error) {
    const kz_timeline *timeline = stream->world->layers[layer].timeline;
    const kz_band_inspector *inspector = stream->inspector;
    day = kz_record_day(timeline, shift, day);
    int slice = kz_timeline_at(timeline, day, &(kz_period){0});
    if (slice >= 0 ? kz_layer_read(&stream->readers[layer], &timeline->slices[slice], map,
                                   inspector ? inspector->notes : NULL, error)
                   : kz_fail(error, "the step is past the layer's dates"))
        return !inspector || inspector->inspect(inspector->self, layer, day, map, error);
    kz_error_prefix(error, "%s", stream->scenario->layers[layer].source);
    return false;
}

static const float *offer_to_cache(const kz_layer_stream *stream, uint64_t key, const kz_grid *grid,
                                   float **buffer) {
    const float *map = *buffer;
    if (kz_layer_cache_keep(stream->world->cache, key, *buffer, kz_grid_cells(grid) * sizeof *map,
                            stream->inspector))
        *buffer = NULL;
    return map;
}

typedef struct {
    kz_layer_stream *stream;
    bool keeps_bands;
} band_source;

static const float *get_band(void *self, int layer, int shift, kz_date day, float **buffer,
                             kz_error *error) {
    const band_source *source = self;
    const kz_world *world = source->stream->world;
    struct kz_wanted_map band = {.aggregate = kz_band_aggregate(layer, shift, day)};
    band.key = kz_aggregate_key(&band.aggregate, world);
    const float *map = loaded_map(world, &band);
    if (map)
        return map;
    const kz_grid *grid = kz_band_grid(world, layer);
    if ((!*buffer && !(*buffer = kz_layer_allocate(grid, error))) ||
        !read_band(source->stream, layer, shift, day, *buffer, error))
        return NULL;
    return source->keeps_bands ? offer_to_cache(source->stream, band.key, grid, buffer) : *buffer;
}

static const float *read_map(kz_layer_stream *stream, slot *place, kz_error *error) {
    const kz_world *world = stream->world;
    const kz_aggregate *aggregate = &place->wanted.aggregate;
    const kz_grid *grid = place->grid;
    if (aggregate->method == KZ_OVER_FIRST_DAY)
        return get_band(&(band_source){stream, true}, aggregate->factors[0].layer, aggregate->shift,
                        aggregate->days.first, &place->buffer, error);
    /* A study's parameter sets differ in their numbers, and share only their bands. */
    bool of_variant = stream->scenario != world->scenario && kz_aggregate_has_numbers(aggregate);
    if ((!place->buffer && !(place->buffer = kz_layer_allocate(grid, error))) ||
        !kz_aggregate_map(aggregate, world, get_band, &(band_source){stream, of_variant},
                          place->buffer, error))
        return NULL;
    return of_variant ? place->buffer
                      : offer_to_cache(stream, place->wanted.key, grid, &place->buffer);
}

/* Frees the slots that it fails to fill. */
static void fill_slots(kz_layer_stream *stream) {
    bool ok = true;
    for (slot *place = stream->slots; place; place = place->next)
        if (place->wanted.key && !place->map) {
            place->map = ok ? read_map(stream, place, &stream->failure) : NULL;
            ok = place->map;
            place->wanted.key = ok ? place->wanted.key : 0;
        }
}

static void close_readers(kz_layer_stream *stream) {
    for (int i = 0; i < kz_all_layers(stream->scenario); i++)
        kz_layer_reader_close(&stream->readers[i]);
}

static void *read_ahead(void *argument) {
    kz_layer_stream *stream = argument;
    omp_set_num_threads(stream->threads);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    locale_t locale = kz_use_c_locale();
    pthread_mutex_lock(&stream->lock);
    while (!stream->closing) {
        if (!stream->busy) {
            pthread_cond_wait(&stream->changed, &stream->lock);
            continue;
        }
        pthread_mutex_unlock(&stream->lock);
        fill_slots(stream);
        pthread_mutex_lock(&stream->lock);
        stream->busy = false;
        pthread_cond_broadcast(&stream->changed);
    }
    pthread_mutex_unlock(&stream->lock);
    close_readers(stream);
    H5Eclear2(H5E_DEFAULT);
    kz_restore_locale(locale);
    return NULL;
}

static void wait_for_reader(kz_layer_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    while (stream->busy)
        pthread_cond_wait(&stream->changed, &stream->lock);
    pthread_mutex_unlock(&stream->lock);
}

/* The thread begins when first needed: most runs of a study find all in the cache. */
static void start_reading(kz_layer_stream *stream) {
    /* The result is written through HDF5 meanwhile, which not every build of it allows. */
    hbool_t safe = false;
    H5is_library_threadsafe(&safe);
    if (!stream->threaded && safe && !stream->inspector)
        stream->threaded = pthread_create(&stream->thread, NULL, read_ahead, stream) == 0;
    if (!stream->threaded) {
        fill_slots(stream);
        return;
    }
    pthread_mutex_lock(&stream->lock);
    stream->busy = true;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
}

static slot *find(const kz_layer_stream *stream, uint64_t key) {
    slot *place = stream->slots;
    while (place && place->wanted.key != key)
        place = place->next;
    return place;
}

/* NULL if there is none for maps of that grid. */
static slot *free_slot(const kz_layer_stream *stream, const kz_grid *grid) {
    slot *place = stream->slots;
    while (place && (place->wanted.key || place->grid != grid))
        place = place->next;
    return place;
}

/* Gives each map a slot, and starts to read those that are not loaded. The reader must be idle. */
static bool request_maps(kz_layer_stream *stream, const kz_wanted_maps *wanted, kz_error *error) {
    bool any = false;
    for (int i = 0; i < wanted->count; i++) {
        if (find(stream, wanted->entries[i].key))
            continue;
        const kz_grid *grid = kz_aggregate_grid(&wanted->entries[i].aggregate, stream->world);
        slot *place = free_slot(stream, grid);
        if (!place) {
            if (!(place = kz_allocate(1, sizeof *place, error)))
                return false;
            place->grid = grid;
            place->next = stream->slots;
            stream->slots = place;
        }
        place->wanted = wanted->entries[i];
        place->map = loaded_map(stream->world, &place->wanted);
        place->was_read = !place->map;
        any |= place->was_read;
    }
    if (any)
        start_reading(stream);
    return true;
}

kz_layer_stream *kz_layer_stream_open(const kz_scenario *scenario, const kz_world *world,
                                      const kz_band_inspector *inspector, kz_error *error) {
    kz_layer_stream *stream = kz_allocate(1, sizeof *stream, error);
    kz_layer_reader *readers =
        stream ? kz_allocate((size_t)kz_all_layers(scenario), sizeof *readers, error) : NULL;
    if (!readers) {
        free(stream);
        return NULL;
    }
    *stream =
        (kz_layer_stream){scenario, world, inspector, readers, .threads = omp_get_max_threads()};
    for (int i = 0; i < kz_all_layers(scenario); i++)
        readers[i] = (kz_layer_reader){.layer = &scenario->layers[i],
                                       .grid = kz_band_grid(world, i),
                                       .many_dates = true,
                                       .coarse = world->layers[i].lookup,
                                       .lookup = world->layers[i].lookup};
    pthread_mutex_init(&stream->lock, NULL);
    pthread_cond_init(&stream->changed, NULL);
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
    close_readers(stream);
    pthread_cond_destroy(&stream->changed);
    pthread_mutex_destroy(&stream->lock);
    while (stream->slots) {
        slot *place = stream->slots;
        stream->slots = place->next;
        free(place->buffer);
        free(place);
    }
    free(stream->readers);
    free(stream);
}

static bool is_wanted(const kz_wanted_maps *wanted, uint64_t key) {
    for (int i = 0; i < wanted->count; i++)
        if (wanted->entries[i].key == key)
            return true;
    return false;
}

bool kz_layer_stream_load(kz_layer_stream *stream, const kz_wanted_maps *wanted, bool *was_read,
                          kz_error *error) {
    *was_read = false;
    bool same = true;
    for (int i = 0; i < wanted->count; i++)
        same &= kz_layer_stream_map(stream, wanted->entries[i].key) != NULL;
    if (same)
        return true;
    wait_for_reader(stream);
    for (slot *place = stream->slots; place; place = place->next)
        if (!is_wanted(wanted, place->wanted.key)) {
            place->wanted.key = 0;
            place->current = false;
        }
    if (!request_maps(stream, wanted, error))
        return false;
    wait_for_reader(stream);
    for (int i = 0; i < wanted->count; i++) {
        slot *place = find(stream, wanted->entries[i].key);
        if (!place) {
            *error = stream->failure;
            return false;
        }
        *was_read |= place->was_read && !place->current;
        place->current = true;
    }
    return true;
}

const float *kz_layer_stream_map(const kz_layer_stream *stream, uint64_t key) {
    for (const slot *place = stream->slots; place; place = place->next)
        if (place->current && place->wanted.key == key)
            return place->map;
    return NULL;
}

void kz_layer_stream_prefetch(kz_layer_stream *stream, const kz_wanted_maps *wanted) {
    request_maps(stream, wanted, &(kz_error){0});
}

bool kz_read_aggregate(const kz_scenario *scenario, const kz_world *world,
                       const kz_aggregate *aggregate, float *map, kz_error *error) {
    struct kz_wanted_map wanted = {kz_aggregate_key(aggregate, world), *aggregate};
    kz_layer_stream *stream = kz_layer_stream_open(scenario, world, NULL, error);
    bool ok = stream &&
              kz_layer_stream_load(stream, &(kz_wanted_maps){&wanted, 1, 1}, &(bool){false}, error);
    const float *values = ok ? kz_layer_stream_map(stream, wanted.key) : NULL;
    bool coarse = kz_aggregate_grid(aggregate, world) != &world->grid;
    size_t cells = values ? kz_grid_cells(&world->grid) : 0;
#pragma omp parallel for schedule(static) if (cells > KZ_PARALLEL_CELLS)
    for (size_t i = 0; i < cells; i++)
        map[i] = values[coarse ? kz_count_at(world->coarse->of_cell, i) : i];
    kz_layer_stream_close(stream);
    return ok;
}
