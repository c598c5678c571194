/* The types of run.h, which the parts of a run share. */
#pragma once

#include "scenario/scenario.h"
#include "scenario/schedule.h"

typedef struct kz_run kz_run;

/* Each listed stage, kind of host and other species has a map and a total of its own. */
enum { KZ_MAX_SUBTOTALS = KZ_MAX_STAGES + KZ_MAX_POPULATIONS - 1 };

typedef enum {
    KZ_MAP_ABUNDANCE,       /* the analysed stages together; unsigned */
    KZ_MAP_ARRIVAL,         /* signed; -1 if never */
    KZ_MAP_WINDOW_MEAN,     /* float */
    KZ_MAP_WINDOW_VARIANCE, /* float */
    KZ_MAP_LEVEL,           /* uint8 */
    KZ_MAP_HOSTS,           /* unsigned; where capacity can change */
    KZ_MAP_FOUND,           /* unsigned; by the latest step's surveys */
    KZ_MAP_SUBTOTAL,        /* plus its index; the listed stages come first */
    KZ_MAP_COUNT = KZ_MAP_SUBTOTAL + KZ_MAX_SUBTOTALS,
} kz_map;

typedef struct {
    bool maps;  /* false keeps KZ_MAP_ABUNDANCE, the subtotals and hosts alone */
    bool found; /* without `maps`, keeps KZ_MAP_FOUND too, of the top-level population alone */
} kz_run_options;

/* Sees a run at the moments of a step at which traps with that schedule would. */
typedef struct {
    const kz_schedule *schedule;
    bool (*at_visit)(void *self, kz_run *run, kz_error *error);
    bool (*after_surveys)(void *self, kz_run *run, kz_error *error); /* in a step that had some */
    void *self;
} kz_trap_visits;

/* Once the back end's `interrupt` is raised, advancing the run or waiting for its series may fail.
 * Its step is then the last that is whole. To run again, it must be varied. */
typedef enum {
    KZ_NOT_INTERRUPTED,
    KZ_STATE_KEPT, /* its maps and its blocks are that step's */
    KZ_STATE_LOST, /* they are those of a step that was half done */
} kz_interruption;

/* One of the blocks of back-end memory that make up a run between steps. Its bytes are the same on
 * every back end. */
typedef struct {
    void *memory;
    size_t bytes;
} kz_run_block;

enum { KZ_MAX_RUN_BLOCKS = 112 * KZ_MAX_POPULATIONS };
