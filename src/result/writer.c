#include "result/writer.h"

#include "result/arrays_hdf5.h"
#include "result/source_paths.h"
#include "result/writer_internals.h"

#include <errno.h>
#include <hdf5_hl.h>
#include <stdlib.h>

/* A chunk is a strip of whole rows, so it goes from the back end to the file with no regrouping. */
enum { STRIP_BYTES = 1 << 20, SERIES_CHUNK = 4096 };

static size_t clamp(size_t value, size_t least, size_t most) {
    if (value < least)
        return least;
    return value > most ? most : value;
}

int kz_strip_rows(const kz_grid *grid, kz_type type) {
    return (int)clamp(STRIP_BYTES / ((size_t)grid->cols * kz_type_size(type)), 1,
                      (size_t)grid->rows);
}

static size_t largest_strip(const kz_grid *grid) {
    return clamp(STRIP_BYTES, 4 * (size_t)grid->cols, 4 * kz_grid_cells(grid));
}

/* Two bytes a cell hold a snapshot or two while the next steps run, and there are enough to keep
 * many cores compressing. */
static size_t strips_in_flight(const kz_grid *grid) {
    return clamp(2 * kz_grid_cells(grid) / largest_strip(grid),
                 largest_strip(grid) < STRIP_BYTES ? 8 : 24, 512);
}

size_t kz_writer_bytes(const kz_grid *grid) {
    return strips_in_flight(grid) * largest_strip(grid);
}

/* HDF5 leaves the system's reason in errno. */
bool kz_writer_failed(const kz_writer *writer, kz_error *error) {
    if (writer->memory)
        return kz_fail(error, "cannot keep the result in memory; write it to a file, or keep fewer "
                              "snapshots with output.every");
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        return kz_fail(error,
                       "cannot write %s: %s; make room, choose another place with -o, or keep "
                       "fewer snapshots with output.every",
                       writer->temporary.target, strerror(errno));
    return kz_fail(error, "cannot write %s: %s", writer->temporary.target,
                   errno == EIO || errno == ENOMEM ? strerror(errno) : "HDF5 reports a failure");
}

static bool create_file(kz_writer *writer, kz_error *error) {
    hid_t access = kz_h5_file_access();
    hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    unsigned ordered = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
    H5Pset_link_creation_order(creation, ordered);
    H5Pset_attr_creation_order(creation, ordered);
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    const char *path = writer->temporary.path;
    writer->file = path ? H5Fcreate(path, H5F_ACC_TRUNC, creation, access)
                        : kz_memory_file_create(writer->memory, creation, access);
    kz_h5_close(creation);
    kz_h5_close(access);
    return writer->file >= 0 || kz_writer_failed(writer, error);
}

kz_writer *kz_writer_create(const char *path, const kz_result_header *header, int threads,
                            kz_error *error) {
    kz_writer *writer = kz_allocate(1, sizeof *writer, error);
    if (!writer)
        return NULL;
    writer->header = header;
    writer->threads = threads;
    writer->snapshot_steps = kz_allocate((size_t)header->steps + 1, sizeof(int), error);
    if (writer->snapshot_steps &&
        (path ? kz_temporary_file_begin(&writer->temporary, path, error)
              : (writer->memory = kz_memory_file_new(error)) != NULL) &&
        create_file(writer, error))
        return writer;
    kz_writer_free(writer);
    return NULL;
}

static bool close_file(kz_writer *writer) {
    bool ok = true;
    while (writer->dataset_count)
        ok = kz_h5_close(writer->datasets[--writer->dataset_count].id) && ok;
    ok = kz_h5_close(writer->file) && ok;
    writer->file = H5I_INVALID_HID;
    return ok;
}

void kz_writer_free(kz_writer *writer) {
    if (!writer)
        return;
    kz_deflater_free(writer->deflater);
    close_file(writer);
    kz_memory_file_release(writer->memory);
    kz_temporary_file_free(&writer->temporary);
    kz_arrays_free(&writer->arrays);
    free(writer->datasets);
    free(writer->snapshot_steps);
    free(writer);
}

/* Datasets are written in turn, and zones may have thousands. */
static kz_dataset *find(kz_writer *writer, const char *name) {
    for (int i = 0; i < writer->dataset_count; i++) {
        int place = (writer->last_found + i) % writer->dataset_count;
        if (strcmp(writer->datasets[place].name, name) == 0) {
            writer->last_found = place;
            return &writer->datasets[place];
        }
    }
    return NULL;
}

static bool make_room(kz_writer *writer) {
    int room = 2 * writer->dataset_room + 64;
    kz_dataset *datasets = realloc(writer->datasets, (size_t)room * sizeof *datasets);
    if (!datasets)
        return false;
    writer->datasets = datasets;
    writer->dataset_room = room;
    return true;
}

typedef struct {
    const char *name, *description;
    hid_t type;
    const void *fill; /* NULL if every value means something */
    kz_axis first_axis;
    int rank;
    const hsize_t *extent, *chunk;
    bool sampled;
} layout;

static kz_dataset *add(kz_writer *writer, const layout *shape) {
    if (writer->dataset_count == writer->dataset_room && !make_room(writer))
        return NULL;
    kz_dataset *added = &writer->datasets[writer->dataset_count++];
    *added = (kz_dataset){
        .first_axis = shape->first_axis, .rank = shape->rank, .sampled = shape->sampled};
    memcpy(added->name, shape->name, sizeof added->name);
    memcpy(added->description, shape->description, sizeof added->description);

    bool is_map = shape->first_axis != KZ_REPLICATE;
    const hsize_t growing[] = {H5S_UNLIMITED, shape->extent[1], shape->extent[shape->rank - 1]};
    bool grows = shape->first_axis == KZ_TIME && !shape->sampled;
    hid_t space = H5Screate_simple(shape->rank, shape->extent, grows ? growing : NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    bool ok = H5Pset_chunk(creation, shape->rank, shape->chunk) >= 0 &&
              H5Pset_obj_track_times(creation, false) >= 0 &&
              (!shape->fill || H5Pset_fill_value(creation, shape->type, shape->fill) >= 0) &&
              (!is_map || (H5Pset_shuffle(creation) >= 0 && H5Pset_deflate(creation, 1) >= 0));
    if (ok)
        added->id = H5Dcreate2(writer->file, shape->name, shape->type, space, H5P_DEFAULT, creation,
                               H5P_DEFAULT);
    ok =
        ok && kz_h5_put_chars(added->id, "long_name", shape->description) &&
        (!shape->fill || kz_h5_put_number(added->id, "_FillValue", shape->type, shape->fill)) &&
        (!is_map || !writer->header->grid.crs || kz_h5_put_chars(added->id, "grid_mapping", "crs"));
    kz_h5_close(creation);
    kz_h5_close(space);
    return ok ? added : NULL;
}

/* `samples` is 0 unless each has a map of its own. */
static kz_dataset *add_map(kz_writer *writer, const kz_result_map *map, int samples) {
    const kz_grid *grid = &writer->header->grid;
    hsize_t extent[] = {samples ? (hsize_t)samples : 1, (hsize_t)grid->rows, (hsize_t)grid->cols};
    hsize_t chunk[] = {1, (hsize_t)kz_strip_rows(grid, map->type), extent[2]};
    int skip = !map->timed && !samples;
    layout shape = {map->name,
                    map->description,
                    kz_h5_type(map->type),
                    kz_h5_outside(map->type),
                    skip ? KZ_Y : KZ_TIME,
                    3 - skip,
                    extent + skip,
                    chunk + skip,
                    samples > 0};
    return add(writer, &shape);
}

static kz_dataset *add_series(kz_writer *writer, const kz_result_series *series, hid_t type) {
    hsize_t extent[] = {(hsize_t)writer->header->replicates, (hsize_t)writer->header->steps + 1};
    hsize_t chunk[] = {clamp(SERIES_CHUNK / extent[1], 1, extent[0]),
                       clamp(SERIES_CHUNK, 1, extent[1])};
    double none = NAN;
    layout shape = {series->name, series->description,
                    type,         series->whole ? NULL : &none,
                    KZ_REPLICATE, 2,
                    extent,       chunk,
                    false};
    return add(writer, &shape);
}

kz_temporary_file *kz_writer_temporary(kz_writer *writer) {
    return &writer->temporary;
}

kz_arrays *kz_writer_arrays(kz_writer *writer) {
    return &writer->arrays;
}

bool kz_writer_attribute(kz_writer *writer, const char *name, const char *text, kz_error *error) {
    return kz_h5_put_string(writer->file, name, text) || kz_writer_failed(writer, error);
}

int kz_writer_latest_snapshot(const kz_writer *writer) {
    return writer->snapshot_count ? writer->snapshot_steps[writer->snapshot_count - 1] : -1;
}

bool kz_writer_snapshot(kz_writer *writer, int step, kz_error *error) {
    if (step <= kz_writer_latest_snapshot(writer) || step > writer->header->steps)
        return kz_fail(error, "a snapshot of step %d is out of order", step);
    writer->snapshot_steps[writer->snapshot_count++] = step;
    return true;
}

bool kz_writer_store(kz_writer *writer, const kz_chunk *chunk, kz_error *error) {
    const kz_dataset *map = &writer->datasets[chunk->dataset];
    hsize_t start[] = {(hsize_t)chunk->snapshot, (hsize_t)chunk->first_row, 0};
    return H5Dwrite_chunk(map->id, H5P_DEFAULT, 0, start + (3 - map->rank), chunk->size,
                          chunk->bytes) >= 0 ||
           kz_writer_failed(writer, error);
}

static bool store_all(kz_writer *writer, bool wait, kz_error *error) {
    if (!writer->deflater)
        return true;
    for (const kz_chunk *chunk; (chunk = kz_deflater_take(writer->deflater, wait));)
        if (!kz_writer_store(writer, chunk, error))
            return false;
    return true;
}

bool kz_writer_poll(kz_writer *writer, kz_error *error) {
    return store_all(writer, false, error);
}

bool kz_writer_drain(kz_writer *writer, kz_error *error) {
    return store_all(writer, true, error);
}

static kz_chunk *wait_for_room(kz_writer *writer, kz_error *error) {
    const kz_grid *grid = &writer->header->grid;
    if (!writer->deflater)
        writer->deflater = kz_deflater_create(largest_strip(grid), (int)strips_in_flight(grid),
                                              writer->threads, error);
    if (!writer->deflater)
        return NULL;
    kz_chunk *chunk = kz_deflater_vacant(writer->deflater);
    if (!chunk && kz_writer_store(writer, kz_deflater_take(writer->deflater, true), error))
        chunk = kz_deflater_vacant(writer->deflater);
    return chunk;
}

kz_dataset *kz_writer_extend(kz_writer *writer, const kz_result_map *map, int snapshot,
                             kz_error *error) {
    kz_dataset *target = find(writer, map->name);
    if (!target && (target = add_map(writer, map, 0)))
        target->type = map->type;
    const kz_grid *grid = &writer->header->grid;
    hsize_t extent[] = {(hsize_t)snapshot + 1, (hsize_t)grid->rows, (hsize_t)grid->cols};
    if (!target || (map->timed && H5Dset_extent(target->id, extent) < 0)) {
        kz_writer_failed(writer, error);
        return NULL;
    }
    target->parts = map->timed ? snapshot + 1 : 1;
    return target;
}

bool kz_writer_map(kz_writer *writer, const kz_result_map *map, kz_row_source *read, void *source,
                   kz_error *error) {
    return kz_writer_map_of(writer, map, writer->snapshot_count - 1, read, source, error);
}

static bool write_strips(kz_writer *writer, const kz_dataset *target, const kz_result_map *map,
                         int snapshot, kz_row_source *read, void *source, kz_error *error) {
    const kz_grid *grid = &writer->header->grid;
    size_t cell_size = kz_type_size(map->type);
    size_t row_bytes = (size_t)grid->cols * cell_size;
    int strip = kz_strip_rows(grid, map->type);
    for (int row = 0; row < grid->rows; row += strip) {
        int rows = grid->rows - row < strip ? grid->rows - row : strip;
        kz_chunk *chunk = wait_for_room(writer, error);
        if (!chunk || !read(source, row, rows, chunk->bytes, error))
            return false;
        /* HDF5 stores whole chunks, also past the map's edge. */
        memset(chunk->bytes + (size_t)rows * row_bytes, 0, (size_t)(strip - rows) * row_bytes);
        chunk->size = (size_t)strip * row_bytes;
        chunk->cell_size = cell_size;
        chunk->dataset = (int)(target - writer->datasets);
        chunk->snapshot = snapshot;
        chunk->first_row = row;
        kz_deflater_submit(writer->deflater);
    }
    return true;
}

typedef struct {
    const char *cells;
    size_t row_bytes;
} whole_map;

static bool copy_rows(void *source, int first_row, int rows, void *cells, kz_error *error) {
    (void)error;
    const whole_map *from = source;
    memcpy(cells, from->cells + (size_t)first_row * from->row_bytes,
           (size_t)rows * from->row_bytes);
    return true;
}

bool kz_writer_whole_map(kz_writer *writer, const kz_result_map *map, int snapshot,
                         const void *cells, kz_error *error) {
    whole_map source = {cells, (size_t)writer->header->grid.cols * kz_type_size(map->type)};
    return kz_writer_map_of(writer, map, snapshot, copy_rows, &source, error);
}

bool kz_writer_map_of(kz_writer *writer, const kz_result_map *map, int snapshot,
                      kz_row_source *read, void *source, kz_error *error) {
    const kz_dataset *target = kz_writer_extend(writer, map, snapshot, error);
    return target && write_strips(writer, target, map, snapshot, read, source, error);
}

bool kz_writer_state(kz_writer *writer, const kz_result_map *map, int sample, int samples,
                     kz_row_source *read, void *source, kz_error *error) {
    const kz_dataset *target = find(writer, map->name);
    if (!target && !(target = add_map(writer, map, samples)))
        return kz_writer_failed(writer, error);
    return write_strips(writer, target, map, sample, read, source, error);
}

bool kz_writer_series(kz_writer *writer, const kz_result_series *series, int first, int replicates,
                      int steps, const void *values, kz_error *error) {
    hid_t type = series->whole ? H5T_NATIVE_UINT64 : H5T_NATIVE_DOUBLE;
    kz_dataset *target = find(writer, series->name);
    if (!target && !(target = add_series(writer, series, type)))
        return kz_writer_failed(writer, error);
    target->whole = series->whole;
    target->parts = first + replicates;
    hsize_t start[] = {(hsize_t)first, 0};
    hsize_t count[] = {(hsize_t)replicates, (hsize_t)steps + 1};
    return kz_h5_write_block(target->id, type, start, count, values) ||
           kz_writer_failed(writer, error);
}

bool kz_writer_read_series(kz_writer *writer, const char *name, int first, int replicates,
                           double *values, kz_error *error) {
    const kz_dataset *series = find(writer, name);
    hsize_t start[] = {(hsize_t)first, 0};
    hsize_t count[] = {(hsize_t)replicates, (hsize_t)writer->header->steps + 1};
    return (series && kz_h5_read_block(series->id, H5T_NATIVE_DOUBLE, start, count, values)) ||
           kz_writer_failed(writer, error);
}

void kz_writer_mark_incomplete(kz_writer *writer) {
    writer->is_incomplete = true;
}

/* Trims each dataset to its axes, and ties it to them. */
static bool attach_axes(kz_writer *writer, const kz_extent *extent) {
    const kz_grid *grid = &writer->header->grid;
    hsize_t lengths[KZ_AXIS_COUNT] = {[KZ_TIME] = (hsize_t)extent->snapshot_count,
                                      [KZ_Y] = (hsize_t)grid->rows,
                                      [KZ_X] = (hsize_t)grid->cols,
                                      [KZ_REPLICATE] = (hsize_t)extent->replicates,
                                      [KZ_STEP] = (hsize_t)extent->steps + 1};
    hid_t axes[KZ_AXIS_COUNT] = {0};
    bool ok = kz_write_coordinates(writer->file, writer->header, extent, axes);
    for (int i = 0; ok && i < writer->dataset_count; i++) {
        const kz_dataset *each = &writer->datasets[i];
        if (each->sampled)
            continue;
        ok = H5Dset_extent(each->id, lengths + each->first_axis) >= 0;
        for (unsigned axis = 0; ok && axis < (unsigned)each->rank; axis++)
            ok = H5DSattach_scale(each->id, axes[each->first_axis + axis], axis) >= 0;
    }
    for (int axis = 0; axis < KZ_AXIS_COUNT; axis++)
        ok = kz_h5_close(axes[axis]) && ok;
    return ok;
}

/* Their axis "sample" is one of the arrays, which are written last. */
static bool attach_axes_of_states(const kz_writer *writer) {
    static const char *const names[] = {"sample", "y", "x"};
    bool ok = true;
    for (int i = 0; i < writer->dataset_count; i++)
        for (unsigned place = 0; ok && writer->datasets[i].sampled && place < 3; place++) {
            hid_t axis = H5Dopen2(writer->file, names[place], H5P_DEFAULT);
            ok = H5DSattach_scale(writer->datasets[i].id, axis, place) >= 0;
            kz_h5_close(axis);
        }
    return ok;
}

static bool conclude(kz_writer *writer, bool described, kz_error *error) {
    if (!kz_arrays_is_sound(&writer->arrays, error))
        return false;
    const kz_result_header *header = writer->header;
    if (!described || !kz_arrays_write(&writer->arrays, writer->file) ||
        !attach_axes_of_states(writer) ||
        !kz_sources_write(writer->file, writer->temporary.target, header) ||
        !kz_h5_put_string(writer->file, "warnings", header->warnings ? header->warnings : "") ||
        !close_file(writer))
        return kz_writer_failed(writer, error);
    return writer->memory || kz_temporary_file_commit(&writer->temporary, error);
}

kz_result *kz_writer_result(kz_writer *writer, const char *path, kz_error *error) {
    if (path)
        return kz_result_or_study_open(path, error);
    return kz_result_of_memory_file(writer->memory, error);
}

bool kz_writer_finish(kz_writer *writer, int steps, int replicates, kz_error *error) {
    const kz_result_header *header = writer->header;
    kz_extent extent = {steps, replicates, writer->snapshot_steps, writer->snapshot_count,
                        writer->is_incomplete || steps < header->steps ||
                            replicates < header->replicates};
    return kz_writer_drain(writer, error) && conclude(writer, attach_axes(writer, &extent), error);
}

bool kz_writer_finish_study(kz_writer *writer, const char *study, bool stopped_early,
                            kz_error *error) {
    const kz_result_header *header = writer->header;
    writer->is_incomplete = stopped_early;
    if (writer->snapshot_count)
        return kz_writer_attribute(writer, "kudzu_study", study, error) &&
               kz_writer_finish(writer, header->steps, header->replicates, error);
    return kz_writer_drain(writer, error) &&
           conclude(writer,
                    kz_write_global_attributes(writer->file, writer->header, stopped_early) &&
                        kz_h5_put_string(writer->file, "kudzu_study", study),
                    error);
}
