/* From a graph of lines to departures and stretches. */
#include "world/routes/graph.h"
#include "world/routes/routes.h"

#include <stdlib.h>

/* Stretches are numbered by the node that they leave. `firsts` gets where those of each node begin,
 * and `numbers` each piece's stretch from either end. Returns their count. */
static uint32_t number_stretches(const kz_graph *graph, int ways, uint32_t *firsts,
                                 uint32_t (*numbers)[2]) {
    for (uint32_t i = 0; i < graph->piece_count; i++)
        for (int way = 0; way < ways && graph->pieces[i].metres >= 0; way++)
            firsts[graph->pieces[i].ends[way]]++;
    for (uint32_t node = 0; node < graph->node_count; node++)
        firsts[node + 1] += firsts[node];
    for (uint32_t i = 0; i < graph->piece_count; i++)
        for (int way = 0; way < ways && graph->pieces[i].metres >= 0; way++)
            numbers[i][way] = --firsts[graph->pieces[i].ends[way]];
    return firsts[graph->node_count];
}

static bool tabulate(kz_lookup *table, const kz_graph *graph, int ways, uint32_t *firsts,
                     uint32_t (*numbers)[2], kz_departure *departures, kz_error *error) {
    uint32_t stretch_count = number_stretches(graph, ways, firsts, numbers);
    size_t count = 0;
    for (uint32_t i = 0; i < graph->piece_count; i++) {
        const kz_piece *piece = &graph->pieces[i];
        for (int way = 0; way < ways && piece->metres > 0 && piece->cell >= 0; way++)
            departures[count++] = (kz_departure){piece->cell, piece->metres, numbers[i][way]};
    }
    if (count == 0)
        return kz_refuse(error, "no line crosses the map; check the file's `crs`");
    double *stretches = kz_routes_tabulate(table, departures, count,
                                           (size_t)KZ_STRETCH_NUMBERS * stretch_count, error);
    for (uint32_t i = 0; stretches && i < graph->piece_count; i++) {
        const kz_piece *piece = &graph->pieces[i];
        for (int way = 0; way < ways && piece->metres >= 0; way++) {
            double *stretch = stretches + (size_t)KZ_STRETCH_NUMBERS * numbers[i][way];
            const uint32_t *onward = &firsts[piece->ends[!way]];
            stretch[KZ_STRETCH_CELL] = piece->cell;
            stretch[KZ_STRETCH_METRES] = piece->metres;
            stretch[KZ_STRETCH_FIRST_ONWARD] = onward[0];
            stretch[KZ_STRETCH_ONWARD_COUNT] = onward[1] - onward[0] - (ways == 2);
            stretch[KZ_STRETCH_BACK] = ways == 2 ? numbers[i][!way] : stretch_count;
        }
    }
    return stretches != NULL;
}

bool kz_network_tabulate(kz_lookup *table, const kz_lines *lines, bool directed,
                         const kz_grid *grid, kz_error *error) {
    kz_graph graph;
    bool ok = kz_graph_cut(&graph, lines, directed, grid, error) &&
              kz_graph_snap(&graph, directed, grid, error);
    if (ok) {
        uint32_t *firsts = kz_allocate((size_t)graph.node_count + 1, sizeof *firsts, error);
        uint32_t(*numbers)[2] = kz_allocate(graph.piece_count, sizeof *numbers, error);
        kz_departure *departures = kz_allocate(graph.piece_count, 2 * sizeof *departures, error);
        ok = firsts && numbers && departures &&
             tabulate(table, &graph, directed ? 1 : 2, firsts, numbers, departures, error);
        free(firsts);
        free(numbers);
        free(departures);
    }
    free(graph.nodes);
    free(graph.pieces);
    return ok;
}
