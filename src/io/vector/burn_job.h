/* The steps of kz_vector_burn. */
#pragma once

#include "geo/shape_shares.h"
#include "io/vector/vector_features.h"

typedef struct {
    kz_features file;
    const char *path;
    const kz_legend *legend;
    const kz_grid *grid;
    float *values;
    kz_shares shares; /* of the last part that was shared out */
    const kz_notes *notes;
    kz_error *error;
} kz_burn_job;

static inline bool kz_share_out_part(kz_burn_job *map, const kz_part *part) {
    return kz_shape_share_out(part->shape, map->grid, &map->shares, map->error);
}

/* Fills the map for KZ_TOTALS. */
bool kz_burn_totals(kz_burn_job *map);

/* These mend a map whose polygons were burned by centre, or by samples for the last. */
bool kz_mark_narrow_polygons(kz_burn_job *map);
bool kz_average_narrow_polygons(kz_burn_job *map);
bool kz_close_barriers(kz_burn_job *map);
bool kz_add_unsampled_polygons(kz_burn_job *map);

/* On the finished map, gives a cell to each code that has only shapes too small for one. */
bool kz_place_lost_codes(kz_burn_job *map);
