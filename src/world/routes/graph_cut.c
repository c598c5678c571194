/* Cuts lines at the cells' borders. */
#include "world/routes/graph.h"
#include "world/routes/routes.h"

#include <stdlib.h>

enum { MAX_PIECES = 100000000 };
static const uint32_t NOWHERE = UINT32_MAX;

typedef struct {
    double x, y;
    size_t index;
} vertex;

static int compare_vertices(const void *first, const void *second) {
    const vertex *a = first;
    const vertex *b = second;
    KZ_ORDER_BY(a->x, b->x);
    KZ_ORDER_BY(a->y, b->y);
    return 0;
}

static int compare_edges(const void *first, const void *second) {
    const kz_piece *a = first;
    const kz_piece *b = second;
    KZ_ORDER_BY(a->ends[0], b->ends[0]);
    KZ_ORDER_BY(a->ends[1], b->ends[1]);
    KZ_ORDER_BY(a->line, b->line);
    return 0;
}

static uint32_t add_node(kz_graph *graph, double x, double y) {
    graph->nodes[graph->node_count] = (kz_node){.x = x, .y = y, .same_as = graph->node_count};
    return graph->node_count++;
}

/* A point with no place in the grid's CRS has no node, and breaks its line. */
static void find_nodes(kz_graph *graph, const kz_lines *lines, vertex *vertices,
                       uint32_t *node_of) {
    size_t count = 0;
    for (size_t i = 0; i < lines->starts[lines->count]; i++) {
        node_of[i] = NOWHERE;
        if (fabs(lines->x[i]) < 1e15 && fabs(lines->y[i]) < 1e15)
            vertices[count++] = (vertex){lines->x[i], lines->y[i], i};
    }
    qsort(vertices, count, sizeof *vertices, compare_vertices);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_vertices(&vertices[i - 1], &vertices[i]) != 0)
            add_node(graph, vertices[i].x, vertices[i].y);
        node_of[vertices[i].index] = graph->node_count - 1;
    }
}

static size_t find_edges(const kz_lines *lines, bool directed, const uint32_t *node_of,
                         kz_piece *edges) {
    size_t count = 0;
    for (size_t line = 0; line < lines->count; line++)
        for (size_t i = lines->starts[line]; i + 1 < lines->starts[line + 1]; i++) {
            bool turn = !directed && node_of[i] > node_of[i + 1];
            if (node_of[i] != node_of[i + 1] && node_of[i] != NOWHERE && node_of[i + 1] != NOWHERE)
                edges[count++] = (kz_piece){.ends = {node_of[i + turn], node_of[i + !turn]},
                                            .line = (uint32_t)line};
        }
    qsort(edges, count, sizeof *edges, compare_edges);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || memcmp(edges[kept - 1].ends, edges[i].ends, sizeof edges->ends) != 0)
            edges[kept++] = edges[i];
    return kept;
}

/* The borders that an edge crosses along one axis, which is measured in cells. */
typedef struct {
    double from, span;
    double next; /* border */
    int left;
} axis;

static axis axis_of(double from, double to, int cells) {
    double first = fmax(floor(fmin(from, to)) + 1, 0);
    double last = fmin(ceil(fmax(from, to)) - 1, cells);
    return (axis){from, to - from, to > from ? first : last, (int)fmax(last - first + 1, 0)};
}

static void find_axes(const kz_graph *graph, kz_piece edge, const kz_grid *grid, axis axes[2]) {
    const kz_node *a = &graph->nodes[edge.ends[0]];
    const kz_node *b = &graph->nodes[edge.ends[1]];
    axes[0] = axis_of((a->x - grid->west) / grid->cell_width,
                      (b->x - grid->west) / grid->cell_width, grid->cols);
    axes[1] = axis_of((grid->north - a->y) / grid->cell_height,
                      (grid->north - b->y) / grid->cell_height, grid->rows);
}

/* How far along the edge the next border lies, from 0 to 1. */
static double pass_border(axis axes[2]) {
    double along[2];
    for (int i = 0; i < 2; i++)
        along[i] = axes[i].left ? (axes[i].next - axes[i].from) / axes[i].span : INFINITY;
    int first = along[1] < along[0];
    if (axes[first].left) {
        axes[first].left--;
        axes[first].next += axes[first].span > 0 ? 1 : -1;
    }
    return fmin(along[first], 1);
}

static void cut_edge(kz_graph *graph, kz_piece edge, const kz_grid *grid) {
    axis axes[2];
    find_axes(graph, edge, grid, axes);
    kz_node start = graph->nodes[edge.ends[0]];
    double east = graph->nodes[edge.ends[1]].x - start.x;
    double north = graph->nodes[edge.ends[1]].y - start.y;
    kz_piece piece = edge;
    double from = 0;
    while (from < 1) {
        double to = pass_border(axes);
        /* Rounding must not put a line that goes through a corner into a third cell. */
        if (to < 1 && (to - from < 1e-9 || 1 - to < 1e-9))
            continue;
        double middle = (from + to) / 2;
        piece.ends[1] =
            to < 1 ? add_node(graph, start.x + to * east, start.y + to * north) : edge.ends[1];
        piece.cell = kz_route_cell(grid, start.x + middle * east, start.y + middle * north);
        piece.metres = (to - from) * hypot(east, north) * grid->metres_per_unit;
        graph->pieces[graph->piece_count++] = piece;
        piece.ends[0] = piece.ends[1];
        from = to;
    }
}

static bool refuse_size(kz_error *error) {
    return kz_refuse(error,
                     "the lines have more than %d points and crossings of cells; simplify them, or "
                     "keep the main ones",
                     MAX_PIECES);
}

static bool cut_edges(kz_graph *graph, const kz_piece *edges, size_t count, const kz_grid *grid,
                      kz_error *error) {
    size_t crossings = 0;
    for (size_t i = 0; i < count; i++) {
        axis axes[2];
        find_axes(graph, edges[i], grid, axes);
        crossings += (size_t)axes[0].left + (size_t)axes[1].left;
    }
    if (count + crossings > MAX_PIECES)
        return refuse_size(error);
    kz_node *nodes = realloc(graph->nodes, (graph->node_count + crossings + 1) * sizeof *nodes);
    if (!nodes)
        return kz_fail(error, "out of memory for the lines");
    graph->nodes = nodes;
    graph->pieces = kz_allocate(count + crossings, sizeof *graph->pieces, error);
    for (size_t i = 0; graph->pieces && i < count; i++)
        cut_edge(graph, edges[i], grid);
    return graph->pieces != NULL;
}

bool kz_graph_cut(kz_graph *graph, const kz_lines *lines, bool directed, const kz_grid *grid,
                  kz_error *error) {
    *graph = (kz_graph){0};
    size_t points = lines->starts[lines->count];
    if (points > MAX_PIECES)
        return refuse_size(error);
    graph->nodes = kz_allocate(points, sizeof *graph->nodes, error);
    vertex *vertices = kz_allocate(points, sizeof *vertices, error);
    uint32_t *node_of = kz_allocate(points, sizeof *node_of, error);
    kz_piece *edges = kz_allocate(points, sizeof *edges, error);
    bool ok = graph->nodes && vertices && node_of && edges;
    if (ok) {
        find_nodes(graph, lines, vertices, node_of);
        size_t count = find_edges(lines, directed, node_of, edges);
        ok = cut_edges(graph, edges, count, grid, error);
    }
    free(vertices);
    free(node_of);
    free(edges);
    return ok;
}
