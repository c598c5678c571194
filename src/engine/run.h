/* One replicate at a time of a scenario, on a back end. */
#pragma once

#include "engine/run_types.h"
#include "engine/series.h"
#include "engine/stored_field.h"
#include "kernels/backend.h"

/* Back-end memory that a run takes. Before the world is loaded, `world` is NULL and this is a
 * lower bound. */
size_t kz_run_bytes(const kz_scenario *scenario, const kz_grid *grid, const kz_world *world,
                    kz_run_options options);

/* The arguments must outlive the run. It starts at step 0 of replicate 0. */
kz_run *kz_run_create(const kz_scenario *scenario, const kz_world *world, kz_backend *backend,
                      kz_run_options options, kz_error *error);
void kz_run_free(kz_run *run);

/* Back to step 0, as a fresh run of that replicate. */
bool kz_run_reset(kz_run *run, int replicate, kz_error *error);

/* The same, with another scenario and world on the same grid. The old ones must last until it
 * returns. After a failure the run can only be varied again or freed. */
bool kz_run_vary(kz_run *run, const kz_scenario *scenario, const kz_world *world, int replicate,
                 kz_error *error);

/* Both are for a run at step 0, and last until it is reset or varied. Under the first, surveys of
 * the top-level population find nothing from that step on. */
bool kz_run_find_nothing(kz_run *run, int first_step, kz_error *error);
bool kz_run_visit(kz_run *run, kz_trap_visits visits, kz_error *error);

/* Queues one update. A GPU may be many steps behind until something is read. */
bool kz_run_advance(kz_run *run, kz_error *error);

int kz_run_step(const kz_run *run);

kz_interruption kz_run_interruption(const kz_run *run);
bool kz_run_may_lose_state(const kz_run *run);

/* From the next step on, until it is reset or varied. */
void kz_run_ignore_interrupt(kz_run *run);

/* Waits, and gives the series of `count` steps from `first`, up to the current one. Fails, naming
 * the step, if a count has overflowed. */
bool kz_run_series(kz_run *run, int first, int count, kz_series *series, kz_error *error);

/* Waits, and gives management's series: kz_account_count for each step up to the current one. */
bool kz_run_accounts(kz_run *run, kz_account *accounts, kz_error *error);

/* Whether this run has that map, and its type. Outside cells are marked as plane.h says. */
bool kz_run_has_map(const kz_run *run, kz_map map, kz_type *type);

/* The map of the current step in the back end's memory, good until the run moves on. */
kz_plane kz_run_plane(kz_run *run, kz_map map);

/* Waits, and copies rows of the current step's map, `cols` to a row. */
bool kz_run_read(kz_run *run, kz_map map, int first_row, int rows, void *cells, kz_error *error);

/* Waits, and sets a whole map, `cols` to a row, as the state at the end of the current step: a
 * stage, abundance or a population's subtotal where there is one stage, or hosts where some can
 * die. Outside cells are ignored. If it refuses a value, nothing changes. The arrivals, counts,
 * zones and impacts of the step follow the new state; its surveys and treatments are not repeated.
 */
bool kz_run_write(kz_run *run, kz_map map, const double *cells, kz_error *error);

/* Waits, and gives one of the scenario's named layers in the current step, with NaN where it has no
 * data. Of a step that spans several bands it gives the earliest, and not what `over_step` makes of
 * them, which differs from use to use. Step 0 has the band of step 1. */
bool kz_run_read_layer(kz_run *run, int layer, double *cells, kz_error *error);

/* Gives `to` the state, step, replicate and series of `from`. Both must have the same scenario,
 * world and options, and the same back end or execution contexts of it. */
bool kz_run_copy(kz_run *to, kz_run *from, kz_error *error);

/* Later steps draw that replicate's random numbers. XORWOW cannot skip to a step, so its generators
 * start new sequences, which depend on the seed, the replicate and the current step. The run's
 * present replicate changes nothing. */
bool kz_run_set_replicate(kz_run *run, int replicate, kz_error *error);

/* Gives the number of blocks. They are good until the run moves on. */
int kz_run_blocks(const kz_run *run, kz_run_block blocks[KZ_MAX_RUN_BLOCKS]);

/* The same memory as named fields, with the series up to `step`. */
bool kz_run_each_field(const kz_run *run, int step, kz_field_visitor visitor);

/* Goes on from a step whose blocks or fields the caller has just filled. The series up to it can be
 * read. */
bool kz_run_resume(kz_run *run, int replicate, int step, kz_error *error);
