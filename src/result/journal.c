#include "result/journal.h"

#include "result/writer_internals.h"

#include <stdlib.h>

enum { SERIES_VALUES = 1 << 16, MAX_STRIP_BYTES = 8 << 20 };

/* Each function here goes either way: from the writer to the journal, or back. */
typedef struct {
    kz_serialiser *serialiser;
    kz_writer *writer;
    void *buffer;
} passage;

/* The parts from `first` to before `end` of one dataset. */
typedef struct {
    char name[KZ_RESULT_NAME_SIZE], description[KZ_RESULT_NAME_SIZE];
    int first_axis, type, whole, first, end;
} entry;

static bool read_chunk(hid_t dataset, const hsize_t *start, void *buffer, size_t size) {
    uint32_t filters = 0;
#if H5_VERSION_GE(2, 0, 0)
    return H5Dread_chunk2(dataset, H5P_DEFAULT, start, &filters, buffer, &size) >= 0;
#else
    (void)size;
    return H5Dread_chunk(dataset, H5P_DEFAULT, start, &filters, buffer) >= 0;
#endif
}

static bool pass_strip(const passage *self, const kz_dataset *map, int snapshot, int row,
                       kz_error *error) {
    hsize_t corner[] = {(hsize_t)snapshot, (hsize_t)row, 0};
    const hsize_t *start = corner + (3 - map->rank);
    hsize_t stored = 0;
    if (!self->serialiser->reading &&
        (H5Dget_chunk_storage_size(map->id, start, &stored) < 0 || stored > MAX_STRIP_BYTES ||
         !read_chunk(map->id, start, self->buffer, stored)))
        return kz_writer_failed(self->writer, error);
    int size = (int)stored;
    if (!kz_serialiser_int(self->serialiser, &size, 1, MAX_STRIP_BYTES, error) ||
        !kz_serialiser_pass(self->serialiser, self->buffer, (size_t)size, error))
        return false;
    kz_chunk chunk = {self->buffer, (size_t)size, .dataset = (int)(map - self->writer->datasets),
                      .snapshot = snapshot, .first_row = row};
    return !self->serialiser->reading || kz_writer_store(self->writer, &chunk, error);
}

static bool pass_map(const passage *self, const entry *news, const kz_dataset *map,
                     kz_error *error) {
    if (!map) {
        kz_result_map wanted = {.type = (kz_type)news->type, .timed = news->first_axis == KZ_TIME};
        memcpy(wanted.name, news->name, sizeof wanted.name);
        memcpy(wanted.description, news->description, sizeof wanted.description);
        map = kz_writer_extend(self->writer, &wanted, news->end - 1, error);
    }
    const kz_grid *grid = &self->writer->header->grid;
    bool ok = map;
    for (int snapshot = news->first; ok && snapshot < news->end; snapshot++)
        for (int row = 0; ok && row < grid->rows; row += kz_strip_rows(grid, map->type))
            ok = pass_strip(self, map, snapshot, row, error);
    return ok;
}

static bool pass_series(const passage *self, const entry *news, const kz_dataset *source,
                        kz_error *error) {
    kz_result_series series = {.whole = news->whole};
    memcpy(series.name, news->name, sizeof series.name);
    memcpy(series.description, news->description, sizeof series.description);
    int steps = self->writer->header->steps;
    int batch = SERIES_VALUES / (steps + 1) + 1;
    for (int first = news->first; first < news->end; first += batch) {
        int rows = news->end - first < batch ? news->end - first : batch;
        hsize_t start[] = {(hsize_t)first, 0};
        hsize_t count[] = {(hsize_t)rows, (hsize_t)steps + 1};
        hid_t type = series.whole ? H5T_NATIVE_UINT64 : H5T_NATIVE_DOUBLE;
        if (source && !kz_h5_read_block(source->id, type, start, count, self->buffer))
            return kz_writer_failed(self->writer, error);
        if (!kz_serialiser_pass(self->serialiser, self->buffer,
                                count[0] * count[1] * sizeof(double), error) ||
            (!source &&
             !kz_writer_series(self->writer, &series, first, rows, steps, self->buffer, error)))
            return false;
    }
    return true;
}

/* `source` is NULL when reading. */
static bool pass_dataset(const passage *self, const kz_dataset *source, kz_error *error) {
    entry news = {0};
    if (source) {
        news = (entry){.first_axis = source->first_axis,
                       .type = source->type,
                       .whole = source->whole,
                       .first = source->parts_in_journal,
                       .end = source->parts};
        memcpy(news.name, source->name, sizeof news.name);
        memcpy(news.description, source->description, sizeof news.description);
    }
    if (!KZ_SERIALISER_PASS(self->serialiser, news, error))
        return false;
    const int most[KZ_AXIS_COUNT] = {[KZ_TIME] = self->writer->snapshot_count,
                                     [KZ_Y] = 1,
                                     [KZ_REPLICATE] = self->writer->header->replicates};
    if (news.name[KZ_RESULT_NAME_SIZE - 1] || news.description[KZ_RESULT_NAME_SIZE - 1] ||
        (unsigned)news.first_axis >= KZ_AXIS_COUNT || (unsigned)news.type > KZ_FLOAT32 ||
        news.first < 0 || news.first >= news.end || news.end > most[news.first_axis])
        return kz_serialiser_failed(self->serialiser, error);
    return news.first_axis == KZ_REPLICATE ? pass_series(self, &news, source, error)
                                           : pass_map(self, &news, source, error);
}

static bool pass_snapshot_steps(const passage *self, kz_error *error) {
    kz_writer *writer = self->writer;
    int first = writer->snapshots_in_journal;
    bool ok = kz_serialiser_int(self->serialiser, &writer->snapshot_count, first,
                                writer->header->steps + 1, error);
    for (int i = first; ok && i < writer->snapshot_count; i++)
        ok = kz_serialiser_int(self->serialiser, &writer->snapshot_steps[i],
                               i ? writer->snapshot_steps[i - 1] + 1 : 0, writer->header->steps,
                               error);
    writer->snapshots_in_journal = writer->snapshot_count;
    return ok;
}

static bool has_news(const kz_dataset *dataset) {
    return dataset->parts > dataset->parts_in_journal;
}

static bool pass_news(const passage *self, kz_error *error) {
    kz_writer *writer = self->writer;
    int count = 0;
    for (int i = 0; i < writer->dataset_count; i++)
        count += has_news(&writer->datasets[i]);
    bool ok = pass_snapshot_steps(self, error) &&
              kz_serialiser_int(self->serialiser, &count, 0, INT32_MAX, error);
    for (int i = 0; ok && self->serialiser->reading && i < count; i++)
        ok = pass_dataset(self, NULL, error);
    for (int i = 0; ok && i < writer->dataset_count; i++) {
        kz_dataset *each = &writer->datasets[i];
        ok = self->serialiser->reading || !has_news(each) || pass_dataset(self, each, error);
        each->parts_in_journal = each->parts;
    }
    return ok;
}

static bool pass_all(kz_serialiser *journal, kz_writer *writer, kz_error *error) {
    size_t bytes = MAX_STRIP_BYTES + ((size_t)writer->header->steps + 1) * sizeof(double);
    passage self = {journal, writer, kz_allocate(bytes, 1, error)};
    bool ok = self.buffer && pass_news(&self, error);
    while (ok && journal->reading && journal->length < journal->end)
        ok = pass_news(&self, error);
    free(self.buffer);
    return ok;
}

bool kz_journal_append(kz_serialiser *journal, kz_writer *writer, kz_error *error) {
    return kz_writer_drain(writer, error) && pass_all(journal, writer, error);
}

bool kz_journal_replay(kz_serialiser *journal, kz_writer *writer, kz_error *error) {
    return pass_all(journal, writer, error);
}
