/* Runs a list of kernels whose shares or winds change: see dispersal/mixture.h. A plan is made for
 * each group and wind when it is first needed, and kept. */
#pragma once

#include "dispersal/mixture.h"
#include "engine/run_internals.h"

/* How one kind of traveller is planned. `busy` is about the share of them that takes the plan. */
typedef struct {
    size_t size; /* of a plan, which starts zeroed, and is closed also if it failed to open */
    bool (*open)(void *plan, kz_run *run, const kz_kernels *fixed, double busy, kz_error *error);
    void (*close)(void *plan);
    size_t (*bytes)(kz_travellers who, const kz_kernels *fixed, double busy);
} kz_planner;

typedef struct kz_portions kz_portions;

/* Of the back end's memory, with as many plans as may be kept. */
size_t kz_portions_bytes(kz_travellers who, const kz_planner *planner);

kz_portions *kz_portions_open(kz_run *run, const kz_kernels *list, const kz_planner *planner,
                              kz_error *error);
void kz_portions_close(kz_portions *portions);

/* `portion` is NULL if the plan serves all travellers, with the shares as given. Else, after the
 * last plan, it is called once more with a portion that `closes`, and no plan. */
typedef bool kz_portion_sender(kz_run *run, void *plan, const kz_portion *portion, void *self,
                               kz_error *error);

/* Those of the current step. Each has random numbers of its own. */
bool kz_send_portions(kz_run *run, kz_portions *portions, kz_portion_sender *send, void *self,
                      kz_error *error);
