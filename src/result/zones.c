#include "result/zones.h"

#include <stdlib.h>

void kz_add_zones(kz_arrays *arrays, size_t count, char *const *keys, char *const *names) {
    kz_arrays_axis(arrays, "zone", "zone", count, (const char *const *)keys);
    kz_arrays_texts(arrays, "zone_name", "the zone's name", "zone", (const char *const *)names);
}

static void describe(kz_arrays *arrays, const kz_zone *zones, const kz_zone_codes *codes,
                     int zone_count) {
    size_t count = 0;
    for (int i = 0; i < zone_count; i++)
        count += (size_t)codes[i].count;
    if (count == 0)
        return;
    char **keys = (char **)calloc(2 * count, sizeof *keys);
    if (!keys) {
        arrays->failed = true;
        return;
    }
    char **names = keys + count;
    size_t at = 0;
    for (int i = 0; i < zone_count; i++)
        for (int place = 0; place < codes[i].count; place++, at++) {
            kz_zone_label label = kz_label_zone(&zones[i], &codes[i], place);
            keys[at] = strdup(label.key);
            names[at] = strdup(label.name ? label.name : label.key);
            arrays->failed |= !keys[at] || !names[at];
        }
    if (!arrays->failed)
        kz_add_zones(arrays, count, keys, names);
    for (size_t i = 0; i < 2 * count; i++)
        free(keys[i]);
    free((void *)keys);
}

void kz_describe_zones(kz_arrays *arrays, const kz_scenario *scenario, const kz_world *world) {
    if (scenario->management)
        describe(arrays, scenario->management->zones, world->zones, world->zone_count);
}

static bool find_zones(const kz_result *result, const kz_array **keys, const kz_array **names) {
    *keys = kz_arrays_find(&result->arrays, "zone");
    *names = kz_arrays_find(&result->arrays, "zone_name");
    return *keys && *names && (*keys)->texts && (*names)->texts && (*keys)->rows == (*names)->rows;
}

void kz_copy_zones(kz_arrays *arrays, const kz_result *from) {
    const kz_array *keys;
    const kz_array *names;
    if (find_zones(from, &keys, &names))
        kz_add_zones(arrays, keys->rows, keys->texts, names->texts);
}

json_t *kz_zone_names(const kz_result *result) {
    const kz_array *keys;
    const kz_array *names;
    size_t count = find_zones(result, &keys, &names) ? keys->rows : 0;
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, keys->texts[i], kz_json_text(names->texts[i]));
    return object;
}
