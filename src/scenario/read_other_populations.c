/* The keys of `population.hosts`, `species` and `interactions`. */
#include "scenario/quantity.h"
#include "scenario/reader.h"

#include <string.h>

static bool is_taken(const kz_scenario *scenario, const char *name) {
    bool taken = false;
    for (int i = 0; i < scenario->population.stage_count; i++) {
        const char *stage = scenario->population.stages[i].name;
        taken |= stage && strcmp(stage, name) == 0;
    }
    for (int i = 0; i < scenario->other_count; i++)
        taken |= strcmp(scenario->others[i].name, name) == 0;
    return taken;
}

static kz_population *add_population(kz_reader *reader, const kz_value *group, kz_population like) {
    kz_scenario *scenario = reader->scenario;
    if (!kz_check_dataset_name(reader, group, group->name))
        return NULL;
    if (is_taken(scenario, group->name)) {
        kz_value_error(reader->error, group,
                       "a stage or a kind of host has this name too, and results have one "
                       "total_%s; rename one of them",
                       group->name);
        return NULL;
    }
    like.name = group->name;
    like.index = ++scenario->other_count;
    return memcpy(&scenario->others[like.index - 1], &like, sizeof like);
}

/* It has the top level's rates, times its own. */
static bool read_host_kind(kz_reader *reader, const kz_value *group) {
    const kz_population *top = &reader->scenario->population;
    kz_population *kind = add_population(reader, group, *top);
    size_t stages = (size_t)top->stage_count;
    if (!kind || !(kind->stages = kz_document_allocate(reader->document, stages,
                                                       sizeof *kind->stages, reader->error)))
        return false;
    memcpy(kind->stages, top->stages, stages * sizeof *kind->stages);
    kind->is_host_kind = true;
    kind->host_kinds = 0;
    kind->allee = 0;
    kind->dispersal = (kz_kernels){0};
    kind->sites = kind->cell_survival = (kz_quantity){0};
    bool ok = kz_read_quantity(reader, group, "count", KZ_AMOUNT, &kind->capacity) &&
              kz_read_quantity(reader, group, "susceptibility", KZ_CHANCE, &kind->establishment);
    for (kz_stage *stage = kind->stages; ok && stage < kind->stages + stages; stage++)
        ok = kz_read_quantity(reader, group, "competency", KZ_AMOUNT, &stage->fecundity) &&
             (!stage->kills_host ||
              kz_read_quantity(reader, group, "survival", KZ_SURVIVAL_CHANCE, &stage->survival));
    return ok && kz_all_asked(reader, group, "a population without a stage that has `kills_host`");
}

static bool read_host_kinds(kz_reader *reader, const kz_value *hosts) {
    kz_population *top = &reader->scenario->population;
    if (hosts->count == 0 || hosts->count > KZ_MAX_HOST_KINDS)
        return kz_refuse_value(reader->error, hosts, "has %d kinds, and needs from 1 to %d",
                               hosts->count, KZ_MAX_HOST_KINDS);
    if (top->competition != KZ_COMPETITION_SITES || !top->stages[0].uses_capacity)
        return kz_refuse_value(reader->error, hosts,
                               "a recruit takes a host, so this needs competition = \"sites\" and "
                               "a first stage that uses capacity");
    top->host_kinds = hosts->count;
    KZ_EACH_VALUE (group, hosts)
        if (!read_host_kind(reader, group))
            return false;
    return true;
}

static bool read_species(kz_reader *reader, const kz_value *group) {
    kz_reader own = *reader;
    kz_value *population = kz_ask(group, "population");
    if (kz_given(population, "hosts"))
        return kz_refuse_value(reader->error, kz_ask(population, "hosts"),
                               "only the top-level population can have kinds of host; give this "
                               "one a `capacity`");
    own.population = add_population(reader, group, (kz_population){0});
    if (!own.population || !kz_read_population(&own, population))
        return false;
    for (int i = 0; i < own.population->stage_count; i++)
        own.population->stages[i].analysed = true;
    return kz_read_dispersal(&own, kz_ask(group, "dispersal"), &own.population->dispersal);
}

static bool read_attack(kz_reader *reader, const kz_value *group, kz_interaction *entry) {
    kz_population *by = kz_population_at(reader->scenario, entry->by);
    entry->handling = kz_ask_number(group, "handling", 0);
    entry->aggregation = kz_ask_number(group, "aggregation", 0);
    entry->offspring = kz_ask_number(group, "offspring", 0);
    by->gains_by_attack |= entry->offspring > 0;
    by->has_attack_offspring |= kz_given(group, "offspring");
    if (by->gains_by_attack && by->host_kinds)
        return kz_refuse_value(reader->error, kz_ask(group, "offspring"),
                               "would have no kind of host to join; remove it, or `hosts`");
    if (!kz_given(group, "rate"))
        return kz_refuse_value(reader->error, group,
                               "needs a `rate`: the share of a cell that one attacker searches in "
                               "a step");
    return kz_read_quantity(reader, group, "rate", KZ_RATE, &entry->strength);
}

static bool read_interaction(kz_reader *reader, const kz_value *group, kz_interaction *entry) {
    static const char *const KINDS[] = {[KZ_ATTACK] = "an attack",
                                        [KZ_COMPETITOR] = "competition",
                                        [KZ_STERILE_MALES] = "sterile males"};
    *entry = (kz_interaction){(kz_interaction_kind)kz_ask_number(group, "kind", 0),
                              .by_stages = UINT32_MAX, .stages = UINT32_MAX};
    if (!kz_find_population(reader, kz_ask(group, "by"), false, &entry->by) ||
        !kz_find_population(reader, kz_ask(group, "on"), false, &entry->on))
        return false;
    if (entry->by == entry->on)
        return kz_refuse_value(reader->error, group,
                               "`by` and `on` are the same population. Name a species in one of "
                               "them; left out, each is the top-level population");
    kz_population *on = kz_population_at(reader->scenario, entry->on);
    for (int kind = 0; kind <= on->host_kinds; kind++)
        kz_population_at(reader->scenario, on->index + kind)->acted_on |= 1U << entry->kind;
    uint32_t breeding = kz_breeding_stages(reader->scenario, on);
    if (entry->kind == KZ_STERILE_MALES && breeding)
        entry->stages = breeding;
    if (entry->kind == KZ_COMPETITOR && !kz_is_crowded(on))
        return kz_refuse_value(reader->error, kz_ask(group, "kind"),
                               "adds to the crowding of %s, which therefore needs competition = "
                               "\"beverton-holt\" or \"ricker\"",
                               kz_population_label(on));
    return kz_find_stages(reader, kz_population_at(reader->scenario, entry->by),
                          kz_ask(group, "by_stages"), &entry->by_stages) &&
           (entry->kind == KZ_COMPETITOR ||
            kz_find_stages(reader, on, kz_ask(group, "stages"), &entry->stages)) &&
           (entry->kind == KZ_ATTACK
                ? read_attack(reader, group, entry)
                : kz_read_quantity(reader, group, "weight", KZ_AMOUNT, &entry->strength)) &&
           kz_all_asked(reader, group, KINDS[entry->kind]);
}

static bool read_interactions(kz_reader *reader, const kz_value *list) {
    kz_scenario *scenario = reader->scenario;
    scenario->interactions =
        kz_allocate_entries(reader, list, KZ_MAX_INTERACTIONS, sizeof *scenario->interactions);
    bool ok = scenario->interactions;
    for (const kz_value *group = list->first; ok && group; group = group->next)
        ok =
            read_interaction(reader, group, &scenario->interactions[scenario->interaction_count++]);
    return ok;
}

bool kz_read_other_populations(kz_reader *reader, const kz_value *top) {
    kz_scenario *scenario = reader->scenario;
    const kz_value *hosts = kz_ask(kz_ask(top, "population"), "hosts");
    const kz_value *species = kz_ask(top, "species");
    const kz_value *interactions = kz_ask(top, "interactions");
    if (species && species->count > KZ_MAX_SPECIES)
        return kz_refuse_value(reader->error, species, "has %d entries, and the limit is %d",
                               species->count, KZ_MAX_SPECIES);
    size_t room = (hosts ? KZ_MAX_HOST_KINDS : 0) + (size_t)(species ? species->count : 0);
    scenario->others =
        kz_document_allocate(reader->document, room, sizeof *scenario->others, reader->error);
    bool ok = scenario->others && (!hosts || read_host_kinds(reader, hosts));
    for (const kz_value *group = species ? species->first : NULL; ok && group; group = group->next)
        ok = read_species(reader, group);
    return ok && (!interactions || read_interactions(reader, interactions));
}
