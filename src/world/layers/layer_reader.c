#include "world/layers/layer_reader.h"

#include "base/text.h"
#include "world/layers/layer_legend.h"
#include "world/layers/layer_names.h"
#include "world/layers/noise.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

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
                              .memory = layer->memory,
                              .variable = layer->variable,
                              .crs = layer->crs,
                              .nodata = layer->nodata.values,
                              .nodata_count = layer->nodata.count,
                              .warp = layer->role.warp,
                              .as_in_0_1 = layer->role.shapes == KZ_SHAPES_AS_IN_0_1};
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
        return kz_class_at(&layer->classes, mark);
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
    bool dated =
        layer->date_count || layer->rule.given || layer->until != KZ_NO_DATE || layer->file_count;
    if ((dated && !layer->of_history) || layer->repeat || layer->shuffle_years ||
        layer->over_step != KZ_OVER_UNSET || layer->band)
        return kz_refuse(error,
                         "%s holds features, which have no dates or band. Leave those keys out",
                         layer->file);
    if (layer->resample > KZ_RESAMPLE_SUM)
        return kz_refuse(error, "%s holds features, whose resample is \"sum\" or \"mean\"",
                         layer->file);
    if (layer->nodata.count && !layer->attribute)
        return kz_refuse(error, "%s holds features, whose nodata needs an attribute", layer->file);
    double background = isnan(layer->fill) && !layer->role.is_price ? 0 : layer->fill;
    /* Where shapes fill the map, no cell has this code, so it is not reported as unlisted. */
    kz_recoder background_recoder = {.layer = layer};
    if (isnan(layer->fill) && !isnan(background))
        kz_recode(&background_recoder, &background, 1);
    reader->recoder.unlisted.met_listed |= background_recoder.unlisted.met_listed;
    kz_legend legend = kz_layer_legend(layer, (float)background);
    legend.may_miss = reader->many_dates;
    legend.recode = kz_recode;
    legend.rules = &reader->recoder;
    legend.fill_search = &reader->fill_search;
    source.legend = &legend;
    reader->fill_search = KZ_NEW_FILL_SEARCH;
    kz_code_names names = {0};
    bool ok = kz_layer_attribute_names(layer, &names, notes, error);
    legend.names = names.count ? &names : NULL;
    if (ok && legend.names && (layer->nodata.count || fabs(background) > 0))
        ok = kz_refuse(error,
                       "its attribute %s holds names, so it takes no nodata, and no fill but 0",
                       layer->attribute);
    ok = ok && kz_vector_burn(&source, reader->grid, values, notes, error) &&
         (legend.names || check_fill_value(reader, NULL, notes, error));
    kz_code_names_free(&names);
    return ok;
}

/* A cell that has no data at all stays without. */
static bool count_gaps_as_zero(kz_layer_reader *reader, int band, float *values, kz_error *error) {
    float *diluted = kz_layer_allocate(reader->grid, error);
    reader->recoder.gap_value = 0;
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
        bool recodes = reader->recoder.choose || kz_layer_recodes(layer);
        source.recode = averaged ? kz_recode_for_mean : recodes ? kz_recode : NULL;
        source.rules = &reader->recoder;
        source.fill_search = &reader->fill_search;
        source.lookup = reader->many_dates || reader->keeps_lookup ? &reader->lookup : NULL;
        kz_raster_close(reader->raster);
        reader->file = NULL;
        reader->raster = kz_raster_open(&source, notes, error);
        if (!reader->raster)
            return false;
        if (reader->coarse &&
            !kz_is_same_file_grid(&reader->lookup->file, kz_raster_grid(reader->raster)))
            return kz_refuse(error, "%s has other cells than when the run began", slice->file);
        reader->file = slice->file;
    }
    reader->fill_search = KZ_NEW_FILL_SEARCH;
    reader->recoder.seen = (kz_values_seen){.data = !averaged};
    reader->recoder.gap_value = layer->fill;
    if (!kz_raster_read(reader->raster, slice->band, reader->grid, values, notes, error) ||
        !check_fill_value(reader, slice, notes, error))
        return false;
    if (layer->role.gaps == KZ_GAPS_AS_ZERO && reader->recoder.seen.gap &&
        !kz_layer_is_aligned(reader) && !count_gaps_as_zero(reader, slice->band, values, error))
        return false;
    /* One date of many may be all gap. */
    if (reader->many_dates)
        return true;
    for (size_t i = 0; reader->recoder.seen.data && i < kz_grid_cells(reader->grid); i++)
        if (!isnan(values[i]))
            return true;
    return kz_refuse(error,
                     "%s has no data on the grid: every cell of band %d there is nodata. "
                     "Check its nodata value and its crs",
                     slice->file, slice->band);
}

static bool check_unlisted(const kz_layer_reader *reader, const kz_notes *notes, kz_error *error) {
    char list[256] = "";
    for (int i = 0; i < reader->recoder.unlisted.count; i++) {
        double code = reader->recoder.unlisted.codes[i];
        kz_append(list, sizeof list, "%s%.*g", i ? ", " : "", code == floor(code) ? 15 : 6, code);
    }
    /* One date of many may lack them. */
    if (reader->recoder.unlisted.count && !reader->recoder.unlisted.met_listed &&
        !reader->many_dates)
        return kz_refuse_doubtful(notes, error,
                                  "`classes` lists none of the codes on the grid, which include "
                                  "%s. List those that count, or one with the value 0 if none does",
                                  list);
    if (reader->recoder.unlisted.count)
        kz_note(notes, KZ_NOTE, "%s: codes that classes does not list become 0, among them %s",
                reader->layer->source, list);
    return true;
}

bool kz_layer_read(kz_layer_reader *reader, const kz_slice *slice, float *values,
                   const kz_notes *notes, kz_error *error) {
    const kz_layer_spec *layer = reader->layer;
    reader->recoder.layer = layer;
    bool ok = slice         ? read_raster(reader, slice, values, notes, error)
              : layer->file ? read_vector(reader, values, notes, error)
              : layer->basemap
                  ? kz_basemap_burn(layer->basemap, reader->grid, values, error)
                  : kz_noise(reader->grid, layer->noise_seed, layer->noise_patch, values, error);
    if (!ok)
        return false;
    if (!layer->file)
        kz_recode_map(&reader->recoder, values, kz_grid_cells(reader->grid));
    if (!check_unlisted(reader, notes, error))
        return false;
    size_t cells = isnan(layer->fill) ? 0 : kz_grid_cells(reader->grid);
#pragma omp parallel for schedule(static) if (cells > KZ_PARALLEL_CELLS)
    for (size_t i = 0; i < cells; i++)
        values[i] = isnan(values[i]) ? (float)layer->fill : values[i];
    return true;
}

bool kz_layer_is_aligned(const kz_layer_reader *reader) {
    return reader->raster && !reader->coarse &&
           (!kz_raster_placed(reader->raster) ||
            kz_grid_aligned(kz_raster_grid(reader->raster), reader->grid, &(int){0}, &(int){0}));
}

void kz_layer_reader_close(kz_layer_reader *reader) {
    kz_raster_close(reader->raster);
    if (!reader->coarse)
        kz_warp_lookup_free(reader->lookup);
    reader->raster = NULL;
    reader->lookup = NULL;
    reader->file = NULL;
}
