#include "world/log_linear.h"

#include "base/vectorised.h"
#include "kernels/model/core/maths.h"

enum { RUN = 2048, PARALLEL_CELLS = 1 << 17 };

/* A share this far below 1, in logarithms, is 0: the next would be too small for a float. */
static const float DEEPEST = 70;

KZ_VECTORISED
static void sum_terms(const kz_log_linear *map, size_t first, size_t count, float *restrict logs) {
    memcpy(logs, map->offset + first, count * sizeof *logs);
    for (int term = 0; term < map->count; term++) {
        const float *layer = map->layers[term] + first;
        float coefficient = (float)map->coefficients[term];
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            logs[i] += coefficient * layer[i];
    }
}

void kz_log_linear_logs(const kz_log_linear *map, size_t first, size_t count, float *logs) {
    sum_terms(map, first, count, logs);
}

KZ_VECTORISED
static float highest(const float *logs, size_t count, float peak) {
#pragma omp simd reduction(max : peak)
    for (size_t i = 0; i < count; i++)
        peak = logs[i] > peak ? logs[i] : peak;
    return peak;
}

float kz_log_linear_peak(const kz_log_linear *map, size_t cells) {
    float peak = -INFINITY;
#pragma omp parallel for reduction(max : peak) if (cells > PARALLEL_CELLS)
    for (size_t first = 0; first < cells; first += RUN) {
        float logs[RUN];
        size_t count = cells - first < RUN ? cells - first : RUN;
        sum_terms(map, first, count, logs);
        peak = highest(logs, count, peak);
    }
    return peak;
}

KZ_VECTORISED
static void turn_to_shares(float *values, size_t count, float ceiling) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        float depth = ceiling - values[i];
        float share = kz_any_of(depth > 0 ? depth : 0).no;
        values[i] = depth < DEEPEST ? share : 0;
    }
}

void kz_log_linear_shares(const kz_log_linear *map, float ceiling, size_t first, size_t count,
                          float *shares) {
#pragma omp parallel for schedule(static) if (count > PARALLEL_CELLS)
    for (size_t done = 0; done < count; done += RUN) {
        size_t length = count - done < RUN ? count - done : RUN;
        sum_terms(map, first + done, length, shares + done);
        turn_to_shares(shares + done, length, ceiling);
    }
}
