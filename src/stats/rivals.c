#include "stats/rivals.h"

#include "stats/case_groups.h"
#include "stats/count_interval.h"
#include "stats/nearness.h"

#include <math.h>
#include <stdlib.h>

/* The distance rival has the terms before the blurs. Visits and area are 0 where the records have
 * none, and then change nothing. */
enum { INTERCEPT, LOG_VISITS, LOG_AREA, NEARNESS, TERMS = NEARNESS + KZ_NEARNESS_TERMS };
static const int terms_of[KZ_RIVALS] = {NEARNESS + KZ_LOG_NARROW_BLUR, TERMS};

_Static_assert((int)TERMS == (int)KZ_MAX_TERMS, "a case has every term of a group");

enum { COEFFICIENT_DRAWS = 400 };
static const double prior_sd = 5;

typedef struct {
    int16_t first;
    double cells;
} region;

struct kz_rivals {
    const kz_first_records *records;
    int from, last;
    size_t cells, units;
    kz_nearness *nearness; /* periods x units */
    region *regions;       /* or NULL */
    double mean_area;      /* of the regions, in cells */
};

/* The periods after `start`, up to `start + length`. */
typedef struct {
    int start, length;
    const kz_nearness *nearness;
    float *visits;         /* for each unit; NULL for presence-only records */
    const uint8_t *chosen; /* NULL, or the units that are cases whether visited or not */
} horizon;

static bool gather_regions(kz_rivals *rivals, kz_error *error) {
    const kz_first_records *records = rivals->records;
    rivals->regions = kz_allocate(rivals->units, sizeof *rivals->regions, error);
    if (!rivals->regions)
        return false;
    for (size_t cell = 0; cell < rivals->cells; cell++)
        if (records->regions[cell] != KZ_NO_REGION) {
            rivals->regions[records->regions[cell]].first = records->first[cell];
            rivals->regions[records->regions[cell]].cells++;
            rivals->mean_area++;
        }
    rivals->mean_area /= (double)rivals->units;
    return true;
}

static kz_nearness *nearness_in(const kz_rivals *rivals, int period) {
    return rivals->nearness + (size_t)(period - rivals->from) * rivals->units;
}

kz_rivals *kz_rivals_create(const kz_first_records *records, int from, int last, kz_error *error) {
    kz_rivals *rivals = kz_allocate(1, sizeof *rivals, error);
    if (!rivals)
        return NULL;
    *rivals = (kz_rivals){.records = records,
                          .from = from,
                          .last = last,
                          .cells = (size_t)records->rows * (size_t)records->cols,
                          .units = kz_scored_units(records)};
    size_t periods = last < from ? 0 : (size_t)(last - from) + 1;
    rivals->nearness = kz_allocate(periods * rivals->units, sizeof *rivals->nearness, error);
    bool ok = rivals->nearness && (!records->regions || gather_regions(rivals, error));
    for (int period = from; ok && period <= last; period++)
        ok = kz_measure_nearness(records, period, nearness_in(rivals, period), error);
    if (ok)
        return rivals;
    kz_rivals_free(rivals);
    return NULL;
}

void kz_rivals_free(kz_rivals *rivals) {
    if (!rivals)
        return;
    free(rivals->nearness);
    free(rivals->regions);
    free(rivals);
}

static bool is_inside(const kz_first_records *records, size_t cell) {
    if (records->regions)
        return records->regions[cell] != KZ_NO_REGION;
    return !records->inside || records->inside[cell];
}

static size_t unit_of(const kz_first_records *records, size_t cell) {
    return records->regions ? (size_t)records->regions[cell] : cell;
}

static int first_record(const kz_rivals *rivals, size_t unit) {
    return rivals->regions ? rivals->regions[unit].first : rivals->records->first[unit];
}

static void move_horizon(const kz_rivals *rivals, horizon *span, int start, int length) {
    const kz_first_records *records = rivals->records;
    *span = (horizon){start, length, nearness_in(rivals, start), span->visits, NULL};
    if (!span->visits)
        return;
    for (size_t unit = 0; unit < rivals->units; unit++)
        span->visits[unit] = 0;
    for (int period = start + 1; period <= start + length; period++)
        for (size_t cell = 0; cell < rivals->cells; cell++)
            if (records->visits[period][cell] && is_inside(records, cell))
                span->visits[unit_of(records, cell)] += (float)records->visits[period][cell];
}

/* Whether the unit could get its first record within the horizon. */
static bool is_case(const kz_rivals *rivals, const horizon *span, size_t unit) {
    bool inside =
        rivals->regions ? rivals->regions[unit].cells > 0 : is_inside(rivals->records, unit);
    return inside && first_record(rivals, unit) > span->start &&
           (span->chosen ? span->chosen[unit] : !span->visits || span->visits[unit] > 0);
}

/* For one of `parts` equal parts of the horizon. */
static void find_terms(const kz_rivals *rivals, const horizon *span, size_t unit, double parts,
                       double terms[TERMS]) {
    terms[INTERCEPT] = 1;
    terms[LOG_VISITS] = span->visits ? log(fmaxf(span->visits[unit], 1) / parts) : 0;
    terms[LOG_AREA] = rivals->regions ? log(rivals->regions[unit].cells / rivals->mean_area) : 0;
    for (int i = 0; i < KZ_NEARNESS_TERMS; i++)
        terms[NEARNESS + i] = span->nearness[unit].logs[i] * KZ_NEARNESS_STEP;
}

/* Records after `origin` are not seen. */
static bool add_cases(const kz_rivals *rivals, const horizon *span, double parts, int origin,
                      kz_case_groups *cases, kz_error *error) {
    int end = span->start + span->length < origin ? span->start + span->length : origin;
    for (size_t unit = 0; unit < rivals->units; unit++) {
        if (!is_case(rivals, span, unit))
            continue;
        double terms[TERMS];
        find_terms(rivals, span, unit, parts, terms);
        if (!kz_case_groups_add(cases, terms, first_record(rivals, unit) <= end, error))
            return false;
    }
    return true;
}

static double chance_in_any_part(const kz_logistic *fit, const double *terms, double parts) {
    double chance = kz_logistic_chance(fit, terms);
    return parts == 1 ? chance : -expm1(parts * log1p(-chance));
}

static void map_chances(const kz_rivals *rivals, const horizon *span, const kz_logistic *fit,
                        double parts, float *chances) {
    for (size_t cell = 0; cell < rivals->cells; cell++) {
        size_t unit = unit_of(rivals->records, cell);
        if (!is_inside(rivals->records, cell)) {
            chances[cell] = NAN;
        } else if (!is_case(rivals, span, unit)) {
            chances[cell] = first_record(rivals, unit) <= span->start ? 1 : 0;
        } else {
            double terms[TERMS];
            find_terms(rivals, span, unit, parts, terms);
            chances[cell] = (float)chance_in_any_part(fit, terms, parts);
        }
    }
}

/* It allows for what is unknown of the coefficients, and for each case's own luck. */
static void find_interval(const kz_case_groups *cases, const kz_logistic *fit, double parts,
                          kz_rival_forecast *forecast) {
    kz_generator generator = {.use = KZ_STREAM_POSTERIOR};
    kz_count_moments draws[COEFFICIENT_DRAWS] = {0};
    const kz_case_group *groups = cases->groups;
    for (int draw = 0; draw < COEFFICIENT_DRAWS; draw++) {
        kz_logistic drawn = kz_logistic_draw(fit, &generator);
        for (size_t i = 0; i < cases->count; i++) {
            double chance = chance_in_any_part(&drawn, groups[i].terms, parts);
            draws[draw].mean += groups[i].cases * chance;
            draws[draw].variance += groups[i].cases * chance * (1 - chance);
        }
    }
    double most = 0;
    for (size_t i = 0; i < cases->count; i++)
        most += groups[i].cases;
    kz_count_interval(draws, COEFFICIENT_DRAWS, most, &forecast->low, &forecast->high);
}

bool kz_rivals_forecast_cells(const kz_rivals *rivals, int origin, double ahead,
                              const uint8_t *chosen, kz_rival_forecast forecasts[KZ_RIVALS],
                              kz_error *error) {
    if (origin <= rivals->from || origin > rivals->last || !(ahead > 0))
        return kz_fail(error, "the rivals cannot forecast %g periods from period %d", ahead,
                       origin);
    horizon span = {0};
    if (rivals->records->visits) {
        span.visits = kz_allocate(rivals->units, sizeof *span.visits, error);
        if (!span.visits)
            return false;
    }
    int fitted = (int)fmin(fmax(round(ahead), 1), origin - rivals->from);
    double parts = ahead / fitted;
    kz_case_groups past = {0};
    kz_case_groups coming = {0};
    bool ok = true;
    for (int start = rivals->from; ok && start + fitted <= origin; start++) {
        move_horizon(rivals, &span, start, fitted);
        ok = add_cases(rivals, &span, 1, origin, &past, error);
    }
    move_horizon(rivals, &span, origin, (int)ceil(ahead));
    span.chosen = chosen;
    ok = ok && add_cases(rivals, &span, parts, origin, &coming, error);
    kz_case_groups_finish(&past);
    kz_case_groups_finish(&coming);
    for (int rival = 0; ok && rival < KZ_RIVALS; rival++) {
        kz_logistic fit = kz_logistic_fit(past.groups, past.count, terms_of[rival], prior_sd);
        map_chances(rivals, &span, &fit, parts, forecasts[rival].chances);
        find_interval(&coming, &fit, parts, &forecasts[rival]);
    }
    kz_case_groups_free(&past);
    kz_case_groups_free(&coming);
    free(span.visits);
    return ok;
}

bool kz_rivals_forecast(const kz_rivals *rivals, int origin, int ahead,
                        kz_rival_forecast forecasts[KZ_RIVALS], kz_error *error) {
    return kz_rivals_forecast_cells(rivals, origin, ahead, NULL, forecasts, error);
}
