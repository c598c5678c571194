/* Counts, presences and codes on coarser, finer, shifted and reprojected cells, and the
 * methods that GDAL's warper has too. */
#include "support/testing.h"

#include "geo/gdal.h"
#include "io/raster/raster.h"
#include "support/inputs.h"

#include <gdal_utils.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>

enum { SIDE = 60, CELLS = SIDE * SIDE };

typedef struct {
    const char *crs;
    double side, shift; /* of a cell, and of the corner, in metres */
} target;

/* Of a file in UTM with cells of 1 km. */
static const target targets[] = {{"EPSG:32610", 5000, 0},   {"EPSG:32610", 2500, 0},
                                 {"EPSG:32610", 1000, 500}, {"EPSG:32610", 1000, 300},
                                 {"EPSG:32610", 100, 0},    {"EPSG:5070", 1000, 0},
                                 {"EPSG:5070", 7300, 0},    {"EPSG:5070", 130, 0}};

static kz_grid grid_in(const char *crs, kz_grid grid) {
    kz_error error;
    assert_true(kz_grid_set_crs(&grid, crs, &error));
    return grid;
}

static kz_grid file_grid(void) {
    return grid_in("EPSG:32610", (kz_grid){.rows = SIDE,
                                           .cols = SIDE,
                                           .west = 4e5,
                                           .north = 47e5,
                                           .cell_width = 1000,
                                           .cell_height = 1000});
}

static kz_grid grid_over(const kz_grid *file, target cells) {
    kz_grid grid =
        grid_in(cells.crs, (kz_grid){.cell_width = cells.side, .cell_height = cells.side});
    kz_error error;
    double box[4];
    assert_true(kz_grid_extent_of(&grid, file, box, &error));
    box[0] -= cells.shift;
    box[3] += cells.shift;
    assert_true(kz_grid_cover(&grid, box, &error));
    return grid;
}

/* The caller frees the result. */
static float *warped(const kz_grid *file, float *values, kz_warp warp, const kz_grid *grid) {
    kz_error error;
    GDALDatasetH map = kz_gdal_wrap(file, values, &error);
    GDALClose(GDALCreateCopy(kz_gdal_driver("GTiff"), "a.tif", map, 0, NULL, NULL, NULL));
    GDALClose(map);
    kz_warp_lookup *lookup = NULL;
    kz_raster_source source = {.path = "a.tif", .warp = warp, .lookup = &lookup};
    kz_raster *raster = kz_raster_open(&source, NULL, &error);
    float *result = calloc(kz_grid_cells(grid), sizeof *result);
    assert_true(raster && kz_raster_read(raster, 1, grid, result, NULL, &error));
    kz_raster_close(raster);
    kz_warp_lookup_free(lookup);
    return result;
}

static double total_of(const float *values, size_t cells) {
    double total = 0;
    for (size_t i = 0; i < cells; i++)
        total += isnan(values[i]) ? 0 : values[i];
    return total;
}

static void on_each_target(void (*check)(const kz_grid *file, const kz_grid *grid)) {
    kz_grid file = file_grid();
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        kz_grid grid = grid_over(&file, targets[i]);
        check(&file, &grid);
        kz_grid_free(&grid);
    }
    kz_grid_free(&file);
}

static void check_hosts(const kz_grid *file, const kz_grid *grid) {
    float hosts[CELLS];
    float infected[CELLS];
    for (int i = 0; i < CELLS; i++) {
        hosts[i] = (float)(i * 7919 % 13 * (i % 5 ? 1 : 90));
        infected[i] = fmaxf(0, hosts[i] - (float)(i % 3));
    }
    float *all = warped(file, hosts, KZ_WARP_COUNT, grid);
    float *some = warped(file, infected, KZ_WARP_COUNT, grid);
    size_t cells = kz_grid_cells(grid);
    assert_near(total_of(all, cells), total_of(hosts, CELLS), 0);
    assert_near(total_of(some, cells), total_of(infected, CELLS), 0);
    for (size_t i = 0; i < cells; i++)
        assert_true(isnan(all[i]) ? isnan(some[i]) : all[i] == floorf(all[i]) && some[i] <= all[i]);
    free(all);
    free(some);
}

static void counts_keep_their_total_and_the_infected_their_hosts(void **state) {
    (void)state;
    on_each_target(check_hosts);
}

static void check_fractions(const kz_grid *file, const kz_grid *grid) {
    float people[CELLS];
    for (int i = 0; i < CELLS; i++)
        people[i] = i < CELLS / 2 ? 0.3F : 0;
    float *whole = warped(file, people, KZ_WARP_COUNT, grid);
    assert_near(total_of(whole, kz_grid_cells(grid)), 540, 0);
    for (size_t i = 0; i < kz_grid_cells(grid); i++)
        assert_true(isnan(whole[i]) || whole[i] == floorf(whole[i]));
    free(whole);
}

static void fractions_keep_the_rounded_total(void **state) {
    (void)state;
    on_each_target(check_fractions);
}

static size_t cell_under(const kz_grid *file, int cell, const kz_grid *grid) {
    double x = kz_grid_x(file, cell % file->cols);
    double y = kz_grid_y(file, cell / file->cols);
    kz_error error;
    int row = 0;
    int col = 0;
    assert_true(kz_grid_project(grid, file->crs, 1, &x, &y, &error));
    assert_true(kz_grid_cell_at(grid, x, y, &row, &col));
    return (size_t)row * grid->cols + col;
}

static void check_sightings(const kz_grid *file, const kz_grid *grid) {
    static const int places[] = {0, 59, 13 * SIDE + 17, 29 * SIDE + 44, 47 * SIDE + 2, CELLS - 1};
    float sightings[CELLS] = {0};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        sightings[places[i]] = 1;
    float *counts = warped(file, sightings, KZ_WARP_COUNT, grid);
    float *presences = warped(file, sightings, KZ_WARP_PRESENCE, grid);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        size_t cell = cell_under(file, places[i], grid);
        assert_true(counts[cell] == 1 && presences[cell] == 1);
    }
    double cells = 6 * fmax(1, pow(1000 / grid->cell_width, 2));
    assert_near(total_of(counts, kz_grid_cells(grid)), 6, 0);
    assert_near(total_of(presences, kz_grid_cells(grid)), cells, 0.02 * cells);
    free(counts);
    free(presences);
}

static void isolated_sightings_stay_in_place(void **state) {
    (void)state;
    on_each_target(check_sightings);
}

static void check_patch(const kz_grid *file, const kz_grid *grid) {
    float years[CELLS];
    double area = 0;
    for (int i = 0; i < CELLS; i++) {
        int row = i / SIDE;
        years[i] = hypot(row - 28.3, i % SIDE - 31.1) > 24 ? 0 : i % 2 ? 2014.0F : 2020.0F;
        area += years[i] > 0;
    }
    float *found = warped(file, years, KZ_WARP_PRESENCE, grid);
    double marked = 0;
    for (size_t i = 0; i < kz_grid_cells(grid); i++) {
        assert_true(isnan(found[i]) || found[i] == 0 || found[i] == 2014 || found[i] == 2020);
        marked += found[i] > 0 ? pow(grid->cell_width / 1000, 2) : 0;
    }
    assert_near(marked, area, 0.04 * area);
    free(found);
}

static void a_patch_keeps_its_area_and_its_values(void **state) {
    (void)state;
    on_each_target(check_patch);
}

static void gaps_stay_gaps_and_an_even_density_even(void **state) {
    (void)state;
    float hosts[CELLS];
    for (int i = 0; i < CELLS; i++)
        hosts[i] = i % SIDE < 20 ? NAN : 300;
    kz_grid file = file_grid();
    kz_grid grid = grid_over(&file, (target){"EPSG:32610", 100, 0});
    float *found = warped(&file, hosts, KZ_WARP_COUNT, &grid);
    for (size_t i = 0; i < kz_grid_cells(&grid); i++)
        assert_true(i % 600 < 200 ? isnan(found[i]) : found[i] == 3);
    free(found);
    kz_grid_free(&grid);
    kz_grid_free(&file);
}

static void the_whole_earth_keeps_its_total_on_any_threads(void **state) {
    (void)state;
    enum { ROWS = 36, COLS = 72 };
    float people[ROWS * COLS];
    for (int i = 0; i < ROWS * COLS; i++)
        people[i] = (float)(i * 7919 % 1000) + 0.25F;
    kz_grid file = grid_in(KZ_LON_LAT, (kz_grid){.rows = ROWS,
                                                 .cols = COLS,
                                                 .west = -2.5,
                                                 .north = 90,
                                                 .cell_width = 5,
                                                 .cell_height = 5});
    kz_error error;
    kz_grid grid;
    assert_true(kz_grid_equal_area_of(&file, 30000, &grid, &error));
    int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    float *alone = warped(&file, people, KZ_WARP_COUNT, &grid);
    omp_set_num_threads(3);
    float *together = warped(&file, people, KZ_WARP_COUNT, &grid);
    omp_set_num_threads(threads);
    assert_near(total_of(alone, kz_grid_cells(&grid)), total_of(people, COUNT_OF(people)), 0);
    assert_memory_equal(alone, together, kz_grid_cells(&grid) * sizeof *alone);
    free(alone);
    free(together);
    kz_grid_free(&grid);
    kz_grid_free(&file);
}

static void the_mode_is_found_among_any_number_of_codes(void **state) {
    (void)state;
    float codes[CELLS];
    for (int i = 0; i < CELLS; i++)
        codes[i] = i > 3000 && i % 50 == 0 ? 5000 : (float)(i % 1500);
    kz_grid file = file_grid();
    kz_grid grid = grid_over(&file, (target){"EPSG:32610", 60000, 0});
    float *found = warped(&file, codes, KZ_WARP_MODE, &grid);
    assert_near(found[0], 5000, 0);
    free(found);
    kz_grid_free(&grid);
    kz_grid_free(&file);
}

/* The file that `warped` has left, by gdalwarp with an exact transformer. */
static float *warped_by_gdal(const char *method, const kz_grid *grid) {
    kz_error error;
    float *result = malloc(kz_grid_cells(grid) * sizeof *result);
    for (size_t i = 0; i < kz_grid_cells(grid); i++)
        result[i] = NAN;
    GDALDatasetH file = GDALOpen("a.tif", GA_ReadOnly);
    GDALDatasetH map = kz_gdal_wrap(grid, result, &error);
    char *arguments[] = {"-r", (char *)method, "-et", "0", NULL};
    GDALWarpAppOptions *options = GDALWarpAppOptionsNew(arguments, NULL);
    assert_non_null(GDALWarp(NULL, map, 1, &file, options, NULL));
    GDALWarpAppOptionsFree(options);
    GDALClose(map);
    GDALClose(file);
    return result;
}

/* The share of cells on which the two differ by more than `tolerance` of the value. The two treat
 * a cell on the file's edge differently, so only the middle of the grid counts. */
static double disagreement(float *values, kz_warp warp, const char *method, target cells,
                           double tolerance) {
    kz_grid file = file_grid();
    kz_grid whole = grid_over(&file, cells);
    kz_grid grid = kz_grid_part(
        &whole, (kz_raster_window){whole.rows / 4, whole.cols / 4, whole.rows / 2, whole.cols / 2});
    float *ours = warped(&file, values, warp, &grid);
    float *theirs = warped_by_gdal(method, &grid);
    double different = 0;
    for (size_t i = 0; i < kz_grid_cells(&grid); i++)
        different += !(fabsf(ours[i] - theirs[i]) <= tolerance * theirs[i]);
    free(ours);
    free(theirs);
    different /= (double)kz_grid_cells(&grid);
    kz_grid_free(&whole);
    kz_grid_free(&file);
    return different;
}

static void in_one_crs_each_method_is_that_of_gdal(void **state) {
    (void)state;
    static const target shifted[] = {
        {"EPSG:32610", 5000, 0}, {"EPSG:32610", 2500, 130}, {"EPSG:32610", 700, 330}};
    float noise[CELLS];
    float codes[CELLS];
    for (int i = 0; i < CELLS; i++) {
        noise[i] = (float)(1 + i * i % 7919);
        codes[i] = (float)(1 + i * i % 7919 % 2);
    }
    for (size_t i = 0; i < COUNT_OF(shifted); i++) {
        assert_near(disagreement(noise, KZ_WARP_MEAN, "average", shifted[i], 1e-6), 0, 0);
        /* Before 3.6, GDAL's sum does not keep the total. */
        if (GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 6, 0))
            assert_near(disagreement(noise, KZ_WARP_SUM, "sum", shifted[i], 1e-6), 0, 0);
        assert_near(disagreement(noise, KZ_WARP_MIN, "min", shifted[i], 0), 0, 0);
    }
    for (size_t i = 1; i < COUNT_OF(shifted); i++)
        assert_near(disagreement(noise, KZ_WARP_NEAREST, "near", shifted[i], 0), 0, 0);
    /* An older GDAL counts a cell that is partly covered as a whole one. Of 25, none tie. */
    assert_near(disagreement(codes, KZ_WARP_MODE, "mode", shifted[0], 0), 0, 0);
}

/* The two take different upright boxes for a rotated cell, so the map must be smooth. */
static void across_projections_each_method_is_close_to_that_of_gdal(void **state) {
    (void)state;
    static const target rotated[] = {{"EPSG:5070", 2300, 0}, {"EPSG:5070", 600, 0}};
    float waves[CELLS];
    float patches[CELLS];
    for (int i = 0; i < CELLS; i++) {
        int row = i / SIDE;
        waves[i] = (float)(3 + sin(row / 9.0) + cos(i % SIDE / 7.0));
        patches[i] = floorf(waves[i]);
    }
    for (size_t i = 0; i < COUNT_OF(rotated); i++) {
        assert_near(disagreement(waves, KZ_WARP_NEAREST, "near", rotated[i], 0), 0, 0.002);
        assert_near(disagreement(waves, KZ_WARP_MEAN, "average", rotated[i], 0.015), 0, 0);
        assert_near(disagreement(waves, KZ_WARP_MIN, "min", rotated[i], 0.1), 0, 0);
        assert_near(disagreement(patches, KZ_WARP_MODE, "mode", rotated[i], 0), 0, 0.05);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_keep_their_total_and_the_infected_their_hosts),
        cmocka_unit_test(fractions_keep_the_rounded_total),
        cmocka_unit_test(isolated_sightings_stay_in_place),
        cmocka_unit_test(a_patch_keeps_its_area_and_its_values),
        cmocka_unit_test(gaps_stay_gaps_and_an_even_density_even),
        cmocka_unit_test(the_whole_earth_keeps_its_total_on_any_threads),
        cmocka_unit_test(the_mode_is_found_among_any_number_of_codes),
        cmocka_unit_test(in_one_crs_each_method_is_that_of_gdal),
        cmocka_unit_test(across_projections_each_method_is_close_to_that_of_gdal),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
