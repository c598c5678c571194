/* The ways in which a quantity may be used. */
#pragma once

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

/* The values that it may have in a cell. */
typedef enum {
    KZ_RANGE_ANY,
    KZ_RANGE_CHANCE,
    KZ_RANGE_BELOW_ONE,
    KZ_RANGE_RATE,  /* 0 or more */
    KZ_RANGE_COUNT, /* it fits 32 bits once rounded */
} kz_value_range;
