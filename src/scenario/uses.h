/* The one list of a scenario's quantities, and what each is used for. From it follow how layers are
 * read, which cells are outside, the check of ranges, and the maps on the back end. */
#pragma once

#include "scenario/scenario.h"
#include "scenario/schedule.h"
#include "scenario/use_kinds.h"

typedef struct {
    kz_quantity *quantity;
    kz_space_use space;
    kz_time_use time;
    kz_gap_use gap;
    kz_value_range range;
    /* With KZ_AT_A_MOMENT, one of these says on which days it acts. */
    const kz_schedule *schedule;
    const kz_introduction *introduction;
    const kz_population *population; /* whose it is; else the top level */
    bool is_price;
} kz_use;

typedef bool kz_use_visitor(void *self, kz_use use);

/* Visits every quantity until the visitor is false: the populations' first, and the plan's last.
 * One that stages share may come more than once. */
bool kz_each_use(const kz_scenario *scenario, kz_use_visitor *visit, void *self);

enum { KZ_MAX_KERNEL_LISTS = KZ_MAX_POPULATIONS * (1 + KZ_MAX_STAGES) };

/* Gives the number of lists of `dispersal` or `movement` that have entries. One that stages or
 * kinds of host share is listed once. */
int kz_list_kernels(const kz_scenario *scenario, const kz_kernels *lists[KZ_MAX_KERNEL_LISTS]);
