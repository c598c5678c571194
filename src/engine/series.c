#include "engine/series.h"

typedef enum { STATISTIC, EVENT_COUNT, WINDOW_STATISTIC } series_kind;

typedef struct {
    const char *name, *description;
    series_kind kind;
    bool whole;
    size_t offset; /* in kz_series */
} series_entry;

#define STATISTIC(member, whole, description)                                                      \
    { #member, description, STATISTIC, whole, offsetof(kz_series, member) }
#define EVENTS(member, description)                                                                \
    { #member, description, EVENT_COUNT, true, offsetof(kz_series, events.member) }
#define WINDOW(member, description)                                                                \
    { #member, description, WINDOW_STATISTIC, false, offsetof(kz_series, member) }

/* Results, sweeps and checkpoints follow from this table. A count of events is a member of
 * kz_event_counts; any other series is a member of kz_series, which kz_series_of fills. */
static const series_entry SERIES[] = {
    STATISTIC(total, true, "individuals"),
    STATISTIC(occupied, true, "occupied cells"),
    STATISTIC(mean, false, "mean abundance of a cell"),
    STATISTIC(variance, false, "variance of abundance over cells"),
    STATISTIC(centroid_x, false, "x of the centroid, weighted by abundance"),
    STATISTIC(centroid_y, false, "y of the centroid, weighted by abundance"),
    EVENTS(lost, "movers lost in the step"),
    EVENTS(lost_crowding, "movers that found no room in the step"),
    EVENTS(hosts_killed, "hosts killed in the step"),
    WINDOW(window_mean_max, "largest window mean"),
    WINDOW(window_variance_max, "largest window variance"),
};
enum { SERIES_COUNT = sizeof SERIES / sizeof *SERIES };

typedef struct {
    const char *name;
    kz_number_type type;
    size_t offset;
} record_member;

/* What a checkpoint keeps of a record, beside its counts of events and its subtotals. */
static const record_member RECORD[] = {
    {"total", {'u', 8}, offsetof(kz_step_record, sums.total)},
    {"occupied", {'u', 8}, offsetof(kz_step_record, sums.occupied)},
    {"sum_of_squares/low", {'u', 8}, offsetof(kz_step_record, sums.squares.low)},
    {"sum_of_squares/high", {'u', 8}, offsetof(kz_step_record, sums.squares.high)},
    {"sum_of_rows/low", {'u', 8}, offsetof(kz_step_record, sums.rows.low)},
    {"sum_of_rows/high", {'u', 8}, offsetof(kz_step_record, sums.rows.high)},
    {"sum_of_cols/low", {'u', 8}, offsetof(kz_step_record, sums.cols.low)},
    {"sum_of_cols/high", {'u', 8}, offsetof(kz_step_record, sums.cols.high)},
    {"window_mean_max", {'f', 4}, offsetof(kz_step_record, window_maxima[0])},
    {"window_variance_max", {'f', 4}, offsetof(kz_step_record, window_maxima[1])},
    {"alarm/overflow", {'u', 1}, offsetof(kz_step_record, alarms.overflow)},
    {"alarm/too_many_jumps", {'u', 1}, offsetof(kz_step_record, alarms.too_many_jumps)},
    {"alarm/abort", {'u', 1}, offsetof(kz_step_record, alarms.abort_flag)},
    {"alarm/interrupted", {'u', 1}, offsetof(kz_step_record, alarms.interrupted)},
};

int kz_listed_stages(const kz_scenario *scenario) {
    return scenario->population.stages[0].name ? scenario->population.stage_count : 0;
}

int kz_subtotal_count(const kz_scenario *scenario) {
    return kz_listed_stages(scenario) + scenario->other_count;
}

bool kz_is_eradicated(const kz_series *series, const kz_scenario *scenario) {
    uint64_t anyone = series->total;
    for (int stage = 0; stage < kz_listed_stages(scenario); stage++)
        anyone |= series->subtotals[stage];
    return !anyone;
}

kz_subtotal kz_subtotal_at(const kz_scenario *scenario, int index) {
    int other = index - kz_listed_stages(scenario);
    if (other < 0)
        return (kz_subtotal){scenario->population.stages[index].name, "individuals: "};
    const kz_population *population = &scenario->others[other];
    return (kz_subtotal){population->name,
                         population->is_host_kind ? KZ_ON_HOST_KIND : KZ_OF_OTHER_SPECIES};
}

size_t kz_record_bytes(const kz_scenario *scenario) {
    return sizeof(kz_step_record) + (size_t)kz_subtotal_count(scenario) * sizeof(kz_sums);
}

static kz_uint128 whole(kz_long_sum sum) {
    return sum.low + ((kz_uint128)sum.high << 32);
}

/* With total = cells x base + rest, the squares about `base` are exact and small, so nothing
 * overflows and next to nothing cancels. */
static double variance_of(const kz_sums *sums, uint64_t cells) {
    uint64_t base = (sums->total + cells / 2) / cells;
    double rest = (double)(int64_t)(sums->total - base * cells) / (double)cells;
    kz_uint128 about_base =
        whole(sums->squares) + (kz_uint128)base * base * cells - (kz_uint128)sums->total * base * 2;
    return fmax((double)about_base / (double)cells - rest * rest, 0);
}

kz_series kz_series_of(const kz_step_record *record, const kz_scenario *scenario,
                       const kz_world *world) {
    const kz_sums *sums = &record->sums;
    const kz_grid *grid = &world->grid;
    uint64_t cells = world->inside_count;
    double total = (double)sums->total;
    bool windows = scenario->analysis.window > 0;
    kz_series series = {
        .total = sums->total,
        .occupied = sums->occupied,
        .mean = total / (double)cells,
        .variance = variance_of(sums, cells),
        .centroid_x = NAN,
        .centroid_y = NAN,
        .window_mean_max = windows ? record->window_maxima[0] : NAN,
        .window_variance_max = windows ? record->window_maxima[1] : NAN,
        .events = record->events,
    };
    if (sums->total > 0) {
        series.centroid_x =
            kz_grid_x(grid, 0) + (double)whole(sums->cols) / total * grid->cell_width;
        series.centroid_y =
            kz_grid_y(grid, 0) - (double)whole(sums->rows) / total * grid->cell_height;
    }
    for (int index = 0; index < kz_subtotal_count(scenario); index++)
        series.subtotals[index] = record->subtotals[index].total;
    return series;
}

static kz_series_field subtotal_field(const kz_scenario *scenario, int index) {
    kz_subtotal subtotal = kz_subtotal_at(scenario, index);
    kz_series_field field = {.series.whole = true,
                             .offset =
                                 offsetof(kz_series, subtotals) + (size_t)index * sizeof(uint64_t)};
    snprintf(field.series.name, KZ_RESULT_NAME_SIZE, "total_%s", subtotal.name);
    snprintf(field.series.description, KZ_RESULT_NAME_SIZE, "%s%s", subtotal.kind, subtotal.name);
    return field;
}

/* The table's series come first, then the subtotals, then management's series, which
 * world/accounts.h lists. False if results leave that one out. */
static bool describe(kz_series_field *field, int place, const kz_scenario *scenario,
                     const kz_world *world) {
    int index = place - SERIES_COUNT;
    int account = index - kz_subtotal_count(scenario);
    if (account >= 0) {
        *field = (kz_series_field){.per_step = account < KZ_ACCOUNT_IMPACTS +
                                                             scenario->management->impact_count ||
                                               kz_is_of_freedom(scenario, world, account),
                                   .in_accounts = true,
                                   .offset = (size_t)account * sizeof(kz_account)};
        return kz_describe_account(scenario, world, account, &field->series);
    }
    if (index >= 0) {
        *field = subtotal_field(scenario, index);
        return true;
    }
    const series_entry *entry = &SERIES[place];
    *field = (kz_series_field){.series.whole = entry->whole,
                               .per_step = entry->kind == EVENT_COUNT,
                               .offset = entry->offset};
    snprintf(field->series.name, KZ_RESULT_NAME_SIZE, "%s", entry->name);
    snprintf(field->series.description, KZ_RESULT_NAME_SIZE, "%s", entry->description);
    return entry->kind != WINDOW_STATISTIC || scenario->analysis.window > 0;
}

bool kz_next_series(kz_series_field *field, int *place, const kz_scenario *scenario,
                    const kz_world *world) {
    int end = SERIES_COUNT + kz_subtotal_count(scenario) + kz_account_count(scenario, world);
    while (*place < end)
        if (describe(field, (*place)++, scenario, world))
            return true;
    return false;
}

kz_account kz_series_value(const kz_series_field *field, const kz_series *series,
                           const kz_account *accounts) {
    const char *row = field->in_accounts ? (const char *)accounts : (const char *)series;
    kz_account value;
    memcpy(&value, row + field->offset, sizeof value);
    return value;
}

/* Memory with a row for each step. */
typedef struct {
    kz_field_visitor visitor;
    char *memory;
    size_t rows, pitch;
} step_table;

static bool visit_column(const step_table *table, record_member member, bool optional) {
    kz_stored_field field = {
        "", member.type, table->memory + member.offset, table->rows, 1, table->pitch, optional};
    snprintf(field.name, sizeof field.name, "steps/%s", member.name);
    return table->visitor.visit(table->visitor.self, &field);
}

bool kz_visit_records(kz_field_visitor visitor, const kz_scenario *scenario, void *records,
                      int step) {
    const step_table table = {visitor, records, (size_t)step + 1, kz_record_bytes(scenario)};
    const kz_number_type count = {'u', 8};
    bool ok = true;
    for (size_t i = 0; ok && i < sizeof RECORD / sizeof *RECORD; i++)
        ok = visit_column(&table, RECORD[i], false);
    /* A version that did not have a process had none of its events, so their count may be missing.
     */
    for (int i = 0; ok && i < SERIES_COUNT; i++) {
        if (SERIES[i].kind != EVENT_COUNT)
            continue;
        size_t offset =
            offsetof(kz_step_record, events) + SERIES[i].offset - offsetof(kz_series, events);
        ok = visit_column(&table, (record_member){SERIES[i].name, count, offset}, true);
    }
    for (int index = 0; ok && index < kz_subtotal_count(scenario); index++) {
        kz_series_field total = subtotal_field(scenario, index);
        size_t offset = offsetof(kz_step_record, subtotals) + (size_t)index * sizeof(kz_sums) +
                        offsetof(kz_sums, total);
        ok = visit_column(&table, (record_member){total.series.name, count, offset}, false);
    }
    return ok;
}

bool kz_visit_accounts(kz_field_visitor visitor, const kz_scenario *scenario, const kz_world *world,
                       void *accounts, int step) {
    size_t count = (size_t)kz_account_count(scenario, world);
    const step_table table = {visitor, accounts, (size_t)step + 1, count * sizeof(kz_account)};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        kz_result_series series;
        kz_describe_account(scenario, world, (int)i, &series);
        kz_number_type type = {series.whole ? 'u' : 'f', sizeof(kz_account)};
        ok = visit_column(&table, (record_member){series.name, type, i * sizeof(kz_account)},
                          kz_is_of_freedom(scenario, world, (int)i));
    }
    return ok;
}
