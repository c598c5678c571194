/* What a plan's runs say about the goal of a search, and how surely. */
#pragma once

#include "stats/intervals.h"
#include "study/optimise/plan_trials.h"

typedef struct {
    const kz_optimise_spec *spec;
    double *scratch; /* for twice the spec's replicates */
} kz_goal_measure;

/* The scores of one plan, replicate by replicate. */
typedef struct {
    kz_plan_score *scores;
    int count;
} kz_plan_runs;

typedef struct {
    double outcome, cost;
} kz_plan_value;

bool kz_goal_is_chance(const kz_optimise_spec *spec);

/* Whether so many runs see enough of the rare ones that decide a chance or a tail, or are all
 * that there will be. */
bool kz_enough_to_rank(const kz_optimise_spec *spec, int runs);

kz_plan_value kz_value_of(kz_goal_measure goal, kz_plan_runs runs);

/* About the lowest that more runs could make it. */
kz_plan_value kz_optimistic_value(kz_goal_measure goal, kz_plan_runs runs);

/* `least` and `most` are outcomes that the plan may have, beyond those of these runs. */
kz_interval kz_goal_interval(kz_goal_measure goal, kz_plan_runs runs, double least, double most);
kz_interval kz_cost_interval(kz_goal_measure goal, kz_plan_runs runs, double least, double most);

int kz_eradications(kz_plan_runs runs);
kz_interval kz_eradication_interval(kz_plan_runs runs);
double kz_mean_outcome(kz_plan_runs runs);
double kz_mean_left(kz_plan_runs runs);

typedef struct {
    double mean;
    bool is_worse; /* significantly, at 5% on both sides */
} kz_plan_gap;

/* The goal of `plan` less that of `other`, paired over the replicates that both have. */
kz_plan_gap kz_gap_between(kz_goal_measure goal, kz_plan_runs plan, kz_plan_runs other);
