/* A site is what is colonised and recorded as a whole: a cell, or with records by region a region.
 * The kernel between two sites is its sum over their pairs of cells. */
#pragma once

#include "stats/first_records.h"
#include "study/forecast/fit/kernel_terms.h"

enum {
    KZ_MAX_CELL_NEIGHBOURS = (2 * KZ_NEAR_REACH + 1) * (2 * KZ_NEAR_REACH + 1),
    KZ_MAX_CELL_NODES = KZ_MAX_SPLINE_LEVELS * KZ_SPLINE_SPAN * KZ_SPLINE_SPAN
};

/* The pairs of cells that a near term joins between two sites. A site's neighbours are in order, so
 * the entries for one are together. */
typedef struct {
    int32_t offset; /* the other site, less this one */
    int32_t term;
    float pairs;
} kz_neighbour;

typedef struct {
    int count;
    const kz_neighbour *items;
    kz_neighbour room[KZ_MAX_CELL_NEIGHBOURS];
} kz_neighbours;

/* A site's shares in nodes. Those of level l are from starts[l] to before starts[l + 1]. */
typedef struct {
    const int32_t *starts, *nodes;
    const float *shares;
    int32_t room_for_starts[KZ_MAX_SPLINE_LEVELS + 1], room_for_nodes[KZ_MAX_CELL_NODES];
    float room_for_shares[KZ_MAX_CELL_NODES];
} kz_site_nodes;

typedef struct {
    int count; /* without regions, every cell of the grid, inside or not */
    size_t cells;
    double cost; /* of updating one, on average, where that of a cell is 1 */
    const uint8_t *inside;
    const int32_t *regions;
    kz_splines splines;
    kz_kernel_terms terms;

    /* Those of a cell far from the edges. */
    kz_neighbour stencil[KZ_MAX_CELL_NEIGHBOURS];
    int stencil_rows[KZ_MAX_CELL_NEIGHBOURS], stencil_cols[KZ_MAX_CELL_NEIGHBOURS], stencil_count;

    struct kz_region_links *links; /* for each region */
} kz_sites;

/* `records` must outlive them. Free them also after a failure. */
bool kz_sites_init(kz_sites *sites, const kz_first_records *records, kz_error *error);
void kz_sites_free(kz_sites *sites);

/* KZ_NO_REGION outside. */
static inline int kz_site_of(const kz_sites *sites, size_t cell) {
    if (sites->regions)
        return sites->regions[cell];
    return !sites->inside || sites->inside[cell] ? (int)cell : KZ_NO_REGION;
}

void kz_site_neighbours(const kz_sites *sites, int site, kz_neighbours *neighbours);
void kz_site_nodes_of(const kz_sites *sites, int site, kz_site_nodes *nodes);

/* The floats of scratch for the next two. */
size_t kz_sites_scratch(const kz_sites *sites);

/* kz_splines_spread and kz_splines_interpolate, with a value for each site. */
void kz_sites_spread(const kz_sites *sites, const float *values, float *nodes, float *scratch);
void kz_sites_interpolate(const kz_sites *sites, const double *weights, const float *nodes,
                          float *values, float *scratch);

/* Adds `amount` times the near terms to the values of a site's neighbours. */
void kz_site_add_near(const kz_sites *sites, int site, const double *weights, double amount,
                      float *values);

/* The mean over each site of a map, or of 1 for NULL; NaN outside. The caller frees it. */
float *kz_sites_means(const kz_sites *sites, const float *map, kz_error *error);
