#include "engine/dispersal/attraction.h"

#include "kernels/model/cell_pass.h"
#include "scenario/quantity.h"

#include <stdlib.h>

static size_t map_bytes(const kz_shape *shape) {
    return kz_padded_cells(shape) * sizeof(float);
}

size_t kz_attraction_bytes(const kz_quantity *quantity, const kz_shape *shape, bool has_stencil) {
    bool may_be_even = !kz_has_layer(quantity) || kz_months_to_compare(quantity) > 1;
    return (may_be_even ? map_bytes(shape) : 0) +
           (has_stencil ? 2 * map_bytes(shape) + (size_t)kz_tile_count(shape) : 0);
}

bool kz_attraction_open(kz_attraction *attraction, const kz_jump_kernel *jump, bool has_stencil,
                        const kz_shape *shape, kz_arena *arena, kz_error *error) {
    *attraction = (kz_attraction){.top_level = kz_whole_map(jump).level,
                                  .has_envelope = kz_has_fixed_envelope(jump, KZ_WHOLE_KERNEL)};
    if (!has_stencil)
        return true;
    size_t tiles = (size_t)kz_tile_count(shape);
    uint8_t *flags = kz_allocate(tiles, 1, error);
    if (!flags)
        return false;
    memset(flags, 1, tiles);
    attraction->all_tiles = kz_arena_upload(arena, flags, tiles, error);
    free(flags);
    return attraction->all_tiles &&
           (attraction->scales = kz_arena_allocate(arena, map_bytes(shape), error)) &&
           (attraction->jumping = kz_arena_allocate(arena, map_bytes(shape), error));
}

static void fill_inside(const void *source, int first_row, int rows, void *cells) {
    const kz_world *world = source;
    size_t first = (size_t)first_row * world->grid.cols;
    for (size_t i = 0; i < (size_t)rows * world->grid.cols; i++)
        ((float *)cells)[i] = !world->inside || world->inside[first + i] ? 1.0F : 0.0F;
}

static bool make_even_map(const void *source, kz_backend *backend, void *cells, kz_error *error) {
    const kz_quantity_maps *quantities = source;
    return kz_upload_map(backend, &quantities->shape, (kz_plane){cells, KZ_FLOAT32}, 0, fill_inside,
                         quantities->world, error);
}

/* Outside cells attract nobody, also where the attraction is one number. */
static bool take_even_map(kz_field *field, kz_quantity_maps *quantities, kz_error *error) {
    const void *cells = NULL;
    kz_shared_request request = {kz_shared_key("even attraction"), map_bytes(&quantities->shape),
                                 false, make_even_map, quantities};
    bool ok = kz_shared_map(quantities->shared, &request, &cells, error);
    field->map = cells;
    return ok;
}

static void run_on_level(kz_backend *backend, kz_cell_pass *pass, kz_pass_kind kind, int level) {
    const kz_shape *shape = &pass->population.shape;
    pass->kind = kind;
    pass->extent = kz_shape_of(kz_squares_along(shape->rows, level),
                               kz_squares_along(shape->cols, level), false);
    pass->with.attraction.level = level;
    backend->each_cell(backend, pass);
}

static void sum(const kz_attraction *attraction, const kz_jump_kernel *jump, kz_shape shape,
                kz_backend *backend) {
    kz_cell_pass pass = {.population.shape = shape,
                         .with.attraction = {*jump, 0, attraction->scales, attraction->jumping}};
    backend->clear(backend, (double *)kz_places_table(jump) + KZ_MOST_ATTRACTION_BITS,
                   sizeof(double));
    for (int level = 1; level <= attraction->top_level; level++)
        run_on_level(backend, &pass, KZ_PASS_SUM_SQUARES, level);
    for (int level = attraction->top_level; attraction->has_envelope && level >= KZ_FINEST_LIST;
         level--)
        run_on_level(backend, &pass, KZ_PASS_WEIGH_SQUARES, level);
    if (!attraction->scales)
        return;
    backend->update(backend, &(kz_update){.rule = KZ_UPDATE_PRESSURE,
                                          .shape = shape,
                                          .stencil = attraction->reversed,
                                          .parents.output = jump->attraction.map,
                                          .pressure = attraction->scales,
                                          .live_before = attraction->all_tiles,
                                          .live_after = attraction->all_tiles});
    run_on_level(backend, &pass, KZ_PASS_NORMALISE, 0);
}

bool kz_attraction_follow(kz_attraction *attraction, const kz_quantity *quantity,
                          kz_jump_kernel *jump, kz_quantity_maps *quantities, kz_error *error) {
    jump->attraction = kz_field_now(quantities, quantity);
    jump->scales = attraction->scales;
    if (!kz_quantity_maps_are_sound(quantities, error))
        return false;
    if (!(jump->attraction.number > 0))
        return true;
    if (!jump->attraction.map && !take_even_map(&jump->attraction, quantities, error))
        return false;
    kz_quantity_in_step reading = kz_reading_now(quantities, quantity);
    if (!attraction->summed || attraction->map_version != reading.map_version)
        sum(attraction, jump, quantities->shape, quantities->arena->backend);
    attraction->summed = true;
    attraction->map_version = reading.map_version;
    return true;
}
