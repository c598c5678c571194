/* A commented scenario to begin from, made from a habitat map and sightings. */
#pragma once

#include "io/raster/raster.h"
#include "io/records/records.h"

typedef enum { KZ_HOLDS_UNSET, KZ_HOLDS_HOSTS, KZ_HOLDS_SUITABILITY } kz_habitat_meaning;

/* All but `path` may be zero. Paths are relative to the working directory, or are names in
 * the `memory` of the habitat or the records. */
typedef struct {
    const char *path; /* of the scenario, whose folder exists */
    kz_raster_source habitat;
    int band;
    kz_habitat_meaning holds;
    const double *codes; /* if it holds land cover: those that are habitat */
    size_t code_count;
    double cell_size; /* metres */
    kz_records_spec records;
} kz_starter;

/* The caller frees the text. It has been loaded as `run` would load it. */
char *kz_starter_text(const kz_starter *starter, const kz_notes *notes, kz_error *error);
