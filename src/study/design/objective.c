#include "study/design/objective.h"

#include <stdlib.h>

bool kz_objective_allocate(kz_objective *self, size_t count, kz_error *error) {
    self->count = count;
    return (self->weights = kz_allocate(count, sizeof(double), error)) &&
           (self->worths = kz_allocate(count, sizeof(double), error)) &&
           (self->replicate_of = kz_allocate(count, sizeof(int), error));
}

bool kz_objective_open(kz_objective *self, const kz_design_problem *problem,
                       const kz_infestations *infestations, kz_stop stop, kz_error *error) {
    *self = (kz_objective){problem, .replicates = infestations->replicates};
    if (!(self->bases = kz_allocate((size_t)self->replicates, sizeof(double), error)) ||
        !(problem->spec->goal == KZ_MOST_NEW_CELLS
              ? kz_new_cells_open(self, infestations, error)
              : kz_first_detection_open(self, infestations, stop, error)))
        return false;
    kz_objective_reset(self);
    return true;
}

void kz_objective_close(kz_objective *self) {
    if (self->parts)
        self->free_parts(self->parts);
    free(self->weights);
    free(self->worths);
    free(self->replicate_of);
    free(self->bases);
    *self = (kz_objective){0};
}

void kz_objective_reset(kz_objective *self) {
    memcpy(self->weights, self->worths, self->count * sizeof(double));
}

void kz_objective_scores(const kz_objective *self, double *scores) {
    memcpy(scores, self->bases, (size_t)self->replicates * sizeof *scores);
    for (size_t i = 0; i < self->count; i++)
        scores[self->replicate_of[i]] += self->sign * self->weights[i];
    /* Rounding may leave a score of nothing just below 0. */
    for (int i = 0; i < self->replicates; i++)
        scores[i] = fmax(scores[i], 0);
}
