/* Lines as a graph, whose pieces each lie in one cell. */
#pragma once

#include "io/vector/vector.h"

#include <stdint.h>

typedef struct {
    double x, y;
    uint32_t degree;
    uint32_t pieces[2]; /* the first two that end here */
    uint32_t same_as;   /* itself, unless it was joined to another */
} kz_node;

typedef struct {
    uint32_t ends[2]; /* nodes, in the order in which the line was drawn */
    uint32_t line;
    double cell;   /* as kz_route_cell gives it */
    double metres; /* negative once the piece is removed */
} kz_piece;

typedef struct {
    kz_node *nodes;
    kz_piece *pieces;
    uint32_t node_count, piece_count;
} kz_graph;

/* Lines meet where they share a point. What is drawn twice counts once.
 * The caller frees both arrays, also after a failure. */
bool kz_graph_cut(kz_graph *graph, const kz_lines *lines, bool directed, const kz_grid *grid,
                  kz_error *error);

/* Joins each line that ends just short of another, or on it, to that one. Then makes one piece of
 * those that follow each other in a cell with no junction between. */
bool kz_graph_snap(kz_graph *graph, bool directed, const kz_grid *grid, kz_error *error);

/* For comparisons that go on to a second key on a tie. */
#define KZ_ORDER_BY(a, b)                                                                          \
    if ((a) != (b))                                                                                \
    return (a) < (b) ? -1 : 1
