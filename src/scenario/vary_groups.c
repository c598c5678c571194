/* Groups depend on each other only through names, the number of entries, and the roles of layers.
 * Where a key changes any of those, or is refused, the whole scenario is read again. So is one with
 * several populations or a random layer, whose groups read each other's keys. */
#include "scenario/vary_groups.h"

#include "scenario/from_forecast.h"
#include "scenario/layer_roles.h"
#include "scenario/management.h"
#include "scenario/reader.h"
#include "scenario/schema/schema.h"
#include "scenario/schema/syntax.h"

#include <string.h>

typedef enum { POPULATION, DISPERSAL, MANAGEMENT, OBSERVATIONS, INTRODUCTIONS, PARTS } part;

static const struct {
    const char *name;
    part part;
} GROUPS[] = {
    {"population", POPULATION}, {"dispersal", DISPERSAL},       {"surveys", MANAGEMENT},
    {"treatments", MANAGEMENT}, {"budget", MANAGEMENT},         {"zones", MANAGEMENT},
    {"impacts", MANAGEMENT},    {"observations", OBSERVATIONS}, {"introductions", INTRODUCTIONS},
};

/* PARTS if the key is of none. */
static part part_of(const char *key) {
    size_t length = strcspn(key, ".[");
    for (size_t i = 0; i < sizeof GROUPS / sizeof *GROUPS; i++)
        if (*key == *GROUPS[i].name && strncmp(key, GROUPS[i].name, length) == 0 &&
            !GROUPS[i].name[length])
            return GROUPS[i].part;
    return PARTS;
}

static bool is_varied(const void *varied, const char *group) {
    return ((const bool *)varied)[part_of(group)];
}

static bool read_population(kz_reader *reader, const kz_population *base) {
    kz_population *population = &reader->scenario->population;
    *population = (kz_population){.dispersal = base->dispersal,
                                  .introductions = base->introductions,
                                  .introduction_count = base->introduction_count};
    if (!kz_read_population(reader, kz_ask(reader->document->root, "population")) ||
        population->stage_count != base->stage_count ||
        kz_given(kz_ask(reader->document->root, "population"), "hosts"))
        return false;
    for (int i = 0; i < base->stage_count; i++) {
        kz_stage *stage = &population->stages[i];
        const char *name = base->stages[i].name;
        if (name && stage->name ? strcmp(name, stage->name) != 0 : name != stage->name)
            return false;
        stage->analysed = base->stages[i].analysed;
    }
    return true;
}

static bool read_management(kz_reader *reader, const kz_management *base) {
    reader->scenario->management = NULL;
    if (!kz_read_management(reader, reader->document->root))
        return false;
    kz_management *plan = reader->scenario->management;
    if (!plan || !base || plan->zone_count != base->zone_count ||
        plan->impact_count != base->impact_count)
        return false;
    for (int i = 0; i < plan->zone_count; i++)
        plan->zones[i].layer = base->zones[i].layer;
    return true;
}

static bool read_observations(kz_reader *reader, const kz_scenario *base) {
    kz_scenario *scenario = reader->scenario;
    scenario->observation_count = 0;
    if (!kz_read_observations(reader, kz_ask(reader->document->root, "observations")) ||
        scenario->observation_count != base->observation_count)
        return false;
    for (int i = 0; i < base->observation_count; i++)
        ((kz_observation_entry *)scenario->observations[i].entry)->regions =
            base->observations[i].entry->regions;
    return true;
}

static kz_scenario *read_varied(kz_document *document, const kz_scenario *base, const bool *varied,
                                kz_error *error) {
    kz_scenario *scenario = kz_document_allocate(document, 1, sizeof *scenario, error);
    if (!scenario)
        return NULL;
    *scenario = *base;
    scenario->document = document;
    scenario->seed_was_picked = false;
    kz_reader reader = {scenario, document, NULL, error, NULL};
    bool ok = kz_schema_check(document, error) &&
              (!varied[POPULATION] || read_population(&reader, &base->population)) &&
              (!varied[DISPERSAL] || kz_read_dispersal(&reader, kz_ask(document->root, "dispersal"),
                                                       &scenario->population.dispersal)) &&
              (!varied[MANAGEMENT] || read_management(&reader, base->management)) &&
              (!varied[OBSERVATIONS] || read_observations(&reader, base)) &&
              (!varied[INTRODUCTIONS] || kz_read_introductions(&reader, document->root)) &&
              kz_take_layer_roles(&reader, base);
    return ok ? scenario : NULL;
}

kz_scenario *kz_scenario_vary_groups(const kz_scenario *base, const kz_parameter *parameters,
                                     int count, kz_error *error) {
    bool varied[PARTS + 1] = {0};
    for (int i = 0; i < count; i++)
        varied[part_of(parameters[i].key)] = true;
    bool fits_model =
        (varied[POPULATION] || varied[DISPERSAL]) && kz_is_from_forecast(base->document);
    kz_error ignored;
    kz_document *document =
        varied[PARTS] || base->forecast || fits_model || base->other_count ||
                base->random_layer_count
            ? NULL
            : kz_document_copy_groups(base->document, is_varied, varied, &ignored);
    bool ok = document != NULL;
    for (int i = 0; ok && i < count; i++)
        ok = kz_document_set_number(document, parameters[i].key, parameters[i].value, &ignored);
    kz_scenario *scenario = ok ? read_varied(document, base, varied, &ignored) : NULL;
    if (scenario)
        return scenario;
    kz_document_free(document);
    return kz_scenario_vary(base, parameters, count, error);
}
