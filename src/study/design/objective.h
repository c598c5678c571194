/* A goal on some replicates, as a weighted cover. An *item* is something for the traps to find, and
 * its weight is what finding it is worth, times the chance that all traps so far have missed it.
 * A trap's gain is the weight that it takes away, which can only fall as others are added. */
#pragma once

#include "study/design/infestations.h"

typedef struct kz_objective kz_objective;

struct kz_objective {
    const kz_design_problem *problem;
    size_t count; /* of items */
    double *weights, *worths;
    int *replicate_of;
    /* A replicate's score is its base, and `sign` times the weights of its items. */
    int replicates;
    double *bases, sign;

    /* Gives the gain, and with `places` lowers the weights. It adds its work to `effort`. Threads
     * may call it at once without `places`. */
    double (*gain)(const kz_objective *self, size_t candidate, bool places, double *effort);
    void (*free_parts)(void *parts);
    void *parts;
};

/* Close it also after a failure. With a stop it may be left unfinished. */
bool kz_objective_open(kz_objective *self, const kz_design_problem *problem,
                       const kz_infestations *infestations, kz_stop stop, kz_error *error);
void kz_objective_close(kz_objective *self);

/* Takes all traps away. */
void kz_objective_reset(kz_objective *self);

/* Of each replicate, under the traps so far. */
void kz_objective_scores(const kz_objective *self, double *scores);

/* For the two below. */
bool kz_objective_allocate(kz_objective *self, size_t count, kz_error *error);

/* first_detection.c: an item is that a replicate is detected by one of the visits. */
bool kz_first_detection_open(kz_objective *self, const kz_infestations *infestations, kz_stop stop,
                             kz_error *error);

/* new_cells.c: an item is an infested cell of a replicate. */
bool kz_new_cells_open(kz_objective *self, const kz_infestations *infestations, kz_error *error);
