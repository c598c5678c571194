/* Snaps dangling ends to nearby lines, and removes pseudo-nodes (those of degree 2). */
#include "world/routes/graph.h"
#include "world/routes/routes.h"

#include <stdlib.h>

/* In metres; at most a quarter of a cell. */
static const double SNAP_TOLERANCE = 10;

typedef struct {
    uint32_t node, piece;
    double along; /* the piece, from 0 to 1 */
    double gap;
} snap;

static int compare_pieces(const void *first, const void *second) {
    const kz_piece *a = first;
    const kz_piece *b = second;
    KZ_ORDER_BY(a->cell, b->cell);
    KZ_ORDER_BY(a->ends[0], b->ends[0]);
    KZ_ORDER_BY(a->ends[1], b->ends[1]);
    return 0;
}

/* From a piece's far end back, so that splitting it leaves the next joint on the first part. */
static int compare_snaps(const void *first, const void *second) {
    const snap *a = first;
    const snap *b = second;
    KZ_ORDER_BY(a->piece, b->piece);
    KZ_ORDER_BY(b->along, a->along);
    KZ_ORDER_BY(a->node, b->node);
    return 0;
}

static uint32_t root_of(const kz_graph *graph, uint32_t node) {
    while (graph->nodes[node].same_as != node)
        node = graph->nodes[node].same_as;
    return node;
}

/* Removes pieces whose ends have become one, since a traveller could turn round on them. */
static void count_ends(const kz_graph *graph) {
    for (uint32_t i = 0; i < graph->node_count; i++)
        graph->nodes[i].degree = 0;
    for (uint32_t i = 0; i < graph->piece_count; i++) {
        kz_piece *piece = &graph->pieces[i];
        piece->ends[0] = root_of(graph, piece->ends[0]);
        piece->ends[1] = root_of(graph, piece->ends[1]);
        if (piece->ends[0] == piece->ends[1])
            piece->metres = -1;
        for (int end = 0; end < 2 && piece->metres >= 0; end++) {
            kz_node *node = &graph->nodes[piece->ends[end]];
            if (node->degree < 2)
                node->pieces[node->degree] = i;
            node->degree++;
        }
    }
}

static uint32_t first_in_cell(const kz_graph *graph, double cell) {
    uint32_t low = 0;
    for (uint32_t high = graph->piece_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (graph->pieces[middle].cell < cell)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void search_cell(const kz_graph *graph, double cell, snap *best) {
    const kz_node *dangling = &graph->nodes[best->node];
    uint32_t own_line = graph->pieces[dangling->pieces[0]].line;
    for (uint32_t i = first_in_cell(graph, cell);
         i < graph->piece_count && graph->pieces[i].cell == cell; i++) {
        const kz_node *a = &graph->nodes[graph->pieces[i].ends[0]];
        const kz_node *b = &graph->nodes[graph->pieces[i].ends[1]];
        double east = b->x - a->x;
        double north = b->y - a->y;
        double along = (dangling->x - a->x) * east + (dangling->y - a->y) * north;
        along = along > 0 ? fmin(along / (east * east + north * north), 1) : 0;
        double gap = hypot(a->x + along * east - dangling->x, a->y + along * north - dangling->y);
        if (gap < best->gap && graph->pieces[i].line != own_line)
            *best = (snap){best->node, i, along, gap};
    }
}

static size_t find_snaps(const kz_graph *graph, const kz_grid *grid, double tolerance,
                         snap *snaps) {
    size_t count = 0;
    for (uint32_t i = 0; i < graph->node_count; i++) {
        const kz_node *node = &graph->nodes[i];
        if (node->degree != 1)
            continue;
        snap best = {.node = i, .gap = tolerance};
        double searched = -1;
        for (int corner = 0; corner < 4; corner++) {
            double cell = kz_route_cell(grid, node->x + (corner % 2 ? tolerance : -tolerance),
                                        node->y + (corner / 2 ? -tolerance : tolerance));
            if (cell > searched)
                search_cell(graph, searched = cell, &best);
        }
        if (best.gap < tolerance)
            snaps[count++] = best;
    }
    qsort(snaps, count, sizeof *snaps, compare_snaps);
    return count;
}

static double distance(const kz_graph *graph, uint32_t a, uint32_t b) {
    return hypot(graph->nodes[a].x - graph->nodes[b].x, graph->nodes[a].y - graph->nodes[b].y);
}

static void apply_snap(kz_graph *graph, snap at, const kz_grid *grid, double tolerance) {
    kz_piece *piece = &graph->pieces[at.piece];
    double before = distance(graph, piece->ends[0], at.node);
    double after = distance(graph, piece->ends[1], at.node);
    if (fmin(before, after) < tolerance) {
        graph->nodes[root_of(graph, at.node)].same_as = root_of(graph, piece->ends[after < before]);
        return;
    }
    kz_piece *rest = &graph->pieces[graph->piece_count++];
    *rest = *piece;
    piece->ends[1] = rest->ends[0] = at.node;
    piece->metres = before * grid->metres_per_unit;
    rest->metres = after * grid->metres_per_unit;
}

static void merge_at(const kz_graph *graph, uint32_t at, bool directed) {
    const kz_node *node = &graph->nodes[at];
    if (node->degree != 2 || node->pieces[0] == node->pieces[1])
        return;
    kz_piece *kept = &graph->pieces[node->pieces[0]];
    kz_piece *gone = &graph->pieces[node->pieces[1]];
    int kept_end = kept->ends[1] == at;
    int far_end = gone->ends[0] == at;
    if (kept->cell != gone->cell || (directed && kept_end != far_end))
        return;
    kz_node *far = &graph->nodes[gone->ends[far_end]];
    for (int i = 0; i < 2; i++)
        if (far->pieces[i] == node->pieces[1])
            far->pieces[i] = node->pieces[0];
    kept->ends[kept_end] = gone->ends[far_end];
    kept->metres += gone->metres;
    gone->metres = -1;
}

bool kz_graph_snap(kz_graph *graph, bool directed, const kz_grid *grid, kz_error *error) {
    qsort(graph->pieces, graph->piece_count, sizeof *graph->pieces, compare_pieces);
    count_ends(graph);
    size_t dangling = 0;
    for (uint32_t i = 0; i < graph->node_count; i++)
        dangling += graph->nodes[i].degree == 1;
    snap *snaps = kz_allocate(dangling, sizeof *snaps, error);
    kz_piece *pieces = realloc(graph->pieces, (graph->piece_count + dangling + 1) * sizeof *pieces);
    graph->pieces = pieces ? pieces : graph->pieces;
    if (!snaps || !pieces) {
        free(snaps);
        return kz_fail(error, "out of memory for the lines");
    }
    double tolerance =
        fmin(SNAP_TOLERANCE / grid->metres_per_unit, fmin(grid->cell_width, grid->cell_height) / 4);
    size_t count = find_snaps(graph, grid, tolerance, snaps);
    for (size_t i = 0; i < count; i++)
        apply_snap(graph, snaps[i], grid, tolerance);
    free(snaps);
    count_ends(graph);
    for (uint32_t i = 0; i < graph->node_count; i++)
        merge_at(graph, i, directed);
    return true;
}
