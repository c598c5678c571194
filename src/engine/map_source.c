#include "engine/map_source.h"

#include "engine/arena.h"
#include "world/layers/coarse_cells.h"

#include <math.h>
#include <stdlib.h>

/* Each layer that never changes stays on the back end, so a table of many months' does not. */
enum { MOST_FINE_LAYERS = 3 };

typedef struct {
    int coarse, fine;
    size_t fine_bytes; /* of a cell */
} layer_counts;

static size_t term_bytes(const kz_factor *term) {
    return term->rescaling == KZ_AS_GIVEN ? sizeof(float) : sizeof(double);
}

static layer_counts count_layers(const kz_quantity *quantity, const kz_world *world) {
    layer_counts counts = {0};
    for (const kz_factor *factor = quantity->factors;
         factor < quantity->factors + quantity->factor_count; factor++) {
        if (factor->layer == KZ_NO_LAYER)
            continue;
        bool coarse = kz_layer_is_coarse(&world->layers[factor->layer]);
        counts.coarse += coarse;
        counts.fine += !coarse;
        counts.fine_bytes += coarse ? 0 : term_bytes(factor);
    }
    return counts;
}

/* The last entry is that of the padding. */
static size_t table_length(const kz_world *world) {
    return world->coarse->count + 1;
}

typedef struct {
    const kz_world *world;
    const kz_shape *shape;
    size_t bytes;
} estimate;

static bool add_bytes(void *self, kz_use use) {
    estimate *sum = self;
    layer_counts counts = count_layers(use.quantity, sum->world);
    if (counts.coarse && counts.fine <= MOST_FINE_LAYERS)
        sum->bytes += counts.fine_bytes * kz_padded_cells(sum->shape) +
                      counts.coarse * table_length(sum->world) * sizeof(double) +
                      (size_t)kz_tile_count(sum->shape);
    return true;
}

size_t kz_expansions_bytes(const kz_scenario *scenario, const kz_world *world,
                           const kz_shape *shape) {
    if (!world || !world->coarse)
        return 0;
    estimate sum = {world, shape,
                    kz_padded_cells(shape) * kz_type_size(world->coarse->of_cell.type)};
    kz_each_use(scenario, add_bytes, &sum);
    return sum.bytes;
}

static uint64_t key_of(uint64_t map_version, kz_type type, bool zero_outside) {
    return kz_hash_number(kz_hash_number(map_version, type), zero_outside) | 1;
}

uint64_t kz_map_key(const kz_map_source *from) {
    kz_quantity_in_step reading = from->type == KZ_FLOAT32
                                      ? kz_landscape_read(from->landscape, from->quantity)
                                      : kz_landscape_capacity(from->landscape, from->quantity);
    return key_of(reading.map_version, from->type,
                  kz_landscape_is_zero_outside(from->landscape, from->quantity));
}

static void fill_rows(const void *source, int first_row, int rows, void *cells) {
    const kz_map_source *from = source;
    if (from->type == KZ_FLOAT32)
        kz_landscape_map(from->landscape, from->quantity, first_row, rows, cells);
    else
        kz_landscape_capacity_map(from->landscape, from->quantity, first_row, rows, cells);
}

bool kz_send_map(const kz_map_source *from, kz_backend *backend, void *cells, kz_error *error) {
    return kz_upload_map(backend, from->shape, (kz_plane){cells, from->type}, 0, fill_rows, from,
                         error);
}

size_t kz_table_bytes(const kz_map_source *from) {
    const kz_world *world = from->world;
    kz_step_product step = kz_landscape_terms(from->landscape, from->quantity, NULL);
    if (!step.coarse_terms || count_layers(from->quantity, world).fine > MOST_FINE_LAYERS)
        return 0;
    if (kz_landscape_is_coarse(from->landscape, from->quantity))
        return table_length(world) * sizeof(uint32_t);
    for (int i = 0; i < step.product.term_count; i++)
        if (i == KZ_EXPANSION_TERMS || (step.keys[i] && !(step.coarse_terms >> i & 1)))
            return 0;
    return __builtin_popcountll(step.coarse_terms) * table_length(world) * sizeof(double);
}

static double term_value(const kz_factor *term, float value) {
    return term->rescaling == KZ_AS_GIVEN ? value : kz_factor_value(term, value);
}

/* NaN makes the product 0, whatever the other terms. */
static void fill_term_tables(const kz_map_source *from, double *table) {
    const kz_coarse_cells *coarse = from->world->coarse;
    const float *maps[KZ_MAX_FACTORS];
    kz_step_product step = kz_landscape_terms(from->landscape, from->quantity, maps);
    bool zero_outside = kz_landscape_is_zero_outside(from->landscape, from->quantity);
    for (int term = 0; term < step.product.term_count; term++) {
        if (!(step.coarse_terms >> term & 1))
            continue;
        for (size_t i = 0; i < coarse->count; i++)
            *table++ = zero_outside && !coarse->inside[i]
                           ? NAN
                           : term_value(&step.product.terms[term], maps[term][i]);
        *table++ = NAN;
    }
}

static bool send_tables(const void *source, kz_backend *backend, void *tables, kz_error *error) {
    const kz_map_source *from = source;
    size_t bytes = from->table_bytes;
    void *on_host = kz_allocate(bytes, 1, error);
    if (!on_host)
        return false;
    if (kz_landscape_is_coarse(from->landscape, from->quantity))
        kz_landscape_coarse_map(from->landscape, from->quantity, on_host);
    else
        fill_term_tables(from, on_host);
    backend->upload(backend, tables, bytes, on_host, bytes, bytes, 1);
    free(on_host);
    return kz_backend_is_sound(backend, error);
}

static void fill_coarse_cells(const void *source, int first_row, int rows, void *cells) {
    const kz_world *world = source;
    kz_plane of_cell = world->coarse->of_cell;
    size_t first = (size_t)first_row * world->grid.cols;
    for (size_t i = 0, count = (size_t)rows * world->grid.cols; i < count; i++)
        ((uint32_t *)cells)[i] = kz_count_at(of_cell, first + i);
}

static bool send_coarse_cells(const void *source, kz_backend *backend, void *memory,
                              kz_error *error) {
    const kz_map_source *from = source;
    const kz_coarse_cells *coarse = from->world->coarse;
    return kz_upload_map(backend, from->shape, (kz_plane){memory, coarse->of_cell.type},
                         (uint32_t)coarse->count, fill_coarse_cells, from->world, error);
}

typedef struct {
    const kz_map_source *of;
    const kz_factor *term;
    const uint8_t *inside; /* NULL if it keeps its values outside */
} fine_term;

/* As given, it is the very map of a quantity that has this layer alone. */
static void fill_fine_term(const void *source, int first_row, int rows, void *cells) {
    const fine_term *fine = source;
    const kz_world *world = fine->of->world;
    size_t first = (size_t)first_row * world->grid.cols;
    size_t count = (size_t)rows * world->grid.cols;
    const float *values = world->layers[fine->term->layer].values + first;
    if (fine->term->rescaling != KZ_AS_GIVEN) {
        for (size_t i = 0; i < count; i++)
            ((double *)cells)[i] = kz_factor_value(fine->term, values[i]);
        return;
    }
    for (size_t i = 0; i < count; i++)
        ((float *)cells)[i] =
            isnan(values[i]) || (fine->inside && !fine->inside[first + i]) ? 0 : values[i];
}

static bool send_fine_term(const void *source, kz_backend *backend, void *memory, kz_error *error) {
    const fine_term *fine = source;
    /* A double goes as two cells. */
    int words = (int)(term_bytes(fine->term) / sizeof(uint32_t));
    kz_shape shape = *fine->of->shape;
    shape.cols *= words;
    shape.pitch *= words;
    return kz_upload_map(backend, &shape, (kz_plane){memory, KZ_FLOAT32}, 0, fill_fine_term, fine,
                         error);
}

static bool find_fine_term(const kz_map_source *from, const kz_factor *term, bool zero_outside,
                           kz_expansion_term *found, kz_error *error) {
    bool as_given = term->rescaling == KZ_AS_GIVEN;
    uint64_t version =
        kz_map_version(&(kz_step_product){.product = {.terms = {*term}, .term_count = 1}});
    kz_shared_request request = {
        as_given ? key_of(version, KZ_FLOAT32, zero_outside)
                 : version ^ kz_shared_key("precise term"),
        kz_padded_cells(from->shape) * term_bytes(term), false, send_fine_term,
        &(fine_term){from, term, zero_outside ? from->world->inside : NULL}};
    const void *map = NULL;
    bool ok = kz_shared_map(from->shared, &request, &map, error);
    *found = as_given ? (kz_expansion_term){.map = map} : (kz_expansion_term){.precise_map = map};
    return ok;
}

static bool find_expansion(const kz_map_source *from, const void *tables, void *cells,
                           kz_expansion *pass, kz_error *error) {
    kz_type type = from->world->coarse->of_cell.type;
    kz_shared_request request = {kz_shared_key("coarse cells"),
                                 kz_padded_cells(from->shape) * kz_type_size(type), false,
                                 send_coarse_cells, from};
    const void *coarse = NULL;
    if (!kz_shared_map(from->shared, &request, &coarse, error))
        return false;
    *pass =
        (kz_expansion){*from->shape, {cells, from->type}, {(void *)coarse, type}, .words = tables};
    if (kz_landscape_is_coarse(from->landscape, from->quantity))
        return true;
    kz_step_product step = kz_landscape_terms(from->landscape, from->quantity, NULL);
    bool zero_outside = kz_landscape_is_zero_outside(from->landscape, from->quantity);
    pass->number = from->type == KZ_FLOAT32 ? 1 : step.product.number;
    pass->term_count = step.product.term_count;
    const double *table = tables;
    for (int i = 0; i < pass->term_count; i++)
        if (step.coarse_terms >> i & 1) {
            pass->terms[i].table = table;
            table += table_length(from->world);
        } else if (!find_fine_term(from, &step.product.terms[i], zero_outside, &pass->terms[i],
                                   error)) {
            return false;
        }
    return true;
}

bool kz_send_expansion(const kz_map_source *from, kz_backend *backend, void *tables, void *cells,
                       kz_expansion *pass, kz_error *error) {
    return send_tables(from, backend, tables, error) &&
           find_expansion(from, tables, cells, pass, error);
}

static bool make_shared(const void *source, kz_backend *backend, void *cells, kz_error *error) {
    const kz_map_source *from = source;
    if (!from->table_bytes)
        return kz_send_map(from, backend, cells, error);
    kz_shared_request request = {kz_map_key(from) ^ kz_shared_key("tables"), from->table_bytes,
                                 false, send_tables, from};
    const void *tables = NULL;
    kz_expansion pass;
    if (!kz_shared_map(from->shared, &request, &tables, error) ||
        !find_expansion(from, tables, cells, &pass, error))
        return false;
    backend->expand(backend, &pass);
    return true;
}

bool kz_share_map(const kz_map_source *from, bool optional, const void **cells, kz_error *error) {
    kz_shared_request request = {kz_map_key(from),
                                 kz_padded_cells(from->shape) * kz_type_size(from->type), optional,
                                 make_shared, from};
    return kz_shared_map(from->shared, &request, cells, error);
}
