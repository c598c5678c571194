#include "result/coordinates.h"

#include "result/outlines.h"

#include <hdf5_hl.h>
#include <stdio.h>
#include <stdlib.h>

/* Values pass through doubles, which hold every step, day and row exactly. */
typedef struct {
    hid_t file;
    double *values;
    size_t count;
} column;

static hid_t put_column(const column *from, const char *name, const char *description, hid_t type) {
    hsize_t count = from->count;
    hid_t space = H5Screate_simple(1, &count, NULL);
    hid_t dataset =
        H5Dcreate2(from->file, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    bool ok =
        H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, from->values) >= 0 &&
        kz_h5_put_chars(dataset, "long_name", description);
    kz_h5_close(space);
    if (!ok)
        kz_h5_close(dataset);
    return ok ? dataset : H5I_INVALID_HID;
}

static bool put_axis(const column *from, const char *name, const char *description, hid_t type,
                     hid_t *axis) {
    *axis = put_column(from, name, description, type);
    return H5DSset_scale(*axis, name) >= 0;
}

static bool put_numbering(const column *from, const char *name, const char *description,
                          hid_t *axis) {
    return put_axis(from, name, description, H5T_NATIVE_INT32, axis) &&
           kz_h5_put_chars(*axis, "units", "1");
}

static bool mark_as_dates(hid_t dataset) {
    return kz_h5_put_chars(dataset, "units", "days since 1970-01-01") &&
           kz_h5_put_chars(dataset, "calendar", "proleptic_gregorian");
}

static bool put_along(const column *from, const char *name, const char *description, hid_t axis,
                      bool dates) {
    hid_t dataset = put_column(from, name, description, H5T_NATIVE_INT32);
    bool ok = H5DSattach_scale(dataset, axis, 0) >= 0 && (!dates || mark_as_dates(dataset));
    return kz_h5_close(dataset) && ok;
}

static void count_up(column *to, int count) {
    to->count = (size_t)count;
    for (int i = 0; i < count; i++)
        to->values[i] = i;
}

static bool put_unit(hid_t axis, double metres) {
    static const struct {
        double metres;
        const char *name;
    } units[] = {{1, "m"}, {1000, "km"}, {0.3048, "ft"}, {1200.0 / 3937, "US_survey_foot"}};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (fabs(metres / units[i].metres - 1) < 1e-9)
            return kz_h5_put_chars(axis, "units", units[i].name);
    char multiple[40];
    snprintf(multiple, sizeof multiple, "%.15g m", metres);
    return kz_h5_put_chars(axis, "units", multiple);
}

static bool put_side(column *side, const kz_grid *grid, bool is_x, hid_t *axis) {
    int count = is_x ? grid->cols : grid->rows;
    side->count = (size_t)count;
    for (int i = 0; i < count; i++)
        side->values[i] = is_x ? kz_grid_x(grid, i) : kz_grid_y(grid, i);
    /* GDAL takes an X axis in any other unit for longitudes, and moves 400 km to 40. */
    bool in_metres = grid->metres_per_unit == 1;
    return put_axis(side, is_x ? "x" : "y", is_x ? "easting" : "northing", H5T_NATIVE_DOUBLE,
                    axis) &&
           kz_h5_put_chars(*axis, "standard_name",
                           is_x ? "projection_x_coordinate" : "projection_y_coordinate") &&
           (!in_metres || kz_h5_put_chars(*axis, "axis", is_x ? "X" : "Y")) &&
           put_unit(*axis, grid->metres_per_unit);
}

static bool put_time(column *time, const int32_t *days, const kz_extent *extent, hid_t *axis) {
    time->count = (size_t)extent->snapshot_count;
    for (size_t i = 0; i < time->count; i++)
        time->values[i] = days ? days[extent->snapshot_steps[i]] : extent->snapshot_steps[i];
    bool ok = put_axis(time, "time", days ? "date" : "step", H5T_NATIVE_INT32, axis) &&
              (days ? mark_as_dates(*axis) && kz_h5_put_chars(*axis, "axis", "T") &&
                          kz_h5_put_chars(*axis, "standard_name", "time")
                    : kz_h5_put_chars(*axis, "units", "1"));
    for (size_t i = 0; i < time->count; i++)
        time->values[i] = extent->snapshot_steps[i];
    return ok && put_along(time, "snapshot_step", "step of each snapshot", *axis, false);
}

static bool put_steps(column *steps, const int32_t *days, int last, hid_t *axis) {
    count_up(steps, last + 1);
    bool ok = put_numbering(steps, "step", "updates done", axis);
    if (!days)
        return ok;
    for (int step = 0; step <= last; step++)
        steps->values[step] = days[step];
    return ok && put_along(steps, "date", "date of each step", *axis, true);
}

static bool put_introductions(column *list, const kz_result_header *header) {
    if (!header->introduction_count)
        return true;
    static const char *const names[] = {"introduction_row", "introduction_col",
                                        "introduction_step"};
    static const char *const descriptions[] = {"row of an introduction, from the north",
                                               "column of an introduction, from the west",
                                               "step of an introduction"};
    hid_t axis = H5I_INVALID_HID;
    count_up(list, (int)header->introduction_count);
    bool ok = put_numbering(list, "introduction", "introduction", &axis);
    for (int field = 0; ok && field < 3; field++) {
        for (size_t i = 0; i < list->count; i++) {
            const kz_result_introduction *cell = &header->introductions[i];
            list->values[i] = (const int[]){cell->row, cell->col, cell->step}[field];
        }
        ok = put_along(list, names[field], descriptions[field], axis, false);
    }
    return kz_h5_close(axis) && ok;
}

/* One line a file, as sha256sum prints and checks them. */
static bool put_checksums(hid_t file, const kz_result_header *header) {
    char *text = NULL;
    size_t size = 0;
    FILE *lines = open_memstream(&text, &size);
    if (!lines)
        return false;
    for (int i = 0; i < header->input_count; i++)
        fprintf(lines, "%s  %s\n", header->inputs[i].sha256, header->inputs[i].path);
    bool ok = fclose(lines) == 0 && kz_h5_put_string(file, "input_checksums", text);
    free(text);
    return ok;
}

bool kz_write_global_attributes(hid_t file, const kz_result_header *header, bool stopped_early) {
    int format = KZ_RESULT_FORMAT;
    int stopped = stopped_early;
    return kz_h5_put_chars(file, "Conventions", "CF-1.9") &&
           kz_h5_put_string(file, "title", header->name) &&
           kz_h5_put_chars(file, "history", "written by kudzu " KUDZU_VERSION) &&
           kz_h5_put_number(file, "kudzu_format", H5T_NATIVE_INT, &format) &&
           kz_h5_put_string(file, "kudzu_version", KUDZU_VERSION) &&
           kz_h5_put_number(file, "seed", H5T_NATIVE_UINT64, &header->seed) &&
           kz_h5_put_string(file, "backend", header->backend) &&
           kz_h5_put_number(file, "stopped_early", H5T_NATIVE_INT, &stopped) &&
           kz_h5_put_string(file, "scenario", header->scenario) && put_checksums(file, header);
}

bool kz_write_coordinates(hid_t file, const kz_result_header *header, const kz_extent *extent,
                          hid_t axes[KZ_AXIS_COUNT]) {
    const kz_grid *grid = &header->grid;
    size_t longest = (size_t)grid->rows + (size_t)grid->cols + (size_t)extent->steps +
                     (size_t)extent->replicates + header->introduction_count;
    column scratch = {file, calloc(longest, sizeof(double)), 0};
    if (!scratch.values)
        return false;
    count_up(&scratch, extent->replicates);
    bool ok = put_numbering(&scratch, "replicate", "replicate", &axes[KZ_REPLICATE]) &&
              put_steps(&scratch, header->days, extent->steps, &axes[KZ_STEP]) &&
              put_time(&scratch, header->days, extent, &axes[KZ_TIME]) &&
              put_side(&scratch, grid, false, &axes[KZ_Y]) &&
              put_side(&scratch, grid, true, &axes[KZ_X]) && put_introductions(&scratch, header) &&
              kz_outlines_write(file, header) && kz_write_crs(file, grid) &&
              kz_write_global_attributes(file, header, extent->stopped_early);
    free(scratch.values);
    return ok;
}
