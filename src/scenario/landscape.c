#include "scenario/landscape.h"

#include "base/vectorised.h"
#include "scenario/layer_stream.h"
#include "scenario/quantity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RUN = 1024, PARALLEL_CELLS = 1 << 17 };

typedef struct {
    const float *values;
    int slice;
    kz_layer_stream *stream; /* NULL if the layer never changes */
} current_layer;

struct kz_landscape {
    const kz_scenario *scenario;
    const kz_world *world;
    int month;
    current_layer layers[];
};

kz_landscape *kz_landscape_open(const kz_scenario *scenario, const kz_world *world,
                                kz_error *error) {
    kz_landscape *landscape = kz_allocate(
        1, sizeof *landscape + (size_t)world->layer_count * sizeof(current_layer), error);
    if (!landscape)
        return NULL;
    landscape->scenario = scenario;
    landscape->world = world;
    bool ok = true;
    for (int i = 0; ok && i < world->layer_count; i++) {
        landscape->layers[i].values = world->layers[i].values;
        if (world->layers[i].timeline) {
            landscape->layers[i].stream = kz_layer_stream_open(scenario, world, i, error);
            ok = landscape->layers[i].stream != NULL;
        }
    }
    if (ok && kz_landscape_seek(landscape, 0, error))
        return landscape;
    kz_landscape_close(landscape);
    return NULL;
}

void kz_landscape_close(kz_landscape *landscape) {
    for (int i = 0; landscape && i < landscape->world->layer_count; i++)
        kz_layer_stream_close(landscape->layers[i].stream);
    free(landscape);
}

bool kz_landscape_seek(kz_landscape *landscape, int step, kz_error *error) {
    const kz_calendar *calendar = &landscape->scenario->calendar;
    landscape->month =
        calendar->given ? kz_civil_of(kz_first_day(calendar, step > 0 ? step : 1)).month : 1;
    for (int i = 0; i < landscape->world->layer_count; i++) {
        current_layer *layer = &landscape->layers[i];
        if (!layer->stream)
            continue;
        layer->values = kz_layer_stream_seek(layer->stream, step, &layer->slice, error);
        if (!layer->values) {
            kz_error_prefix(error, "%s", landscape->scenario->layers[i].source);
            return false;
        }
    }
    return true;
}

const float *kz_landscape_layer(const kz_landscape *landscape, int layer) {
    return landscape->layers[layer].values;
}

static bool is_default_sites(const kz_landscape *landscape, const kz_quantity *quantity) {
    return quantity == &landscape->scenario->population.sites && !quantity->given;
}

static bool is_permeability(const kz_scenario *scenario, const kz_quantity *quantity) {
    for (int stage = -1; stage < scenario->population.stage_count; stage++) {
        const kz_kernels *list =
            stage < 0 ? &scenario->dispersal : &scenario->population.stages[stage].movement;
        for (int i = 0; i < list->count; i++)
            if (quantity == &list->entries[i].permeability)
                return true;
    }
    return false;
}

static kz_product product_of(const kz_landscape *landscape, const kz_quantity *quantity) {
    const kz_population *population = &landscape->scenario->population;
    const kz_grid *grid = &landscape->world->grid;
    kz_product product = kz_quantity_in_month(quantity, landscape->month);
    if (quantity == &population->capacity && population->capacity_per_ha)
        product.number *= kz_grid_cell_width(grid) * kz_grid_cell_height(grid) / 1e4;
    product.outside_too = is_permeability(landscape->scenario, quantity);
    return product;
}

/* One round of SplitMix64. */
static uint64_t mix(uint64_t hash, double number) {
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    hash = (hash ^ bits) + 0x9E3779B97F4A7C15U;
    hash = (hash ^ hash >> 30) * 0xBF58476D1CE4E5B9U;
    hash = (hash ^ hash >> 27) * 0x94D049BB133111EBU;
    return hash ^ hash >> 31;
}

static kz_reading reading_of(const kz_landscape *landscape, const kz_product *product) {
    kz_reading reading = {product->number, product->term_count > 0, 0};
    for (int i = 0; i < product->term_count; i++) {
        const kz_factor *term = &product->terms[i];
        const double parts[] = {term->layer, landscape->layers[term->layer].slice, term->number,
                                term->rescaling, term->periods};
        for (size_t part = 0; part < sizeof parts / sizeof *parts; part++)
            reading.edition = mix(reading.edition, parts[part]);
    }
    return reading;
}

static uint32_t whole(double capacity) {
    capacity = capacity < UINT32_MAX ? capacity : UINT32_MAX;
    return (uint32_t)(capacity > 0 ? capacity + 0.5 : 0);
}

kz_reading kz_landscape_capacity(const kz_landscape *landscape) {
    kz_product product = product_of(landscape, &landscape->scenario->population.capacity);
    kz_reading reading = reading_of(landscape, &product);
    if (!reading.has_map)
        return (kz_reading){whole(reading.number), false, 0};
    return (kz_reading){1, true, mix(reading.edition, reading.number)};
}

kz_reading kz_landscape_read(const kz_landscape *landscape, const kz_quantity *quantity) {
    if (is_default_sites(landscape, quantity))
        return kz_landscape_capacity(landscape);
    kz_product product = product_of(landscape, quantity);
    return reading_of(landscape, &product);
}

/* A power is slow, and in a coarse layer most cells repeat their neighbour. */
static void rescale(const kz_factor *term, const float *layer, size_t count, double *values) {
    double factor = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || layer[i] != layer[i - 1])
            factor = kz_factor_value(term, layer[i]);
        values[i] *= factor;
    }
}

KZ_VECTORISED
static void evaluate(const kz_landscape *landscape, const kz_product *product, size_t first,
                     size_t count, double *restrict values) {
    for (size_t i = 0; i < count; i++)
        values[i] = product->number;
    for (int t = 0; t < product->term_count; t++) {
        const kz_factor *term = &product->terms[t];
        const float *layer = landscape->layers[term->layer].values + first;
        if (term->rescaling == KZ_AS_GIVEN)
            for (size_t i = 0; i < count; i++)
                values[i] *= layer[i];
        else
            rescale(term, layer, count, values);
    }
    for (size_t i = 0; i < count; i++)
        values[i] = isnan(values[i]) ? 0 : values[i];
    const uint8_t *inside = product->outside_too ? NULL : landscape->world->inside;
    if (inside)
        for (size_t i = 0; i < count; i++)
            values[i] = inside[first + i] ? values[i] : 0;
}

void kz_landscape_values(const kz_landscape *landscape, const kz_quantity *quantity,
                         size_t first_cell, size_t count, double *values) {
    kz_product product = product_of(landscape, quantity);
    evaluate(landscape, &product, first_cell, count, values);
}

KZ_VECTORISED
static void keep_counts(const double *run, size_t count, uint32_t *counts) {
    for (size_t i = 0; i < count; i++)
        counts[i] = whole(run[i]);
}

KZ_VECTORISED
static void keep_values(const double *run, size_t count, bool rounded, float *map) {
    for (size_t i = 0; i < count; i++)
        map[i] = rounded ? (float)whole(run[i]) : (float)run[i];
}

/* Fills whichever of `map` and `counts` is given. */
static void fill_rows(const kz_landscape *landscape, const kz_product *product, bool rounded,
                      int first_row, int rows, float *map, uint32_t *counts) {
    size_t cols = (size_t)landscape->world->grid.cols;
    size_t cells = (size_t)rows * cols;
#pragma omp parallel for schedule(static) if (cells > PARALLEL_CELLS)
    for (size_t done = 0; done < cells; done += RUN) {
        double run[RUN];
        size_t count = cells - done < RUN ? cells - done : RUN;
        evaluate(landscape, product, (size_t)first_row * cols + done, count, run);
        if (counts)
            keep_counts(run, count, counts + done);
        if (map)
            keep_values(run, count, rounded, map + done);
    }
}

void kz_landscape_map(const kz_landscape *landscape, const kz_quantity *quantity, int first_row,
                      int rows, float *map) {
    bool capacity = is_default_sites(landscape, quantity);
    kz_product product =
        product_of(landscape, capacity ? &landscape->scenario->population.capacity : quantity);
    if (!capacity || product.term_count == 0)
        product.number = 1;
    fill_rows(landscape, &product, capacity, first_row, rows, map, NULL);
}

void kz_landscape_capacity_map(const kz_landscape *landscape, int first_row, int rows,
                               uint32_t *map) {
    kz_product product = product_of(landscape, &landscape->scenario->population.capacity);
    fill_rows(landscape, &product, true, first_row, rows, NULL, map);
}
