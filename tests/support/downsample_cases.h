/* Random maps and views for tests of the shrink pass. */
#pragma once

#include "kernels/model/observe/downsample.h"

typedef struct {
    kz_downsample pass; /* on host memory, with room for its samples */
    float *values;      /* what each cell means; NaN outside */
    size_t cell_bytes, sample_bytes;
} downsample_case;

/* Consecutive numbers go through every type, both rules, and maps from one cell to very wide. */
enum { DOWNSAMPLE_CASES = 240 };
downsample_case downsample_case_make(unsigned number);
void downsample_case_free(downsample_case *sample);
