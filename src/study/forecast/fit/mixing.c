#include "study/forecast/fit/mixing.h"

#include <math.h>
#include <stdlib.h>

#define MOST_R_HAT 1.2

/* Lower, since the noise of the coming years hides part of a difference between the chains. */
#define MOST_R_HAT_AHEAD 1.1

bool kz_check_mixing(const kz_fit *fit, const uint64_t *new_sites, const uint64_t *undetected,
                     int horizon, kz_mixing *mixing, kz_error *error) {
    int parameters = kz_fit_parameter_count(fit);
    const kz_convergence *c = fit->convergence;
    *mixing = (kz_mixing){kz_chains_agree(c[parameters], MOST_R_HAT), -1};
    for (int i = 0; i < parameters; i++)
        if (!kz_chains_agree(c[i], MOST_R_HAT) &&
            (mixing->worst_parameter < 0 || c[i].r_hat > c[mixing->worst_parameter].r_hat))
            mixing->worst_parameter = i;

    size_t chains = fit->plan.chains;
    size_t draws = fit->plan.draws;
    double *logs = kz_allocate(draws, sizeof *logs, error);
    if (!logs)
        return false;
    const double *by_chain[KZ_MAX_CHAINS];
    for (size_t chain = 0; chain < chains; chain++)
        by_chain[chain] = logs + chain;
    for (int ahead = 1; ahead <= horizon; ahead++)
        for (int with_undetected = 0; with_undetected <= 1; with_undetected++) {
            for (size_t draw = 0; draw < draws; draw++) {
                size_t at = draw * (horizon + 1) + ahead;
                logs[draw] =
                    log1p((double)(new_sites[at] + (with_undetected ? undetected[at] : 0)));
            }
            mixing->forecast_mixed &= kz_chains_agree(
                kz_convergence_of(by_chain, (int)chains, draws / chains, chains), MOST_R_HAT_AHEAD);
        }
    free(logs);
    return true;
}
