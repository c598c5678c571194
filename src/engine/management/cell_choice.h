/* What surveys and treatments share in choosing their cells: buffers around detections, the radix
 * select of a budget, and costs that differ from cell to cell. These work on the manager's pass. */
#pragma once

#include "engine/management/manager.h"

/* So that a centre that lies exactly on the rim is inside, whatever the rounding. */
static inline float kz_squared_with_margin(double metres) {
    return (float)(metres * metres * (1 + 2e-6));
}

/* No cells for an entry that does not wait for detections. */
kz_plane kz_backlog_of(const kz_manager *manager, bool is_treatment, int entry);

/* Ranks alike the cells of the backlog, and those within `buffer` of them. */
kz_prioritisation kz_around_backlog(const kz_run *run, kz_plane backlog, double buffer);

/* Gives the tiles that a response must look at. It spoils what the pass is `with`. */
const uint8_t *kz_tiles_near_detections(kz_run *run);

/* Refuses a cost whose map, of these extremes above 0, has too wide a range for whole units. */
bool kz_costs_fit(const kz_quantity *cost, double number, float least, float most, kz_error *error);

/* Gives the cover the map of that cost, if it has one, and `price` what a unit of its weights or
 * costs comes to. The cover is a release's numbers, or else a share of each cell. */
bool kz_price_cover(kz_run *run, const kz_quantity *cost, bool is_release, double share,
                    kz_cover *cover, double *price, kz_error *error);

/* Empties the event's sums, ranks the cells if the queue has ranks, and finds those paid for. */
void kz_choose_cells(kz_run *run, const uint8_t *only);

/* Sums their weights into `weight`, and their costs into the allocation. */
void kz_sum_chosen_cells(kz_run *run, const uint8_t *only, uint64_t *weight);
