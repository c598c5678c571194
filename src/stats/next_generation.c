#include "stats/next_generation.h"

#include "base/vectorised.h"
#include "kernels/model/population/cohorts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_ROUND = 4, LONGEST_ROUND = 2048 };

/* Each has a number for each step. The stages take turns with the two of leavers. */
enum { PARENTS, BIRTHS, LEAVERS, CROWD = LEAVERS + 2, ALL_BIRTHS, FLOWS };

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

typedef struct {
    const double *births, *survival, *progress;
    entrant *entrants;
    double duration;
} stage_rates;

static stage_rates stage_of(const kz_life_table *table, int stage) {
    size_t first = (size_t)stage * (size_t)table->steps;
    return (stage_rates){table->births + first, table->survival + first, table->progress + first,
                         table->entrants + first, table->durations[stage]};
}

bool kz_life_table_open(kz_life_table *table, kz_error *error) {
    size_t count = (size_t)table->stages * (size_t)table->steps;
    return (table->births = kz_allocate(count, sizeof(double), error)) &&
           (table->survival = kz_allocate(count, sizeof(double), error)) &&
           (table->progress = kz_allocate(count, sizeof(double), error)) &&
           (table->entrants = kz_allocate(count, sizeof *table->entrants, error)) &&
           (table->flows = kz_allocate(FLOWS * (size_t)table->steps, sizeof *table->flows, error));
}

void kz_life_table_close(kz_life_table *table) {
    free(table->births);
    free(table->survival);
    free(table->progress);
    free(table->entrants);
    free(table->flows);
}

static double larger(double a, double b) {
    return a > b ? a : b;
}

/* It goes through the bits of each exponent, which unlike pow() can be done in vectors. */
KZ_VECTORISED
static void raise_each(const double *bases, const int32_t *exponents, int count,
                       double *restrict powers) {
    double squares[KZ_MOST_CASES];
    int32_t bits = 0;
    for (int i = 0; i < count; i++) {
        bits |= exponents[i];
        powers[i] = 1;
        squares[i] = bases[i];
    }
    for (int bit = 0; bits >> bit; bit++)
        for (int i = 0; i < count; i++) {
            powers[i] *= exponents[i] >> bit & 1 ? squares[i] : 1;
            squares[i] *= squares[i];
        }
}

/* The chance to complete a duration, and the steps that are spent on it. In a long one the entrants
 * of several steps are one cohort, so all but its first stay a little less. */
KZ_VECTORISED
static void complete_duration(stage_rates of, int count, double *restrict passes,
                              double *restrict stay) {
    int32_t shortest[KZ_MOST_CASES] = {0};
    int32_t pooled[KZ_MOST_CASES] = {0};
    double outlives_pool[KZ_MOST_CASES];
    for (int i = 0; i < count; i++) {
        double needed = ceil(of.duration / larger(of.progress[i] * CLOCK_ROUNDING, NEVER));
        int32_t steps = (int32_t)(needed <= 0x1p30 ? needed : 0);
        pooled[i] = (steps + KZ_MOST_COHORTS - 1) / KZ_MOST_COHORTS;
        shortest[i] = steps - pooled[i] + 1;
    }
    raise_each(of.survival, shortest, count, passes);
    raise_each(of.survival, pooled, count, outlives_pool);
    for (int i = 0; i < count; i++) {
        double deaths = larger(1 - of.survival[i], NEVER);
        double mean = (1 - outlives_pool[i]) / larger(deaths * pooled[i], NEVER);
        passes[i] *= deaths > 1e-9 ? mean : pooled[i] > 0;
        double mortal = (1 - passes[i]) / deaths;
        stay[i] = mortal > 0 ? mortal : shortest[i] + (pooled[i] - 1) / 2.0;
    }
}

KZ_VECTORISED
static void sum_over_stages(const kz_life_table *table, double *restrict offspring) {
    int count = table->steps;
    double reached[KZ_MOST_CASES];
    double passes[KZ_MOST_CASES];
    double stay[KZ_MOST_CASES];
    for (int i = 0; i < count; i++) {
        offspring[i] = 0;
        reached[i] = 1;
    }
    for (int stage = 0; stage < table->stages; stage++) {
        stage_rates of = stage_of(table, stage);
        if (of.duration > 0)
            complete_duration(of, count, passes, stay);
        else
            for (int i = 0; i < count; i++) {
                stay[i] = 1 / larger(1 - of.survival[i] + of.survival[i] * of.progress[i], NEVER);
                passes[i] = stay[i] * of.survival[i] * of.progress[i];
            }
        for (int i = 0; i < count; i++) {
            offspring[i] += reached[i] * stay[i] * of.births[i];
            reached[i] *= passes[i];
        }
    }
    for (int i = 0; i < count; i++)
        offspring[i] = offspring[i] < MOST_OFFSPRING ? offspring[i] : INFINITY;
}

void kz_constant_lifetime_offspring(const kz_life_table *table, double *offspring) {
    sum_over_stages(table, offspring);
}

/* Fills a stage's entrants, and gives the least time for which they stay, on average. */
static double follow_entrants(stage_rates of, int steps) {
    entrant *entrants = of.entrants;
    double duration = of.duration;
    double stays = 1;
    double progress = 0;
    double fastest = NEVER;
    for (int step = steps - 1; step >= 0; step--) {
        entrants[step] = (entrant){.present = stays};
        double keeps = of.survival[step] * (duration > 0 ? 1 : 1 - of.progress[step]);
        stays *= keeps;
        progress += of.progress[step];
        fastest = larger(fastest, duration > 0 ? of.progress[step] / duration : 1 - keeps);
    }
    if (duration == 0 || progress == 0) {
        /* The second is a lower bound, for a chance to advance that rounding loses in the first. */
        double leaves = larger(larger(1 - stays, stays * progress), NEVER);
        for (int step = 0; step < steps; step++)
            entrants[step].present /= leaves;
        return 1 / fastest;
    }
    duration /= CLOCK_ROUNDING;
    double cycles = ceil(duration / progress) - 1;
    double outlives = pow(stays, cycles);
    for (int entry = 0; entry < steps; entry++) {
        entrant *one = &entrants[entry];
        double left = duration - cycles * progress;
        double ends = stays < 1 ? (1 - outlives) / (1 - stays) : cycles;
        double leaves = outlives;
        int step = entry;
        do {
            if (++step == steps) {
                step = 0;
                ends += outlives;
            }
            leaves *= of.survival[step];
            left -= of.progress[step];
        } while (left > 0 && step != entry);
        *one = (entrant){one->present * ends, leaves, step};
    }
    return larger(1 / fastest, 1);
}

/* Adds the births of those who enter a stage, and gives those who leave it for the next. They
 * themselves are added to `crowd`, unless that is NULL. */
static void pass_through(stage_rates of, int steps, const double *in, double *out, double *births,
                         double *crowd) {
    const entrant *entrants = of.entrants;
    double members = 0;
    for (int step = 0; step < steps; step++)
        members += in[step] * entrants[step].present;
    if (of.duration == 0) {
        for (int step = 0; step < steps; step++) {
            births[step] += members * of.births[step];
            if (crowd)
                crowd[step] += members;
            out[step] = members * (of.survival[step] * of.progress[step]);
            members = members * (of.survival[step] * (1 - of.progress[step])) + in[step];
        }
        return;
    }
    memset(out, 0, (size_t)steps * sizeof *out);
    for (int step = 0; step < steps; step++)
        out[entrants[step].exit] += in[step] * entrants[step].leaves;
    for (int step = 0; step < steps; step++) {
        births[step] += members * of.births[step];
        if (crowd)
            crowd[step] += members;
        /* What rounding leaves of a cohort must not breed later. */
        double left = members * of.survival[step] - out[step];
        members = (left > 1e-12 * out[step] ? left : 0) + in[step];
    }
}

/* Replaces the table's first flow, the share of births in each step, with the next generation's.
 * Gives the growth. */
static double next_generation(const kz_life_table *table, double *crowd, bool *is_stable) {
    size_t steps = (size_t)table->steps;
    double *parents = table->flows + PARENTS * steps;
    double *births = table->flows + BIRTHS * steps;
    memset(births, 0, steps * sizeof *births);
    const double *in = parents;
    for (int stage = 0; stage < table->stages; stage++) {
        double *out = table->flows + (LEAVERS + stage % 2) * steps;
        pass_through(stage_of(table, stage), table->steps, in, out, births,
                     table->crowding_stages >> stage & 1 ? crowd : NULL);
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
        stage_rates of = stage_of(table, stage);
        double stay = follow_entrants(of, steps);
        for (int step = 0; step < steps; step++)
            breeds |= of.births[step] > 0;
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
            double growth = next_generation(table, NULL, &is_stable);
            if (is_stable)
                return growth;
            double weight = (i + 1.0) * (round - i);
            weight *= weight * weight;
            sum += weight * log(growth);
            weights += weight;
        }
        /* Both rounds must have met every season. Long ones are costly, and may differ more. */
        bool agree =
            fabs(sum / weights - last) < 1e-5 * round && round * generation_time >= 2 * steps;
        last = sum / weights;
        if (agree || round == LONGEST_ROUND)
            return exp(last);
    }
}

/* Whether the crowd that the average birth meets is a tenth of its peak, or more. It goes on from
 * the timing that with_seasons leaves. */
static bool is_crowded_at_births(const kz_life_table *table) {
    size_t steps = (size_t)table->steps;
    double *crowd = table->flows + CROWD * steps;
    double *births = table->flows + ALL_BIRTHS * steps;
    memset(crowd, 0, 2 * steps * sizeof *crowd);
    for (int generation = 0; generation < FIRST_ROUND; generation++) {
        bool is_stable = false;
        next_generation(table, crowd, &is_stable);
        for (size_t step = 0; step < steps; step++)
            births[step] += table->flows[step] / FIRST_ROUND;
    }
    double met = 0;
    double peak = 0;
    for (size_t step = 0; step < steps; step++) {
        met += births[step] * crowd[step];
        peak = larger(peak, crowd[step]);
    }
    return met >= peak / 10;
}

double kz_lifetime_offspring(const kz_life_table *table) {
    double offspring = 0;
    if (table->steps == 1)
        sum_over_stages(table, &offspring);
    else
        offspring = with_seasons(table);
    if (!(offspring < MOST_OFFSPRING))
        return INFINITY;
    bool may_miss = table->steps > 1 && table->crowding_stages && offspring > 0;
    return may_miss && !is_crowded_at_births(table) ? -INFINITY : offspring;
}
