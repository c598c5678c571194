#include "world/layers/warp_check.h"

#include <math.h>
#include <stdlib.h>

/* Two readings of a file whose totals differ by less are taken as the same. */
#define ALIKE 0.1

typedef struct {
    const kz_layer_reader *reader;
    const kz_slice *slice;
    const float *mean;
    float *other; /* reading */
    const kz_notes *notes;
    kz_error *error;
} comparison;

static bool read_other(comparison *self, kz_layer_role role) {
    kz_layer_spec spec = *self->reader->layer;
    spec.role = role;
    kz_layer_reader reader = {.layer = &spec, .grid = self->reader->grid};
    if (!self->other)
        self->other = kz_layer_allocate(reader.grid, self->error);
    bool ok = self->other && kz_layer_read(&reader, self->slice, self->other, NULL, self->error);
    kz_layer_reader_close(&reader);
    return ok;
}

static double total_of(const comparison *self, const float *values) {
    double total = 0;
    for (size_t i = 0; i < kz_grid_cells(self->reader->grid); i++)
        total += isnan(values[i]) ? 0 : values[i];
    return total;
}

/* If a factor of a count is itself the count, it should have been summed. */
static bool check_count(comparison *self) {
    kz_count_ambiguity ambiguity = self->reader->layer->role.may_be_count;
    if (ambiguity == KZ_AT_NO_VALUE ||
        (ambiguity == KZ_ABOVE_ONE && !self->reader->recoder.seen.above_one))
        return true;
    if (!read_other(self, (kz_layer_role){.warp = KZ_WARP_SUM}))
        return false;
    double sum = total_of(self, self->other);
    double mean = total_of(self, self->mean);
    return (ambiguity == KZ_ABOVE_ONE && fabs(sum - mean) <= ALIKE * sum) ||
           kz_refuse_doubtful(
               self->notes, self->error,
               "%s has other cells than the grid, and may hold a number in each of its own cells "
               "(%.6g in all) or a value that holds for a cell of any size (%.6g in all). Give the "
               "layer resample = \"sum\" for the first, or \"mean\"; that holds for all its uses",
               self->slice->file, sum, mean);
}

/* Several factors often share their gaps, which must then count once. */
static bool check_gaps(comparison *self) {
    if (self->reader->layer->role.gaps != KZ_GAPS_AMBIGUOUS || !self->reader->recoder.seen.gap)
        return true;
    if (!read_other(self, (kz_layer_role){.warp = KZ_WARP_MEAN, .gaps = KZ_GAPS_AS_ZERO}))
        return false;
    double with_gaps = total_of(self, self->other);
    double mean = total_of(self, self->mean);
    return fabs(mean - with_gaps) <= ALIKE * mean ||
           kz_refuse_doubtful(self->notes, self->error,
                              "%s has data in only a part of the grid's cells, and is multiplied "
                              "by another layer. Give fill = 0 to the one layer whose gaps are no "
                              "habitat, or give this one resample = \"mean\" to let its data stand "
                              "for a whole cell",
                              self->slice->file);
}

static bool is_near_zero(const comparison *self, int row, int col) {
    const kz_grid *grid = self->reader->grid;
    bool near = false;
    for (int r = row > 0 ? row - 1 : 0; r <= row + 1 && r < grid->rows; r++)
        for (int c = col > 0 ? col - 1 : 0; c <= col + 1 && c < grid->cols; c++)
            near |= self->mean[(size_t)r * (size_t)grid->cols + (size_t)c] == 0;
    return near;
}

/* Zeros that fill no cell of the grid may be a river, which must remain a barrier, or a pond. */
static bool check_barrier(comparison *self) {
    const kz_layer_spec *spec = self->reader->layer;
    if (!spec->role.is_barrier || spec->resample != KZ_RESAMPLE_UNSET ||
        !self->reader->recoder.seen.zero)
        return true;
    if (!read_other(self, (kz_layer_role){.warp = KZ_WARP_MIN}))
        return false;
    const kz_grid *grid = self->reader->grid;
    const float *lowest = self->other;
    for (int row = 0; row < grid->rows; row++)
        for (int col = 0; col < grid->cols; col++)
            if (*lowest++ == 0 && !is_near_zero(self, row, col))
                return kz_refuse_doubtful(
                    self->notes, self->error,
                    "%s has barriers that are narrower than the grid's cells, first at row %d, "
                    "column %d. Give the layer resample = \"min\" to close every cell that they "
                    "touch, as for a river, or \"mean\" to let travellers pass between them",
                    self->slice->file, row, col);
    return true;
}

bool kz_check_averaged(const kz_layer_reader *reader, const kz_slice *slice, const float *values,
                       const kz_notes *notes, kz_error *error) {
    if (!notes || !slice || reader->layer->role.warp != KZ_WARP_MEAN || kz_layer_is_aligned(reader))
        return true;
    comparison self = {reader, slice, values, NULL, notes, error};
    bool ok = check_count(&self) && check_gaps(&self) && check_barrier(&self);
    free(self.other);
    return ok;
}
