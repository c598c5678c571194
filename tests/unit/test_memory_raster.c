/* A caller's array reads as a GeoTIFF of the same values does. */
#include "support/testing.h"

#include "geo/gdal.h"
#include "io/raster/raster.h"
#include "support/inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BANDS = 2, ROWS = 40, COLS = 50, NO_DATA = 7 };

static const GDALDataType gdal_types[] = {
    [KZ_VALUES_DOUBLE] = GDT_Float64, [KZ_VALUES_FLOAT] = GDT_Float32,
    [KZ_VALUES_INT32] = GDT_Int32,    [KZ_VALUES_UINT32] = GDT_UInt32,
    [KZ_VALUES_INT16] = GDT_Int16,    [KZ_VALUES_UINT16] = GDT_UInt16,
    [KZ_VALUES_UINT8] = GDT_Byte};

static kz_grid grid_in(const char *crs, kz_grid grid) {
    kz_error error;
    assert_true(kz_grid_set_crs(&grid, crs, &error));
    return grid;
}

/* Writes a.tif too. The numbers reach past the signed and unsigned range of each whole type. */
static kz_memory_input array_of(kz_value_type type, int rows, int cols) {
    static const double steps[] = {-3e8, 0.25, NO_DATA, NAN, 200, 4e4, 3e9, -5, 0, 1, 1};
    GDALDataType cell = gdal_types[type];
    size_t size = (size_t)GDALGetDataTypeSizeBytes(cell);
    size_t count = BANDS * (size_t)rows * (size_t)cols;
    char *cells = calloc(count, size);
    for (size_t i = 0; i < count; i++)
        GDALCopyWords(&steps[(i * i / 7 + i) % COUNT_OF(steps)], GDT_Float64, 0, cells + i * size,
                      cell, 0, 1);
    kz_grid place = grid_in("EPSG:32610", (kz_grid){0});
    GDALDatasetH file = GDALCreate(kz_gdal_driver("GTiff"), "a.tif", cols, rows, BANDS, cell, NULL);
    GDALSetGeoTransform(file, (double[]){4e5, 100, 0, 47e5, 0, -200});
    GDALSetProjection(file, place.crs);
    assert_int_equal(GDALDatasetRasterIO(file, GF_Write, 0, 0, cols, rows, cells, cols, rows, cell,
                                         BANDS, NULL, 0, 0, 0),
                     CE_None);
    GDALClose(file);
    kz_grid_free(&place);
    return (kz_memory_input){.name = "hosts",
                             .raster = {.cells = cells,
                                        .type = type,
                                        .bands = BANDS,
                                        .rows = rows,
                                        .cols = cols,
                                        .placed = true,
                                        .bounds = {4e5, 47e5 - 200 * rows, 4e5 + 100 * cols, 47e5},
                                        .crs = "EPSG:32610"}};
}

static void halve(void *rules, double *values, size_t count) {
    (void)rules;
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i]) / 2;
}

static float *read_band(kz_raster_source source, int band, const kz_grid *grid) {
    kz_error error;
    kz_raster *raster = kz_raster_open(&source, NULL, &error);
    float *values = calloc(kz_grid_cells(grid), sizeof *values);
    if (!raster || !kz_raster_read(raster, band, grid, values, NULL, &error))
        fail_msg("%s", error.message);
    kz_raster_close(raster);
    return values;
}

static void assert_same(kz_raster_source source, int band, const kz_grid *grid) {
    source.path = "a.tif";
    float *from_file = read_band(source, band, grid);
    source.path = "hosts";
    float *from_memory = read_band(source, band, grid);
    assert_memory_equal(from_file, from_memory, kz_grid_cells(grid) * sizeof *from_file);
    size_t positive = 0;
    for (size_t i = 0; i < kz_grid_cells(grid); i++)
        positive += from_memory[i] > 0;
    assert_true(positive > 0);
    free(from_file);
    free(from_memory);
}

static void every_type_and_band_is_cut_to_fit(void **state) {
    (void)state;
    kz_grid grid =
        grid_in("EPSG:32610", (kz_grid){30, 60, 4e5 + 300, 47e5 + 400, 100, 200, 1, NULL});
    for (size_t type = 0; type < COUNT_OF(gdal_types); type++) {
        kz_memory_input input = array_of((kz_value_type)type, ROWS, COLS);
        kz_raster_source source = {
            .memory = &input, .nodata = (double[]){NO_DATA}, .nodata_count = 1};
        for (int band = 1; band <= BANDS; band++)
            assert_same(source, band, &grid);
        free((void *)input.raster.cells);
    }
    kz_grid_free(&grid);
}

static void every_warp_agrees_after_recoding(void **state) {
    (void)state;
    kz_memory_input input = array_of(KZ_VALUES_INT16, ROWS, COLS);
    kz_grid own = grid_in("EPSG:32610", (kz_grid){ROWS, COLS, 4e5, 47e5, 100, 200, 1, NULL});
    kz_grid grid = grid_in("EPSG:5070", (kz_grid){.cell_width = 230, .cell_height = 230});
    kz_error error;
    double box[4];
    assert_true(kz_grid_extent_of(&grid, &own, box, &error) && kz_grid_cover(&grid, box, &error));
    for (kz_warp warp = KZ_WARP_MEAN; warp <= KZ_WARP_MIN; warp++)
        assert_same((kz_raster_source){.memory = &input, .warp = warp, .recode = halve}, 2, &grid);
    free((void *)input.raster.cells);
    kz_grid_free(&grid);
    kz_grid_free(&own);
}

static void a_large_array_is_shared_among_threads(void **state) {
    (void)state;
    kz_memory_input input = array_of(KZ_VALUES_UINT8, 1100, 1000);
    kz_grid grid = grid_in("EPSG:32610", (kz_grid){1100, 1000, 4e5, 47e5, 100, 200, 1, NULL});
    assert_same((kz_raster_source){.memory = &input}, 2, &grid);
    free((void *)input.raster.cells);
    kz_grid_free(&grid);
}

static void assert_refused(const kz_raster_source *source, const char *words) {
    kz_error error;
    assert_null(kz_raster_open(source, NULL, &error));
    assert_non_null(strstr(error.message, words));
}

static void a_bare_array_keeps_its_dates(void **state) {
    (void)state;
    kz_period dates[] = {{20, 29}, {10, 19}};
    const float cells[] = {1, 2, 3, 4};
    kz_memory_input input = {
        .name = "a.tif",
        .raster = {cells, KZ_VALUES_FLOAT, .bands = 2, .rows = 1, .cols = 2, .periods = dates}};
    kz_raster_source source = {.path = "a.tif", .memory = &input};
    float *values = read_band(source, 2, &(kz_grid){1, 2, 500, 500, 30, 30, 1, NULL});
    assert_memory_equal(values, cells + 2, 2 * sizeof *values);
    kz_error error;
    kz_period *periods = NULL;
    kz_raster *raster = kz_raster_open(&source, NULL, &error);
    assert_true(kz_raster_periods(raster, &periods, &error));
    assert_memory_equal(periods, dates, sizeof dates);
    kz_raster_close(raster);
    free(periods);
    free(values);

    dates[1].last = 20;
    assert_refused(&source, "bands 1 and 2 overlap");
    source.variable = "v";
    assert_refused(&source, "no variable");
    input.raster.cells = NULL;
    assert_refused(&source, "is a table");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_and_band_is_cut_to_fit),
        cmocka_unit_test(every_warp_agrees_after_recoding),
        cmocka_unit_test(a_large_array_is_shared_among_threads),
        cmocka_unit_test(a_bare_array_keeps_its_dates),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
