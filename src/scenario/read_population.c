/* The keys of `population` and its stages. */
#include "scenario/quantity.h"
#include "scenario/reader.h"
#include "scenario/schema/population_keys.h"
#include "scenario/schema/schema.h"

#include <ctype.h>
#include <string.h>

static bool read_quantities(kz_reader *reader, const kz_value *group, const kz_quantity_key *keys,
                            void *owner) {
    bool ok = true;
    for (const kz_quantity_key *key = keys; ok && key->name; key++)
        ok = kz_read_quantity(reader, group, key->name, key->kind, kz_quantity_in(owner, key));
    return ok;
}

static bool check_stage_name(kz_reader *reader, const kz_value *group) {
    const kz_value *name = kz_ask(group, "name");
    bool plain = *name->text && strlen(name->text) <= 48;
    for (const char *c = name->text; *c; c++)
        plain = plain && (isalnum((unsigned char)*c) || *c == '_' || *c == '-');
    if (!plain)
        return kz_refuse_value(reader->error, name,
                               "it names datasets, so use up to 48 letters, digits, _ and -");
    if (strcmp(name->text, "mean") == 0 || strcmp(name->text, "variance") == 0)
        return kz_refuse_value(reader->error, name, "results have another abundance_%s; rename it",
                               name->text);
    for (const kz_value *other = group->parent->first; other != group; other = other->next)
        if (strcmp(kz_ask_text(other, "name"), name->text) == 0)
            return kz_refuse_value(reader->error, name, "two stages have this name");
    return true;
}

static bool check_stage(kz_reader *reader, const kz_value *group, const kz_stage *stage) {
    bool advances = kz_quantity_peak(&stage->advance, true) > 0;
    if (advances && !group->next)
        return kz_refuse_value(reader->error, kz_ask(group, "advance"),
                               "the last stage has none to advance to; to end a life, lower its "
                               "`survival`");
    if (stage->kills_host &&
        (!stage->uses_capacity || reader->scenario->population.competition != KZ_COMPETITION_SITES))
        return kz_refuse_value(reader->error, kz_ask(group, "kills_host"),
                               "needs a stage that holds a host: `uses_capacity`, under "
                               "competition = \"sites\"");
    return true;
}

/* `stage` comes with the population's rates. */
static bool read_stage(kz_reader *reader, const kz_value *group, kz_stage *stage) {
    stage->name = kz_ask_text(group, "name");
    stage->kills_host = kz_ask_number(group, "kills_host", 0) != 0;
    stage->uses_capacity = kz_ask_number(group, "uses_capacity", 1) != 0;
    stage->advance.factor_count = 0;
    const kz_value *movement = kz_ask(group, "movement");
    return check_stage_name(reader, group) &&
           read_quantities(reader, group, kz_stage_quantities, stage) &&
           (!movement || kz_read_movement(reader, movement, &stage->movement)) &&
           check_stage(reader, group, stage);
}

static bool read_stages(kz_reader *reader, kz_value *group, kz_population *population) {
    const kz_value *list = kz_ask(group, "stages");
    kz_stage common = {.uses_capacity = true};
    common.advance = (kz_quantity){.factors = {{.layer = KZ_NO_LAYER}}, .factor_count = 1};
    if (!kz_schema_imply(reader->document, group, "fecundity", KZ_WORD, list->count ? "1" : "0",
                         reader->error) ||
        !kz_read_quantity(reader, group, "survival", KZ_SURVIVAL_CHANCE, &common.survival) ||
        !kz_read_quantity(reader, group, "fecundity", KZ_RATE, &common.fecundity) ||
        !kz_read_movement(reader, kz_ask(group, "movement"), &common.movement))
        return false;
    population->stages =
        list->count ? kz_allocate_entries(reader, list, KZ_MAX_STAGES, sizeof common)
                    : kz_document_allocate(reader->document, 1, sizeof common, reader->error);
    if (!population->stages)
        return false;
    population->stages[0] = common;
    population->stage_count = list->count == 0;
    KZ_EACH_VALUE (entry, list) {
        kz_stage *stage = &population->stages[population->stage_count++];
        *stage = common;
        if (!read_stage(reader, entry, stage))
            return false;
    }
    return true;
}

static bool check_sites(kz_reader *reader, const kz_value *group, const kz_population *population) {
    for (int month = 1; month <= 12 && !population->capacity_per_ha; month++) {
        kz_product sites = kz_quantity_in_month(&population->sites, month);
        kz_product capacity = kz_quantity_in_month(&population->capacity, month);
        if (!sites.term_count && !capacity.term_count && sites.number < capacity.number)
            return kz_refuse_value(reader->error, kz_ask(group, "sites"),
                                   "counts the hosts too, so it is at least the capacity of %.10g",
                                   capacity.number);
    }
    return true;
}

static bool read_capacity(kz_reader *reader, kz_value *group, kz_population *population) {
    if (!kz_at_most_one(reader, group, "capacity|capacity_per_ha"))
        return false;
    population->capacity_per_ha = kz_given(group, "capacity_per_ha");
    const char *name = population->capacity_per_ha ? "capacity_per_ha" : "capacity";
    if (!kz_read_quantity(reader, group, name, KZ_AMOUNT, &population->capacity))
        return false;
    bool compete = false;
    for (int i = 0; i < population->stage_count; i++)
        compete = compete || (population->stages[i].name && population->stages[i].uses_capacity);
    if (compete && population->competition != KZ_COMPETITION_NONE && !population->capacity.given)
        return kz_refuse_value(reader->error, group,
                               "stages that compete need a `capacity`; or set competition = "
                               "\"none\"");
    if (kz_given(group, "sites") && population->competition == KZ_COMPETITION_SITES)
        return kz_read_quantity(reader, group, "sites", KZ_AMOUNT, &population->sites) &&
               check_sites(reader, group, population);
    population->sites = population->capacity;
    population->sites.given = false;
    return kz_all_asked(reader, group, "any competition but \"sites\"");
}

static bool check_competition(kz_reader *reader, const kz_value *group,
                              const kz_population *population) {
    if (population->competition < KZ_COMPETITION_BEVERTON_HOLT)
        return true;
    const kz_value *competition = kz_ask(group, "competition");
    if (population->stage_count > 1 || !population->stages[0].uses_capacity)
        return kz_refuse_value(
            reader->error, competition,
            "needs one stage, which uses capacity; choose \"sites\" or \"none\"");
    /* The world's check judges a step that spans several seasons. */
    if (!kz_steps_span_months(reader->scenario) &&
        kz_quantity_peak(&population->stages[0].survival, false) >= 1)
        return kz_refuse_value(reader->error, competition,
                               "needs `survival` below 1 in every step, or there is no "
                               "equilibrium. Lower it, or use steps that span its seasons");
    return true;
}

bool kz_read_population(kz_reader *reader, kz_value *group) {
    kz_population *population = &reader->scenario->population;
    population->allee = kz_ask_number(group, "allee", 0);
    population->competition = (kz_competition)kz_ask_number(group, "competition", 0);
    return read_stages(reader, group, population) &&
           read_quantities(reader, group, kz_population_quantities, population) &&
           check_competition(reader, group, population) && read_capacity(reader, group, population);
}
