/* A design as a result holds it. */
#include "ensemble/recorder.h"
#include "study/design/design.h"

#include <stdlib.h>

static void add_figure(kz_arrays *arrays, const char *name, const char *description, double value) {
    kz_arrays_numbers(arrays, name, description, "goal", NULL, &value, 1);
}

static void describe_goal(kz_arrays *arrays, const kz_design *design,
                          const kz_design_problem *problem) {
    const kz_design_spec *spec = problem->spec;
    kz_arrays_axis(arrays, "goal", "what was sought", 1,
                   (const char *[]){kz_design_goal_name(spec->goal)});
    add_figure(arrays, "candidates", "sites that there were to choose from",
               (double)problem->candidates.count);
    add_figure(arrays, "visits", "to each trap", problem->visit_count);
    add_figure(arrays, "score_without", "the score with no new traps", design->score_without);
    add_figure(arrays, "is_best",
               "1 if no other choice is better on the replicates that it was chosen on",
               design->is_best);
    if (spec->validate != KZ_NO_LAYER)
        add_figure(arrays, "validation_cells", "inside cells of `validate` that were not known",
                   (double)design->validation_cells);
}

static bool describe_sites(kz_arrays *arrays, const kz_design *design,
                           const kz_design_problem *problem, kz_error *error) {
    const kz_grid *grid = &problem->world->grid;
    const kz_sites *sites = &design->placements[KZ_DESIGNED].sites;
    size_t count = sites->count;
    double *x = kz_allocate(3 * count, sizeof *x, error);
    if (!x)
        return false;
    double *y = x + count;
    double *costs = y + count;
    for (size_t i = 0; i < count; i++) {
        kz_place_of_site(problem, sites->candidates[i], &x[i], &y[i]);
        costs[i] = kz_cost_of_site(problem, sites->candidates[i]);
    }
    kz_arrays_axis(arrays, "site", "site of a trap, in the order of choice", count, NULL);
    kz_arrays_numbers(arrays, "site_x", "in the grid's coordinates", "site", NULL, x, 1);
    kz_arrays_numbers(arrays, "site_y", "in the grid's coordinates", "site", NULL, y, 1);
    bool ok = !grid->crs || kz_grid_unproject(grid, KZ_LON_LAT, count, x, y, error);
    for (size_t i = 0; !grid->crs && i < 2 * count; i++)
        x[i] = NAN;
    kz_arrays_numbers(arrays, "site_lon", "degrees east (WGS 84)", "site", NULL, x, 1);
    kz_arrays_numbers(arrays, "site_lat", "degrees north (WGS 84)", "site", NULL, y, 1);
    kz_arrays_numbers(arrays, "site_gain",
                      "what it adds to those before, on the replicates that it was chosen on",
                      "site", NULL, design->gains, 1);
    kz_arrays_numbers(arrays, "site_cost", "of all its visits", "site", NULL, costs, 1);
    free(x);
    return ok;
}

static void describe_placements(kz_arrays *arrays, const kz_design *design, bool is_validated) {
    static const char *const labels[KZ_PLACEMENTS] = {"design", "by_risk", "lattice", "random"};
    static const char *const columns[][2] = {
        {"placement_traps", "how many it has"},
        {"placement_cost", "of all their visits"},
        {"placement_score", "mean of the goal over fresh replicates"},
        {"placement_score_low", "lower end of its 95% interval"},
        {"placement_score_high", "upper end of its 95% interval"},
        {"placement_lead", "by how much the design is better, replicate by replicate"},
        {"placement_lead_low", "lower end of its 95% interval"},
        {"placement_lead_high", "upper end of its 95% interval"},
        {"placement_validated", "how many of the validation cells its sites reach"}};
    kz_arrays_axis(arrays, "placement", "way to place the traps", KZ_PLACEMENTS, labels);
    for (size_t column = 0; column < sizeof columns / sizeof *columns - !is_validated; column++) {
        double values[KZ_PLACEMENTS];
        for (int i = 0; i < KZ_PLACEMENTS; i++) {
            const kz_placement *at = &design->placements[i];
            values[i] = (const double[]){(double)at->sites.count,
                                         at->cost,
                                         at->score.mean,
                                         at->score.low,
                                         at->score.high,
                                         at->lead.mean,
                                         at->lead.low,
                                         at->lead.high,
                                         at->validated}[column];
        }
        kz_arrays_numbers(arrays, columns[column][0], columns[column][1], "placement", NULL, values,
                          1);
    }
}

static bool describe_traps(kz_arrays *arrays, const kz_design *design,
                           const kz_design_problem *problem, kz_error *error) {
    size_t most = 0;
    for (int kind = 0; kind < KZ_PLACEMENTS; kind++)
        most = (size_t)fmax((double)most, (double)design->placements[kind].sites.count);
    double(*rows)[3] = kz_allocate(most * KZ_PLACEMENTS, sizeof *rows, error);
    if (!rows)
        return false;
    for (size_t i = 0; i < most * KZ_PLACEMENTS; i++) {
        const kz_placement *placement = &design->placements[i % KZ_PLACEMENTS];
        size_t trap = i / KZ_PLACEMENTS;
        rows[i][0] = rows[i][1] = rows[i][2] = NAN;
        if (trap >= placement->sites.count)
            continue;
        kz_place_of_site(problem, placement->sites.candidates[trap], &rows[i][0], &rows[i][1]);
        /* A part of a lattice is no lattice. */
        if (i % KZ_PLACEMENTS != KZ_ON_LATTICE || trap + 1 == placement->sites.count)
            rows[i][2] = placement->curve[trap];
    }
    kz_arrays_axis(arrays, "trap", "trap of a placement, in the order of choice", most, NULL);
    kz_arrays_numbers(arrays, "trap_x", "in the grid's coordinates", "trap", "placement", *rows, 3);
    kz_arrays_numbers(arrays, "trap_y", "in the grid's coordinates", "trap", "placement", *rows + 1,
                      3);
    kz_arrays_numbers(arrays, "trap_score", "of the traps up to this one, on fresh replicates",
                      "trap", "placement", *rows + 2, 3);
    free(rows);
    return true;
}

bool kz_write_design(kz_writer *writer, const kz_design *design, const kz_design_problem *problem,
                     const kz_scenario *scenario, kz_error *error) {
    static const kz_result_map risk = {
        "probability", "chance of being infested at a visit, and not known", KZ_FLOAT32, true};
    static const kz_result_map known = {"known", "1 where the species is known already", KZ_UINT8,
                                        false};
    kz_arrays *arrays = kz_writer_arrays(writer);
    describe_goal(arrays, design, problem);
    describe_placements(arrays, design, problem->spec->validate != KZ_NO_LAYER);
    return describe_sites(arrays, design, problem, error) &&
           describe_traps(arrays, design, problem, error) && kz_arrays_is_sound(arrays, error) &&
           kz_writer_snapshot(writer, scenario->steps, error) &&
           kz_writer_whole_map(writer, &risk, 0, design->risk, error) &&
           kz_writer_whole_map(writer, &known, 0, problem->known, error) &&
           kz_write_layers(writer, scenario, problem->world, error);
}
