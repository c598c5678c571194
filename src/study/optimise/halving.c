/* Successive halving: after each round the worse half of the plans is dropped, and the rest get
 * twice as many runs. */
#include "study/optimise/search.h"

static void keep_better_half(const kz_search *self, kz_budget_search *within, int runs) {
    kz_ranked *entrants = within->entrants;
    for (int i = 0; i < within->entrant_count; i++)
        entrants[i] = kz_rank(self, within, entrants[i].candidate, runs);
    kz_sort_entrants(within);
    if (within->entrant_count <= KZ_FEWEST_SURVIVORS || !kz_enough_to_rank(self->spec, runs))
        return;
    int kept = (int)fmax(KZ_FEWEST_SURVIVORS, ceil(within->entrant_count / 2.0));
    /* Plans that are level so far differ in the rare runs that are yet to come. */
    bool rare_runs_decide = kz_goal_is_chance(self->spec) || self->spec->tail < 1;
    while (rare_runs_decide && kept < within->entrant_count &&
           entrants[kept].first == entrants[kept - 1].first)
        kept++;
    within->entrant_count = kept;
}

/* The last survivor becomes the best if it is better, or the first. */
static void take_survivor(const kz_search *self, kz_budget_search *within) {
    if (within->entrant_count > 0 &&
        (within->best < 0 ||
         kz_ranks_before(within->entrants[0],
                         kz_rank(self, within, within->best, self->spec->replicates))))
        within->best = within->entrants[0].candidate;
    within->entrant_count = 0;
}

bool kz_halve(kz_search *self, kz_error *error) {
    for (int runs = 0; runs < self->spec->replicates;) {
        runs = kz_next_runs(self, runs);
        KZ_EACH_BUDGET (within, self)
            for (int i = 0; i < within->entrant_count; i++)
                if (!kz_queue_runs(self, within, within->entrants[i].candidate, runs, error))
                    return false;
        if (!kz_plan_trials_finish(self->trials, error))
            return false;
        KZ_EACH_BUDGET (within, self)
            keep_better_half(self, within, runs);
    }
    KZ_EACH_BUDGET (within, self)
        take_survivor(self, within);
    return true;
}
