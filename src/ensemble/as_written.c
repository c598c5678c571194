#include "ensemble/as_written.h"

#include "dispersal/kernel_check.h"
#include "engine/management/plan_check.h"
#include "scenario/life_cycle_check.h"
#include "world/vital_rates_check.h"

static kz_varied keys_of(const kz_variation *drawn) {
    kz_varied varied = {0};
    for (int i = 0; drawn && i < drawn->key_count; i++)
        varied.keys[varied.count++] = drawn->keys[i];
    return varied;
}

bool kz_check_as_written(const kz_scenario *scenario, const kz_world *world,
                         const kz_priors *priors, const kz_variation *drawn, const kz_notes *notes,
                         kz_error *error) {
    if (!notes)
        return true;
    kz_varied varied = keys_of(drawn);
    for (int i = 0; priors && i < priors->count; i++)
        varied.keys[varied.count++] = priors->keys[i];
    if (priors == &scenario->optimise.parameters && scenario->optimise.budgets.count)
        varied.keys[varied.count++] = "budget";
    return (world->fitted || (kz_check_life_cycle(scenario, &varied, notes, error) &&
                              kz_check_vital_rates(scenario, world, &varied, notes, error) &&
                              kz_check_kernels(scenario, world, notes, error))) &&
           kz_check_plan(scenario, world, &varied, notes, error);
}

kz_scenario *kz_plan_as_it_runs(const kz_scenario *plan, const kz_world *world,
                                const kz_variation *drawn, const kz_notes *notes, kz_error *error) {
    kz_varied varied = keys_of(drawn);
    return kz_switch_off_idle_entries(plan, world, &varied, notes, error);
}
