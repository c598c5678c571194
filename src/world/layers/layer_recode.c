#include "world/layers/layer_recode.h"

#include "base/vectorised.h"

#include <math.h>
#include <string.h>

enum { RUN = 1024, SHORT_CURVE = 32 };

static void add_unlisted(kz_unlisted *list, double code) {
    const int room = sizeof list->codes / sizeof *list->codes;
    int at = 0;
    while (at < list->count && list->codes[at] < code)
        at++;
    if (at == room || (at < list->count && list->codes[at] == code))
        return;
    list->count += list->count < room;
    memmove(list->codes + at + 1, list->codes + at, (size_t)(list->count - at - 1) * sizeof code);
    list->codes[at] = code;
}

/* A file may hold 0.1 in single precision. Whole codes that round alike are still different. */
static bool is_code(double code, double listed) {
    return code == listed || (code == (double)(float)listed && listed != floor(listed));
}

/* Of pairs with rising x: the last whose x is at most `x`, or else the first. */
static const double *pair_at(const kz_numbers *pairs, double x) {
    size_t low = 0;
    for (size_t high = pairs->count / 2; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (pairs->values[2 * middle] <= x)
            low = middle;
        else
            high = middle;
    }
    return pairs->values + 2 * low;
}

const double *kz_class_at(const kz_numbers *classes, double code) {
    const double *pair = pair_at(classes, code);
    if (is_code(code, pair[0]))
        return pair;
    return pair + 2 < classes->values + classes->count && is_code(code, pair[2]) ? pair + 2 : NULL;
}

static double class_of(const kz_numbers *classes, double code, kz_unlisted *unlisted) {
    const double *pair = kz_class_at(classes, code);
    unlisted->met_listed |= pair != NULL;
    if (!pair)
        add_unlisted(unlisted, code);
    return pair ? pair[1] : 0;
}

static void classify(kz_recoder *recoder, double *values, size_t count) {
    kz_unlisted unlisted = {0};
    double code = NAN;
    double value = NAN;
    for (size_t i = 0; i < count; i++) {
        if (values[i] != code) {
            code = values[i];
            value = isnan(code) ? code : class_of(&recoder->layer->classes, code, &unlisted);
        }
        values[i] = value;
    }
#pragma omp critical(kz_unlisted)
    {
        recoder->unlisted.met_listed |= unlisted.met_listed;
        for (int i = 0; i < unlisted.count; i++)
            add_unlisted(&recoder->unlisted, unlisted.codes[i]);
    }
}

/* Linear interpolation, constant beyond the ends. Each segment in turn takes the values at or past
 * its start. */
KZ_VECTORISED
static void along_curve(const kz_numbers *curve, double *restrict values, size_t count) {
    const double *last = curve->values + curve->count - 2;
    double x[RUN];
    memcpy(x, values, count * sizeof *x);
    for (size_t i = 0; i < count; i++)
        values[i] = isnan(x[i]) ? NAN : curve->values[1];
    for (const double *point = curve->values; point <= last; point += 2) {
        double from = point[0];
        double level = point[1];
        double slope = point < last ? (point[3] - level) / (point[2] - from) : 0;
        for (size_t i = 0; i < count; i++)
            values[i] = x[i] >= from ? level + slope * (x[i] - from) : values[i];
    }
}

/* The same values, by a search for each. */
static void along_long_curve(const kz_numbers *curve, double *values, size_t count) {
    const double *last = curve->values + curve->count - 2;
    for (size_t i = 0; i < count; i++) {
        const double *point = pair_at(curve, values[i]);
        double slope = point < last ? (point[3] - point[1]) / (point[2] - point[0]) : 0;
        values[i] = values[i] < point[0] ? point[1] : point[1] + slope * (values[i] - point[0]);
    }
}

KZ_VECTORISED
static void recode(kz_recoder *recoder, double *values, size_t count) {
    const kz_layer_spec *layer = recoder->layer;
    if (layer->range.count) {
        double low = layer->range.values[0];
        double high = layer->range.values[1];
        for (size_t i = 0; i < count; i++)
            values[i] = is_code(values[i], low)    ? 0
                        : is_code(values[i], high) ? 1
                                                   : (values[i] - low) / (high - low);
    }
    if (layer->classes.count)
        classify(recoder, values, count);
    for (size_t done = 0; layer->curve.count && done < count; done += RUN)
        (layer->curve.count / 2 > SHORT_CURVE ? along_long_curve : along_curve)(
            &layer->curve, values + done, count - done < RUN ? count - done : RUN);
    /* Adding 0 turns -0 into 0. */
    double times = layer->times;
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] * times + 0.0;
    if (recoder->choose)
        recoder->choose(recoder->chooser, values, count);
}

bool kz_layer_recodes(const kz_layer_spec *layer) {
    return layer->range.count || layer->classes.count || layer->curve.count || layer->times != 1;
}

KZ_VECTORISED
static void recode_for_mean(kz_recoder *recoder, double *values, size_t count) {
    if (recoder->choose || kz_layer_recodes(recoder->layer))
        recode(recoder, values, count);
    double gap_value = recoder->gap_value;
    size_t gaps = 0;
    size_t zeros = 0;
    size_t large = 0;
    for (size_t i = 0; i < count; i++) {
        gaps += isnan(values[i]) != 0;
        values[i] = isnan(values[i]) ? gap_value : values[i];
        zeros += values[i] == 0;
        large += values[i] > 1 + 1e-6;
    }
#pragma omp critical(kz_values_seen)
    {
        recoder->seen.data |= gaps < count;
        recoder->seen.gap |= gaps > 0 && isnan(gap_value);
        recoder->seen.zero |= zeros > 0;
        recoder->seen.above_one |= large > 0;
    }
}

void kz_recode(void *rules, double *values, size_t count) {
    recode(rules, values, count);
}

void kz_recode_for_mean(void *rules, double *values, size_t count) {
    recode_for_mean(rules, values, count);
}

void kz_recode_map(kz_recoder *recoder, float *values, size_t cells) {
    if (!kz_layer_recodes(recoder->layer))
        return;
#pragma omp parallel for schedule(static) if (cells > KZ_PARALLEL_CELLS)
    for (size_t first = 0; first < cells; first += RUN) {
        double run[RUN];
        size_t count = cells - first < RUN ? cells - first : RUN;
        for (size_t i = 0; i < count; i++)
            run[i] = values[first + i];
        recode(recoder, run, count);
        for (size_t i = 0; i < count; i++)
            values[first + i] = (float)run[i];
    }
}
