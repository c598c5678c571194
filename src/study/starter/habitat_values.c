#include "study/starter/habitat_values.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

/* Most legends are no longer, and few maps of counts are as short. */
enum { FEW_VALUES = 24 };

static int place_of(const kz_value_tally *tally, float value) {
    int low = 0;
    for (int high = tally->count; low < high;) {
        int middle = (low + high) / 2;
        if (tally->values[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_value(kz_value_tally *tally, float value) {
    int at = place_of(tally, value);
    if (at < tally->count && tally->values[at] == value) {
        tally->cells[at]++;
        return;
    }
    size_t later = (size_t)(tally->count - at);
    if (++tally->count > KZ_MOST_CODES)
        return;
    memmove(tally->values + at + 1, tally->values + at, later * sizeof *tally->values);
    memmove(tally->cells + at + 1, tally->cells + at, later * sizeof *tally->cells);
    tally->values[at] = value;
    tally->cells[at] = 1;
}

void kz_tally_row(kz_value_tally *tally, const float *values, int count) {
    for (int i = 0; i < count && tally->count <= KZ_MOST_CODES; i++) {
        if (!(fabsf(values[i]) > 0))
            continue;
        add_value(tally, values[i]);
        tally->pairs += i > 0 && fabsf(values[i - 1]) > 0;
        tally->equal_pairs += i > 0 && values[i - 1] == values[i];
    }
}

/* The largest number that divides the gaps between the values. */
static double common_step(const kz_value_tally *tally) {
    double step = 0;
    for (int i = 1; i < tally->count; i++)
        for (double other = (double)tally->values[i] - tally->values[0]; other > 0;) {
            double rest = fmod(step, other);
            step = other;
            other = rest;
        }
    return step;
}

/* The cells by which the histogram rises again after its first peak, beyond sampling noise. */
static double later_rises(const kz_value_tally *tally, double step) {
    double rises = 0;
    bool fell = false;
    for (int i = 1; i < tally->count; i++) {
        bool gap = tally->values[i] - tally->values[i - 1] > step;
        double before = gap ? 0 : (double)tally->cells[i - 1];
        double now = (double)tally->cells[i];
        double noise = 2 * sqrt(before + now);
        fell |= gap || before - now > noise;
        rises += fell ? fmax(now - before - noise, 0) : 0;
    }
    return rises;
}

/* Counts have a smooth histogram. Where they take few values, it also begins low and thins out at
 * the top, and neighbours seldom agree by more than chance. */
static bool may_be_codes(const kz_value_tally *tally) {
    int count = tally->count;
    if (count < 2 || count > KZ_MOST_CODES)
        return false;
    double cells = 0;
    double squares = 0;
    for (int i = 0; i < count; i++) {
        cells += (double)tally->cells[i];
        squares += pow((double)tally->cells[i], 2);
    }
    if (count > FEW_VALUES)
        return later_rises(tally, common_step(tally)) > 0.15 * cells;
    double by_chance = squares / (cells * cells);
    bool patchy =
        (double)tally->equal_pairs > (double)tally->pairs * (by_chance + (1 - by_chance) / 3);
    bool thins_out = (double)tally->cells[count - 1] < cells / count / 4;
    bool runs_on = count >= 4 && tally->values[0] > 0 && tally->values[2] == tally->values[0] + 2 &&
                   tally->values[0] <= (float)count;
    return patchy || !thins_out || !runs_on || later_rises(tally, 1) > 0.02 * cells;
}

void kz_list_values(const kz_value_tally *tally, char *text, size_t size) {
    enum { SHOWN = 24 };
    for (int i = 0; i < tally->count && i < SHOWN; i++)
        kz_append(text, size, "%s%.9g", i ? ", " : "", tally->values[i]);
    kz_append(text, size, "%s", tally->count > SHOWN ? " ..." : "");
}

bool kz_refuse_possible_codes(const kz_value_tally *tally, const char *path, kz_error *error) {
    char values[400] = "";
    kz_list_values(tally, values, sizeof values);
    return !may_be_codes(tally) ||
           kz_refuse(error,
                     "%s holds %s, which may be land-cover codes. Name those that are habitat "
                     "with --codes A,B,C, or else add --holds hosts or --holds suitability",
                     path, values);
}
