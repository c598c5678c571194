#include "report/picture/scene.h"

#include "scenario/forecast_spec.h"
#include "scenario/quantity.h"

#include <ctype.h>
#include <stdio.h>

int kz_habitat_layer(const kz_scenario *scenario) {
    const kz_population *population = &scenario->population;
    int layer = kz_first_layer(&kz_population_at(scenario, population->host_kinds > 0)->capacity);
    if (layer == KZ_NO_LAYER)
        layer = kz_first_layer(&population->establishment);
    if (layer == KZ_NO_LAYER)
        layer = kz_first_layer(&population->cell_survival);
    for (int i = 0; i < population->stage_count && layer == KZ_NO_LAYER; i++) {
        layer = kz_first_layer(&population->stages[i].survival);
        if (layer == KZ_NO_LAYER)
            layer = kz_first_layer(&population->stages[i].fecundity);
    }
    return layer == KZ_NO_LAYER && scenario->forecast ? scenario->forecast->habitat : layer;
}

kz_ramp kz_scene_ramp(const kz_scene *scene, const kz_result_map *map) {
    kz_ramp ramp = kz_ramp_for(map->name);
    return ramp == KZ_RAMP_CHANCE && (scene->is_forecast || scene->is_design) ? KZ_RAMP_FORECAST
                                                                              : ramp;
}

char *kz_label_number(double value, char text[KZ_LABEL_SIZE]) {
    if (!(fabs(value) >= 999.5 && fabs(value) < 1e20)) {
        snprintf(text, KZ_LABEL_SIZE, "%.3g", value);
        return text;
    }
    char digits[32];
    int count = snprintf(digits, sizeof digits, "%.0f", fabs(value));
    char *next = text;
    if (value < 0)
        *next++ = '-';
    for (int i = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    *next = '\0';
    return text;
}

char *kz_label_brief(double value, char text[KZ_LABEL_SIZE]) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    size_t thousands = 0;
    for (; fabs(value) >= 999.5 && thousands + 1 < sizeof prefixes / sizeof *prefixes; thousands++)
        value /= 1000;
    snprintf(text, KZ_LABEL_SIZE, "%.3g%s", value, prefixes[thousands]);
    return text;
}

char *kz_label_step(const kz_scene *scene, int step, char text[KZ_LABEL_SIZE]) {
    const kz_result_header *header = scene->header;
    /* A forecast's step is dated the morning after its period, which is known by its last day. */
    if (header->days && step >= 0 && step <= header->steps)
        return kz_date_text(header->days[step] - scene->is_forecast, text);
    char number[KZ_LABEL_SIZE];
    snprintf(text, KZ_LABEL_SIZE, "Step %.32s", kz_label_number(step, number));
    return text;
}

static const char *name_after(const char *start, const kz_result_map *map) {
    return strncmp(map->description, start, strlen(start)) == 0 ? map->description + strlen(start)
                                                                : NULL;
}

const char *kz_population_of_map(const kz_result_map *map) {
    const char *kind = name_after(KZ_ON_HOST_KIND, map);
    return kind ? kind : name_after(KZ_OF_OTHER_SPECIES, map);
}

char *kz_label_map(const kz_result_map *map, char text[KZ_RESULT_NAME_SIZE]) {
    if (kz_is_layer_map(map->name)) {
        snprintf(text, KZ_RESULT_NAME_SIZE, "Layer: %.240s", map->name + strlen(KZ_LAYER_PREFIX));
        return text;
    }
    const char *population = kz_population_of_map(map);
    if (population) {
        snprintf(text, KZ_RESULT_NAME_SIZE, "%s %.240s",
                 name_after(KZ_ON_HOST_KIND, map) ? "On" : "Species:", population);
        return text;
    }
    snprintf(text, KZ_RESULT_NAME_SIZE, "%s", map->name);
    text[0] = (char)toupper((unsigned char)text[0]);
    for (char *gap = strchr(text, '_'); gap; gap = strchr(gap, '_'))
        *gap = ' ';
    return text;
}
