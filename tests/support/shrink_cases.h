/* Random maps and views for tests of the shrink pass. */
#pragma once

#include "kernels/model/shrink.h"

typedef struct {
    kz_shrink pass; /* on host memory, with room for its samples */
    float *values;  /* what each cell means; NaN outside */
    size_t cell_bytes, sample_bytes;
} shrink_case;

/* Consecutive numbers go through every type, both rules, and maps from one cell to very wide. */
enum { SHRINK_CASES = 240 };
shrink_case shrink_case_make(unsigned number);
void shrink_case_free(shrink_case *sample);
