#include "engine/ecology/lifetime_offspring.h"

#include "world/yearly_offspring.h"

#include <stdlib.h>

struct kz_lifetime_offspring {
    kz_yearly_offspring *years;
    kz_yearly_offspring *original; /* in a study's trial, those of the scenario as written */
    const kz_shape *shape;
    const void *map; /* of `version`; NULL at first */
    uint64_t version;
    void *own; /* for maps that are not shared */
};

size_t kz_lifetime_offspring_bytes(const kz_population *population, const kz_shape *shape) {
    return kz_is_crowded_by_year(population) && kz_offspring_have_map(population)
               ? kz_padded_cells(shape) * sizeof(float)
               : 0;
}

typedef struct {
    const float *values;
    size_t cols;
} host_map;

static void copy_rows(const void *source, int first_row, int rows, void *cells) {
    const host_map *map = source;
    memcpy(cells, map->values + first_row * map->cols, rows * map->cols * sizeof(float));
}

static bool send_map(const void *source, kz_backend *backend, void *memory, kz_error *error) {
    const struct kz_lifetime_offspring *self = source;
    float *values = kz_offspring_map(self->years, error);
    bool ok = values && kz_upload_map(backend, self->shape, (kz_plane){memory, KZ_FLOAT32}, 0,
                                      copy_rows, &(host_map){values, self->shape->cols}, error);
    free(values);
    return ok;
}

/* Shared maps are kept for good. That is of use only if the steps are run again, and the map does
 * not follow from a trial's own values. */
static bool is_to_share(const kz_run *run, uint64_t version) {
    struct kz_lifetime_offspring *self = run->lifetime_offspring;
    const kz_scenario *written = run->world->scenario;
    if (run->world->of_one_trial || !run->world->cache)
        return false;
    if (run->scenario == written)
        return true;
    kz_error ignored;
    const kz_population *population = kz_population_at(written, run->population->index);
    if (!self->original && population)
        self->original = kz_offspring_open(written, population, run->world, &ignored);
    if (self->original)
        kz_offspring_draw_years(self->original, run->replicate);
    kz_quantity_in_step original;
    return self->original && kz_offspring_seek(self->original, run->step, &original, &ignored) &&
           original.map_version == version;
}

static bool take_map(kz_run *run, uint64_t version, kz_error *error) {
    struct kz_lifetime_offspring *self = run->lifetime_offspring;
    kz_shared_request request = {kz_shared_key("lifetime offspring") ^ version,
                                 kz_lifetime_offspring_bytes(run->population, self->shape),
                                 .optional = true, send_map, self};
    self->version = version;
    self->map = NULL;
    if (is_to_share(run, version) &&
        !kz_shared_map(run->quantities->shared, &request, &self->map, error))
        return false;
    if (!self->map &&
        (self->own || (self->own = kz_arena_allocate(&run->arena, request.bytes, error))) &&
        send_map(self, run->backend, self->own, error))
        self->map = self->own;
    return self->map;
}

bool kz_lifetime_offspring_now(kz_run *run, kz_field *offspring, kz_error *error) {
    if (!run->lifetime_offspring &&
        !(run->lifetime_offspring = kz_allocate(1, sizeof *run->lifetime_offspring, error)))
        return false;
    struct kz_lifetime_offspring *self = run->lifetime_offspring;
    self->shape = &run->state.shape;
    kz_quantity_in_step now;
    if (!self->years &&
        !(self->years = kz_offspring_open(run->scenario, run->population, run->world, error)))
        return false;
    kz_offspring_draw_years(self->years, run->replicate);
    if (!kz_offspring_seek(self->years, run->step, &now, error) ||
        (now.has_map && (!self->map || self->version != now.map_version) &&
         !take_map(run, now.map_version, error)))
        return false;
    *offspring = kz_field_of(now.number, now.has_map ? self->map : NULL);
    return true;
}

void kz_lifetime_offspring_close(kz_run *run) {
    if (!run->lifetime_offspring)
        return;
    kz_offspring_close(run->lifetime_offspring->years);
    kz_offspring_close(run->lifetime_offspring->original);
    free(run->lifetime_offspring);
    run->lifetime_offspring = NULL;
}
