#include "api/commands/bench_sites.h"

#include <math.h>
#include <stdio.h>

enum { CELLS_PER_SITE = 10000, MOST_SITES = 1000000, LINE_BYTES = 64 };

bool kz_bench_sites(const kz_grid_spec *grid, kz_memory_table *sites, kz_error *error) {
    int count = (int)fmin(ceil((double)grid->rows * grid->cols / CELLS_PER_SITE), MOST_SITES);
    if (!(sites->text = kz_allocate((size_t)count + 1, LINE_BYTES, error)))
        return false;
    sites->length = (size_t)snprintf(sites->text, LINE_BYTES, "x,y\n");
    for (int i = 0; i < count; i++) {
        /* A Fibonacci lattice, whose points fall in no pattern with the tiles. */
        double across = (i + 0.5) / count;
        double down = fmod((i + 0.5) * (sqrt(5) - 1) / 2, 1);
        sites->length += (size_t)snprintf(sites->text + sites->length, LINE_BYTES, "%.12g,%.12g\n",
                                          across * grid->cols * grid->cell_size,
                                          down * grid->rows * grid->cell_size);
    }
    return true;
}
