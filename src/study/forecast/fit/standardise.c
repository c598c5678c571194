#include "study/forecast/fit/standardise.h"

#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

#define MOST_SKEWNESS 1.5

/* One wild cell must not decide a coefficient, nor overflow a rate. */
#define MOST_DEVIATIONS 8.0

typedef struct {
    double mean, sd, skewness, least;
} moments;

static moments moments_of(float *const *maps, int map_count, size_t cells) {
    double count = 0;
    moments m = {.least = INFINITY};
    for (int i = 0; i < map_count; i++)
        for (size_t cell = 0; cell < cells; cell++)
            if (!isnan(maps[i][cell])) {
                m.mean += (maps[i][cell] - m.mean) / ++count;
                m.least = fmin(m.least, maps[i][cell]);
            }
    for (int i = 0; i < map_count; i++)
        for (size_t cell = 0; cell < cells; cell++) {
            double offset = isnan(maps[i][cell]) ? 0 : maps[i][cell] - m.mean;
            m.sd += offset * offset / count;
            m.skewness += offset * offset * offset / count;
        }
    m.sd = sqrt(m.sd);
    m.skewness = m.sd > 0 ? m.skewness / pow(m.sd, 3) : 0;
    return m;
}

/* log(1 + x / c), where c is half the median of the values above 0. */
static bool take_logarithms(float *const *maps, int map_count, size_t cells, kz_error *error) {
    double *positive = kz_allocate(cells * map_count, sizeof *positive, error);
    if (!positive)
        return false;
    size_t count = 0;
    for (int i = 0; i < map_count; i++)
        for (size_t cell = 0; cell < cells; cell++)
            if (maps[i][cell] > 0)
                positive[count++] = maps[i][cell];
    double unit = kz_summarise(positive, count).median / 2;
    free(positive);
    for (int i = 0; i < map_count; i++)
        for (size_t cell = 0; cell < cells; cell++)
            maps[i][cell] = (float)log1p(maps[i][cell] / unit);
    return true;
}

bool kz_standardise(float *const *maps, int map_count, size_t cells, kz_error *error) {
    moments m = moments_of(maps, map_count, cells);
    if (m.least >= 0 && m.skewness > MOST_SKEWNESS) {
        if (!take_logarithms(maps, map_count, cells, error))
            return false;
        m = moments_of(maps, map_count, cells);
    }
    /* Resampling leaves rounding errors in a constant layer. */
    bool constant = m.sd <= 1e-6 * fabs(m.mean);
    for (int i = 0; i < map_count; i++)
        for (size_t cell = 0; cell < cells; cell++) {
            double score = constant || isnan(maps[i][cell]) ? 0 : (maps[i][cell] - m.mean) / m.sd;
            maps[i][cell] = (float)fmax(-MOST_DEVIATIONS, fmin(score, MOST_DEVIATIONS));
        }
    return true;
}
