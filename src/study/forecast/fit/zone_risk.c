#include "study/forecast/fit/zone_risk.h"

#include <math.h>
#include <stdlib.h>

static int zone_of(const kz_sites *sites, const kz_forecast_options *options, size_t cell) {
    return options->zones && kz_site_of(sites, cell) != KZ_NO_REGION ? options->zones[cell]
                                                                     : KZ_NO_REGION;
}

static int by_site_and_zone(const void *a, const void *b) {
    const kz_zone_member *x = a;
    const kz_zone_member *y = b;
    return x->site != y->site ? x->site - y->site : x->zone - y->zone;
}

kz_zone_member *kz_zone_members(const kz_sites *sites, const kz_forecast_options *options,
                                size_t *count, kz_error *error) {
    kz_zone_member *members =
        kz_allocate(options->zones ? sites->cells : 0, sizeof *members, error);
    size_t listed = 0;
    for (size_t cell = 0; members && cell < sites->cells; cell++)
        if (zone_of(sites, options, cell) != KZ_NO_REGION)
            members[listed++] = (kz_zone_member){kz_site_of(sites, cell), options->zones[cell]};
    if (members && sites->regions)
        qsort(members, listed, sizeof *members, by_site_and_zone);
    *count = 0;
    for (size_t i = 0; i < listed; i++)
        if (*count == 0 || by_site_and_zone(&members[i], &members[*count - 1]) != 0)
            members[(*count)++] = members[i];
    return members;
}

bool kz_take_zone_risk(kz_forecast *forecast, const kz_prediction *prediction,
                       const kz_sites *sites, const kz_forecast_options *options, int horizon,
                       kz_error *error) {
    size_t periods = horizon + 1;
    size_t count = options->zone_count * periods;
    double *present = forecast->zone_probability = kz_allocate(count, sizeof(double), error);
    double *recorded = forecast->zone_probability_recorded =
        kz_allocate(count, sizeof(double), error);
    forecast->zone_cells = kz_allocate(count, sizeof(double), error);
    if (!present || !recorded || !forecast->zone_cells)
        return false;
    for (size_t at = 0; at < count; at++) {
        size_t unit = at % periods * prediction->units + sites->count + at / periods;
        present[at] = prediction->colonised[unit];
        recorded[at] = prediction->recorded[unit];
    }

    /* No zone is less likely than one of its cells, whose chances are pooled or rounded apart. */
    for (size_t cell = 0; cell < sites->cells; cell++) {
        int zone = zone_of(sites, options, cell);
        for (size_t ahead = 0; zone != KZ_NO_REGION && ahead < periods; ahead++) {
            size_t at = zone * periods + ahead;
            size_t in_map = ahead * sites->cells + cell;
            present[at] = fmax(present[at], forecast->probability[in_map]);
            recorded[at] = fmax(recorded[at], forecast->probability_recorded[in_map]);
            forecast->zone_cells[at] += forecast->probability[in_map];
        }
    }
    return true;
}
