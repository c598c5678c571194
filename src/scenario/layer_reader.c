#include "scenario/layer_reader.h"

#include "base/text.h"
#include "base/vectorised.h"
#include "io/noise.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

enum { RUN = 1024, PARALLEL_CELLS = 1 << 17, HUGE_PAGE = 2 << 20 };

float *kz_layer_allocate(const kz_grid *grid, kz_error *error) {
    float *values = kz_allocate(kz_grid_cells(grid), sizeof *values, error);
#ifdef MADV_HUGEPAGE
    /* Taking small pages one by one costs more than filling them. */
    size_t bytes = kz_grid_cells(grid) * sizeof *values;
    size_t lead = -(uintptr_t)values % HUGE_PAGE;
    if (values && bytes > lead + HUGE_PAGE)
        madvise((char *)values + lead, (bytes - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return values;
}

kz_raster_source kz_layer_raster(const kz_layer_spec *layer, const char *file) {
    static const kz_warp warps[] = {[KZ_RESAMPLE_UNSAID] = KZ_WARP_MEAN,
                                    [KZ_RESAMPLE_MEAN] = KZ_WARP_MEAN,
                                    [KZ_RESAMPLE_SUM] = KZ_WARP_SUM,
                                    [KZ_RESAMPLE_NEAREST] = KZ_WARP_NEAREST,
                                    [KZ_RESAMPLE_MODE] = KZ_WARP_MODE};
    return (kz_raster_source){.path = file,
                              .variable = layer->variable,
                              .crs = layer->crs,
                              .has_nodata = !isnan(layer->nodata),
                              .nodata = layer->nodata,
                              .warp = warps[layer->resample]};
}

kz_vector_source kz_layer_vector(const kz_layer_spec *layer) {
    return (kz_vector_source){.path = layer->file,
                              .crs = layer->crs,
                              .layer = layer->variable,
                              .field = layer->attribute};
}

static void add_unlisted(kz_unlisted *list, double code) {
    const int room = sizeof list->codes / sizeof *list->codes;
    int at = 0;
    while (at < list->count && list->codes[at] < code)
        at++;
    if (at == room || (at < list->count && list->codes[at] == code))
        return;
    list->count += list->count < room;
    memmove(list->codes + at + 1, list->codes + at, (size_t)(list->count - at - 1) * sizeof code);
    list->codes[at] = code;
}

/* A file may hold 0.1 in single precision. Whole codes that round alike are still different. */
static bool is_code(double code, double listed) {
    return code == listed || (code == (double)(float)listed && listed != floor(listed));
}

static double class_of(const kz_numbers *classes, double code, kz_unlisted *unlisted) {
    for (size_t i = 0; i < classes->count; i += 2)
        if (is_code(code, classes->values[i]))
            return classes->values[i + 1];
    add_unlisted(unlisted, code);
    return 0;
}

static void classify(kz_layer_reader *reader, double *values, size_t count) {
    kz_unlisted unlisted = {0};
    double code = NAN;
    double value = NAN;
    for (size_t i = 0; i < count; i++) {
        if (values[i] != code) {
            code = values[i];
            value = isnan(code) ? code : class_of(&reader->layer->classes, code, &unlisted);
        }
        values[i] = value;
    }
    if (unlisted.count == 0)
        return;
#pragma omp critical(kz_unlisted)
    for (int i = 0; i < unlisted.count; i++)
        add_unlisted(&reader->unlisted, unlisted.codes[i]);
}

/* Level beyond its ends. Each stretch in turn takes the values at or past its start. */
KZ_VECTORISED
static void along_curve(const kz_numbers *curve, double *restrict values, size_t count) {
    const double *last = curve->values + curve->count - 2;
    double x[RUN];
    memcpy(x, values, count * sizeof *x);
    for (size_t i = 0; i < count; i++)
        values[i] = isnan(x[i]) ? NAN : curve->values[1];
    for (const double *point = curve->values; point <= last; point += 2) {
        double from = point[0];
        double level = point[1];
        double slope = point < last ? (point[3] - level) / (point[2] - from) : 0;
        for (size_t i = 0; i < count; i++)
            values[i] = x[i] >= from ? level + slope * (x[i] - from) : values[i];
    }
}

/* Without a curve, such a value fails the checks of its quantity. */
static void notice_marks(kz_layer_reader *reader, const double *values, size_t count) {
    double mark = 0;
    for (size_t i = 0; i < count; i++)
        if (values[i] == -9999 || values[i] == -32767 || values[i] == -32768)
            mark = fmin(mark, values[i]);
    if (mark == 0)
        return;
#pragma omp critical(kz_hidden_mark)
    reader->hidden_mark = fmin(reader->hidden_mark, mark);
}

KZ_VECTORISED
static void recode(void *rules, double *values, size_t count) {
    kz_layer_reader *reader = rules;
    const kz_layer_spec *layer = reader->layer;
    if (layer->curve.count && !layer->classes.count)
        notice_marks(reader, values, count);
    if (layer->range.count) {
        double low = layer->range.values[0];
        double high = layer->range.values[1];
        for (size_t i = 0; i < count; i++)
            values[i] = is_code(values[i], low)    ? 0
                        : is_code(values[i], high) ? 1
                                                   : (values[i] - low) / (high - low);
    }
    if (layer->classes.count)
        classify(reader, values, count);
    for (size_t done = 0; layer->curve.count && done < count; done += RUN)
        along_curve(&layer->curve, values + done, count - done < RUN ? count - done : RUN);
    /* Adding 0 turns -0 into 0. */
    double times = layer->times;
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] * times + 0.0;
}

static bool recodes(const kz_layer_spec *layer) {
    return layer->range.count || layer->classes.count || layer->curve.count || layer->times != 1;
}

static void recode_map(kz_layer_reader *reader, float *values) {
    size_t cells = kz_grid_cells(reader->grid);
    if (!recodes(reader->layer))
        return;
#pragma omp parallel for schedule(static) if (cells > PARALLEL_CELLS)
    for (size_t first = 0; first < cells; first += RUN) {
        double run[RUN];
        size_t count = cells - first < RUN ? cells - first : RUN;
        for (size_t i = 0; i < count; i++)
            run[i] = values[first + i];
        recode(reader, run, count);
        for (size_t i = 0; i < count; i++)
            values[first + i] = (float)run[i];
    }
}

static bool read_vector(kz_layer_reader *reader, float *values, const kz_notes *notes,
                        kz_error *error) {
    const kz_layer_spec *layer = reader->layer;
    kz_vector_source source = kz_layer_vector(layer);
    if (layer->date_count || layer->first_date != KZ_NO_DATE || layer->until != KZ_NO_DATE ||
        layer->repeat || layer->band || layer->resample != KZ_RESAMPLE_UNSAID ||
        !isnan(layer->nodata))
        return kz_refuse(error,
                         "%s holds features, which have no dates, band, nodata or resample. "
                         "Leave those keys out",
                         layer->file);
    double background = isnan(layer->fill) ? 0 : layer->fill;
    /* Where shapes fill the map, no cell has this code, so it is not told of as unlisted. */
    kz_layer_reader aside = {.layer = layer};
    if (isnan(layer->fill))
        recode(&aside, &background, 1);
    kz_legend legend = {layer->burn,       recode,           reader,
                        (float)background, reader->by_cover, KZ_WARP_MEAN};
    source.legend = &legend;
    return kz_vector_burn(&source, reader->grid, values, notes, error);
}

static bool read_raster(kz_layer_reader *reader, const kz_slice *slice, float *values,
                        const kz_notes *notes, kz_error *error) {
    const kz_layer_spec *layer = reader->layer;
    if (layer->attribute || layer->burn != 1)
        return kz_refuse(error, "%s is a raster, and attribute and burn are for vector files",
                         slice->file);
    if (reader->file != slice->file) {
        kz_raster_source source = kz_layer_raster(layer, slice->file);
        source.recode = recodes(layer) ? recode : NULL;
        source.rules = reader;
        source.lookup = reader->many_dates ? &reader->lookup : NULL;
        kz_raster_close(reader->raster);
        reader->file = NULL;
        reader->raster = kz_raster_open(&source, notes, error);
        if (!reader->raster)
            return false;
        reader->file = slice->file;
    }
    if (!kz_raster_read(reader->raster, slice->band, reader->grid, values, notes, error))
        return false;
    for (size_t i = 0; i < kz_grid_cells(reader->grid); i++)
        if (!isnan(values[i]))
            return true;
    return kz_refuse(error,
                     "%s has no data on the grid: every cell of band %d there is nodata. "
                     "Check its nodata value and its crs",
                     slice->file, slice->band);
}

static void note_unlisted(const kz_layer_reader *reader, const kz_notes *notes) {
    char list[256] = "";
    for (int i = 0; i < reader->unlisted.count; i++) {
        double code = reader->unlisted.codes[i];
        kz_append(list, sizeof list, "%s%.*g", i ? ", " : "", code == floor(code) ? 15 : 6, code);
    }
    if (reader->unlisted.count)
        kz_note(notes, KZ_NOTE, "%s: codes that classes does not list become 0, among them %s",
                reader->layer->source, list);
}

bool kz_layer_read(kz_layer_reader *reader, const kz_slice *slice, float *values,
                   const kz_notes *notes, kz_error *error) {
    const kz_layer_spec *layer = reader->layer;
    bool ok = slice ? read_raster(reader, slice, values, notes, error)
              : layer->file
                  ? read_vector(reader, values, notes, error)
                  : kz_noise(reader->grid, layer->noise_seed, layer->noise_patch, values, error);
    if (!ok)
        return false;
    if (!layer->file)
        recode_map(reader, values);
    note_unlisted(reader, notes);
    if (slice && reader->hidden_mark != 0)
        kz_note(notes, KZ_WARNING,
                "%s: %s holds %g, which the curve takes for a value; if it means no data, give the "
                "layer nodata = %g",
                layer->source, slice->file, reader->hidden_mark, reader->hidden_mark);
    size_t cells = isnan(layer->fill) ? 0 : kz_grid_cells(reader->grid);
#pragma omp parallel for schedule(static) if (cells > PARALLEL_CELLS)
    for (size_t i = 0; i < cells; i++)
        values[i] = isnan(values[i]) ? (float)layer->fill : values[i];
    return true;
}

void kz_layer_reader_close(kz_layer_reader *reader) {
    kz_raster_close(reader->raster);
    kz_warp_lookup_free(reader->lookup);
    reader->raster = NULL;
    reader->lookup = NULL;
    reader->file = NULL;
}
