/* What a search found. */
#pragma once

#include "scenario/scenario.h"
#include "stats/intervals.h"

enum { KZ_MAX_TIES = 7 };

/* A plan that the search tried, with its scores over the `runs` that it was given. */
typedef struct {
    double values[KZ_MAX_PLAN_KEYS];
    double budget;
    int runs;
    double outcome, cost, eradication;
} kz_tried_plan;

/* A plan as scored on replicates that the search never saw. */
typedef struct {
    int plan; /* among those tried */
    kz_interval outcome, cost, eradication;
} kz_scored_plan;

/* The best for one budget. */
typedef struct {
    kz_scored_plan best;
    bool falls_short; /* no plan reaches `eradication`, and this is only the closest */
    kz_scored_plan ties[KZ_MAX_TIES];
    int tie_count;
    int untested; /* further plans that the search could not tell from the best */
} kz_winner;

typedef struct {
    kz_tried_plan *tried;
    int tried_count;
    kz_winner winners[KZ_MAX_BUDGETS];
    int winner_count;
    int runs;
} kz_optimum;
