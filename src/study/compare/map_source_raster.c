#include "study/compare/map_source_raster.h"

#include "base/path.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void join(kz_value_summary *seen, kz_value_summary more) {
    seen->lowest = more.lowest < seen->lowest ? more.lowest : seen->lowest;
    seen->highest = more.highest > seen->highest ? more.highest : seen->highest;
    if (more.least_positive < seen->least_positive)
        seen->least_positive = more.least_positive;
    if (more.greatest_negative > seen->greatest_negative)
        seen->greatest_negative = more.greatest_negative;
    seen->has_fractions |= more.has_fractions;
}

/* Rasters come as floats, which round counts past 2^24. */
static void summarise_values(void *rules, double *values, size_t count) {
    kz_map_source *source = rules;
    kz_value_summary seen = KZ_NO_VALUES;
    bool rounded = false;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        if (isnan(value))
            continue;
        join(&seen, (kz_value_summary){value, value, value > 0 ? value : INFINITY,
                                       value < 0 ? value : -INFINITY, value != floor(value)});
        double lost = value > 1 << 24 ? value - (float)value : 0;
        rounded |= lost != 0;
        values[i] = source->rounding.wanted ? lost : value;
        if (source->zero_is_last && value == 0 && !source->rounding.wanted)
            values[i] = KZ_ZERO_AS_LAST;
    }
#pragma omp critical(kz_summarise_values)
    {
        join(&source->seen, seen);
        source->rounding.happened |= rounded;
    }
}

static kz_raster *open_raster(kz_map_source *source, const kz_notes *notes, kz_error *error) {
    const kz_map_source_spec *spec = &source->spec;
    kz_raster_source file = {.path = spec->path,
                             .memory = spec->memory,
                             .variable = spec->variable,
                             .nodata = &spec->nodata,
                             .nodata_count = spec->has_nodata && !isnan(spec->nodata),
                             .warp = spec->warp,
                             .recode = summarise_values,
                             .rules = source,
                             .fill_search = &source->fill_search};
    return kz_raster_open(&file, notes, error);
}

bool kz_map_source_open_raster(kz_map_source *source, const kz_notes *notes, kz_error *error) {
    const kz_map_source_spec *spec = &source->spec;
    source->seen = KZ_NO_VALUES;
    source->raster = open_raster(source, notes, error);
    if (!source->raster && kz_has_extension(spec->path, ".h5") && access(spec->path, R_OK) == 0)
        kz_error_prefix(error, "not a kudzu result, and not readable as a raster");
    if (!source->raster)
        return false;
    source->labels = kz_memory_find(spec->memory, spec->path)
                         ? (kz_raster_labels){.date = KZ_NO_DATE}
                         : kz_read_raster_labels(spec->path);
    if (spec->variable)
        snprintf(source->labels.name, sizeof source->labels.name, "%s", spec->variable);
    int bands = kz_raster_bands(source->raster);
    source->band = bands > 1 ? spec->band : 1;
    if (!source->band)
        return kz_refuse(error, "%s has %d bands; choose one with --band", spec->path, bands);
    return source->band <= bands || kz_refuse(error, "%s has no band %d; its bands are 1 to %d",
                                              spec->path, source->band, bands);
}

bool kz_map_source_is_warped(const kz_map_source *source, const kz_grid *grid) {
    int row = 0;
    int col = 0;
    return source->raster && kz_raster_placed(source->raster) &&
           !kz_grid_aligned(kz_raster_grid(source->raster), grid, &row, &col);
}

/* What the first reading rounds off large counts, a second one adds. */
bool kz_map_source_read_raster(kz_map_source *source, const kz_grid *grid, double *values,
                               const kz_notes *notes, kz_error *error) {
    /* The warping method is fixed when a raster is opened, and may have changed since. */
    bool warped = kz_map_source_is_warped(source, grid);
    kz_raster *raster = warped ? open_raster(source, NULL, error) : source->raster;
    size_t cells = kz_grid_cells(grid);
    float *part = raster ? kz_allocate(cells, sizeof *part, error) : NULL;
    bool ok = part && kz_raster_read(raster, source->band, grid, part, notes, error);
    for (size_t cell = 0; ok && cell < cells; cell++)
        values[cell] = part[cell];
    if (ok && source->rounding.happened && !warped) {
        source->rounding.wanted = true;
        ok = kz_raster_read(raster, source->band, grid, part, NULL, error);
        for (size_t cell = 0; ok && cell < cells; cell++)
            values[cell] += part[cell];
    }
    free(part);
    if (warped)
        kz_raster_close(raster);
    return ok;
}

bool kz_map_source_raster_date(const kz_map_source *source, kz_date *date, kz_error *error) {
    kz_period *periods = NULL;
    bool ok = kz_raster_is_climatology(source->raster) ||
              kz_raster_periods(source->raster, &periods, error);
    *date = ok && periods ? periods[source->band - 1].last : source->labels.date;
    free(periods);
    return ok;
}
