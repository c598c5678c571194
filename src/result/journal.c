#include "result/journal.h"

#include "io/named_fields.h"
#include "result/writer_internals.h"

#include <stdlib.h>

enum { SERIES_VALUES = 1 << 16, MAX_STRIP_BYTES = 8 << 20 };

static const kz_number_type BYTES = {'u', 1};

static kz_number_type type_of_series(bool whole) {
    return (kz_number_type){whole ? 'u' : 'f', 8};
}

/* As in NumPy: "u1", "f4". */
static void spell_type(kz_type type, char text[8]) {
    kz_number_type number = kz_number_type_of(type);
    snprintf(text, 8, "%c%d", number.kind, number.size);
}

static bool read_chunk(hid_t dataset, const hsize_t *start, void *buffer, size_t size) {
    uint32_t filters = 0;
#if H5_VERSION_GE(2, 0, 0)
    return H5Dread_chunk2(dataset, H5P_DEFAULT, start, &filters, buffer, &size) >= 0;
#else
    (void)size;
    return H5Dread_chunk(dataset, H5P_DEFAULT, start, &filters, buffer) >= 0;
#endif
}

static bool begin_entry(kz_serialiser *journal, const char *kind, const kz_dataset *dataset,
                        kz_error *error) {
    return kz_field_write_text(journal, "entry", kind, error) &&
           kz_field_write_text(journal, "dataset", dataset->name, error) &&
           kz_field_write_text(journal, "description", dataset->description, error);
}

static bool append_strip(kz_serialiser *journal, const kz_dataset *map,
                         const kz_journal_strip *strip, kz_error *error) {
    char type[8];
    spell_type(map->type, type);
    return begin_entry(journal, "strip", map, error) &&
           kz_field_write_text(journal, "type", type, error) &&
           kz_field_write_int(journal, "timed", map->first_axis == KZ_TIME, error) &&
           kz_field_write_int(journal, "snapshot", strip->snapshot, error) &&
           kz_field_write_int(journal, "first_row", strip->first_row, error) &&
           kz_field_write_int(journal, "rows", strip->rows, error) &&
           kz_field_write(journal, "deflated", BYTES, strip->bytes, strip->deflated, error) &&
           kz_group_end(journal, error);
}

static bool append_map(kz_serialiser *journal, const kz_writer *writer, const kz_dataset *map,
                       void *buffer, kz_error *error) {
    const kz_grid *grid = &writer->header->grid;
    int rows = kz_strip_rows(grid, map->type);
    for (int snapshot = map->parts_in_journal; snapshot < map->parts; snapshot++)
        for (int row = 0; row < grid->rows; row += rows) {
            hsize_t corner[] = {(hsize_t)snapshot, (hsize_t)row, 0};
            const hsize_t *start = corner + (3 - map->rank);
            hsize_t bytes = 0;
            if (H5Dget_chunk_storage_size(map->id, start, &bytes) < 0 || bytes > MAX_STRIP_BYTES ||
                !read_chunk(map->id, start, buffer, bytes))
                return kz_writer_failed(writer, error);
            if (!append_strip(journal, map, &(kz_journal_strip){snapshot, row, rows, buffer, bytes},
                              error))
                return false;
        }
    return true;
}

static bool append_series(kz_serialiser *journal, const kz_writer *writer, const kz_dataset *series,
                          void *buffer, kz_error *error) {
    int length = writer->header->steps + 1;
    int batch = SERIES_VALUES / length + 1;
    for (int first = series->parts_in_journal; first < series->parts; first += batch) {
        hsize_t start[] = {(hsize_t)first, 0};
        hsize_t count[] = {(hsize_t)(series->parts - first < batch ? series->parts - first : batch),
                           (hsize_t)length};
        if (!kz_h5_read_block(series->id, series->whole ? H5T_NATIVE_UINT64 : H5T_NATIVE_DOUBLE,
                              start, count, buffer))
            return kz_writer_failed(writer, error);
        if (!begin_entry(journal, "series", series, error) ||
            !kz_field_write_int(journal, "first_replicate", first, error) ||
            !kz_field_write(journal, "values", type_of_series(series->whole), count[0] * count[1],
                            buffer, error) ||
            !kz_group_end(journal, error))
            return false;
    }
    return true;
}

/* It is written even with no steps, so that a checkpoint's journal is never empty. */
static bool append_snapshots(kz_serialiser *journal, const kz_writer *writer, kz_error *error) {
    int first = writer->snapshots_in_journal;
    return kz_field_write_text(journal, "entry", "snapshots", error) &&
           kz_field_write(journal, "steps", KZ_INT_TYPE, (uint64_t)(writer->snapshot_count - first),
                          writer->snapshot_steps + first, error) &&
           kz_group_end(journal, error);
}

/* Notes that the journal has all that the writer has, or nothing. */
static void mark_journalled(kz_writer *writer, bool all) {
    writer->snapshots_in_journal = all ? writer->snapshot_count : 0;
    for (int i = 0; i < writer->dataset_count; i++)
        writer->datasets[i].parts_in_journal = all ? writer->datasets[i].parts : 0;
}

bool kz_journal_append(kz_serialiser *journal, kz_writer *writer, kz_error *error) {
    if (!kz_writer_drain(writer, error))
        return false;
    if (!journal->length)
        mark_journalled(writer, false);
    size_t bytes = MAX_STRIP_BYTES + ((size_t)writer->header->steps + 1) * sizeof(double);
    void *buffer = kz_allocate(bytes, 1, error);
    bool ok = buffer && append_snapshots(journal, writer, error);
    for (int i = 0; ok && i < writer->dataset_count; i++) {
        const kz_dataset *dataset = &writer->datasets[i];
        ok = (dataset->first_axis == KZ_REPLICATE ? append_series : append_map)(
            journal, writer, dataset, buffer, error);
    }
    free(buffer);
    return ok;
}

void kz_journal_commit(kz_writer *writer) {
    mark_journalled(writer, true);
}

bool kz_journal_restore_snapshot(const kz_serialiser *journal, kz_writer *writer, int step,
                                 kz_error *error) {
    if (step <= kz_writer_latest_snapshot(writer) || step > writer->header->steps)
        return kz_serialiser_failed(journal, error);
    return kz_writer_snapshot(writer, step, error);
}

bool kz_journal_restore_strip(const kz_serialiser *journal, kz_writer *writer,
                              const kz_result_map *map, const kz_journal_strip *strip,
                              kz_error *error) {
    const kz_grid *grid = &writer->header->grid;
    if (strip->snapshot < 0 || strip->snapshot >= (map->timed ? writer->snapshot_count : 1) ||
        strip->rows != kz_strip_rows(grid, map->type) || strip->first_row < 0 ||
        strip->first_row >= grid->rows || strip->first_row % strip->rows || !strip->bytes)
        return kz_serialiser_failed(journal, error);
    const kz_dataset *dataset = kz_writer_extend(writer, map, strip->snapshot, error);
    if (!dataset)
        return false;
    if (dataset->type != map->type || dataset->first_axis != (map->timed ? KZ_TIME : KZ_Y))
        return kz_serialiser_failed(journal, error);
    kz_chunk chunk = {strip->deflated, strip->bytes, .dataset = (int)(dataset - writer->datasets),
                      .snapshot = strip->snapshot, .first_row = strip->first_row};
    return kz_writer_store(writer, &chunk, error);
}

bool kz_journal_restore_series(const kz_serialiser *journal, kz_writer *writer,
                               const kz_result_series *series, int first, int replicates,
                               const void *values, kz_error *error) {
    if (first < 0 || replicates < 1 || replicates > writer->header->replicates - first)
        return kz_serialiser_failed(journal, error);
    return kz_writer_series(writer, series, first, replicates, writer->header->steps, values,
                            error);
}

static bool replay_snapshots(kz_field_group *entry, kz_writer *writer, kz_error *error) {
    uint64_t count = 0;
    int *steps = kz_group_load(entry, "steps", KZ_INT_TYPE, &count, error);
    bool ok = steps;
    for (uint64_t i = 0; ok && i < count; i++)
        ok = kz_journal_restore_snapshot(entry->file, writer, steps[i], error);
    free(steps);
    return ok;
}

static bool read_map_type(kz_field_group *entry, kz_type *type, kz_error *error) {
    char stored[8];
    char known[8];
    if (!kz_group_read_text(entry, "type", stored, sizeof stored, error))
        return false;
    for (*type = KZ_UINT8; *type <= KZ_FLOAT32; ++*type) {
        spell_type(*type, known);
        if (strcmp(stored, known) == 0)
            return true;
    }
    return kz_serialiser_failed(entry->file, error);
}

static bool read_label(kz_field_group *entry, char *name, char *description, kz_error *error) {
    return kz_group_read_text(entry, "dataset", name, KZ_RESULT_NAME_SIZE, error) &&
           kz_group_read_text(entry, "description", description, KZ_RESULT_NAME_SIZE, error);
}

static bool replay_strip(kz_field_group *entry, kz_writer *writer, kz_error *error) {
    kz_result_map map = {0};
    kz_journal_strip strip = {0};
    int timed = 0;
    uint64_t bytes = 0;
    bool ok = read_label(entry, map.name, map.description, error) &&
              read_map_type(entry, &map.type, error) &&
              kz_group_read_int(entry, "timed", 0, 1, &timed, error) &&
              kz_group_read_int(entry, "snapshot", 0, INT32_MAX, &strip.snapshot, error) &&
              kz_group_read_int(entry, "first_row", 0, INT32_MAX, &strip.first_row, error) &&
              kz_group_read_int(entry, "rows", 1, INT32_MAX, &strip.rows, error) &&
              (strip.deflated = kz_group_load(entry, "deflated", BYTES, &bytes, error));
    map.timed = timed;
    strip.bytes = bytes;
    ok = ok && kz_journal_restore_strip(entry->file, writer, &map, &strip, error);
    free(strip.deflated);
    return ok;
}

static bool replay_series(kz_field_group *entry, kz_writer *writer, kz_error *error) {
    const kz_field_entry *stored = kz_group_find(entry, "values");
    kz_result_series series = {.whole = stored && stored->type.kind == 'u'};
    uint64_t length = (uint64_t)writer->header->steps + 1;
    uint64_t count = 0;
    int first = 0;
    void *values = NULL;
    bool ok =
        read_label(entry, series.name, series.description, error) &&
        kz_group_read_int(entry, "first_replicate", 0, INT32_MAX, &first, error) &&
        (values = kz_group_load(entry, "values", type_of_series(series.whole), &count, error)) &&
        ((count % length == 0 && count / length <= INT32_MAX) ||
         kz_serialiser_failed(entry->file, error)) &&
        kz_journal_restore_series(entry->file, writer, &series, first, (int)(count / length),
                                  values, error);
    free(values);
    return ok;
}

static bool replay_entry(kz_field_group *entry, kz_writer *writer, kz_error *error) {
    char kind[KZ_FIELD_NAME_SIZE];
    if (!kz_group_read_text(entry, "entry", kind, sizeof kind, error))
        return false;
    if (strcmp(kind, "snapshots") == 0)
        return replay_snapshots(entry, writer, error);
    if (strcmp(kind, "strip") == 0)
        return replay_strip(entry, writer, error);
    /* The fields of any other kind are left untaken, and so refused. */
    return strcmp(kind, "series") != 0 || replay_series(entry, writer, error);
}

bool kz_journal_replay(kz_serialiser *journal, kz_writer *writer, kz_error *error) {
    kz_field_group entry = {.file = journal};
    bool ok = true;
    while (ok && journal->length < journal->end)
        ok = kz_group_open(&entry, error) && replay_entry(&entry, writer, error) &&
             kz_group_finish(&entry, error);
    kz_group_free(&entry);
    mark_journalled(writer, true);
    return ok;
}
