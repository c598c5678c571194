/* Sets a map of a run's state from the caller's numbers. */
#include "base/text.h"
#include "engine/ecology/delays.h"
#include "engine/passes.h"
#include "engine/run.h"
#include "engine/step.h"

#include <stdlib.h>

enum { STRIP_CELLS = 1 << 18, HOSTS = -1 };

/* What the run holds in a cell now. */
typedef struct {
    uint32_t present; /* in the map that is written: a stage's count, or hosts killed */
    uint32_t capacity, hosts;
    uint64_t on_hosts, analysed; /* of the other stages */
} cell_state;

typedef struct {
    kz_run *run;
    int stage; /* or HOSTS */
    const char *name;
    cell_state *strip;
    uint32_t *buffer; /* for a strip of one plane */
    uint32_t *counts; /* the whole new map */
} writing;

static kz_plane download_strip(const writing *self, kz_plane plane, int first_row, int rows) {
    kz_download_rows(self->run->backend, &self->run->state.shape, plane, first_row, rows,
                     self->buffer);
    return (kz_plane){self->buffer, plane.type};
}

static bool read_strip(const writing *self, int first_row, int rows, kz_error *error) {
    const kz_run *run = self->run;
    const kz_population *population = run->population;
    size_t count = (size_t)rows * (size_t)run->state.shape.cols;
    const kz_habitat *habitat = &run->pass.population.habitat;
    kz_habitat whole = {.capacity = habitat->capacity};
    if (habitat->capacity_map.cells)
        whole.capacity_map = download_strip(self, habitat->capacity_map, first_row, rows);
    for (size_t i = 0; i < count; i++) {
        uint32_t capacity = kz_hosts_at(&whole, i);
        self->strip[i] = (cell_state){.capacity = capacity, .hosts = capacity};
    }
    if (habitat->hosts_killed.cells) {
        kz_plane killed = download_strip(self, habitat->hosts_killed, first_row, rows);
        for (size_t i = 0; i < count; i++) {
            self->strip[i].present = kz_count_at(killed, i);
            self->strip[i].hosts -= kz_least(self->strip[i].hosts, self->strip[i].present);
        }
    }
    for (int stage = 0; stage < population->stage_count; stage++) {
        kz_plane counts = download_strip(self, kz_state_plane(&run->state, KZ_STATE_COUNTS + stage),
                                         first_row, rows);
        bool on_hosts = kz_needs_room(&run->pass.population, stage);
        for (size_t i = 0; i < count; i++) {
            uint32_t living = kz_count_at(counts, i);
            if (stage == self->stage) {
                self->strip[i].present = living;
                continue;
            }
            self->strip[i].on_hosts += on_hosts ? living : 0;
            self->strip[i].analysed += population->stages[stage].analysed ? living : 0;
        }
    }
    return kz_backend_is_sound(run->backend, error);
}

/* Each of these gives the count to store, or says what is wrong with the value. A value that the
 * cell holds already is always allowed. */

static bool convert_count(const writing *self, cell_state now, double value, uint32_t *count,
                          kz_error *error) {
    const kz_population_state *population = &self->run->pass.population;
    double others = population->stages[self->stage].analysed ? (double)now.analysed : 0;
    if (kz_needs_room(population, self->stage) && value > now.present &&
        value + (double)now.on_hosts > now.hosts)
        return now.on_hosts
                   ? kz_refuse(error,
                               "the cell has %u hosts and other stages hold %.0f of them; lower "
                               "it, or lower those first",
                               now.hosts, (double)now.on_hosts)
                   : kz_refuse(error, "the cell has room for %u; lower it, or raise the capacity",
                               now.hosts);
    if (value + others > UINT32_MAX - 1)
        return kz_refuse(error, "a cell can count %u in all; lower it", UINT32_MAX - 1);
    *count = (uint32_t)value;
    return true;
}

static bool convert_hosts(cell_state now, double value, uint32_t *killed, kz_error *error) {
    if (value > now.capacity)
        return kz_refuse(error, "the cell's capacity is %u; lower it, or raise the capacity",
                         now.capacity);
    if (value < now.hosts && value < (double)now.on_hosts)
        return kz_refuse(error, "%.0f individuals hold a host there; lower their number first",
                         (double)now.on_hosts);
    *killed = value == now.hosts ? now.present : now.capacity - (uint32_t)value;
    return true;
}

static bool convert_cell(const writing *self, cell_state now, size_t cell, double value,
                         kz_error *error) {
    const kz_world *world = self->run->world;
    uint32_t *count = self->counts + cell;
    if (world->inside && !world->inside[cell]) {
        *count = self->stage == HOSTS ? 0 : UINT32_MAX;
        return true;
    }
    kz_error reason;
    if (!(value >= 0) || value != floor(value))
        kz_error_set(&reason, KZ_BAD_INPUT,
                     "every cell inside the study area needs a whole number, 0 or more");
    else if (self->stage == HOSTS ? convert_hosts(now, value, count, &reason)
                                  : convert_count(self, now, value, count, &reason))
        return true;
    size_t cols = (size_t)world->grid.cols;
    return kz_refuse(error, "the new map of %s is %.15g at row %zu, column %zu, but %s", self->name,
                     value, cell / cols, cell % cols, reason.message);
}

static bool convert_map(writing *self, const double *cells, kz_error *error) {
    const kz_shape *shape = &self->run->state.shape;
    size_t cols = (size_t)shape->cols;
    int strip = (int)fmin(STRIP_CELLS / (double)cols + 1, shape->rows);
    bool ok = (self->strip = kz_allocate(strip * cols, sizeof *self->strip, error)) &&
              (self->buffer = kz_allocate(strip * cols, sizeof *self->buffer, error));
    for (int row = 0; ok && row < shape->rows; row += strip) {
        int rows = shape->rows - row < strip ? shape->rows - row : strip;
        ok = read_strip(self, row, rows, error);
        for (size_t i = 0, first = row * cols; ok && i < rows * cols; i++)
            ok = convert_cell(self, self->strip[i], first + i, cells[first + i], error);
    }
    free(self->strip);
    free(self->buffer);
    return ok;
}

static void fill_counts(const void *source, int first_row, int rows, void *cells) {
    const writing *self = source;
    size_t cols = (size_t)self->run->state.shape.cols;
    memcpy(cells, self->counts + first_row * cols, rows * cols * sizeof *self->counts);
}

static bool refuse_sum(const kz_run *run, kz_error *error) {
    const kz_population *population = run->population;
    char names[400] = "";
    if (population->name || (population->host_kinds && population->stage_count > 1))
        return kz_refuse(error, "that map is a sum over stages that have no maps of their own, so "
                                "it cannot be set");
    KZ_EACH_PART (part, (kz_run *)run)
        for (int stage = 0; stage < population->stage_count; stage++)
            kz_append(names, sizeof names, "%sabundance_%s", *names ? ", " : "",
                      part != run ? part->population->name : population->stages[stage].name);
    return kz_refuse(error, "abundance is the sum of %s; set their maps instead: %s",
                     population->host_kinds ? "kinds of host" : "stages", names);
}

static bool choose_target(writing *self, kz_map map, kz_error *error) {
    int subtotal = (int)map - KZ_MAP_SUBTOTAL;
    if (map != KZ_MAP_ABUNDANCE && map != KZ_MAP_HOSTS &&
        (subtotal < 0 || subtotal >= kz_subtotal_count(self->run->scenario)))
        return kz_refuse(error, "only abundance, a stage of the scenario or hosts can be set; the "
                                "other maps follow from those");
    const kz_run *run = self->run = kz_run_with_map(self->run, map);
    if (map == KZ_MAP_HOSTS) {
        self->stage = HOSTS;
        self->name = "hosts";
        return kz_state_memory(&run->state, KZ_STATE_HOSTS_KILLED) ||
               kz_refuse(error, run->population->host_kinds
                                    ? "hosts is the sum of the kinds of host, so it cannot be set"
                                    : "hosts can be set only where a stage has kills_host or a "
                                      "treatment has remove_hosts; here they are the capacity, so "
                                      "change that");
    }
    bool is_stage = subtotal >= 0 && run == run->top;
    self->stage = is_stage ? subtotal : 0;
    self->name = subtotal < 0 ? "abundance" : kz_subtotal_at(run->scenario, subtotal).name;
    return (!run->population->host_kinds && (is_stage || run->population->stage_count == 1)) ||
           refuse_sum(run, error);
}

bool kz_run_write(kz_run *run, kz_map map, const double *cells, kz_error *error) {
    writing self = {.run = run};
    kz_series unused;
    if (run->interruption)
        return kz_fail(error, "a run that was interrupted must be restarted before a map is set");
    /* Reading the series reports a step that has failed. */
    if (!choose_target(&self, map, error) || !kz_run_series(run, run->step, 1, &unused, error))
        return false;
    bool hosts = self.stage == HOSTS;
    kz_plane plane = kz_state_plane(&self.run->state,
                                    hosts ? KZ_STATE_HOSTS_KILLED : KZ_STATE_COUNTS + self.stage);
    /* A cell that is given more has newcomers, and one that is given fewer loses some at random. */
    kz_before_losses(self.run);
    self.counts = kz_allocate(kz_grid_cells(&run->world->grid), sizeof *self.counts, error);
    bool ok = self.counts && convert_map(&self, cells, error) &&
              kz_upload_map(run->backend, &run->state.shape, plane, hosts ? 0 : UINT32_MAX,
                            fill_counts, &self, error);
    free(self.counts);
    run->windows = (kz_window_maps){0};
    run->last_read.plane.cells = NULL;
    return ok && (hosts || kz_measure_again(run, error)) &&
           kz_backend_is_sound(run->backend, error);
}
