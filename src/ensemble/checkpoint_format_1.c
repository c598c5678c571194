/* Every size, offset and order here is that of versions 0.1 and 0.2. None may follow a change to
 * the engine's structs. */
#include "ensemble/checkpoint_format_1.h"

#include "result/journal.h"
#include "world/accounts.h"

#include <stdlib.h>

enum {
    SHA256_DIGITS = 64,
    ROW_ALIGNMENT = 64,
    TILE_ROWS = 32,
    TILE_COLS = 128,
    XORWOW_PLANES = 6,
    RECORD_BYTES = 112,
    STAGE_RECORD_BYTES = 64, /* they follow the record, and begin with the total */
    PIECE_ALIGNMENT = 256,   /* within management's block */
    BUDGET_SLOTS = 32,
    FIXED_ACCOUNTS = 5,
    LABEL_BYTES = 256,
    STRIP_BYTES = 1 << 20,
    MAX_DEFLATED_BYTES = 8 << 20,
    SERIES_VALUES = 1 << 16,
};

typedef struct {
    const char *name;
    kz_number_type type;
    uint64_t offset;
} column;

static const column RECORD[] = {
    {"total", {'u', 8}, 0},
    {"occupied", {'u', 8}, 8},
    {"sum_of_squares/low", {'u', 8}, 16},
    {"sum_of_squares/high", {'u', 8}, 24},
    {"sum_of_rows/low", {'u', 8}, 32},
    {"sum_of_rows/high", {'u', 8}, 40},
    {"sum_of_cols/low", {'u', 8}, 48},
    {"sum_of_cols/high", {'u', 8}, 56},
    {"lost", {'u', 8}, 64},
    {"lost_crowding", {'u', 8}, 72},
    {"hosts_killed", {'u', 8}, 80},
    {"window_mean_max", {'f', 4}, 96},
    {"window_variance_max", {'f', 4}, 100},
    {"alarm/overflow", {'u', 1}, 104},
    {"alarm/too_many_jumps", {'u', 1}, 105},
    {"alarm/abort", {'u', 1}, 106},
    {"alarm/interrupted", {'u', 1}, 107},
};

static const column ACCOUNTS[FIXED_ACCOUNTS] = {
    {"removed", {'u', 8}, 0}, {"detected", {'u', 8}, 8},    {"hosts_removed", {'u', 8}, 16},
    {"cost", {'f', 8}, 24},   {"treated_ha", {'f', 8}, 32},
};

/* Lists values that lie together where the file stands, and passes over them. */
static bool list_next(kz_field_group *state, const char *name, kz_number_type type, uint64_t length,
                      kz_error *error) {
    kz_serialiser *file = state->file;
    kz_field_entry entry = {"", type, length, file->length, .run = length};
    snprintf(entry.name, sizeof entry.name, "%s", name);
    if (length > (file->end - file->length) / type.size)
        return kz_serialiser_failed(file, error);
    state->end = file->length + length * type.size;
    return kz_group_add(state, &entry, error) && kz_serialiser_seek(file, state->end, error);
}

bool kz_format_1_list_header(kz_field_group *state, kz_error *error) {
    uint64_t letters = 0;
    int inputs = 0;
    return list_next(state, "seed", (kz_number_type){'u', 8}, 1, error) &&
           KZ_SERIALISER_PASS(state->file, letters, error) &&
           list_next(state, "scenario", KZ_TEXT_TYPE, letters, error) &&
           kz_serialiser_int(state->file, &inputs, 0, INT32_MAX, error) &&
           list_next(state, "input_checksums", KZ_TEXT_TYPE, (uint64_t)inputs * SHA256_DIGITS,
                     error) &&
           list_next(state, "replicate", KZ_INT_TYPE, 1, error) &&
           list_next(state, "step", KZ_INT_TYPE, 1, error);
}

typedef struct {
    kz_field_group *state;
    const kz_scenario *scenario;
    const kz_world *world;
    kz_error *error;
    int step;
    uint64_t rows, cols, pitch;
    uint64_t at, left;     /* the part of the current block that is not yet listed */
    uint64_t widest_count; /* in bytes, over the stages */
} migration;

static bool damaged(const migration *self) {
    return kz_serialiser_failed(self->state->file, self->error);
}

static uint64_t cells_of(const migration *self) {
    return self->rows * self->pitch;
}

static uint64_t how_many(uint64_t bytes, uint64_t each) {
    return each ? bytes / each : 0;
}

/* A block is its size and then its bytes. */
static bool next_block(migration *self) {
    kz_serialiser *file = self->state->file;
    if (self->left)
        return damaged(self);
    if (!kz_serialiser_seek(file, self->at, self->error) ||
        !KZ_SERIALISER_PASS(file, self->left, self->error))
        return false;
    self->at = file->length;
    return self->left <= file->end - self->at || damaged(self);
}

static bool consume(migration *self, uint64_t bytes) {
    if (bytes > self->left)
        return damaged(self);
    self->at += bytes;
    self->left -= bytes;
    return true;
}

static bool consume_piece(migration *self, uint64_t bytes) {
    return consume(self, (bytes + PIECE_ALIGNMENT - 1) / PIECE_ALIGNMENT * PIECE_ALIGNMENT);
}

/* These list what begins at `at`, and consume nothing. */

static bool list_rows(const migration *self, column what, uint64_t rows, uint64_t cols,
                      uint64_t pitch) {
    kz_field_entry entry = {"", what.type, rows * cols, self->at + what.offset, cols, pitch, false};
    snprintf(entry.name, sizeof entry.name, "%s", what.name);
    return !entry.length || kz_group_add(self->state, &entry, self->error);
}

static bool list_maps(const migration *self, const char *name, char kind, uint64_t size,
                      uint64_t planes) {
    return list_rows(self, (column){name, {kind, (uint8_t)size}, 0}, planes * self->rows,
                     self->cols, self->pitch * size);
}

static bool list_steps(const migration *self, column what, uint64_t row_bytes) {
    char name[KZ_FIELD_NAME_SIZE];
    snprintf(name, sizeof name, "steps/%s", what.name);
    what.name = name;
    return list_rows(self, what, (uint64_t)self->step + 1, 1, row_bytes);
}

/* The rest of the block is that many maps, which says how wide their numbers are. */
static bool rest_is_maps(migration *self, const char *name, char kind, uint64_t planes) {
    if (!self->left)
        return true;
    uint64_t cells = planes * cells_of(self);
    uint64_t size = how_many(self->left, cells);
    return ((size >= 1 && size <= 8) || damaged(self)) &&
           list_maps(self, name, kind, size, planes) && consume(self, cells * size);
}

static bool block_of_maps(migration *self, const char *name, char kind, uint64_t planes) {
    return next_block(self) && rest_is_maps(self, name, kind, planes);
}

/* A block of 32-bit maps, however many. */
static bool block_of_words(migration *self, const char *name, uint64_t *planes) {
    if (!next_block(self))
        return false;
    *planes = how_many(self->left, 4 * cells_of(self));
    return rest_is_maps(self, name, 'u', *planes);
}

static bool list_records(migration *self) {
    const kz_population *population = &self->scenario->population;
    uint64_t stages = population->stages[0].name ? (uint64_t)population->stage_count : 0;
    uint64_t row_bytes = RECORD_BYTES + stages * STAGE_RECORD_BYTES;
    bool ok = next_block(self);
    for (size_t i = 0; ok && i < sizeof RECORD / sizeof *RECORD; i++)
        ok = list_steps(self, RECORD[i], row_bytes);
    for (uint64_t stage = 0; ok && stage < stages; stage++) {
        char name[LABEL_BYTES];
        snprintf(name, sizeof name, "total_%s", population->stages[stage].name);
        ok = list_steps(self, (column){name, {'u', 8}, RECORD_BYTES + stage * STAGE_RECORD_BYTES},
                        row_bytes);
    }
    return ok && consume(self, ((uint64_t)self->scenario->steps + 1) * row_bytes);
}

/* The fixed accounts, the impacts, and for each zone its outside and then each of its codes. */
static bool list_accounts(migration *self) {
    const kz_management *plan = self->scenario->management;
    const kz_zone_codes *zones = self->world->zones;
    uint64_t row_bytes = 8 * (FIXED_ACCOUNTS + (uint64_t)plan->impact_count);
    for (int i = 0; i < plan->zone_count; i++)
        row_bytes += 8 * (1 + (uint64_t)zones[i].count);
    bool ok = true;
    for (int i = 0; ok && i < FIXED_ACCOUNTS; i++)
        ok = list_steps(self, ACCOUNTS[i], row_bytes);
    char name[LABEL_BYTES];
    column next = {name, {'f', 8}, (uint64_t)8 * FIXED_ACCOUNTS};
    for (int i = 0; ok && i < plan->impact_count; i++, next.offset += 8) {
        snprintf(name, sizeof name, "impact_%s", plan->impacts[i].name);
        ok = list_steps(self, next, row_bytes);
    }
    next.type.kind = 'u';
    for (int i = 0; i < plan->zone_count; i++)
        for (int bin = 0; ok && bin <= zones[i].count; bin++, next.offset += 8) {
            if (bin && plan->zones[i].by_code)
                snprintf(name, sizeof name, "occupied_%s_%.0f", plan->zones[i].name,
                         zones[i].codes[bin - 1]);
            else
                snprintf(name, sizeof name, "%s_%s", bin ? "occupied" : "escaped",
                         plan->zones[i].name);
            ok = list_steps(self, next, row_bytes);
        }
    return ok && consume_piece(self, ((uint64_t)self->scenario->steps + 1) * row_bytes);
}

static bool list_management(migration *self) {
    const kz_management *plan = self->scenario->management;
    uint64_t tiles =
        (self->rows + TILE_ROWS - 1) / TILE_ROWS * ((self->pitch + TILE_COLS - 1) / TILE_COLS);
    tiles = plan->response_count ? tiles : 0;
    bool ok = next_block(self) && list_accounts(self) &&
              list_rows(self, (column){"management/spent", {'f', 8}, 0}, 1, BUDGET_SLOTS, 0) &&
              consume_piece(self, (uint64_t)8 * BUDGET_SLOTS) &&
              list_rows(self, (column){"management/detection_tiles", {'u', 1}, 0}, 1, tiles, 0) &&
              consume_piece(self, tiles);
    for (int i = 0; ok && i < plan->response_count; i++) {
        char name[64];
        snprintf(name, sizeof name, "management/backlog/%d", i);
        ok = list_maps(self, name, 'u', self->widest_count, 1) &&
             consume_piece(self, cells_of(self) * self->widest_count);
    }
    return ok && (!plan->protects || (list_maps(self, "management/protected_until", 'u', 4, 1) &&
                                      consume_piece(self, cells_of(self) * 4)));
}

static bool list_run(migration *self) {
    const kz_scenario *scenario = self->scenario;
    const kz_management *plan = scenario->management;
    bool hosts_die = plan && plan->removes_hosts;
    for (int stage = 0; stage < scenario->population.stage_count; stage++) {
        char name[64];
        snprintf(name, sizeof name, "counts/%d", stage);
        if (!next_block(self))
            return false;
        uint64_t size = how_many(self->left, cells_of(self));
        self->widest_count = size > self->widest_count ? size : self->widest_count;
        if (!rest_is_maps(self, name, 'u', 1))
            return false;
        hosts_die |= scenario->population.stages[stage].kills_host;
    }
    bool found = plan && plan->survey_count && scenario->output.maps;
    return (!scenario->output.maps || block_of_maps(self, "arrival", 'i', 1)) &&
           (!hosts_die || block_of_maps(self, "hosts_killed", 'u', 1)) &&
           (!scenario->xorwow || block_of_maps(self, "xorwow", 'u', XORWOW_PLANES)) &&
           list_records(self) && (!found || block_of_maps(self, "management/found", 'u', 1)) &&
           (!plan || list_management(self));
}

/* What the replicate under way has seen, and its snapshots so far. */
static bool list_replicate(migration *self) {
    const kz_scenario *scenario = self->scenario;
    uint64_t observations = (uint64_t)scenario->observation_count;
    int every = scenario->output.every ? scenario->output.every : scenario->steps;
    return next_block(self) && list_maps(self, "replicate/seen", 'u', 1, observations) &&
           consume(self, observations * cells_of(self)) &&
           rest_is_maps(self, "replicate/snapshots", 'u', (uint64_t)(self->step / every) + 1);
}

static bool list_ensemble(migration *self) {
    uint64_t snapshots = 0;
    uint64_t unused = 0;
    return block_of_words(self, "ensemble/occupied", &snapshots) &&
           block_of_maps(self, "ensemble/abundance", 'u', snapshots) &&
           block_of_maps(self, "ensemble/squares/low", 'u', snapshots) &&
           block_of_maps(self, "ensemble/squares/high", 'u', snapshots) &&
           block_of_words(self, "ensemble/arrival_tally", &unused) &&
           block_of_maps(self, "ensemble/arrival_steps", 'u', 1) &&
           block_of_words(self, "ensemble/seen", &unused);
}

bool kz_format_1_list_state(kz_field_group *state, const kz_scenario *scenario,
                            const kz_world *world, int replicate, int step, kz_error *error) {
    uint64_t cols = (uint64_t)world->grid.cols;
    migration self = {state,
                      scenario,
                      world,
                      error,
                      step,
                      (uint64_t)world->grid.rows,
                      cols,
                      (cols + ROW_ALIGNMENT - 1) / ROW_ALIGNMENT * ROW_ALIGNMENT,
                      .at = state->end};
    bool has_ensemble =
        (scenario->replicates > 1 && scenario->output.maps) || scenario->observation_count;
    return (step < 0 || (list_run(&self) && (!has_ensemble || list_replicate(&self)))) &&
           (!has_ensemble || !replicate || list_ensemble(&self)) &&
           (self.at == state->file->end || damaged(&self));
}

/* The snapshots or replicates from `first` to before `end` of one dataset. */
typedef struct {
    char name[LABEL_BYTES], description[LABEL_BYTES];
    int32_t first_axis, type, whole, first, end;
} journal_entry;

enum { TIME_AXIS = 0, ROW_AXIS = 1, REPLICATE_AXIS = 3 };

_Static_assert((int)KZ_RESULT_NAME_SIZE >= (int)LABEL_BYTES, "a result holds the old names");

typedef struct {
    kz_serialiser *journal;
    kz_writer *writer;
    const kz_result_header *header;
    void *buffer;
    int snapshots;
} replay;

static bool replay_map(const replay *self, const journal_entry *entry, kz_error *error) {
    static const kz_type types[] = {KZ_UINT8, KZ_UINT16, KZ_UINT32, KZ_INT16, KZ_INT32, KZ_FLOAT32};
    if ((uint32_t)entry->type >= sizeof types / sizeof *types)
        return kz_serialiser_failed(self->journal, error);
    kz_result_map map = {.type = types[entry->type], .timed = entry->first_axis == TIME_AXIS};
    memcpy(map.name, entry->name, LABEL_BYTES);
    memcpy(map.description, entry->description, LABEL_BYTES);
    const kz_grid *grid = &self->header->grid;
    int rows = (int)(STRIP_BYTES / ((size_t)grid->cols * kz_type_size(map.type)));
    rows = rows < 1 ? 1 : rows > grid->rows ? grid->rows : rows;
    for (int snapshot = entry->first; snapshot < entry->end; snapshot++)
        for (int row = 0; row < grid->rows; row += rows) {
            int bytes = 0;
            if (!kz_serialiser_int(self->journal, &bytes, 1, MAX_DEFLATED_BYTES, error) ||
                !kz_serialiser_pass(self->journal, self->buffer, (size_t)bytes, error) ||
                !kz_journal_restore_strip(
                    self->journal, self->writer, &map,
                    &(kz_journal_strip){snapshot, row, rows, self->buffer, (size_t)bytes}, error))
                return false;
        }
    return true;
}

static bool replay_series(const replay *self, const journal_entry *entry, kz_error *error) {
    kz_result_series series = {.whole = entry->whole};
    memcpy(series.name, entry->name, LABEL_BYTES);
    memcpy(series.description, entry->description, LABEL_BYTES);
    int length = self->header->steps + 1;
    int batch = SERIES_VALUES / length + 1;
    for (int first = entry->first; first < entry->end; first += batch) {
        int count = entry->end - first < batch ? entry->end - first : batch;
        if (!kz_serialiser_pass(self->journal, self->buffer, (size_t)count * length * 8, error) ||
            !kz_journal_restore_series(self->journal, self->writer, &series, first, count,
                                       self->buffer, error))
            return false;
    }
    return true;
}

static bool replay_dataset(const replay *self, kz_error *error) {
    journal_entry entry;
    if (!KZ_SERIALISER_PASS(self->journal, entry, error))
        return false;
    if (entry.name[LABEL_BYTES - 1] || entry.description[LABEL_BYTES - 1] || entry.first < 0 ||
        entry.first >= entry.end)
        return kz_serialiser_failed(self->journal, error);
    if (entry.first_axis == TIME_AXIS || entry.first_axis == ROW_AXIS)
        return replay_map(self, &entry, error);
    return entry.first_axis == REPLICATE_AXIS ? replay_series(self, &entry, error)
                                              : kz_serialiser_failed(self->journal, error);
}

/* What one save appended: the number of snapshots by then, the steps of the new ones, and the
 * datasets that grew. */
static bool replay_save(replay *self, kz_error *error) {
    int count = 0;
    bool ok = kz_serialiser_int(self->journal, &count, self->snapshots, INT32_MAX, error);
    for (int step = 0; ok && self->snapshots < count; self->snapshots++)
        ok = KZ_SERIALISER_PASS(self->journal, step, error) &&
             kz_journal_restore_snapshot(self->journal, self->writer, step, error);
    ok = ok && kz_serialiser_int(self->journal, &count, 0, INT32_MAX, error);
    for (int i = 0; ok && i < count; i++)
        ok = replay_dataset(self, error);
    return ok;
}

bool kz_format_1_replay_journal(kz_serialiser *journal, uint64_t bytes, kz_writer *writer,
                                const kz_result_header *header, kz_error *error) {
    if (!bytes)
        return true;
    replay self = {journal, writer, header,
                   .buffer =
                       kz_allocate(MAX_DEFLATED_BYTES + ((size_t)header->steps + 1) * 8, 1, error)};
    bool ok = self.buffer;
    while (ok && journal->length < bytes)
        ok = replay_save(&self, error);
    free(self.buffer);
    return ok && (journal->length == bytes || kz_serialiser_failed(journal, error));
}
