#include "scenario/from_forecast.h"

#include "base/text.h"
#include "scenario/quantity.h"

bool kz_is_from_forecast(const kz_document *document) {
    const kz_value *group = kz_value_find(document->root, "posterior");
    const kz_value *kind = group ? kz_value_find(group, "kind") : NULL;
    return kind && kind->text && kz_is_among(kind->text, "forecast");
}

bool kz_gives_grid(const kz_document *document) {
    KZ_EACH_VALUE (key, kz_value_find(document->root, "grid"))
        if (!key->implied && !kz_is_among(key->name, "edge|north"))
            return true;
    return false;
}

static bool refuse_own_model(kz_reader *reader, const kz_value *value) {
    return kz_refuse_value(reader->error, value,
                           "would be ignored, since a forecast's posterior gives each replicate "
                           "its own model of spread. Take it out, or run without that posterior");
}

static bool says_occupancy(const kz_value *key, const kz_population *population) {
    if (kz_is_among(key->name, "competition"))
        return population->competition == KZ_COMPETITION_SITES;
    return kz_is_among(key->name, "capacity") && key->form == KZ_WORD && key->number == 1;
}

bool kz_read_from_forecast(kz_reader *reader, const kz_value *top) {
    if (!kz_is_from_forecast(reader->document))
        return true;
    kz_scenario *scenario = reader->scenario;
    const kz_value *posterior = kz_value_find(top, "posterior");
    const kz_value *partial = kz_value_find(posterior, "except");
    partial = partial ? partial : kz_value_find(posterior, "parameters_only");
    if (partial)
        return kz_refuse_value(reader->error, partial,
                               "is for a calibration's keys; a forecast's samples are taken whole");
    if (scenario->grid.wrap)
        return kz_refuse_value(reader->error, kz_value_find(kz_value_find(top, "grid"), "edge"),
                               "a forecast is fitted to a map that ends at its edges; take it out");
    if (scenario->population.dispersal.count)
        return refuse_own_model(reader, kz_value_find(top, "dispersal"));
    if (scenario->other_count > scenario->population.host_kinds)
        return refuse_own_model(reader, kz_value_find(top, "species"));
    /* Defaults are left out of the scenario's text, which must be accepted in its turn. */
    KZ_EACH_VALUE (key, kz_value_find(top, "population")) {
        if (key->implied)
            key->used = false;
        else if (!says_occupancy(key, &scenario->population))
            return refuse_own_model(reader, key);
    }
    /* The fitted model's factors multiply it. */
    scenario->population.stages[0].fecundity.factors[0].number = 1;
    return true;
}
