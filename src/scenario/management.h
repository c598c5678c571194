/* What is done about an invasion, and how its harm is counted. */
#pragma once

#include "scenario/scenario.h"
#include "scenario/schedule.h"

enum {
    KZ_MAX_RESPONSES = 8, /* treatments that wait for detections */
    KZ_MAX_PATH_POINTS = 64,
    KZ_MAX_ZONES = 64,
    KZ_MAX_ZONE_CODES = 2047,
    KZ_MAX_IMPACTS = 16,
};

typedef struct {
    kz_quantity where, detect;
    uint32_t stages; /* a bit for each */
    double cost_per_ha;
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

typedef struct {
    kz_quantity where, kill, remove_hosts;
    bool responds; /* to detections */
    double buffer;
    kz_numbers path; /* x, y, x, y ... */
    double radius;
    uint32_t stages; /* a bit for each */
    bool removes_hosts;
    int protect_steps;
    double cost_per_ha;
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
    uint32_t stages; /* a bit for each */
    double discount;
} kz_impact;

typedef struct kz_management {
    kz_survey_spec *surveys;
    kz_treatment *treatments;
    kz_zone *zones;
    kz_impact *impacts;
    int survey_count, treatment_count, zone_count, impact_count;
    kz_budget budget;
    int response_count;
    bool removes_hosts, protects;
} kz_management;
