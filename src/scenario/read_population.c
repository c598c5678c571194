/* The keys of `population` and its stages. */
#include "scenario/quantity.h"
#include "scenario/reader.h"
#include "scenario/schema/population_keys.h"
#include "scenario/schema/schema.h"

#include <math.h>
#include <string.h>

static bool check_stage_name(kz_reader *reader, const kz_value *group) {
    const kz_value *name = kz_ask(group, "name");
    for (const kz_value *other = group->parent->first; other != group; other = other->next)
        if (strcmp(kz_ask_text(other, "name"), name->text) == 0)
            return kz_refuse_value(reader->error, name, "two stages have this name");
    return kz_check_dataset_name(reader, name, name->text);
}

static bool read_duration(kz_reader *reader, const kz_value *group, kz_stage *stage) {
    const kz_value *duration = kz_ask(group, "duration");
    if (!duration)
        return true;
    kz_population_being_read(reader)->has_delays = true;
    stage->duration = duration->number;
    double days = kz_duration_days(duration->duration);
    if (days > 0 && !kz_needs_calendar(reader, duration))
        return false;
    if (days > 0 && kz_quantity_peak(&stage->develop, true) > 1)
        return kz_refuse_value(reader->error, duration,
                               "is a time, but `develop` is not a share of a step. Write the sum "
                               "of `develop` that is needed as a bare number, such as 240 for 240 "
                               "degree-days");
    if (days > 0)
        stage->duration = days / kz_step_days(&reader->scenario->calendar);
    if (!kz_given(group, "develop") && fabs(stage->duration - round(stage->duration)) > 1e-4)
        kz_note(reader->notes, KZ_NOTE, "the stage \"%s\" lasts %.4g steps, and so ends after %.0f",
                stage->name, stage->duration, ceil(stage->duration));
    return stage->movement.count == 0 ||
           kz_refuse_value(reader->error, duration,
                           "movers do not keep their age, so this stage cannot move. Give it "
                           "`movement = ()`, or `advance` in place of `duration`");
}

static bool check_stage(kz_reader *reader, const kz_value *group, const kz_stage *stage) {
    bool advances = kz_quantity_peak(&stage->advance, true) > 0;
    if (advances && !group->next)
        return kz_refuse_value(reader->error, kz_ask(group, "advance"),
                               "the last stage has none to advance to; to end a life, lower its "
                               "`survival` or give it a `duration`");
    if (stage->kills_host &&
        (!stage->uses_capacity ||
         kz_population_being_read(reader)->competition != KZ_COMPETITION_SITES))
        return kz_refuse_value(reader->error, kz_ask(group, "kills_host"),
                               "needs a stage that holds a host: `uses_capacity`, under "
                               "competition = \"sites\"");
    return true;
}

/* `stage` comes with the population's rates. */
static bool read_stage(kz_reader *reader, kz_value *group, kz_stage *stage) {
    stage->name = kz_ask_text(group, "name");
    stage->kills_host = kz_ask_number(group, "kills_host", 0) != 0;
    stage->uses_capacity = kz_ask_number(group, "uses_capacity", 1) != 0;
    stage->advance.factor_count = kz_given(group, "duration");
    const kz_value *movement = kz_ask(group, "movement");
    bool ok = check_stage_name(reader, group) &&
              kz_at_most_one(reader, group, "advance|duration") &&
              kz_needs(reader, group, "develop", "duration");
    for (const kz_quantity_key *key = kz_stage_quantities; ok && key->name; key++)
        ok = (kz_given(group, "duration") && strcmp(key->name, "advance") == 0) ||
             kz_read_vital_rate(reader, group, key->name, key->kind, kz_quantity_in(stage, key));
    return ok && (!movement || kz_read_movement(reader, movement, &stage->movement)) &&
           read_duration(reader, group, stage) && check_stage(reader, group, stage);
}

static bool read_stages(kz_reader *reader, kz_value *group, kz_population *population) {
    const kz_value *list = kz_ask(group, "stages");
    kz_stage common = {.uses_capacity = true};
    common.advance = (kz_quantity){.factors = {{.layer = KZ_NO_LAYER}}, .factor_count = 1};
    if (!kz_schema_imply(reader->document, group, "fecundity", KZ_WORD, list->count ? "1" : "0",
                         reader->error) ||
        !kz_read_vital_rate(reader, group, "survival", KZ_SURVIVAL_CHANCE,
                            population->survive_first ? &population->first_survival
                                                      : &common.survival) ||
        !kz_read_vital_rate(reader, group, "fecundity", KZ_RATE, &common.fecundity) ||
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
    for (int month = 1; month <= 12 && !population->capacity.per_hectare; month++) {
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
    if (!kz_at_most_one(reader, group, "capacity|capacity_per_ha|hosts"))
        return false;
    kz_quantity *capacity = &population->capacity;
    bool has_hosts = kz_ask(group, "hosts");
    capacity->is_capacity = true;
    capacity->per_hectare = kz_given(group, "capacity_per_ha");
    if (!has_hosts &&
        !kz_read_quantity(reader, group, capacity->per_hectare ? "capacity_per_ha" : "capacity",
                          KZ_AMOUNT, capacity))
        return false;
    bool compete = population->competition == KZ_COMPETITION_CEILING;
    for (int i = 0; i < population->stage_count; i++)
        compete = compete || (population->stages[i].name && population->stages[i].uses_capacity);
    if (compete && population->competition != KZ_COMPETITION_NONE && !capacity->given && !has_hosts)
        return kz_refuse_value(reader->error, group,
                               "stages that compete need a `capacity`; or set competition = "
                               "\"none\"");
    if (population->responds_to_density && !capacity->given && !has_hosts)
        return kz_refuse_value(reader->error, group,
                               "density is the count over the `capacity`, so a curve of it needs "
                               "one");
    if (kz_given(group, "sites") && population->competition == KZ_COMPETITION_SITES)
        return kz_read_quantity(reader, group, "sites", KZ_AMOUNT, &population->sites) &&
               (has_hosts || check_sites(reader, group, population));
    return kz_all_asked(reader, group, "any competition but \"sites\"");
}

static bool check_competition(kz_reader *reader, const kz_value *group,
                              const kz_population *population) {
    const kz_value *competition = kz_ask(group, "competition");
    if (population->crowds_at_source && !kz_is_crowded(population))
        return kz_refuse_value(reader->error, kz_ask(group, "crowding"),
                               "needs competition = \"beverton-holt\" or \"ricker\"");
    if (!kz_resident_stages(population) && population->competition > KZ_COMPETITION_NONE)
        return kz_refuse_value(reader->error, competition,
                               "needs a stage that uses capacity; or choose \"none\"");
    /* The world's check judges a step that spans several seasons. */
    if (kz_is_crowded_by_step(population) && !kz_steps_span_months(reader->scenario) &&
        kz_quantity_peak(&population->stages[0].survival, false) >= 1)
        return kz_refuse_value(reader->error, competition,
                               "needs `survival` below 1 in every step, or there is no "
                               "equilibrium. Lower it, or use steps that span its seasons");
    return true;
}

/* The default of one individual in a cell would not suit a natural enemy or sterile males. */
static void imply_competition_of_species(const kz_value *group) {
    kz_value *competition = kz_value_find(group, "competition");
    if (!competition->implied || kz_given(group, "capacity") || kz_given(group, "capacity_per_ha"))
        return;
    competition->text = (char *)"none";
    competition->number = KZ_COMPETITION_NONE;
}

bool kz_read_population(kz_reader *reader, kz_value *group) {
    kz_population *population = kz_population_being_read(reader);
    if (population->name)
        imply_competition_of_species(group);
    population->allee = kz_ask_number(group, "allee", 0);
    population->competition = (kz_competition)kz_ask_number(group, "competition", 0);
    population->crowds_at_source = kz_ask_number(group, "crowding", 0) == 1;
    population->survive_first = kz_ask_number(group, "survive_first", 0) != 0;
    bool ok = read_stages(reader, group, population);
    for (const kz_quantity_key *key = kz_population_quantities; ok && key->name; key++)
        ok = kz_read_quantity(reader, group, key->name, key->kind, kz_quantity_in(population, key));
    return ok && check_competition(reader, group, population) &&
           read_capacity(reader, group, population);
}
