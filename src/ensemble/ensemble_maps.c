#include "ensemble/ensemble_maps.h"

#include "engine/arrival_tally.h"
#include "result/ensemble.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct strip strip;

typedef struct {
    kz_result_map map;
    bool (*fill)(const strip *, kz_error *);
    int percent; /* of a quantile of arrival; 0 for its mean */
} ensemble_map;

/* The rows that the writer is asking for. */
struct strip {
    const kz_ensemble *ensemble;
    const kz_world *world;
    uint64_t replicates;
    const ensemble_map *map;
    int snapshot, first_row, rows;
    size_t cells;
    uint64_t *sums[3]; /* room to work in, zeroed */
    float *values;
};

static bool read_sums(const strip *self, kz_counter_kind kind, int snapshot, uint64_t *sums,
                      kz_error *error) {
    return kz_ensemble_read(self->ensemble, kind, snapshot, self->first_row, self->rows, sums,
                            error);
}

static bool fill_mean_of(const strip *self, kz_counter_kind kind, kz_error *error) {
    if (!read_sums(self, kind, self->snapshot, self->sums[0], error))
        return false;
    for (size_t i = 0; i < self->cells; i++)
        self->values[i] = (float)((double)self->sums[0][i] / (double)self->replicates);
    return true;
}

static bool fill_probability(const strip *self, kz_error *error) {
    return fill_mean_of(self, KZ_COUNT_OCCUPIED, error);
}

static bool fill_mean(const strip *self, kz_error *error) {
    return fill_mean_of(self, KZ_COUNT_ABUNDANCE, error);
}

static bool fill_variance(const strip *self, kz_error *error) {
    uint64_t *totals = self->sums[0];
    uint64_t *low = self->sums[1];
    uint64_t *high = self->sums[2];
    if (!read_sums(self, KZ_COUNT_ABUNDANCE, self->snapshot, totals, error) ||
        !read_sums(self, KZ_COUNT_SQUARES, self->snapshot, low, error) ||
        !read_sums(self, KZ_COUNT_SQUARES_HIGH, self->snapshot, high, error))
        return false;
    double pairs = (double)self->replicates * (double)self->replicates;
    for (size_t i = 0; i < self->cells; i++) {
        kz_uint128 squares = low[i] + ((kz_uint128)high[i] << 32);
        kz_uint128 spread = squares * self->replicates - (kz_uint128)totals[i] * totals[i];
        self->values[i] = spread ? (float)((double)spread / pairs) : 0;
    }
    return true;
}

static bool fill_arrival_mean(const strip *self, kz_error *error) {
    uint64_t *arrived = self->sums[0];
    uint64_t *sums = self->sums[1];
    if (!kz_ensemble_read_found(self->ensemble, self->first_row, self->rows, arrived, error) ||
        !read_sums(self, KZ_COUNT_ARRIVAL_STEPS, 0, sums, error))
        return false;
    for (size_t i = 0; i < self->cells; i++)
        self->values[i] = arrived[i] ? (float)((double)sums[i] / (double)arrived[i]) : -1;
    return true;
}

static bool fill_arrival_quantile(const strip *self, kz_error *error) {
    const kz_arrival_tally *tally = kz_ensemble_tally(self->ensemble);
    uint64_t *bins = self->sums[0];
    if (!kz_ensemble_read_found(self->ensemble, self->first_row, self->rows, bins, error))
        return false;
    for (size_t i = 0; i < self->cells; i++)
        self->values[i] =
            (int)bins[i] < tally->bins ? (float)kz_arrival_step(tally, (int)bins[i]) : -1;
    return true;
}

#define TIMED(name, description, fill)                                                             \
    { {name, description, KZ_FLOAT32, true}, fill, 0 }
#define QUANTILE(name, percent)                                                                    \
    { {name, "", KZ_FLOAT32, false}, fill_arrival_quantile, percent }

static const ensemble_map maps[] = {
    TIMED("probability", "share of replicates with the cell occupied", fill_probability),
    TIMED("abundance_mean", "mean abundance over replicates", fill_mean),
    TIMED("abundance_variance", "variance of abundance over replicates", fill_variance),
    {{"arrival_mean", "mean step of arrival, or -1 if no replicate arrives", KZ_FLOAT32, false},
     fill_arrival_mean,
     0},
    QUANTILE("arrival_q05", 5),
    QUANTILE("arrival_median", 50),
    QUANTILE("arrival_q95", 95),
};

static bool read_strip(void *source, int first_row, int rows, void *cells, kz_error *error) {
    strip *self = source;
    size_t cols = (size_t)self->world->grid.cols;
    self->first_row = first_row;
    self->rows = rows;
    self->cells = (size_t)rows * cols;
    self->values = cells;
    uint64_t *room = kz_allocate(3 * self->cells, sizeof *room, error);
    if (!room)
        return false;
    for (size_t i = 0; i < 3; i++)
        self->sums[i] = room + i * self->cells;
    bool ok = self->map->fill(self, error);
    free(room);
    const uint8_t *inside = self->world->inside;
    for (size_t i = 0; inside && i < self->cells; i++)
        if (!inside[(size_t)first_row * cols + i])
            self->values[i] = NAN;
    return ok;
}

bool kz_write_ensemble_maps(kz_writer *writer, const kz_ensemble *ensemble,
                            const kz_scenario *scenario, const kz_world *world, int replicates,
                            kz_error *error) {
    strip source = {ensemble, world, .replicates = (uint64_t)replicates};
    for (size_t i = 0; i < sizeof maps / sizeof *maps; i++) {
        source.map = &maps[i];
        kz_result_map map = maps[i].map;
        int percent = maps[i].percent;
        if (percent)
            snprintf(map.description, sizeof map.description, "step by which %d%s", percent,
                     kz_ensemble_tally(ensemble)->every ? KZ_ROUNDED_ARRIVAL : KZ_EXACT_ARRIVAL);
        if (!map.timed)
            kz_ensemble_search_arrivals(ensemble,
                                        (int)(((int64_t)replicates * percent + 99) / 100));
        int count = map.timed ? kz_snapshot_count(scenario) : 1;
        for (source.snapshot = 0; source.snapshot < count; source.snapshot++)
            if (!kz_writer_map_of(writer, &map, source.snapshot, read_strip, &source, error))
                return false;
    }
    return true;
}
