/* What a result says about itself, for the writer and the reader alike. */
#pragma once

#include "base/series_label.h"
#include "geo/polylines.h"
#include "io/checksum.h"
#include "kernels/model/core/plane.h"

enum { KZ_RESULT_FORMAT = 1 };

/* The map of an input layer has the layer's name after this. */
#define KZ_LAYER_PREFIX "layer_"

/* A forecast's map of the year of each cell's first record, or 0. */
#define KZ_FIRST_RECORDED_MAP "first_recorded"

static inline bool kz_is_layer_map(const char *name) {
    return strncmp(name, KZ_LAYER_PREFIX, strlen(KZ_LAYER_PREFIX)) == 0;
}

typedef struct {
    char name[KZ_RESULT_NAME_SIZE];        /* "abundance", "layer_hosts" */
    char description[KZ_RESULT_NAME_SIZE]; /* the long_name of CF */
    kz_type type;                          /* outside cells are marked as plane.h says */
    bool timed;                            /* one for each snapshot, or one in all */
} kz_result_map;

/* A cell that an introduction names. */
typedef struct {
    int row, col, step;
} kz_result_introduction;

typedef struct {
    kz_grid grid;
    char *name, *scenario, *backend; /* `scenario` is the text as run */
    uint64_t seed;
    int steps;      /* the series cover steps 0..steps */
    int replicates; /* rows of each series */
    int32_t *days;  /* each step's date, in days from 1970-01-01; NULL without a calendar */
    kz_input_file *inputs;
    int input_count;
    kz_input_file *sources; /* the inputs and the scenario's own files; none from version 0.1 */
    int source_count;
    char *warnings; /* one to a line; may be NULL */
    kz_result_introduction *introductions;
    size_t introduction_count;
    kz_polylines outlines;
} kz_result_header;

/* Frees what the header points to. */
void kz_result_header_free(kz_result_header *header);
