#include "scenario/layer_reader.h"

#include "base/text.h"
#include "base/vectorised.h"
#include "io/noise.h"
#include "scenario/layer_legend.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { RUN = 1024, PARALLEL_CELLS = 1 << 17, HUGE_PAGE = 2 << 20, SHORT_CURVE = 32 };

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
    return (kz_raster_source){.path = file,
                              .variable = layer->variable,
                              .crs = layer->crs,
                              .nodata = layer->nodata.values,
                              .nodata_count = layer->nodata.count,
                              .warp = layer->role.warp,
                              .as_in_0_1 = layer->role.shapes == KZ_SHAPES_AS_IN_0_1};
}

kz_vector_source kz_layer_vector(const kz_layer_spec *layer) {
    return (kz_vector_source){.path = layer->file,
                              .crs = layer->crs,
                              .layer = layer->variable,
                              .field = layer->attribute,
                              .as_in_0_1 = layer->role.shapes == KZ_SHAPES_AS_IN_0_1};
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

/* Of pairs with rising x: the last whose x is at most `x`, or else the first. */
static const double *pair_at(const kz_numbers *pairs, double x) {
    size_t low = 0;
    for (size_t high = pairs->count / 2; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (pairs->values[2 * middle] <= x)
            low = middle;
        else
            high = middle;
    }
    return pairs->values + 2 * low;
}

/* The pair that lists the code, or NULL. */
static const double *class_at(const kz_numbers *classes, double code) {
    const double *pair = pair_at(classes, code);
    if (is_code(code, pair[0]))
        return pair;
    return pair + 2 < classes->values + classes->count && is_code(code, pair[2]) ? pair + 2 : NULL;
}

static double class_of(const kz_numbers *classes, double code, kz_unlisted *unlisted) {
    const double *pair = class_at(classes, code);
    unlisted->met_listed |= pair != NULL;
    if (!pair)
        add_unlisted(unlisted, code);
    return pair ? pair[1] : 0;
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
#pragma omp critical(kz_unlisted)
    {
        reader->unlisted.met_listed |= unlisted.met_listed;
        for (int i = 0; i < unlisted.count; i++)
            add_unlisted(&reader->unlisted, unlisted.codes[i]);
    }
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

/* The same values, by a search for each. */
static void along_long_curve(const kz_numbers *curve, double *values, size_t count) {
    const double *last = curve->values + curve->count - 2;
    for (size_t i = 0; i < count; i++) {
        const double *point = pair_at(curve, values[i]);
        double slope = point < last ? (point[3] - point[1]) / (point[2] - point[0]) : 0;
        values[i] = values[i] < point[0] ? point[1] : point[1] + slope * (values[i] - point[0]);
    }
}

KZ_VECTORISED
static void recode(void *rules, double *values, size_t count) {
    kz_layer_reader *reader = rules;
    const kz_layer_spec *layer = reader->layer;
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
        (layer->curve.count / 2 > SHORT_CURVE ? along_long_curve : along_curve)(
            &layer->curve, values + done, count - done < RUN ? count - done : RUN);
    /* Adding 0 turns -0 into 0. */
    double times = layer->times;
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] * times + 0.0;
}

static bool recodes(const kz_layer_spec *layer) {
    return layer->range.count || layer->classes.count || layer->curve.count || layer->times != 1;
}

KZ_VECTORISED
static void recode_for_mean(void *rules, double *values, size_t count) {
    kz_layer_reader *reader = rules;
    if (recodes(reader->layer))
        recode(rules, values, count);
    double gap_value = reader->gap_value;
    size_t gaps = 0;
    size_t zeros = 0;
    size_t large = 0;
    for (size_t i = 0; i < count; i++) {
        gaps += isnan(values[i]) != 0;
        values[i] = isnan(values[i]) ? gap_value : values[i];
        zeros += values[i] == 0;
        large += values[i] > 1 + 1e-6;
    }
#pragma omp critical(kz_values_seen)
    {
        reader->seen.data |= gaps < count;
        reader->seen.gap |= gaps > 0 && isnan(gap_value);
        reader->seen.zero |= zeros > 0;
        reader->seen.above_one |= large > 0;
    }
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

/* Whether the layer's keys show that its author knows of the number. */
static bool is_expected(const kz_layer_spec *layer, double mark) {
    const kz_numbers *curve = &layer->curve;
    for (size_t i = 0; i < layer->real_values.count; i++)
        if ((float)mark == (float)layer->real_values.values[i])
            return true;
    if (layer->range.count)
        return (mark - layer->range.values[0]) * (mark - layer->range.values[1]) <= 0;
    if (layer->classes.count)
        return class_at(&layer->classes, mark);
    if (!curve->count)
        return false;
    double first = curve->values[0];
    double last = curve->values[curve->count - 2];
    /* A curve of counts often starts a little above 0. */
    return mark >= (mark == 0 ? 2 * first - last : first) && mark <= last;
}

static bool check_fill_value(const kz_layer_reader *reader, const kz_slice *slice,
                             const kz_notes *notes, kz_error *error) {
    const kz_layer_spec *layer = reader->layer;
    kz_map_kind kind = layer->classes.count                       ? KZ_MAP_OF_CODES
                       : layer->curve.count || layer->range.count ? KZ_MAP_OF_MEASURES
                                                                  : KZ_MAP_OF_ANYTHING;
    double marks[KZ_MOST_FILL_VALUES];
    int found = kz_fill_search_list(&reader->fill_search, kind, marks);
    int count = 0;
    for (int i = 0; i < found; i++)
        if (!is_expected(layer, marks[i]))
            marks[count++] = marks[i];
    if (count == 0)
        return true;
    char band[32];
    snprintf(band, sizeof band, "band %d", slice ? slice->band : 0);
    char text[3][KZ_FILL_LIST_TEXT];
    return kz_refuse_doubtful(
        notes, error,
        "%s of %s holds %s, far from its other values and not declared as no data. If that "
        "means no data, give the layer nodata = %s; if it is real, give it real_values = %s",
        slice ? band : layer->attribute, slice ? slice->file : layer->file,
        kz_fill_list_text(NULL, 0, marks, (size_t)count, text[0]),
        kz_fill_list_text(layer->nodata.values, layer->nodata.count, marks, (size_t)count, text[1]),
        kz_fill_list_text(layer->real_values.values, layer->real_values.count, marks, (size_t)count,
                          text[2]));
}

static bool read_vector(kz_layer_reader *reader, float *values, const kz_notes *notes,
                        kz_error *error) {
    const kz_layer_spec *layer = reader->layer;
    kz_vector_source source = kz_layer_vector(layer);
    if (layer->date_count || layer->first_date != KZ_NO_DATE || layer->until != KZ_NO_DATE ||
        layer->repeat || layer->file_count || layer->over_step != KZ_OVER_UNSAID || layer->band)
        return kz_refuse(error,
                         "%s holds features, which have no dates or band. Leave those keys out",
                         layer->file);
    if (layer->resample > KZ_RESAMPLE_SUM)
        return kz_refuse(error, "%s holds features, whose resample is \"sum\" or \"mean\"",
                         layer->file);
    if (layer->nodata.count && !layer->attribute)
        return kz_refuse(error, "%s holds features, whose nodata needs an attribute", layer->file);
    double background = isnan(layer->fill) ? 0 : layer->fill;
    /* Where shapes fill the map, no cell has this code, so it is not told of as unlisted. */
    kz_layer_reader aside = {.layer = layer};
    if (isnan(layer->fill))
        recode(&aside, &background, 1);
    reader->unlisted.met_listed |= aside.unlisted.met_listed;
    kz_legend legend = kz_layer_legend(layer, (float)background);
    legend.recode = recode;
    legend.rules = reader;
    legend.fill_search = &reader->fill_search;
    source.legend = &legend;
    reader->fill_search = KZ_NEW_FILL_SEARCH;
    return kz_vector_burn(&source, reader->grid, values, notes, error) &&
           check_fill_value(reader, NULL, notes, error);
}

/* A cell that has no data at all stays without. */
static bool count_gaps_as_zero(kz_layer_reader *reader, int band, float *values, kz_error *error) {
    float *diluted = kz_layer_allocate(reader->grid, error);
    reader->gap_value = 0;
    bool ok = diluted && kz_raster_read(reader->raster, band, reader->grid, diluted, NULL, error);
    for (size_t i = 0; ok && i < kz_grid_cells(reader->grid); i++)
        values[i] = isnan(values[i]) ? NAN : diluted[i];
    free(diluted);
    return ok;
}

static bool read_raster(kz_layer_reader *reader, const kz_slice *slice, float *values,
                        const kz_notes *notes, kz_error *error) {
    const kz_layer_spec *layer = reader->layer;
    if (layer->attribute || layer->burn != 1)
        return kz_refuse(error, "%s is a raster, and attribute and burn are for vector files",
                         slice->file);
    bool averaged = layer->role.warp == KZ_WARP_MEAN || layer->role.warp == KZ_WARP_MIN;
    averaged &= layer->role.shapes != KZ_SHAPES_AS_IN_0_1;
    if (reader->file != slice->file) {
        kz_raster_source source = kz_layer_raster(layer, slice->file);
        source.recode = averaged ? recode_for_mean : recodes(layer) ? recode : NULL;
        source.rules = reader;
        source.fill_search = &reader->fill_search;
        source.lookup = reader->many_dates ? &reader->lookup : NULL;
        kz_raster_close(reader->raster);
        reader->file = NULL;
        reader->raster = kz_raster_open(&source, notes, error);
        if (!reader->raster)
            return false;
        reader->file = slice->file;
    }
    reader->fill_search = KZ_NEW_FILL_SEARCH;
    reader->seen = (kz_values_seen){.data = !averaged};
    reader->gap_value = layer->fill;
    if (!kz_raster_read(reader->raster, slice->band, reader->grid, values, notes, error) ||
        !check_fill_value(reader, slice, notes, error))
        return false;
    if (layer->role.gaps == KZ_GAPS_AS_ZERO && reader->seen.gap && !kz_layer_is_aligned(reader) &&
        !count_gaps_as_zero(reader, slice->band, values, error))
        return false;
    /* One date of many may be all gap. */
    if (reader->many_dates)
        return true;
    for (size_t i = 0; reader->seen.data && i < kz_grid_cells(reader->grid); i++)
        if (!isnan(values[i]))
            return true;
    return kz_refuse(error,
                     "%s has no data on the grid: every cell of band %d there is nodata. "
                     "Check its nodata value and its crs",
                     slice->file, slice->band);
}

static bool check_unlisted(const kz_layer_reader *reader, const kz_notes *notes, kz_error *error) {
    char list[256] = "";
    for (int i = 0; i < reader->unlisted.count; i++) {
        double code = reader->unlisted.codes[i];
        kz_append(list, sizeof list, "%s%.*g", i ? ", " : "", code == floor(code) ? 15 : 6, code);
    }
    /* One date of many may lack them. */
    if (reader->unlisted.count && !reader->unlisted.met_listed && !reader->many_dates)
        return kz_refuse_doubtful(notes, error,
                                  "`classes` lists none of the codes on the grid, which include "
                                  "%s. List those that count, or one with the value 0 if none does",
                                  list);
    if (reader->unlisted.count)
        kz_note(notes, KZ_NOTE, "%s: codes that classes does not list become 0, among them %s",
                reader->layer->source, list);
    return true;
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
    if (!check_unlisted(reader, notes, error))
        return false;
    size_t cells = isnan(layer->fill) ? 0 : kz_grid_cells(reader->grid);
#pragma omp parallel for schedule(static) if (cells > PARALLEL_CELLS)
    for (size_t i = 0; i < cells; i++)
        values[i] = isnan(values[i]) ? (float)layer->fill : values[i];
    return true;
}

bool kz_layer_is_aligned(const kz_layer_reader *reader) {
    return reader->raster &&
           (!kz_raster_placed(reader->raster) ||
            kz_grid_aligned(kz_raster_grid(reader->raster), reader->grid, &(int){0}, &(int){0}));
}

void kz_layer_reader_close(kz_layer_reader *reader) {
    kz_raster_close(reader->raster);
    kz_warp_lookup_free(reader->lookup);
    reader->raster = NULL;
    reader->lookup = NULL;
    reader->file = NULL;
}
