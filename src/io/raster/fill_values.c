#include "io/raster/fill_values.h"

#include "base/text.h"
#include "base/vectorised.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    HALF = KZ_KEPT_NUMBERS / 2,
    MOST_AT_AN_END = KZ_MOST_FILL_VALUES / 2,
    SAMPLES_IN_A_RUN = 24,
    VARIED = 20, /* different numbers, from which the shape of a map's values can be judged */
    REPEATED = 3
};

/* No measurement comes near this. Climate models write 1e15 and 1e20. */
#define BEYOND_DATA 9.9e14

/* The other numbers must stay within this share of a usual mark. */
#define APART 0.8

/* Its first six, without the zeros that end them: 999 for -9.99e8. */
static long digits_of(double number) {
    double size = fabs(number);
    long digits = size > 1e-30 ? lround(size / pow(10, floor(log10(size)) - 5)) : 0;
    while (digits > 0 && digits % 10 == 0)
        digits /= 10;
    return digits;
}

static bool is_one_digit_repeated(long digits) {
    while (digits > 9 && digits % 10 == digits / 10 % 10)
        digits /= 10;
    return digits <= 9;
}

/* Products count their flags down from there. */
static bool ends_an_integer_type(double number) {
    static const double ends[] = {0x1p15, 0x1p16, 0x1p31, 0x1p32};
    bool found = false;
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++)
        found |= fabs(number) <= ends[i] && fabs(number) >= ends[i] - 8;
    return found && number == floor(number);
}

/* The end of a type, or what people type: -99.9, 999, -9998, -8888. */
static bool is_usual_mark(double number) {
    if (number > -99 && number < 999)
        return number == 255;
    if (fabs(number) >= BEYOND_DATA || number == -99 || number == -128 ||
        ends_an_integer_type(number))
        return true;
    long digits = fabs(number) >= 1e6 && fabs(number) < 1e10 && fmod(fabs(number), 10) == 9
                      ? lround(fabs(number))
                      : digits_of(number);
    if (digits > 9990 && digits / 10 % 10 == 9 && is_one_digit_repeated(digits / 10))
        return true;
    return is_one_digit_repeated(digits) &&
           (digits == 999 || (digits > 999 && (number < 0 || digits % 10 >= 7)));
}

/* Of the numbers strictly between `below` and `above`. They cross if there are none. */
KZ_VECTORISED
static void find_ends(const double *stored, size_t count, double below, double above,
                      double *lowest, double *highest) {
    double low = INFINITY;
    double high = -INFINITY;
#pragma omp simd reduction(min : low) reduction(max : high)
    for (size_t i = 0; i < count; i++) {
        double for_low = stored[i] > below ? stored[i] : INFINITY;
        double for_high = stored[i] < above ? stored[i] : -INFINITY;
        low = for_low < low ? for_low : low;
        high = for_high > high ? for_high : high;
    }
    *lowest = low;
    *highest = high;
}

/* A number that is kept in the end was never dropped, so the order of the runs does not matter. */
static void keep(kz_fill_search *search, double number, bool sampled) {
    kz_kept_number *kept = search->kept;
    bool full = search->count == KZ_KEPT_NUMBERS;
    if (!isfinite(number) || (full && number > kept[HALF - 1].number && number < kept[HALF].number))
        return;
    int at = 0;
    for (int step = HALF; step > 0; step /= 2)
        at += at + step <= search->count && kept[at + step - 1].number < number ? step : 0;
    at += at < search->count && kept[at].number < number;
    if (at == search->count || kept[at].number != number) {
        if (full && at > HALF) {
            at--;
            memmove(kept + HALF, kept + HALF + 1, (size_t)(at - HALF) * sizeof *kept);
        } else {
            int end = full ? HALF - 1 : search->count++;
            memmove(kept + at + 1, kept + at, (size_t)(end - at) * sizeof *kept);
        }
        kept[at] = (kz_kept_number){number + 0.0, 0, 0};
    }
    kept[at].sampled += sampled;
    kept[at].seen++;
}

static bool is_among(double number, const double *numbers, size_t count, size_t stride) {
    for (size_t i = 0; i < count; i += stride)
        if (numbers[i] == number)
            return true;
    return false;
}

/* Looking at every cell would slow the reading. A run gives a sample, its ends, and what lies next
 * to an end that is a usual mark. */
void kz_fill_search_add(kz_fill_search *search, const double *stored, size_t count) {
    size_t stride = count / SAMPLES_IN_A_RUN | 1;
    double ends[KZ_MOST_FILL_VALUES + 1];
    size_t end_count = 0;
    double within[] = {-INFINITY, INFINITY};
    bool marked = stride > 1;
    for (int pass = 0; marked && pass < MOST_AT_AN_END; pass++) {
        double end[2];
        find_ends(stored, count, within[0], within[1], &end[0], &end[1]);
        marked = false;
        for (int side = 0; side < 2 && end[0] <= end[1]; side++) {
            if (!is_among(end[side], ends, end_count, 1) &&
                !is_among(end[side], stored, count, stride))
                ends[end_count++] = end[side];
            if ((end[side] > 0) == side && is_usual_mark(end[side])) {
                within[side] = end[side];
                marked = true;
            }
        }
    }
#pragma omp critical(kz_fill_search)
    {
        for (size_t i = 0; i < count; i += stride)
            keep(search, stored[i], true);
        for (size_t i = 0; i < end_count; i++)
            keep(search, ends[i], false);
    }
}

/* The few numbers at one end of a map's values, set against the others. */
typedef struct {
    kz_kept_number inward[KZ_KEPT_NUMBERS];
    int count;
    int outer;   /* how many are in question */
    double sign; /* 1 at the high end */
    double far;  /* the other end of the others */
} map_end;

static double last_outer(const map_end *end) {
    return end->inward[end->outer - 1].number;
}

static double first_other(const map_end *end) {
    return end->outer < end->count ? end->inward[end->outer].number : 0;
}

static double gap_of(const map_end *end) {
    return fabs(last_outer(end) - first_other(end));
}

static double spread_of(const map_end *end) {
    return fabs(first_other(end) - end->far);
}

static bool others_vary(const map_end *end) {
    return end->count - end->outer >= VARIED;
}

static kz_kept_number sum_of(const map_end *end, int first, int count) {
    kz_kept_number sum = {0};
    for (const kz_kept_number *one = end->inward + first; one < end->inward + first + count;
         one++) {
        sum.sampled += one->sampled;
        sum.seen += one->seen;
    }
    return sum;
}

/* Skewed values thin out towards their end, where a wide gap is then no surprise. */
static bool others_thin_out(const map_end *end) {
    int next = end->outer + (end->count - end->outer) / 4;
    return fabs(first_other(end) - end->inward[next].number) > spread_of(end) / 3;
}

/* Whether the outer numbers are much commoner than those beside them, 0 aside. */
static bool are_piled_up(const map_end *end) {
    enum { BESIDE = 8 };
    kz_kept_number outer = sum_of(end, 0, end->outer);
    kz_kept_number beside = sum_of(end, end->outer + (first_other(end) == 0), BESIDE);
    return (outer.seen >= REPEATED * (size_t)end->outer && beside.seen <= BESIDE + 1) ||
           (outer.sampled >= BESIDE &&
            outer.sampled * BESIDE > 4 * beside.sampled * (size_t)end->outer);
}

static bool all_outer(const map_end *end, bool (*are)(double)) {
    for (int i = 0; i < end->outer; i++)
        if (!are(end->inward[i].number))
            return false;
    return true;
}

static bool is_mark_or_last_byte(double number) {
    return is_usual_mark(number) || (number >= 251 && number < 255 && number == floor(number));
}

static bool is_mark_or_byte(double number) {
    return is_usual_mark(number) || (number > 100 && number < 255 && number == floor(number));
}

static bool is_mark_or_round(double number) {
    return is_usual_mark(number) || (number == floor(number) && digits_of(number) < 10);
}

static bool is_mark_or_flag(double number) {
    return is_mark_or_round(number) || number == 127 || (number > 235 && is_mark_or_byte(number));
}

static bool could_be_typed(double number) {
    return is_usual_mark(number) || number == floor(number) || digits_of(number) < 1000;
}

static bool are_usual_marks(const map_end *end) {
    double mark = end->sign * last_outer(end);
    double other = fmax(end->sign * first_other(end), 0);
    if (mark >= BEYOND_DATA)
        return true;
    bool once = sum_of(end, 0, end->outer).seen == 1;
    bool small = end->sign > 0 && mark < 9999 && end->outer == 1;
    /* A map of 0 and 255 alone is a mask, and the greatest of skewed counts may be any number. */
    if (small && ((mark <= 255 && other == 0) ||
                  (once && others_vary(end) && others_thin_out(end) && other > mark / 4)))
        return false;
    return all_outer(end, is_usual_mark)
               ? other < APART * mark
               : all_outer(end, is_mark_or_last_byte) && !once && other < mark / 2;
}

/* Numbers that recur beyond a gap, where the others end abruptly. */
static bool stand_apart(const map_end *end, kz_map_kind kind) {
    double mark = last_outer(end);
    double gap = gap_of(end);
    if (!others_vary(end) || !all_outer(end, could_be_typed) ||
        sum_of(end, 0, end->outer).seen < REPEATED * (size_t)end->outer)
        return false;
    bool percentages = first_other(end) == 0 && end->far == 100;
    /* Such as -1 below shares, and -3000 below an index that reaches -2000. */
    if (end->sign < 0 && mark < 0 && all_outer(end, is_mark_or_round) && gap >= -mark / 4 &&
        (gap > 1 || end->outer == 1) && (percentages || are_piled_up(end)))
        return true;
    if (others_thin_out(end))
        return false;
    bool wide = gap >= 0.9 * spread_of(end);
    if (end->sign < 0)
        return mark < 0 ? wide : kind == KZ_MAP_OF_MEASURES && gap > 2 * spread_of(end);
    double top = first_other(end);
    /* The greatest of a few regions' counts may stand apart too, but is seldom round. */
    wide &= top != floor(top) || all_outer(end, is_mark_or_flag);
    /* Percentages in bytes keep their flags above 100. */
    if (all_outer(end, is_mark_or_byte) && end->far >= 0 && top <= 100)
        return top == 100 ? gap >= 10 : wide && (top > 60 || mark == 127 || mark > 250);
    return wide && kind == KZ_MAP_OF_MEASURES;
}

/* How many numbers at one end are fill values, leaving out `skipped` at the other. */
static int count_at_end(const kz_fill_search *search, kz_map_kind kind, int sign, int skipped) {
    map_end end = {.count = search->count - skipped, .sign = sign};
    for (int i = 0; i < end.count; i++)
        end.inward[i] = search->kept[sign < 0 ? i : search->count - 1 - i];
    end.outer = end.count < MOST_AT_AN_END ? end.count : MOST_AT_AN_END;
    for (; end.outer > 0; end.outer--) {
        end.far = end.inward[end.count - 1].number;
        if (are_usual_marks(&end) || (kind != KZ_MAP_OF_CODES && stand_apart(&end, kind)))
            break;
    }
    return end.outer;
}

int kz_fill_search_list(const kz_fill_search *search, kz_map_kind kind,
                        double found[KZ_MOST_FILL_VALUES]) {
    /* Marks at one end would widen the spread by which the other is judged. */
    int low = count_at_end(search, kind, -1, count_at_end(search, kind, 1, 0));
    int high = count_at_end(search, kind, 1, low);
    for (int i = 0; i < low + high; i++)
        found[i] = search->kept[i < low ? i : search->count - 1 - (i - low)].number;
    return low + high;
}

double kz_fill_search_result(const kz_fill_search *search) {
    double found[KZ_MOST_FILL_VALUES] = {0};
    kz_fill_search_list(search, KZ_MAP_OF_ANYTHING, found);
    return found[0];
}

char *kz_fill_list_text(const double *given, size_t given_count, const double *found,
                        size_t found_count, char text[KZ_FILL_LIST_TEXT]) {
    size_t count = given_count + found_count;
    *text = '\0';
    for (size_t i = 0; i < count; i++) {
        double mark = i < given_count ? given[i] : found[i - given_count];
        /* The fewest digits that still name the stored number. */
        char digits[32];
        for (int length = fabs(mark) < 1e10 && mark == floor(mark) ? 10 : 6; length <= 17;
             length++) {
            snprintf(digits, sizeof digits, "%.*g", length, mark);
            if (strtod(digits, NULL) == mark || strtof(digits, NULL) == mark)
                break;
        }
        kz_append(text, KZ_FILL_LIST_TEXT, "%s%s", i ? ", " : count > 1 ? "[" : "", digits);
    }
    kz_append(text, KZ_FILL_LIST_TEXT, "%s", count > 1 ? "]" : "");
    return text;
}
