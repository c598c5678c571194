#include "stats/next_generation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_ROUND = 4, LONGEST_ROUND = 2048 };

/* Those who never leave a stage count as leaving with the first chance, which takes their offspring
 * past the second number. */
static const double NEVER = 1e-200, MOST_OFFSPRING = 1e37;

/* As on a run's clocks, so that steps which sum to a duration reach it. */
static const double CLOCK_ROUNDING = 1 + 0x1p-20;

/* The future of one who enters a stage at the end of a step. */
typedef struct kz_entrant {
    double present; /* at how many ends of the cycle it is expected to be there */
    double leaves;  /* the chance to complete a duration, */
    int exit;       /* and in which step */
} entrant;

bool kz_life_table_open(kz_life_table *table, kz_error *error) {
    size_t count = (size_t)table->stages * (size_t)table->steps;
    return (table->rates = kz_allocate(count, sizeof *table->rates, error)) &&
           (table->entrants = kz_allocate(count, sizeof *table->entrants, error)) &&
           (table->flows = kz_allocate(4 * (size_t)table->steps, sizeof *table->flows, error));
}

void kz_life_table_close(kz_life_table *table) {
    free(table->rates);
    free(table->entrants);
    free(table->flows);
}

static double larger(double a, double b) {
    return a > b ? a : b;
}

/* 1 + ratio + ratio^2 ... in `count` terms, where `next` would be the next. */
static double geometric_sum(double ratio, double count, double next) {
    return ratio < 1 ? (1 - next) / (1 - ratio) : count;
}

static double with_constant_rates(const kz_life_table *table) {
    double offspring = 0;
    double reached = 1;
    for (int i = 0; i < table->stages && reached > 0; i++) {
        kz_stage_rates at = table->rates[i];
        double stay = 1 / larger(1 - at.survival * (1 - at.progress), NEVER);
        double passes = stay * at.survival * at.progress;
        if (table->durations[i] > 0 && at.progress > 0) {
            double steps = ceil(table->durations[i] / (at.progress * CLOCK_ROUNDING));
            passes = pow(at.survival, steps);
            stay = geometric_sum(at.survival, steps, passes);
        }
        offspring += reached * stay * at.births;
        reached *= passes;
    }
    return offspring;
}

/* Fills a stage's entrants, and gives the least time for which they stay, on average. */
static double follow_entrants(const kz_stage_rates *rates, int steps, double duration,
                              entrant *entrants) {
    double stays = 1;
    double progress = 0;
    double fastest = NEVER;
    for (int step = steps - 1; step >= 0; step--) {
        entrants[step] = (entrant){.present = stays};
        double keeps = rates[step].survival * (duration > 0 ? 1 : 1 - rates[step].progress);
        stays *= keeps;
        progress += rates[step].progress;
        fastest = larger(fastest, duration > 0 ? rates[step].progress / duration : 1 - keeps);
    }
    if (duration == 0 || progress == 0) {
        for (int step = 0; step < steps; step++)
            entrants[step].present /= larger(1 - stays, NEVER);
        return 1 / fastest;
    }
    duration /= CLOCK_ROUNDING;
    double cycles = ceil(duration / progress) - 1;
    double outlives = pow(stays, cycles);
    for (int entry = 0; entry < steps; entry++) {
        entrant *one = &entrants[entry];
        double left = duration - cycles * progress;
        double ends = geometric_sum(stays, cycles, outlives);
        double leaves = outlives;
        int step = entry;
        do {
            if (++step == steps) {
                step = 0;
                ends += outlives;
            }
            leaves *= rates[step].survival;
            left -= rates[step].progress;
        } while (left > 0 && step != entry);
        *one = (entrant){one->present * ends, leaves, step};
    }
    return larger(1 / fastest, 1);
}

/* Adds the births of those who enter a stage, and gives those who leave it for the next. */
static void pass_through(const kz_life_table *table, int stage, const double *in, double *out,
                         double *births) {
    int steps = table->steps;
    const kz_stage_rates *rates = table->rates + (size_t)stage * steps;
    const entrant *entrants = table->entrants + (size_t)stage * steps;
    double members = 0;
    for (int step = 0; step < steps; step++)
        members += in[step] * entrants[step].present;
    if (table->durations[stage] == 0) {
        for (int step = 0; step < steps; step++) {
            kz_stage_rates at = rates[step];
            births[step] += members * at.births;
            out[step] = members * (at.survival * at.progress);
            members = members * (at.survival * (1 - at.progress)) + in[step];
        }
        return;
    }
    memset(out, 0, (size_t)steps * sizeof *out);
    for (int step = 0; step < steps; step++)
        out[entrants[step].exit] += in[step] * entrants[step].leaves;
    for (int step = 0; step < steps; step++) {
        births[step] += members * rates[step].births;
        /* What rounding leaves of a cohort must not breed later. */
        double left = members * rates[step].survival - out[step];
        members = (left > 1e-12 * out[step] ? left : 0) + in[step];
    }
}

/* Replaces the table's first flow, the share of births in each step, with the next generation's.
 * Gives the growth. */
static double next_generation(const kz_life_table *table, bool *is_stable) {
    size_t steps = (size_t)table->steps;
    double *parents = table->flows;
    double *births = parents + steps;
    memset(births, 0, steps * sizeof *births);
    const double *in = parents;
    for (int stage = 0; stage < table->stages; stage++) {
        double *out = parents + (2 + stage % 2) * steps;
        pass_through(table, stage, in, out, births);
        in = out;
    }
    double growth = 0;
    for (size_t step = 0; step < steps; step++)
        growth += births[step];
    *is_stable = true;
    for (size_t step = 0; growth > 0 && step < steps; step++) {
        double share = births[step] / growth;
        *is_stable &= fabs(share - parents[step]) <= 1e-5 * share + 1e-15;
        parents[step] = share;
    }
    return growth;
}

/* The timing of births need never settle, as when two generations a year take turns. So rounds of
 * doubling length each give a mean of the growth, whose weights fade at both ends. */
static double with_seasons(const kz_life_table *table) {
    int steps = table->steps;
    double generation_time = 1;
    bool breeds = false;
    for (int stage = 0; stage < table->stages; stage++) {
        const kz_stage_rates *rates = table->rates + (size_t)stage * steps;
        double stay = follow_entrants(rates, steps, table->durations[stage],
                                      table->entrants + (size_t)stage * steps);
        for (int step = 0; step < steps; step++)
            breeds |= rates[step].births > 0;
        generation_time += breeds ? 0 : stay;
    }
    for (int step = 0; step < steps; step++)
        table->flows[step] = 1.0 / steps;
    double last = NAN;
    for (int round = FIRST_ROUND;; round *= 2) {
        double sum = 0;
        double weights = 0;
        for (int i = 0; i < round; i++) {
            bool is_stable = false;
            double growth = next_generation(table, &is_stable);
            if (is_stable)
                return growth;
            double weight = (i + 1.0) * (round - i);
            weight *= weight * weight;
            sum += weight * log(growth);
            weights += weight;
        }
        /* Both rounds must have met every season. */
        bool agree = fabs(sum / weights - last) < 2e-4 && round * generation_time >= 2 * steps;
        last = sum / weights;
        if (agree || round == LONGEST_ROUND)
            return exp(last);
    }
}

double kz_lifetime_offspring(const kz_life_table *table) {
    double offspring = table->steps == 1 ? with_constant_rates(table) : with_seasons(table);
    return offspring < MOST_OFFSPRING ? offspring : INFINITY;
}
