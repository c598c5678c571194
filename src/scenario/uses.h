/* What a scenario uses each quantity for, which decides how its layers are read. */
#pragma once

#include "scenario/scenario.h"
#include "scenario/schedule.h"

/* How its values follow a change of cell size. */
typedef enum {
    KZ_PER_AREA,   /* chances and rates */
    KZ_DENSITY,    /* the same, but only of the area that has data */
    KZ_COUNTED,    /* whole numbers in a cell */
    KZ_INTRODUCED, /* the same, whatever number multiplies them */
    KZ_SUMMED,     /* any amount in a cell */
    KZ_WEIGHTED,   /* only the ratios matter */
    KZ_COVERED,    /* the share of a cell */
    KZ_PRESENT,    /* above 0, or not */
} kz_space_use;

/* What a step makes of several dates or seasons, unless `over_step` says. */
typedef enum {
    KZ_AVERAGED,    /* their mean by days */
    KZ_ON_ARRIVAL,  /* the same, weighted by the season of fecundity */
    KZ_ADDED_UP,    /* their mean, but a season's rate needs `per` */
    KZ_COMPOUNDED,  /* a chance for the whole step, which needs `per` */
    KZ_AT_A_MOMENT, /* that of the day on which it acts, if it has one */
    KZ_OBSERVED,    /* above 0 in any; it is read before the run alone */
} kz_time_use;

/* What it means that a layer has no data in a cell. */
typedef enum {
    KZ_GAP_IS_OUTSIDE,
    KZ_GAP_IS_NOTHING, /* not introduced, covered or seen there */
    KZ_GAP_IS_UNKNOWN,
    KZ_GAP_IS_UNKNOWN_OUTSIDE_TOO, /* as propagules cross the sea */
} kz_gap_use;

typedef struct {
    kz_quantity *quantity;
    kz_space_use space;
    kz_time_use time;
    kz_gap_use gap;
    /* What says its moments: one of these two. */
    const kz_schedule *schedule;
    const kz_introduction *introduction;
} kz_use;

typedef bool kz_use_visitor(void *self, kz_use use);

/* Visits every quantity until the visitor is false: the population's first, and the plan's last.
 * One that stages share may come more than once. */
bool kz_each_use(const kz_scenario *scenario, kz_use_visitor *visit, void *self);
