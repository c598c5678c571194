#include "study/optimise/goal.h"

#include "stats/summary.h"

enum { RUNS_FOR_A_CHANCE = 32, RUNS_IN_A_TAIL = 3 };

bool kz_goal_is_chance(const kz_optimise_spec *spec) {
    return spec->goal == KZ_LEAST_PERSISTENCE || spec->goal == KZ_LEAST_ESCAPE;
}

bool kz_enough_to_rank(const kz_optimise_spec *spec, int runs) {
    if (runs >= spec->replicates)
        return true;
    if (kz_goal_is_chance(spec))
        return runs >= RUNS_FOR_A_CHANCE;
    return spec->tail == 1 || spec->tail * runs >= RUNS_IN_A_TAIL;
}

static double *outcomes_of(kz_plan_runs runs, double *outcomes) {
    for (int i = 0; i < runs.count; i++)
        outcomes[i] = runs.scores[i].outcome;
    return outcomes;
}

static double *costs_of(kz_plan_runs runs, double *costs) {
    for (int i = 0; i < runs.count; i++)
        costs[i] = runs.scores[i].cost;
    return costs;
}

static double mean_of(const double *values, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum / count;
}

/* The last of them may count in part. */
static double runs_in_tail(double tail, int runs) {
    return fmax(1, ceil(tail * runs - 1e-9));
}

/* The worst is the first. */
static double nth_worst(kz_plan_runs runs, double nth, double *scratch) {
    kz_sort(outcomes_of(runs, scratch), (size_t)runs.count);
    return scratch[(int)fmax(runs.count - nth, 0)];
}

/* Rockafellar and Uryasev: the mean of these is least if the tail begins at `start`, and is then
 * the mean of the tail. */
static double tail_term(double tail, double start, double outcome) {
    return start + fmax(outcome - start, 0) / tail;
}

static double *tail_terms(double tail, double start, kz_plan_runs runs, double *terms) {
    for (int i = 0; i < runs.count; i++)
        terms[i] = tail_term(tail, start, runs.scores[i].outcome);
    return terms;
}

/* A term for each run, whose mean is the goal. */
static double *terms_of(double tail, kz_plan_runs runs, double *terms) {
    if (tail == 1)
        return outcomes_of(runs, terms);
    return tail_terms(tail, nth_worst(runs, runs_in_tail(tail, runs.count), terms), runs, terms);
}

kz_plan_value kz_value_of(kz_goal_measure goal, kz_plan_runs runs) {
    double outcome = mean_of(terms_of(goal.spec->tail, runs, goal.scratch), runs.count);
    return (kz_plan_value){outcome, mean_of(costs_of(runs, goal.scratch), runs.count)};
}

static kz_interval chance_of(kz_plan_runs runs) {
    double hits = 0;
    for (int i = 0; i < runs.count; i++)
        hits += runs.scores[i].outcome;
    return kz_share_interval(hits, runs.count);
}

static double lower_limit(const double *values, int count) {
    kz_estimate estimate = kz_estimate_mean(values, (size_t)count);
    return fmax(estimate.mean - estimate.margin, 0);
}

kz_plan_value kz_optimistic_value(kz_goal_measure goal, kz_plan_runs runs) {
    /* Few runs cannot show how a tail varies, but it is never below the mean. */
    double tail = kz_enough_to_rank(goal.spec, runs.count) ? goal.spec->tail : 1;
    double outcome = kz_goal_is_chance(goal.spec)
                         ? chance_of(runs).low
                         : lower_limit(terms_of(tail, runs, goal.scratch), runs.count);
    return (kz_plan_value){outcome, lower_limit(costs_of(runs, goal.scratch), runs.count)};
}

/* For a tail that begins at the nth worst run. */
static kz_interval tail_interval(kz_goal_measure goal, kz_plan_runs runs, double nth, double least,
                                 double most) {
    double tail = goal.spec->tail;
    double start = nth_worst(runs, nth, goal.scratch);
    return kz_mean_interval(tail_terms(tail, start, runs, goal.scratch), (size_t)runs.count, least,
                            tail_term(tail, start, most));
}

kz_interval kz_goal_interval(kz_goal_measure goal, kz_plan_runs runs, double least, double most) {
    if (kz_goal_is_chance(goal.spec))
        return chance_of(runs);
    if (goal.spec->tail == 1)
        return kz_mean_interval(outcomes_of(runs, goal.scratch), (size_t)runs.count, least, most);
    double nth = runs_in_tail(goal.spec->tail, runs.count);
    kz_interval interval = tail_interval(goal, runs, nth, least, most);
    /* If the tail is lower than it seems, it also begins lower: by a standard error of the rank. */
    kz_interval lower = tail_interval(goal, runs, ceil(nth + sqrt(nth)), least, most);
    interval.low = fmin(interval.low, lower.low);
    return interval;
}

kz_interval kz_cost_interval(kz_goal_measure goal, kz_plan_runs runs, double least, double most) {
    return kz_mean_interval(costs_of(runs, goal.scratch), (size_t)runs.count, least, most);
}

int kz_eradications(kz_plan_runs runs) {
    int count = 0;
    for (int i = 0; i < runs.count; i++)
        count += runs.scores[i].left == 0;
    return count;
}

kz_interval kz_eradication_interval(kz_plan_runs runs) {
    int known = 0;
    for (int i = 0; i < runs.count; i++)
        known += !isnan(runs.scores[i].left);
    return kz_share_interval(kz_eradications(runs), known);
}

double kz_mean_outcome(kz_plan_runs runs) {
    double sum = 0;
    for (int i = 0; i < runs.count; i++)
        sum += runs.scores[i].outcome;
    return sum / runs.count;
}

double kz_mean_left(kz_plan_runs runs) {
    double sum = 0;
    for (int i = 0; i < runs.count; i++)
        sum += runs.scores[i].left;
    return sum / runs.count;
}

/* A chance has McNemar's exact test, and an amount Student's. */
kz_plan_gap kz_gap_between(kz_goal_measure goal, kz_plan_runs plan, kz_plan_runs other) {
    int count = plan.count < other.count ? plan.count : other.count;
    plan.count = other.count = count;
    double tail = kz_enough_to_rank(goal.spec, count) ? goal.spec->tail : 1;
    double *gaps = terms_of(tail, plan, goal.scratch);
    const double *others = terms_of(tail, other, goal.scratch + count);
    double worse = 0;
    double differ = 0;
    for (int i = 0; i < count; i++) {
        gaps[i] -= others[i];
        worse += gaps[i] > 0;
        differ += gaps[i] != 0;
    }
    kz_estimate gap = kz_estimate_mean(gaps, (size_t)count);
    return (kz_plan_gap){gap.mean, kz_goal_is_chance(goal.spec)
                                       ? kz_share_interval(worse, differ).low > 0.5
                                       : gap.mean > fmax(gap.margin, 0)};
}
