/* Which vector file to read, and how its features become values. */
#pragma once

#include "io/raster/fill_values.h"

/* What the values of shapes are, which decides what a cell gets of them. */
typedef enum {
    KZ_PRESENCES, /* above 0, or not */
    KZ_CODES,
    KZ_MEANS,
    KZ_BARRIERS, /* means, but a strip is as closed as a line */
    KZ_COVERS,   /* means, by area in every cell */
    KZ_TOTALS,   /* each is its whole feature's */
} kz_shape_rule;

/* What the cells hold. */
typedef struct {
    double burn; /* the value of a feature, without a field */
    void (*recode)(void *rules, double *values, size_t count); /* changes each feature's value */
    void *rules;
    float background; /* where there is no feature */
    kz_shape_rule rule;
    bool points_add_up;
    bool may_miss;        /* the grid, as one date of many */
    bool whole;           /* totals are counts */
    bool may_lack_value;  /* a feature without one is left out, and not refused */
    const double *nodata; /* values that mean none */
    size_t nodata_count;
    double total_above; /* a greater value of a line or polygon may be a total, and is refused */
    kz_fill_search *fill_search;       /* is given each value of the field; may be NULL */
    const struct kz_code_names *names; /* if given, the field holds these and not numbers */
} kz_legend;

/* All but `path` may be zero. */
typedef struct {
    const char *path;
    const char *crs;         /* stands in for the file's own */
    const char *layer;       /* needed where the file holds several */
    const char *field;       /* the attribute that is burned in */
    const kz_legend *legend; /* without one, features are 1 and the rest NaN */
    bool as_in_0_1;          /* for a run that version 0.1 began */
} kz_vector_source;
