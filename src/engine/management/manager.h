/* Management's state, and the helpers that surveys, treatments and appraisals share. */
#pragma once

#include "engine/run_internals.h"
#include "kernels/model/management/management_pass.h"
#include "scenario/step_events.h"
#include "world/accounts.h"

/* What the host must know of a quantity's map. */
typedef struct {
    bool known;
    uint64_t map_version;
    double sum;
    float least, most;   /* of its values above 0 */
    uint32_t magnitudes; /* a bit for each kz_magnitude_of its values above 0 */
} kz_map_summary;

/* The sums of one survey, treatment or impact, empty before each. */
typedef struct {
    double funded;
    uint64_t covered_again; /* by a pass over a further kind of host */
    uint64_t value[KZ_SUMS];
    kz_allocation allocation;
} kz_event_sums;

typedef struct kz_manager {
    const kz_management *plan;
    int account_count;

    /* Fields of the run's state. */
    kz_account *accounts;
    double *spent;            /* of each budget slot */
    uint8_t *detection_tiles; /* where anything was ever found */
    kz_plane backlogs[KZ_MAX_RESPONSES];

    /* In KZ_STATE_MANAGEMENT_SCRATCH. The scans are 0 beyond the tiles that are near. */
    uint16_t *nearest, *neighbours;
    size_t scan_bytes;
    void *ranks;
    float *wanted; /* by a release */
    uint8_t *near;
    uint8_t *undecided; /* tiles for each round of the radix select; the event's sums follow */
    kz_event_sums *event_sums;
    kz_survey_tally *tallies; /* of each population; NULL if nothing needs them */

    kz_plane zones[KZ_MAX_ZONES];

    kz_reach reach; /* the furthest that any entry looks from a detection */
    int last_response;
    kz_map_summary survey_areas[KZ_MAX_ENTRIES], survey_detects[KZ_MAX_ENTRIES],
        values[KZ_MAX_IMPACTS];
    kz_management_pass pass;
} kz_manager;

/* The accounts of the run's step, in the back end's memory. */
kz_account *kz_accounts_now(const kz_run *run);

/* Starts the pass afresh, with the remaining budget, the stopping rule and the random streams of
 * the event, unless that is NULL. */
kz_management_pass *kz_begin_pass(kz_run *run, const kz_event *event);

/* Makes the pass one over that run's population, with the same event. */
void kz_turn_pass_to(kz_run *population, const kz_event *event);

/* Runs the pass as `kind` on the map, and forgets its totals. */
void kz_run_management(kz_run *run, kz_management_kind kind, const uint8_t *only);

bool kz_summarise_map(kz_run *run, const kz_quantity *quantity, kz_map_summary *summary,
                      kz_error *error);

double kz_cell_hectares(const kz_grid *grid);

/* Whether a budget can make the treatment leave cells out. */
bool kz_is_allocated(const kz_management *plan, const kz_treatment *treatment);

/* The bits of its ranks, where `finds` is the type of its backlog. */
int kz_rank_bits(const kz_management *plan, const kz_treatment *treatment, kz_type finds);

kz_reach kz_reach_of(double metres, const kz_grid *grid);
