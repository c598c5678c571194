#include "engine/management/cell_choice.h"

/* The dearest cell costs up to 2^COST_BITS whole units. A release sums the costs of many more
 * individuals than cells, so it takes fewer bits where that leaves the cheapest enough. */
enum { COST_BITS = 31, LEAST_RELEASE_BITS = 22, CHEAPEST_BITS = 12 };

/* Within this, even the cheapest cell's cost keeps three digits. */
static const double MOST_COST_RATIO = 1e6;

kz_plane kz_backlog_of(const kz_manager *manager, bool is_treatment, int entry) {
    const kz_management *plan = manager->plan;
    int responses = 0;
    for (int i = 0; i < (is_treatment ? entry : plan->treatment_count); i++)
        responses += plan->treatments[i].responds;
    for (int i = 0; !is_treatment && i < entry; i++)
        responses += plan->surveys[i].delimits;
    bool responds = is_treatment ? plan->treatments[entry].responds : plan->surveys[entry].delimits;
    return responds ? manager->backlogs[responses] : (kz_plane){0};
}

kz_prioritisation kz_around_backlog(const kz_run *run, kz_plane backlog, double buffer) {
    kz_prioritisation around = {.backlog = backlog,
                                .buffer_squared = kz_squared_with_margin(buffer),
                                .buffer = kz_reach_of(buffer, &run->world->grid)};
    if (around.buffer.rows > 0 || around.buffer.cols > 0)
        around.nearest = run->manager->nearest;
    return around;
}

const uint8_t *kz_tiles_near_detections(kz_run *run) {
    kz_manager *manager = run->manager;
    manager->pass.with.dilation =
        (kz_dilation){manager->detection_tiles, manager->near, manager->reach};
    kz_run_management(run, KZ_MANAGE_DILATE, NULL);
    return manager->near;
}

bool kz_costs_fit(const kz_quantity *cost, double number, float least, float most,
                  kz_error *error) {
    return (most <= MOST_COST_RATIO * least && isfinite(most)) ||
           kz_refuse(error,
                     "%s: runs from %.6g to %.6g, and the dearest cell may cost at most a million "
                     "times the cheapest that is not free. To keep off some ground, use `where`",
                     cost->source, least * number, most * number);
}

static int bits_of_release(const kz_map_summary *costs) {
    int bits = costs->most > 0 ? ilogbf(costs->most) - ilogbf(costs->least) + CHEAPEST_BITS : 0;
    return bits < LEAST_RELEASE_BITS ? LEAST_RELEASE_BITS : bits < COST_BITS ? bits : COST_BITS;
}

bool kz_price_cover(kz_run *run, const kz_quantity *cost, bool is_release, double share,
                    kz_cover *cover, double *price, kz_error *error) {
    double number = kz_reading_now(run->quantities, cost).number;
    double hectares = kz_cell_hectares(&run->world->grid);
    bool has_map = cover->where.map;
    cover->costs = kz_field_now(run->quantities, cost).map;
    if (!cover->costs) {
        *price = is_release ? number : hectares * (has_map ? 1 / KZ_WHOLE_CELL : share) * number;
        return true;
    }
    kz_map_summary costs = {0};
    if (!kz_summarise_map(run, cost, &costs, error))
        return false;
    if (!kz_costs_fit(cost, number, costs.least, costs.most, error))
        return false;
    /* A power of 2 keeps whole costs exact. */
    int exponent = 0;
    frexpf(costs.most, &exponent);
    double units = ldexp(1, (is_release ? bits_of_release(&costs) : COST_BITS) - exponent);
    cover->cost_scale = is_release ? units * KZ_WHOLE_CELL : units;
    *price = (is_release ? 1 : hectares * (has_map ? 1 : share)) * number / units;
    return true;
}

static int rounds_of(const kz_queue *queue) {
    return queue->price > 0 ? (queue->rank_bits + queue->tie_bits - 1) / KZ_BIN_BITS + 1 : 0;
}

static void rank_cells(kz_run *run, const uint8_t *only) {
    kz_manager *manager = run->manager;
    kz_management_pass *pass = &manager->pass;
    const kz_prioritisation *prioritisation = &pass->with.treatment_pass.prioritisation;
    kz_queue *queue = &pass->with.treatment_pass.queue;
    bool by_costs = pass->with.treatment_pass.cover.costs;
    if (prioritisation->nearest || prioritisation->neighbours ||
        prioritisation->ranking == KZ_RANK_BY_REMOTENESS) {
        for (int i = 0; i < KZ_SUMS; i++)
            pass->totals.sums[i] = &queue->allocation->centre[i];
        kz_run_management(run, KZ_MANAGE_SCAN, only);
    }
    if (rounds_of(queue) == 0 || by_costs)
        kz_run_management(run, KZ_MANAGE_PRIORITISE, only);
    for (queue->round = 0; queue->round < rounds_of(queue); queue->round++) {
        kz_round *round = &queue->allocation->rounds[queue->round];
        pass->totals = (kz_totals){.bins = round->bins, .groups = round->groups};
        queue->undecided =
            manager->undecided + (size_t)queue->round * kz_tile_count(&run->state.shape);
        kz_management_kind by_weights = queue->round ? KZ_MANAGE_SIFT : KZ_MANAGE_PRIORITISE;
        kz_run_management(run, by_costs ? KZ_MANAGE_SIFT_COSTS : by_weights, only);
        kz_run_management(run, KZ_MANAGE_CLOSE_ROUND, NULL);
        only = queue->round ? queue->undecided : only;
    }
}

void kz_choose_cells(kz_run *run, const uint8_t *only) {
    const kz_manager *manager = run->manager;
    const kz_queue *queue = &manager->pass.with.treatment_pass.queue;
    const uint8_t *end = (const uint8_t *)(queue->allocation->rounds + rounds_of(queue));
    run->backend->clear(run->backend, manager->undecided, (size_t)(end - manager->undecided));
    if (queue->ranks.cells)
        rank_cells(run, only);
}

void kz_sum_chosen_cells(kz_run *run, const uint8_t *only, uint64_t *weight) {
    kz_manager *manager = run->manager;
    manager->pass.totals.sums[KZ_SUM_TREATED] = weight;
    manager->pass.totals.sums[KZ_SUM_COST] = &manager->event_sums->allocation.cost;
    kz_run_management(run, KZ_MANAGE_SUM_COSTS, only);
}
