/* The keys of `design`. */
#pragma once

#include "scenario/scenario.h"
#include "scenario/schedule.h"

enum { KZ_MAX_DESIGN_TRAPS = 100000, KZ_MAX_DESIGN_REPLICATES = 1000000 };

/* In the order of their words. */
typedef enum {
    KZ_LIKELIEST_DETECTION,
    KZ_EARLIEST_DETECTION,
    KZ_SMALLEST_DETECTION,
    KZ_MOST_NEW_CELLS,
} kz_design_goal;

static inline const char *kz_design_goal_name(kz_design_goal goal) {
    return (const char *[]){"detection", "time", "size", "new-cells"}[goal];
}

typedef struct kz_design_spec {
    kz_design_goal goal;
    int traps;     /* 0 with a budget */
    double budget; /* for all visits */
    kz_quantity detect, cost;
    bool has_cost;
    double half_distance;
    uint32_t stages; /* a bit for each */
    kz_schedule schedule;
    kz_records_spec *points;         /* the candidates; or NULL */
    int candidates, known, validate; /* layers, or KZ_NO_LAYER */
    int replicates;                  /* to choose on, and as many to score on */
    char source[256];
} kz_design_spec;
