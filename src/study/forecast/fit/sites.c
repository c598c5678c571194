#include "study/forecast/fit/sites.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct kz_region_links {
    int32_t starts[KZ_MAX_SPLINE_LEVELS + 1], *nodes;
    float *shares;
    kz_neighbour *neighbours;
    int neighbour_count;
} kz_region_links;

static void cell_neighbours(const kz_sites *sites, int cell, kz_neighbours *neighbours) {
    int rows = sites->splines.rows;
    int cols = sites->splines.cols;
    int row = cell / cols;
    int col = cell % cols;
    neighbours->items = sites->stencil;
    neighbours->count = sites->stencil_count;
    if (row >= KZ_NEAR_REACH && row < rows - KZ_NEAR_REACH && col >= KZ_NEAR_REACH &&
        col < cols - KZ_NEAR_REACH)
        return;
    neighbours->items = neighbours->room;
    neighbours->count = 0;
    for (int i = 0; i < sites->stencil_count; i++) {
        int to_row = row + sites->stencil_rows[i];
        int to_col = col + sites->stencil_cols[i];
        if (to_row >= 0 && to_row < rows && to_col >= 0 && to_col < cols)
            neighbours->room[neighbours->count++] = sites->stencil[i];
    }
}

static void cell_nodes(const kz_splines *splines, int cell, kz_site_nodes *nodes) {
    int row = cell / splines->cols;
    int col = cell % splines->cols;
    int count = 0;
    nodes->room_for_starts[0] = 0;
    for (int i = 0; i < splines->level_count; i++) {
        const kz_spline_level *level = &splines->levels[i];
        kz_spline_span down = level->row_spans[row];
        kz_spline_span across = level->col_spans[col];
        int32_t first = (int32_t)level->first_node + down.first * level->cols + across.first;
        int32_t cols = level->cols;
#pragma GCC unroll 4
        for (int r = 0; r < KZ_SPLINE_SPAN; r++, count += KZ_SPLINE_SPAN)
            for (int c = 0; c < KZ_SPLINE_SPAN; c++) {
                nodes->room_for_nodes[count + c] = first + r * cols + c;
                nodes->room_for_shares[count + c] = down.shares[r] * across.shares[c];
            }
        nodes->room_for_starts[i + 1] = count;
    }
    nodes->starts = nodes->room_for_starts;
    nodes->nodes = nodes->room_for_nodes;
    nodes->shares = nodes->room_for_shares;
}

void kz_site_neighbours(const kz_sites *sites, int site, kz_neighbours *neighbours) {
    if (!sites->links) {
        cell_neighbours(sites, site, neighbours);
        return;
    }
    neighbours->items = sites->links[site].neighbours;
    neighbours->count = sites->links[site].neighbour_count;
}

void kz_site_nodes_of(const kz_sites *sites, int site, kz_site_nodes *nodes) {
    if (!sites->links) {
        cell_nodes(&sites->splines, site, nodes);
        return;
    }
    nodes->starts = sites->links[site].starts;
    nodes->nodes = sites->links[site].nodes;
    nodes->shares = sites->links[site].shares;
}

/* A sparse vector in the making. */
typedef struct {
    double *sums;
    int32_t *used;
    int count;
} sparse_sum;

static void add_to(sparse_sum *sum, int32_t index, double amount) {
    if (sum->sums[index] == 0 && amount > 0)
        sum->used[sum->count++] = index;
    sum->sums[index] += amount;
}

static int ascending(const void *a, const void *b) {
    return (*(const int32_t *)a > *(const int32_t *)b) -
           (*(const int32_t *)a < *(const int32_t *)b);
}

static bool keep_nodes(const kz_splines *splines, sparse_sum *sum, kz_region_links *links,
                       kz_error *error) {
    qsort(sum->used, sum->count, sizeof *sum->used, ascending);
    links->nodes = kz_allocate(sum->count, sizeof *links->nodes, error);
    links->shares = kz_allocate(sum->count, sizeof *links->shares, error);
    if (!links->nodes || !links->shares)
        return false;
    for (int i = 0; i < sum->count; i++) {
        int32_t node = links->nodes[i] = sum->used[i];
        links->shares[i] = (float)sum->sums[node];
        sum->sums[node] = 0;
        for (int level = 1; level < splines->level_count; level++)
            links->starts[level] += (size_t)node < splines->levels[level].first_node;
    }
    links->starts[splines->level_count] = sum->count;
    sum->count = 0;
    return true;
}

static bool keep_neighbours(int region, sparse_sum *sum, kz_region_links *links, kz_error *error) {
    qsort(sum->used, sum->count, sizeof *sum->used, ascending);
    links->neighbours = kz_allocate(sum->count, sizeof *links->neighbours, error);
    if (!links->neighbours)
        return false;
    for (int i = 0; i < sum->count; i++) {
        int32_t index = sum->used[i];
        links->neighbours[i] = (kz_neighbour){index / KZ_MAX_KERNEL_TERMS - region,
                                              index % KZ_MAX_KERNEL_TERMS, (float)sum->sums[index]};
        sum->sums[index] = 0;
    }
    links->neighbour_count = sum->count;
    sum->count = 0;
    return true;
}

/* `next` leads from each of the region's cells to another, and from the last to -1. */
static bool link_region(kz_sites *sites, int region, int32_t first, const int32_t *next,
                        sparse_sum *sum, kz_error *error) {
    for (int32_t cell = first; cell >= 0; cell = next[cell]) {
        kz_site_nodes nodes = {0};
        cell_nodes(&sites->splines, cell, &nodes);
        for (int i = 0; i < nodes.starts[sites->splines.level_count]; i++)
            add_to(sum, nodes.nodes[i], nodes.shares[i]);
    }
    if (!keep_nodes(&sites->splines, sum, &sites->links[region], error))
        return false;
    for (int32_t cell = first; cell >= 0; cell = next[cell]) {
        kz_neighbours neighbours;
        cell_neighbours(sites, cell, &neighbours);
        for (int i = 0; i < neighbours.count; i++) {
            int32_t other = sites->regions[cell + neighbours.items[i].offset];
            if (other != KZ_NO_REGION && other != region)
                add_to(sum, other * KZ_MAX_KERNEL_TERMS + neighbours.items[i].term, 1);
        }
    }
    return keep_neighbours(region, sum, &sites->links[region], error);
}

static bool link_regions(kz_sites *sites, kz_error *error) {
    size_t room = sites->splines.nodes + (size_t)sites->count * KZ_MAX_KERNEL_TERMS;
    sparse_sum sum = {kz_allocate(room, sizeof *sum.sums, error),
                      kz_allocate(room, sizeof *sum.used, error), 0};
    int32_t *first = kz_allocate(sites->count, sizeof *first, error);
    int32_t *next = kz_allocate(sites->cells, sizeof *next, error);
    sites->links = kz_allocate(sites->count, sizeof *sites->links, error);
    bool ok = sum.sums && sum.used && first && next && sites->links;
    if (ok)
        memset(first, -1, sites->count * sizeof *first);
    for (size_t cell = 0; ok && cell < sites->cells; cell++)
        if (sites->regions[cell] != KZ_NO_REGION) {
            next[cell] = first[sites->regions[cell]];
            first[sites->regions[cell]] = (int32_t)cell;
        }
    for (int region = 0; ok && region < sites->count; region++)
        ok = link_region(sites, region, first[region], next, &sum, error);
    for (int region = 0; ok && region < sites->count; region++)
        sites->cost += sites->links[region].starts[sites->terms.levels] / 200.0 / sites->count;
    free(sum.sums);
    free(sum.used);
    free(first);
    free(next);
    return ok;
}

bool kz_sites_init(kz_sites *sites, const kz_first_records *records, kz_error *error) {
    size_t cells = (size_t)records->rows * records->cols;
    *sites = (kz_sites){.count = records->regions ? records->region_count : (int)cells,
                        .cells = cells,
                        .cost = 1,
                        .inside = records->inside,
                        .regions = records->regions};
    if (!kz_splines_init(&sites->splines, records->rows, records->cols, records->aspect, error))
        return false;
    kz_kernel_terms_init(&sites->terms, &sites->splines);
    for (int rows = -KZ_NEAR_REACH; rows <= KZ_NEAR_REACH; rows++)
        for (int cols = -KZ_NEAR_REACH; cols <= KZ_NEAR_REACH; cols++) {
            int term = sites->terms.near_term[abs(rows)][abs(cols)];
            if (term < 0)
                continue;
            sites->stencil_rows[sites->stencil_count] = rows;
            sites->stencil_cols[sites->stencil_count] = cols;
            sites->stencil[sites->stencil_count++] =
                (kz_neighbour){rows * records->cols + cols, term, 1};
        }
    return !sites->regions || link_regions(sites, error);
}

void kz_sites_free(kz_sites *sites) {
    for (int region = 0; sites->links && region < sites->count; region++) {
        free(sites->links[region].nodes);
        free(sites->links[region].shares);
        free(sites->links[region].neighbours);
    }
    free(sites->links);
    kz_splines_free(&sites->splines);
    sites->links = NULL;
}

size_t kz_sites_scratch(const kz_sites *sites) {
    return sites->regions ? 0 : sites->splines.scratch;
}

void kz_sites_spread(const kz_sites *sites, const float *values, float *nodes, float *scratch) {
    if (!sites->links) {
        kz_splines_spread(&sites->splines, values, nodes, scratch);
        return;
    }
    memset(nodes, 0, sites->splines.nodes * sizeof *nodes);
    for (int region = 0; region < sites->count; region++) {
        const kz_region_links *links = &sites->links[region];
        for (int i = 0; values[region] != 0 && i < links->starts[sites->terms.levels]; i++)
            nodes[links->nodes[i]] += values[region] * links->shares[i];
    }
}

void kz_sites_interpolate(const kz_sites *sites, const double *weights, const float *nodes,
                          float *values, float *scratch) {
    if (!sites->links) {
        kz_splines_interpolate(&sites->splines, weights, nodes, values, scratch);
        return;
    }
    for (int region = 0; region < sites->count; region++) {
        const kz_region_links *links = &sites->links[region];
        double sum = 0;
        for (int level = 0; level < sites->terms.levels; level++)
            for (int i = links->starts[level]; i < links->starts[level + 1]; i++)
                sum += weights[level] * links->shares[i] * nodes[links->nodes[i]];
        values[region] = (float)sum;
    }
}

void kz_site_add_near(const kz_sites *sites, int site, const double *weights, double amount,
                      float *values) {
    kz_neighbours neighbours;
    kz_site_neighbours(sites, site, &neighbours);
    for (int i = 0; i < neighbours.count; i++) {
        const kz_neighbour *n = &neighbours.items[i];
        values[site + n->offset] += (float)(amount * weights[n->term]) * n->pairs;
    }
}

float *kz_sites_means(const kz_sites *sites, const float *map, kz_error *error) {
    float *means = kz_allocate(sites->count, sizeof *means, error);
    double(*sums)[2] = kz_allocate(sites->count, sizeof *sums, error);
    if (!means || !sums) {
        free(means);
        free(sums);
        return NULL;
    }
    for (size_t cell = 0; cell < sites->cells; cell++) {
        int site = kz_site_of(sites, cell);
        if (site != KZ_NO_REGION) {
            sums[site][0] += map ? map[cell] : 1;
            sums[site][1]++;
        }
    }
    for (int site = 0; site < sites->count; site++)
        means[site] = sums[site][1] > 0 ? (float)(sums[site][0] / sums[site][1]) : NAN;
    free(sums);
    return means;
}
