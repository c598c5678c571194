/* The series that management adds to a run: a row of accounts for each step. */
#pragma once

#include "base/series_label.h"
#include "io/code_names.h"
#include "scenario/management.h"
#include "world/world.h"

typedef union {
    uint64_t count;
    double amount;
} kz_account;

/* The impacts follow these. Then each zone has its outside, and one account for each code. Last
 * come those of clear surveys. */
enum {
    KZ_ACCOUNT_REMOVED,
    KZ_ACCOUNT_DETECTED,
    KZ_ACCOUNT_HOSTS_REMOVED,
    KZ_ACCOUNT_COST,
    KZ_ACCOUNT_TREATED,
    KZ_ACCOUNT_IMPACTS,
};

/* A zone that is not by code has the one code 1. */
typedef struct kz_zone_codes {
    float *codes; /* rising */
    int count;
    int first_account;
    const kz_code_names *names; /* its layer's; may be NULL */
} kz_zone_codes;

typedef struct {
    char key[KZ_RESULT_NAME_SIZE]; /* "province_7", as in the names of its series */
    const char *name;              /* NULL if its code has none */
} kz_zone_label;

/* Of the zone's code at that place, from 0. */
kz_zone_label kz_label_zone(const kz_zone *zone, const kz_zone_codes *codes, int place);

/* Finds the zones' codes, and checks management against the grid. */
bool kz_accounts_open(kz_world *world, const kz_scenario *scenario, kz_error *error);
void kz_accounts_close(kz_world *world);

bool kz_same_zones(const kz_world *one, const kz_world *other);

/* 0 without management. Without a world, a lower bound. */
int kz_account_count(const kz_scenario *scenario, const kz_world *world);

/* Those of kz_has_freedom, from the first of clear surveys. Then each entry that can stop has one,
 * the surveys first. */
enum { KZ_ACCOUNT_CLEAR, KZ_ACCOUNT_HAZARD, KZ_FREEDOM_ACCOUNTS };

int kz_first_clear_account(const kz_scenario *scenario, const kz_world *world);

static inline bool kz_is_of_freedom(const kz_scenario *scenario, const kz_world *world,
                                    int account) {
    int place = account - kz_first_clear_account(scenario, world);
    return place >= 0 && place < KZ_FREEDOM_ACCOUNTS && kz_has_freedom(scenario);
}

/* That of an entry with `stop_after_clear`. */
int kz_stopping_account(const kz_scenario *scenario, const kz_world *world, bool is_treatment,
                        int entry);

/* False if results leave the account out. */
bool kz_describe_account(const kz_scenario *scenario, const kz_world *world, int account,
                         kz_result_series *series);

/* The place of a layer's value among the zone's accounts. */
uint32_t kz_zone_bin(const kz_zone *zone, const kz_zone_codes *codes, float value);

/* How far from a detection the treatment looks, in metres. */
double kz_treatment_reach(const kz_treatment *treatment, const kz_grid *grid);

/* Refuses an entry that looks too far, or whose path leaves the map. `plan` may be NULL. */
bool kz_plan_fits(const kz_management *plan, const kz_grid *grid, kz_error *error);
