#include "report/zone_ranking.h"

#include "report/outcomes.h"
#include "report/summary/headline.h"

#include <stdlib.h>

bool kz_has_zones(const kz_result *result) {
    for (int i = 0; i < result->series_count; i++)
        if (strncmp(result->series[i].name, "occupied_", strlen("occupied_")) == 0)
            return true;
    return kz_arrays_find(&result->arrays, "zone_probability");
}

enum { CRITERIA = 5 };

typedef struct {
    json_t *zone;
    double order[CRITERIA]; /* the lowest leads, and a later one breaks ties */
} ranked_zone;

static ranked_zone rank(const char *key, json_t *arrival, size_t place) {
    json_t *zone = json_pack("{so}", "zone", kz_json_text(key));
    json_object_set(zone, "name", json_object_get(arrival, "name"));
    json_object_update(zone, arrival);
    double gain = kz_json_get_number(zone, "area") - kz_json_get_number(zone, "area_at_start");
    if (json_is_true(json_object_get(zone, "occupied_at_start")))
        return (ranked_zone){zone, {1, 0, 0, -gain, (double)place}};
    return (ranked_zone){zone,
                         {0, -kz_json_get_number(zone, "probability"),
                          kz_json_get_number(zone, "step"), -gain, (double)place}};
}

static int by_risk(const void *first, const void *second) {
    const double *a = ((const ranked_zone *)first)->order;
    const double *b = ((const ranked_zone *)second)->order;
    int i = 0;
    while (i + 1 < CRITERIA && a[i] == b[i])
        i++;
    return (a[i] > b[i]) - (a[i] < b[i]);
}

static json_t *rank_run(kz_result *result, kz_error *error) {
    json_t *arrivals = kz_zone_arrivals(result, error);
    ranked_zone *zones =
        arrivals ? kz_allocate(json_object_size(arrivals), sizeof *zones, error) : NULL;
    json_t *list = zones ? json_array() : NULL;
    if (zones) {
        size_t count = 0;
        const char *key;
        json_t *arrival;
        json_object_foreach(arrivals, key, arrival) {
            zones[count] = rank(key, arrival, count);
            count++;
        }
        qsort(zones, count, sizeof *zones, by_risk);
        for (size_t i = 0; i < count; i++)
            json_array_append_new(list, zones[i].zone);
    }
    free(zones);
    json_decref(arrivals);
    return list;
}

json_t *kz_zone_ranking(kz_result *result, kz_error *error) {
    if (!result->is_forecast)
        return rank_run(result, error);
    json_t *headline = kz_headline(result, error);
    json_t *zones = json_incref(json_object_get(headline, "zones"));
    json_decref(headline);
    return zones;
}
