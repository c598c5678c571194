/* Lays polygons on a grid without projecting them whole, which fails at poles and the antimeridian.
 * Their outlines mark cells. Between two of those a row is all alike, so one centre tells. */
#include "io/basemap/basemap_file.h"

#include <math.h>
#include <stdlib.h>

/* The regions' coasts are coarser than the land's, and they stop 0.1 degrees short of the
 * antimeridian. */
#define REGION_REACH_METRES 12000.0

/* A cell beyond the edge of a map of the world, while it is burned. */
#define OFF_GLOBE (-1.0F)

/* Cells in a row, and the place in degrees that stands for them. */
typedef struct {
    size_t first, count;
    double lon, lat;
} cell_run;

typedef struct {
    kz_basemap_file file;
    bool regions;
    float *cells;
    cell_run *runs;
    size_t run_count;
    OGREnvelope box; /* of the runs' places */
    kz_error *error;
} burning;

static float value_of(const burning *job, OGRFeatureH feature) {
    return job->regions ? (float)OGR_F_GetFID(feature) : 1;
}

static bool mark_outline(burning *job, OGRGeometryH shape, float value) {
    kz_polylines lines = {0};
    bool ok = kz_basemap_trace(&job->file, shape, true, &lines, job->error);
    kz_polylines_mark(&lines, job->file.grid, value, job->cells);
    kz_polylines_free(&lines);
    return ok;
}

/* That edge is no outline, but it ends a run. Some projections give a place beyond it, which then
 * does not project back. */
static void mark_off_globe(burning *job) {
    const kz_grid *grid = job->file.grid;
    float *cell = job->cells;
    for (int row = 0; row < grid->rows; row++)
        for (int col = 0; col < grid->cols; col++, cell++) {
            double x = kz_grid_x(grid, col);
            double y = kz_grid_y(grid, row);
            kz_coordinate_transform_apply(job->file.to_degrees, 1, &x, &y);
            kz_coordinate_transform_apply(job->file.to_grid, 1, &x, &y);
            kz_position back = kz_position_of(grid, x, y);
            if (*cell == 0 && !(hypot(back.x - col - 0.5, back.y - row - 0.5) < 1))
                *cell = OFF_GLOBE;
        }
}

static cell_run place_run(burning *job, int row, int col, int end) {
    const kz_grid *grid = job->file.grid;
    cell_run run = {(size_t)row * (size_t)grid->cols + (size_t)col, (size_t)(end - col),
                    kz_grid_x(grid, (col + end) / 2), kz_grid_y(grid, row)};
    kz_coordinate_transform_apply(job->file.to_degrees, 1, &run.lon, &run.lat);
    job->box = (OGREnvelope){fmin(job->box.MinX, run.lon), fmax(job->box.MaxX, run.lon),
                             fmin(job->box.MinY, run.lat), fmax(job->box.MaxY, run.lat)};
    return run;
}

/* Only counts them while there is no room. A cell on a region's outline is a run of its own. */
static void list_runs(burning *job) {
    const kz_grid *grid = job->file.grid;
    job->run_count = 0;
    for (int row = 0; row < grid->rows; row++) {
        const float *cells = job->cells + (size_t)row * (size_t)grid->cols;
        for (int col = 0, end = 1; col < grid->cols; col = end++) {
            while (cells[col] == 0 && end < grid->cols && cells[end] == 0)
                end++;
            if (cells[col] == OFF_GLOBE || (cells[col] != 0 && !job->regions))
                continue;
            if (job->runs)
                job->runs[job->run_count] = place_run(job, row, col, end);
            job->run_count++;
        }
    }
}

static bool fill_polygon(burning *job, OGRGeometryH polygon, float value) {
    OGREnvelope box;
    OGR_G_GetEnvelope(polygon, &box);
    if (box.MinX > job->box.MaxX || box.MaxX < job->box.MinX || box.MinY > job->box.MaxY ||
        box.MaxY < job->box.MinY)
        return true;
    OGRPreparedGeometryH prepared = OGRCreatePreparedGeometry(polygon);
    if (!prepared)
        return kz_fail(job->error, "the basemap needs a GDAL that was built with GEOS (%s)",
                       CPLGetLastErrorMsg());
    OGRGeometryH point = OGR_G_CreateGeometry(wkbPoint);
    for (const cell_run *run = job->runs; run < job->runs + job->run_count; run++) {
        if (!(run->lon >= box.MinX && run->lon <= box.MaxX && run->lat >= box.MinY &&
              run->lat <= box.MaxY))
            continue;
        OGR_G_SetPoint_2D(point, 0, run->lon, run->lat);
        size_t count = OGRPreparedGeometryIntersects(prepared, point) ? run->count : 0;
        for (size_t i = 0; i < count; i++)
            job->cells[run->first + i] = value;
    }
    OGR_G_DestroyGeometry(point);
    OGRDestroyPreparedGeometry(prepared);
    return true;
}

static bool fill_shape(burning *job, OGRGeometryH shape, float value) {
    if (wkbFlatten(OGR_G_GetGeometryType(shape)) == wkbPolygon)
        return fill_polygon(job, shape, value);
    for (int i = 0; i < OGR_G_GetGeometryCount(shape); i++)
        if (!fill_shape(job, OGR_G_GetGeometryRef(shape, i), value))
            return false;
    return true;
}

static bool each_shape(burning *job, bool (*take)(burning *, OGRGeometryH, float)) {
    bool ok = true;
    OGR_L_ResetReading(job->file.layer);
    for (OGRFeatureH feature; ok && (feature = OGR_L_GetNextFeature(job->file.layer));
         OGR_F_Destroy(feature))
        ok = !OGR_F_GetGeometryRef(feature) ||
             take(job, OGR_F_GetGeometryRef(feature), value_of(job, feature));
    return ok;
}

bool kz_basemap_burn_roughly(kz_basemap_part part, const kz_grid *grid, float *cells,
                             kz_error *error) {
    burning job = {.regions = part != KZ_BASEMAP_LAND,
                   .cells = cells,
                   .box = {INFINITY, -INFINITY, INFINITY, -INFINITY},
                   .error = error};
    for (size_t i = 0, count = kz_grid_cells(grid); i < count; i++)
        cells[i] = 0;
    bool ok = kz_basemap_open(&job.file, part, grid, error) && each_shape(&job, mark_outline);
    bool whole_globe = ok && job.file.radius >= 180;
    if (whole_globe)
        mark_off_globe(&job);
    if (ok) {
        list_runs(&job);
        job.runs = kz_allocate(job.run_count, sizeof *job.runs, error);
    }
    if (job.runs)
        list_runs(&job);
    ok = job.runs && each_shape(&job, fill_shape);
    for (size_t i = 0; whole_globe && i < kz_grid_cells(grid); i++)
        cells[i] = fmaxf(cells[i], 0);
    free(job.runs);
    kz_basemap_close(&job.file);
    return ok;
}

/* The region of a cell beside this one, or 0. */
static float region_beside(const kz_grid *grid, const float *regions, size_t cell) {
    size_t cols = (size_t)grid->cols;
    float west = cell % cols ? regions[cell - 1] : 0;
    float east = (cell + 1) % cols ? regions[cell + 1] : 0;
    float north = cell >= cols ? regions[cell - cols] : 0;
    float south = cell + cols < kz_grid_cells(grid) ? regions[cell + cols] : 0;
    return fmaxf(fmaxf(west, east), fmaxf(north, south));
}

/* Gives land that no region holds to those nearby. It uses `land` up. */
static bool widen_regions(const kz_grid *grid, float *regions, float *land, kz_error *error) {
    size_t cells = kz_grid_cells(grid);
    size_t count = 0;
    for (size_t i = 0; i < cells; i++)
        count += land[i] != 0 && regions[i] == 0;
    size_t *open = kz_allocate(count, sizeof *open, error);
    if (!open)
        return false;
    count = 0;
    for (size_t i = 0; i < cells; i++)
        if (land[i] != 0 && regions[i] == 0)
            open[count++] = i;
    int passes = (int)fmin(ceil(REGION_REACH_METRES / kz_grid_cell_width(grid)), 200);
    for (int pass = 0; pass < passes; pass++) {
        for (size_t i = 0; i < count; i++)
            land[open[i]] = region_beside(grid, regions, open[i]);
        size_t left = 0;
        for (size_t i = 0; i < count; i++)
            if ((regions[open[i]] = land[open[i]]) == 0)
                open[left++] = open[i];
        count = left;
    }
    free(open);
    return true;
}

bool kz_basemap_burn(kz_basemap_part part, const kz_grid *grid, float *cells, kz_error *error) {
    if (part == KZ_BASEMAP_LAND)
        return kz_basemap_burn_roughly(part, grid, cells, error);
    float *land = kz_allocate(kz_grid_cells(grid), sizeof *land, error);
    bool ok = land && kz_basemap_burn_roughly(part, grid, cells, error) &&
              kz_basemap_burn_roughly(KZ_BASEMAP_LAND, grid, land, error) &&
              widen_regions(grid, cells, land, error);
    free(land);
    return ok;
}

bool kz_basemap_share_at_sea(const kz_grid *grid, size_t count, const double *x, const double *y,
                             double *share, kz_error *error) {
    float *land = kz_allocate(kz_grid_cells(grid), sizeof *land, error);
    bool ok = land && kz_basemap_burn_roughly(KZ_BASEMAP_LAND, grid, land, error);
    double on_grid = 0;
    double at_sea = 0;
    for (size_t i = 0; ok && i < count; i++) {
        int row;
        int col;
        if (kz_grid_cell_at(grid, x[i], y[i], &row, &col)) {
            on_grid++;
            at_sea += land[(size_t)row * (size_t)grid->cols + (size_t)col] == 0;
        }
    }
    *share = on_grid > 0 ? at_sea / on_grid : 0;
    free(land);
    return ok;
}
