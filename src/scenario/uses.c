#include "scenario/uses.h"

#include "scenario/design_spec.h"
#include "scenario/management.h"
#include "scenario/quantity.h"
#include "scenario/schema/population_keys.h"

typedef struct {
    kz_use_visitor *visit;
    void *self;
    const kz_schedule *schedule;
    const kz_introduction *introduction;
    const kz_population *population;
} visitor;

/* The visitor that gives layers their roles is the only one to change a quantity. */
static bool offer(visitor to, const kz_quantity *quantity, kz_space_use space, kz_time_use time,
                  kz_gap_use gap, kz_value_range range) {
    return to.visit(to.self, (kz_use){(kz_quantity *)quantity, space, time, gap, range, to.schedule,
                                      to.introduction, .population = to.population});
}

static bool visit_kernels(visitor to, const kz_kernels *kernels, kz_time_use time) {
    kz_time_use of_share = time == KZ_ON_ARRIVAL ? time : KZ_COMPOUNDED;
    bool ok = true;
    for (int i = 0; ok && i < kernels->count; i++) {
        const kz_kernel *kernel = &kernels->entries[i];
        ok = offer(to, &kernel->permeability, KZ_PER_AREA, time, KZ_GAP_IS_UNKNOWN_OUTSIDE_TOO,
                   KZ_RANGE_CHANCE) &&
             offer(to, &kernel->attraction, KZ_WEIGHTED, time, KZ_GAP_IS_UNKNOWN, KZ_RANGE_RATE) &&
             (!kernel->varying_share || offer(to, kernel->varying_share, KZ_PER_AREA, of_share,
                                              KZ_GAP_IS_UNKNOWN, KZ_RANGE_CHANCE));
    }
    return ok;
}

static bool offer_listed(visitor to, const kz_population *population, const kz_quantity *quantity,
                         const kz_quantity_key *key) {
    kz_value_range range = key->kind >= KZ_CHANCE ? KZ_RANGE_CHANCE : KZ_RANGE_RATE;
    /* Without deaths there is no equilibrium. */
    if (quantity == &population->stages[0].survival && kz_is_crowded_by_step(population))
        range = KZ_RANGE_BELOW_ONE;
    return offer(to, quantity, KZ_PER_AREA, key->time, KZ_GAP_IS_OUTSIDE, range);
}

static bool visit_population(visitor to, const kz_population *population) {
    const kz_gap_use gap = KZ_GAP_IS_OUTSIDE;
    to.population = population;
    bool ok =
        offer(to, &population->capacity, population->capacity.per_hectare ? KZ_DENSITY : KZ_COUNTED,
              KZ_AVERAGED, gap, KZ_RANGE_COUNT) &&
        (!population->sites.given ||
         offer(to, &population->sites, KZ_COUNTED, KZ_AVERAGED, gap, KZ_RANGE_RATE)) &&
        (!population->survive_first ||
         offer(to, &population->first_survival, KZ_PER_AREA, KZ_COMPOUNDED, gap, KZ_RANGE_CHANCE));
    for (const kz_quantity_key *key = kz_population_quantities; ok && key->name; key++)
        ok = offer_listed(to, population, kz_quantity_in(population, key), key);
    for (int i = 0; ok && i < population->stage_count; i++) {
        const kz_stage *stage = &population->stages[i];
        for (const kz_quantity_key *key = kz_stage_quantities; ok && key->name; key++)
            ok = offer_listed(to, population, kz_quantity_in(stage, key), key);
        ok = ok && visit_kernels(to, &stage->movement, KZ_AVERAGED);
    }
    return ok;
}

static bool visit_introduction(visitor to, const kz_introduction *entry) {
    to.introduction = entry->release ? NULL : entry;
    to.schedule = entry->release ? &entry->release->schedule : NULL;
    kz_value_range range = entry->kind == KZ_AT_FRACTION ? KZ_RANGE_CHANCE : KZ_RANGE_COUNT;
    bool everywhere = entry->kind == KZ_AT_LAYER && !kz_has_layer(&entry->amount);
    return offer(to, &entry->amount, entry->kind == KZ_AT_FRACTION ? KZ_DENSITY : KZ_INTRODUCED,
                 entry->rate.given ? KZ_AVERAGED : KZ_AT_A_MOMENT, KZ_GAP_IS_NOTHING, range) &&
           offer(to, &entry->rate, everywhere ? KZ_SUMMED : KZ_PER_AREA, KZ_ADDED_UP,
                 KZ_GAP_IS_NOTHING, KZ_RANGE_RATE);
}

static bool visit_observation(visitor to, const kz_observation_entry *entry) {
    return offer(to, &entry->found, entry->counts ? KZ_INTRODUCED : KZ_PRESENT, KZ_OBSERVED,
                 KZ_GAP_IS_NOTHING, KZ_RANGE_ANY) &&
           offer(to, &entry->surveyed, KZ_PRESENT, KZ_OBSERVED, KZ_GAP_IS_NOTHING, KZ_RANGE_ANY) &&
           offer(to, &entry->baseline, KZ_PRESENT, KZ_OBSERVED, KZ_GAP_IS_NOTHING, KZ_RANGE_ANY) &&
           offer(to, &entry->detect, KZ_PER_AREA, KZ_AVERAGED, KZ_GAP_IS_UNKNOWN, KZ_RANGE_CHANCE);
}

static bool offer_cost(visitor to, const kz_quantity *cost) {
    return to.visit(to.self, (kz_use){(kz_quantity *)cost, KZ_PER_AREA, KZ_AT_A_MOMENT,
                                      KZ_GAP_IS_UNKNOWN, KZ_RANGE_RATE, to.schedule,
                                      to.introduction, to.population, .is_price = true});
}

static bool visit_design(visitor to, const kz_design_spec *design) {
    to.schedule = &design->schedule;
    return offer(to, &design->detect, KZ_PER_AREA, KZ_AT_A_MOMENT, KZ_GAP_IS_UNKNOWN,
                 KZ_RANGE_CHANCE) &&
           offer_cost(to, &design->cost);
}

static bool visit_plan(visitor to, const kz_management *plan) {
    bool ok = true;
    for (int i = 0; ok && i < plan->impact_count; i++)
        ok = offer(to, &plan->impacts[i].value,
                   plan->impacts[i].by_occupancy ? KZ_SUMMED : KZ_PER_AREA, KZ_ADDED_UP,
                   KZ_GAP_IS_UNKNOWN, KZ_RANGE_RATE);
    for (int i = 0; ok && i < plan->survey_count; i++) {
        to.schedule = &plan->surveys[i].schedule;
        ok = offer(to, &plan->surveys[i].where, KZ_COVERED, KZ_AT_A_MOMENT, KZ_GAP_IS_NOTHING,
                   KZ_RANGE_CHANCE) &&
             offer(to, &plan->surveys[i].detect, KZ_PER_AREA, KZ_AT_A_MOMENT, KZ_GAP_IS_UNKNOWN,
                   KZ_RANGE_CHANCE) &&
             offer_cost(to, &plan->surveys[i].cost);
    }
    for (int i = 0; ok && i < plan->treatment_count; i++) {
        const kz_treatment *treatment = &plan->treatments[i];
        to.schedule = &treatment->schedule;
        ok = offer(to, &treatment->where, KZ_COVERED, KZ_AT_A_MOMENT, KZ_GAP_IS_NOTHING,
                   KZ_RANGE_CHANCE) &&
             offer(to, &treatment->kill, KZ_PER_AREA, KZ_AT_A_MOMENT, KZ_GAP_IS_UNKNOWN,
                   KZ_RANGE_CHANCE) &&
             offer(to, &treatment->remove_hosts, KZ_PER_AREA, KZ_AT_A_MOMENT, KZ_GAP_IS_UNKNOWN,
                   KZ_RANGE_CHANCE) &&
             offer_cost(to, &treatment->cost) &&
             offer(to, &treatment->ranking, KZ_WEIGHTED, KZ_AVERAGED, KZ_GAP_IS_UNKNOWN,
                   KZ_RANGE_RATE);
    }
    return ok;
}

bool kz_each_use(const kz_scenario *scenario, kz_use_visitor *visit, void *self) {
    visitor to = {visit, .self = self};
    bool ok = true;
    KZ_EACH_POPULATION (population, scenario) {
        to.population = population;
        ok = ok && visit_population(to, population) &&
             visit_kernels(to, &population->dispersal, KZ_ON_ARRIVAL);
        for (int i = 0; ok && i < population->introduction_count; i++)
            ok = visit_introduction(to, &population->introductions[i]);
    }
    to.population = &scenario->population;
    for (int i = 0; ok && i < scenario->interaction_count; i++) {
        const kz_interaction *entry = &scenario->interactions[i];
        ok = offer(to, &entry->strength, KZ_PER_AREA,
                   entry->kind == KZ_ATTACK ? KZ_ADDED_UP : KZ_AVERAGED, KZ_GAP_IS_UNKNOWN,
                   KZ_RANGE_RATE);
    }
    for (int i = 0; ok && i < scenario->random_layer_count; i++) {
        const kz_random_layer *layer = &scenario->random_layers[i];
        ok = offer(to, &layer->mean, KZ_PER_AREA, KZ_AVERAGED, KZ_GAP_IS_NOTHING, KZ_RANGE_RATE) &&
             offer(to, &layer->sd, KZ_PER_AREA, KZ_AVERAGED, KZ_GAP_IS_UNKNOWN, KZ_RANGE_RATE);
    }
    for (int i = 0; ok && i < scenario->observation_count; i++)
        if (i == 0 || scenario->observations[i].entry != scenario->observations[i - 1].entry)
            ok = visit_observation(to, scenario->observations[i].entry);
    return ok && (!scenario->management || visit_plan(to, scenario->management)) &&
           (!scenario->design || visit_design(to, scenario->design));
}

int kz_list_kernels(const kz_scenario *scenario, const kz_kernels *lists[KZ_MAX_KERNEL_LISTS]) {
    int count = 0;
    KZ_EACH_POPULATION (population, scenario)
        for (int stage = -1; stage < population->stage_count; stage++) {
            const kz_kernels *list =
                stage < 0 ? &population->dispersal : &population->stages[stage].movement;
            bool is_new = list->count > 0;
            for (int i = 0; i < count; i++)
                is_new &= lists[i]->entries != list->entries;
            if (is_new)
                lists[count++] = list;
        }
    return count;
}
