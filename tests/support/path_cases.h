/* Seeded landscapes and stencils for the path pass, and what a back end makes of them. */
#pragma once

#include "dispersal/paths.h"
#include "kernels/backend.h"
#include "kernels/model/dispersal/barrier_maps.h"

enum { PATH_CASES = 36 };

/* The maps are padded. */
typedef struct {
    kz_shape shape;
    kz_offsets offsets;
    double *weights;
    float *output, *ground;
    double number; /* times the ground is the permeability */
} path_case;

/* In one block of `bytes`, which starts at `pressure` and which the caller frees. */
typedef struct {
    float *pressure;
    kz_barrier_maps maps;
    uint8_t *pressure_tiles;
    size_t bytes;
} path_outcome;

path_case path_case_make(unsigned number);
void path_case_free(path_case *sample);

/* Maps the barriers, and adds the paths to a pressure of 0. */
path_outcome path_case_run(const path_case *sample, kz_backend *backend);

/* Whether the path to an offset has a cell: it does if the line comes as near as a corner. */
bool path_touches(int rows, int cols, int row, int col);
