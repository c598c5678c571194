#include "api/backend_choice.h"
#include "api/commands/bench_cases.h"
#include "base/clock.h"
#include "study/timing.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    const kz_call *call;
    kz_backend *backend;
    double opening_seconds, bandwidth;
    double abundance_seconds, abundance_cells; /* 0 until that case has run */
    json_t *rows;
    int name_width;
} bench_table;

/* No case has a dot or a slash in its name. */
static bool is_file(const char *name) {
    return strpbrk(name, "./");
}

static bool is_case(const char *name, kz_error *error) {
    kz_error unknown;
    kz_error_set(&unknown, KZ_BAD_INPUT,
                 "\"%.64s\" is not a case; give a scenario's file, or one of", name);
    for (const kz_bench_case *bench = kz_bench_cases; bench->name; bench++) {
        if (strcmp(bench->name, name) == 0)
            return true;
        size_t used = strlen(unknown.message);
        if (!bench[1].name || strcmp(bench->name, bench[1].name) != 0)
            snprintf(unknown.message + used, sizeof unknown.message - used, " %s", bench->name);
    }
    *error = unknown;
    return false;
}

static bool is_wanted(const kz_call *call, const kz_bench_case *bench) {
    for (int i = 0; i < call->operand_count; i++)
        if (strcmp(call->operands[i], bench->name) == 0)
            return true;
    return !call->operand_count && !bench->slow;
}

static void print_heading(const bench_table *self) {
    FILE *out = self->call->out;
    fprintf(out, "%s on %s, which copies %.1f GB/s\n\n", self->backend->name,
            self->backend->hardware, self->bandwidth / 1e9);
    fprintf(out, "%-*s %13s %11s %11s %13s %11s %11s %8s %12s\n", self->name_width, "case", "grid",
            "ms a step", "ms in all", "M updates/s", "bytes/cell", "host peak", "of copy",
            "x abundance");
}

static void print_cell(FILE *out, double value, int width, int decimals, const char *unit) {
    if (isnan(value))
        fprintf(out, " %*s", width + (int)strlen(unit), "-");
    else
        fprintf(out, " %*.*f%s", width, decimals, value, unit);
}

static void report(const bench_table *self, const kz_bench_case *bench,
                   const kz_bench_figures *figures) {
    double cells = (double)figures->rows * figures->cols;
    double updates = cells / figures->step_seconds;
    double bytes = (double)figures->backend_bytes / cells;
    double host_bytes = figures->peak_host_bytes / cells;
    double share = bench->floor_bytes ? bench->floor_bytes * updates / self->bandwidth : NAN;
    double ratio =
        cells == self->abundance_cells ? figures->step_seconds / self->abundance_seconds : NAN;
    char name[PATH_MAX];
    snprintf(name, sizeof name, bench->window ? "%s-%d" : "%s", bench->name, bench->window);
    json_array_append_new(
        self->rows,
        json_pack("{so si si si si so so so so so so so}", "name", kz_json_text(name), "rows",
                  figures->rows, "cols", figures->cols, "steps", figures->steps, "replicates",
                  figures->replicates, "ms_per_step", kz_json_number(figures->step_seconds * 1e3),
                  "ms_total", kz_json_number(figures->total_seconds * 1e3),
                  "cell_updates_per_second", kz_json_number(updates), "bytes_per_cell",
                  kz_json_number(bytes), "peak_host_bytes_per_cell", kz_json_number(host_bytes),
                  "copy_share", kz_json_number(share), "times_abundance", kz_json_number(ratio)));
    FILE *out = self->call->out;
    char grid[32];
    snprintf(grid, sizeof grid, "%d x %d", figures->rows, figures->cols);
    fprintf(out, "%-*s %13s", self->name_width, name, grid);
    print_cell(out, figures->step_seconds * 1e3, 11, 4, "");
    print_cell(out, figures->total_seconds * 1e3, 11, 2, "");
    print_cell(out, updates / 1e6, 13, updates < 1e7 ? 3 : 1, "");
    print_cell(out, bytes, 11, 2, "");
    print_cell(out, host_bytes, 11, 2, "");
    print_cell(out, share * 100, 7, 1, "%");
    print_cell(out, ratio, 12, 2, "");
    fputc('\n', out);
    kz_call_print(self->call);
}

static bool run_case(bench_table *self, const kz_bench_case *bench, kz_error *error) {
    const kz_call *call = self->call;
    kz_bench_figures figures;
    if (call->record->stopped)
        return true;
    if (!kz_bench_measure(bench, call, self->backend, self->opening_seconds, &figures, error))
        return false;
    if ((call->record->stopped = kz_stop_is_asked(call->stop)))
        return true;
    if (strcmp(bench->name, "abundance") == 0) {
        self->abundance_seconds = figures.step_seconds;
        self->abundance_cells = (double)figures.rows * figures.cols;
    }
    report(self, bench, &figures);
    return true;
}

static bool run_cases(bench_table *self, kz_error *error) {
    const kz_call *call = self->call;
    if (!kz_copy_bandwidth(self->backend, &self->bandwidth, error))
        return false;
    print_heading(self);
    kz_call_print(call);
    for (const kz_bench_case *bench = kz_bench_cases; bench->name; bench++)
        if (is_wanted(call, bench) && !run_case(self, bench, error))
            return false;
    for (int i = 0; i < call->operand_count; i++) {
        kz_bench_case own = {call->operands[i], call->operands[i], KZ_TIME_STEPS, .first_step = 5,
                             .is_file = true};
        if (is_file(own.name) && !run_case(self, &own, error))
            return false;
    }
    return kz_call_summarise(call,
                             json_pack("{ss so so sO}", "backend", self->backend->name, "hardware",
                                       kz_json_text(self->backend->hardware),
                                       "copy_bytes_per_second", kz_json_number(self->bandwidth),
                                       "cases", self->rows),
                             error);
}

static bool bench(const kz_call *call, kz_error *error) {
    size_t name_width = strlen("window-255 ");
    for (int i = 0; i < call->operand_count; i++) {
        const char *name = call->operands[i];
        if (is_file(name) && access(name, R_OK) != 0)
            return kz_refuse(error, "cannot read %s: %s", name, strerror(errno));
        if (!is_file(name) && !is_case(name, error))
            return false;
        name_width = strlen(name) > name_width ? strlen(name) : name_width;
    }
    if (kz_call_has(call, "replicates"))
        kz_note(&call->notes, KZ_NOTE,
                "--replicates acts only on the cases outbreak, ensemble and forecast");
    double start = kz_seconds();
    bench_table self = {call, kz_call_backend(call, NULL, 0, error), .name_width = (int)name_width};
    if (!self.backend)
        return false;
    self.opening_seconds = kz_seconds() - start;
    self.rows = json_array();
    bool ok = run_cases(&self, error);
    json_decref(self.rows);
    self.backend->close(self.backend);
    return ok;
}

const kz_command kz_bench_command = {
    .help = {"bench", "[CASE|SCENARIO...]",
             "Time benchmark cases or scenarios; wide and forecast run only when named."},
    .max_operands = INT_MAX,
    .shared_options = KZ_OPTIONS_SCENARIO,
    .run = bench,
};
