/* What is done about an invasion, and how its harm is counted. */
#pragma once

#include "scenario/scenario.h"
#include "scenario/schedule.h"

enum {
    KZ_MAX_RESPONSES = 8, /* surveys and treatments that wait for detections */
    KZ_MAX_PATH_POINTS = 64,
    KZ_MAX_ZONES = 64,
    KZ_MAX_ZONE_CODES = 2047,
    KZ_MAX_IMPACTS = 16,
    KZ_MAX_RELEASED = 1 << 24, /* into one cell at once */
};

/* Whom an entry is for. */
typedef struct {
    int population;  /* the top level, or a species */
    uint32_t hosts;  /* a bit for each kind; 0 for all */
    uint32_t stages; /* a bit for each */
} kz_target;

typedef struct {
    kz_quantity where, detect;
    kz_target target;
    kz_quantity cost; /* of a hectare, or of a visit to a site */
    bool has_cost;
    kz_records_spec *sites; /* of its traps; or NULL */
    double half_distance;   /* 0 if a trap reaches its own cell alone */
    bool delimits;          /* around detections */
    int surveyed;           /* the population whose detections those are */
    double buffer;
    int stop_after_clear; /* 0 for never */
    kz_schedule schedule;
    char source[256];
} kz_survey_spec;

/* The named ones are in the order of their words. */
typedef enum {
    KZ_RANDOM_FIRST,
    KZ_FOUND_FIRST,
    KZ_OUTLIERS_FIRST,
    KZ_FRONT_FIRST,
    KZ_HIGHEST_FIRST,
} kz_priority;

/* Factors on the rates of treated cells. */
typedef struct {
    int steps; /* 0 if there are none */
    /* A factor that all entries of dispersal share is within that of fecundity. */
    double fecundity, establishment, dispersal[KZ_MAX_KERNELS];
} kz_scale_factors;

typedef struct kz_treatment {
    kz_quantity where, kill, remove_hosts;
    bool responds; /* to detections */
    int surveyed;  /* the population whose detections it goes by */
    double buffer;
    kz_numbers path; /* x, y, x, y ... */
    double radius;
    kz_target target;
    const kz_introduction *release; /* which it carries out; or NULL */
    bool removes_hosts;
    int protect_steps;
    bool protects_part; /* of a cell, as `where` may lie between 0 and 1 */
    kz_scale_factors scale;
    kz_quantity cost; /* of a hectare, or of an individual that is released */
    bool has_cost;
    int stop_after_clear; /* 0 for never */
    kz_priority priority;
    kz_quantity ranking;  /* for KZ_HIGHEST_FIRST */
    double neighbourhood; /* 0 if not given */
    kz_schedule schedule;
    char source[256];
} kz_treatment;

typedef struct {
    double amount; /* INFINITY if there is none */
    bool yearly;
    int year_starts;
    /* Above 0 where a step is longer than a year and not all spending has a date: each step then
     * has the budgets of that many years as one sum. */
    double pooled_years;
} kz_budget;

typedef struct {
    char *name;
    int layer;
    bool by_code, quarantine;
    char source[256];
} kz_zone;

typedef struct {
    char *name;
    kz_quantity value;
    bool by_occupancy;
    kz_target target;
    double discount;
} kz_impact;

typedef struct kz_management {
    kz_survey_spec *surveys;
    kz_treatment *treatments; /* and then the releases */
    kz_zone *zones;
    kz_impact *impacts;
    int survey_count, treatment_count, zone_count, impact_count;
    kz_budget budget;
    double discount; /* of costs */
    int response_count, stopping_count, scaling_count;
    bool removes_hosts, protects, protects_parts;
} kz_management;

static inline bool kz_has_survey_of(const kz_management *plan, int population) {
    for (int i = 0; plan && i < plan->survey_count; i++)
        if (plan->surveys[i].target.population == population)
            return true;
    return false;
}

/* Whether its runs keep what the chance of freedom is worked out from. */
static inline bool kz_has_freedom(const kz_scenario *scenario) {
    return scenario->replicates > 1 && kz_has_survey_of(scenario->management, 0);
}

/* Whether it is that population, or one of its kinds of host that the target takes in. */
static inline bool kz_is_targeted(kz_target target, const kz_population *population) {
    if (!population->is_host_kind)
        return population->index == target.population;
    return target.population == 0 && (!target.hosts || target.hosts >> (population->index - 1) & 1);
}

/* A bit for each entry of the population's dispersal that some treatment scales by itself. */
static inline uint32_t kz_scaled_entries(const kz_management *plan,
                                         const kz_population *population) {
    uint32_t entries = 0;
    for (int i = 0; plan && plan->scaling_count && i < plan->treatment_count; i++) {
        const kz_treatment *treatment = &plan->treatments[i];
        if (treatment->scale.steps && treatment->target.population == population->index)
            for (int entry = 0; entry < population->dispersal.count; entry++)
                entries |= (uint32_t)(treatment->scale.dispersal[entry] != 1) << entry;
    }
    return entries;
}
