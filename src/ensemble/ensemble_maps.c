#include "ensemble/ensemble_maps.h"

#include "result/ensemble.h"

#include <stdio.h>

typedef struct {
    kz_result_map map;
    kz_ensemble_statistic statistic;
    int percent; /* of a quantile of arrival */
} ensemble_map;

#define TIMED(name, description, statistic)                                                        \
    { {name, description, KZ_FLOAT32, true}, statistic, 0 }
#define QUANTILE(name, percent)                                                                    \
    { {name, "", KZ_FLOAT32, false}, KZ_ENSEMBLE_ARRIVAL_QUANTILE, percent }

static const ensemble_map maps[] = {
    TIMED("probability", "share of replicates with the cell occupied", KZ_ENSEMBLE_PROBABILITY),
    TIMED("abundance_mean", "mean abundance over replicates", KZ_ENSEMBLE_MEAN),
    TIMED("abundance_variance", "variance of abundance over replicates", KZ_ENSEMBLE_VARIANCE),
    {{"arrival_mean", "mean step of arrival, or -1 if no replicate arrives", KZ_FLOAT32, false},
     KZ_ENSEMBLE_ARRIVAL_MEAN,
     0},
    QUANTILE("arrival_q05", 5),
    QUANTILE("arrival_median", 50),
    QUANTILE("arrival_q95", 95),
};

static bool read_strip(void *source, int first_row, int rows, void *cells, kz_error *error) {
    return kz_ensemble_read_map(source, first_row, rows, cells, error);
}

bool kz_write_ensemble_maps(kz_writer *writer, kz_ensemble *ensemble, const kz_scenario *scenario,
                            int replicates, kz_error *error) {
    for (size_t i = 0; i < sizeof maps / sizeof *maps; i++) {
        kz_result_map map = maps[i].map;
        int percent = maps[i].percent;
        if (percent)
            snprintf(map.description, sizeof map.description, "step by which %d%s", percent,
                     kz_ensemble_tally(ensemble)->every ? KZ_ROUNDED_ARRIVAL : KZ_EXACT_ARRIVAL);
        int rank = (int)(((int64_t)replicates * percent + 99) / 100);
        int count = map.timed ? kz_snapshot_count(scenario) : 1;
        for (int snapshot = 0; snapshot < count; snapshot++) {
            kz_ensemble_make_map(ensemble, maps[i].statistic, snapshot, rank, replicates);
            if (!kz_writer_map_of(writer, &map, snapshot, read_strip, ensemble, error))
                return false;
        }
    }
    return true;
}
