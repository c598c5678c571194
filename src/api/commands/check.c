#include "api/job.h"
#include "ensemble/footprint.h"
#include "report/summary/headline.h"
#include "study/design/problem.h"
#include "study/forecast/input/history_load.h"
#include "study/study.h"
#include "world/accounts.h"
#include "world/yearly_offspring.h"

#include <inttypes.h>
#include <stdio.h>

/* Passes notes and warnings on, and keeps them for the summary. */
typedef struct {
    const kz_notes *callers;
    json_t *notes, *warnings;
} remarks;

static void keep_remark(void *listener, kz_severity severity, const char *message) {
    const remarks *kept = listener;
    json_array_append_new(severity == KZ_WARNING ? kept->warnings : kept->notes,
                          kz_json_text(message));
    kz_note(kept->callers, severity, "%s", message);
}

/* "oak.cfg:20: dispersal.[0]" without its file and line. */
static const char *key_of(const kz_kernel *kernel) {
    const char *space = strrchr(kernel->source, ' ');
    return space ? space + 1 : kernel->source;
}

static void list_kernel(void *list, const kz_kernel *kernel, const kz_kernel_summary *summary) {
    json_array_append_new(
        list, json_pack("{so so so so so}", "key", kz_json_text(key_of(kernel)), "share",
                        kz_json_number(kernel->share_varies ? NAN : kernel->share), "median",
                        kz_json_number(summary->median), "percentile_99",
                        kz_json_number(summary->percentile_99), "leaving",
                        kz_json_number(summary->leaving)));
}

static json_t *list_layers(const kz_job *job) {
    json_t *layers = json_object();
    for (int i = 0; i < job->world->layer_count; i++)
        json_object_set_new(layers, job->scenario->layers[i].name,
                            json_pack("{so so}", "min", kz_json_number(job->world->layers[i].min),
                                      "max", kz_json_number(job->world->layers[i].max)));
    return layers;
}

/* {ZONE: name}, so that a sweep's outputs can be chosen before anything has run. */
static json_t *list_named_zones(const kz_job *job) {
    json_t *names = json_object();
    for (int i = 0; i < job->world->zone_count; i++)
        for (int place = 0; place < job->world->zones[i].count; place++) {
            kz_zone_label label =
                kz_label_zone(&job->scenario->management->zones[i], &job->world->zones[i], place);
            if (label.name)
                json_object_set_new(names, label.key, kz_json_text(label.name));
        }
    return names;
}

static void print_zones(FILE *out, json_t *names) {
    if (json_object_size(names))
        fprintf(out, "\n%-36s %s\n", "zone", "name");
    const char *zone;
    json_t *name;
    json_object_foreach(names, zone, name)
        fprintf(out, "%-36s %s\n", zone, json_string_value(name));
}

static void print_figure(FILE *out, const json_t *kernel, const char *name, double scale,
                         const char *unit) {
    const json_t *figure = json_object_get(kernel, name);
    if (json_is_number(figure))
        fprintf(out, " %12.5g%s", json_number_value(figure) * scale, unit);
    else
        fprintf(out, " %12s%*s", "-", (int)strlen(unit), "");
}

static void print_kernels(FILE *out, const json_t *kernels) {
    int width = 36;
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        int length = (int)json_string_length(json_object_get(json_array_get(kernels, i), "key"));
        width = length > width ? length : width;
    }
    if (json_array_size(kernels))
        fprintf(out, "\n%-*s %13s %14s %14s %13s\n", width, "kernel", "share", "median",
                "99% within", "leaves cell");
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const json_t *kernel = json_array_get(kernels, i);
        fprintf(out, "%-*s", width, json_string_value(json_object_get(kernel, "key")));
        print_figure(out, kernel, "share", 100, "%");
        print_figure(out, kernel, "median", 1, " m");
        print_figure(out, kernel, "percentile_99", 1, " m");
        print_figure(out, kernel, "leaving", 100, "%");
        fputc('\n', out);
    }
}

static void print_layers(FILE *out, const kz_job *job) {
    const kz_world *world = job->world;
    if (world->layer_count)
        fprintf(out, "\n%-36s %13s %14s\n", "layer", "min", "max");
    for (int i = 0; i < world->layer_count; i++)
        fprintf(out, "%-36s %13g %14g\n", job->scenario->layers[i].name, world->layers[i].min,
                world->layers[i].max);
}

/* Loads what a forecast would be fitted to, if the scenario has one. */
static bool check_forecast(const kz_job *job, json_t **found, const kz_notes *notes,
                           kz_error *error) {
    if (!job->scenario->forecast)
        return true;
    kz_loaded_history loaded;
    bool ok = kz_history_load(&loaded, job->scenario, job->world, notes, error);
    const kz_history *history = &loaded.history;
    char labels[3][KZ_DATE_TEXT];
    if (ok)
        *found = json_pack(
            "{so ss ss ss si sI sI si sb}", "records", kz_json_text(loaded.description), "start",
            kz_period_label(&loaded.periods, 0, labels[0]), "until",
            kz_period_label(&loaded.periods, history->origin, labels[1]), "end",
            kz_period_label(&loaded.periods, history->origin + history->horizon, labels[2]),
            "steps", history->horizon, "inside_cells", (json_int_t)loaded.inside_cells, "recorded",
            (json_int_t)loaded.recorded, "regions", history->records.region_count, "visits",
            history->records.visits != NULL);
    kz_loaded_history_free(&loaded);
    return ok;
}

static void print_forecast(FILE *out, const json_t *forecast) {
    if (forecast)
        fprintf(out, "records     %s\nforecast    to the end of %s\n",
                json_string_value(json_object_get(forecast, "records")),
                json_string_value(json_object_get(forecast, "end")));
}

static const char *name_of(const kz_scenario *scenario, int population) {
    return population ? kz_population_at(scenario, population)->name : "the population";
}

/* Who acts on whom is easily written the wrong way round. */
static void print_interactions(FILE *out, const kz_scenario *scenario) {
    static const char *const VERBS[] = {[KZ_ATTACK] = "attacks",
                                        [KZ_COMPETITOR] = "crowds",
                                        [KZ_STERILE_MALES] = "lowers the fecundity of"};
    for (int i = 0; i < scenario->interaction_count; i++) {
        const kz_interaction *entry = &scenario->interactions[i];
        fprintf(out, "interaction %s %s %s\n", name_of(scenario, entry->by), VERBS[entry->kind],
                name_of(scenario, entry->on));
    }
}

static void print_findings(FILE *out, const kz_job *job, size_t host, size_t device,
                           const json_t *kernels, const json_t *forecast) {
    const kz_scenario *scenario = job->scenario;
    const kz_world *world = job->world;
    char grid[256];
    kz_grid_describe(&world->grid, grid, sizeof grid);
    fprintf(out, "scenario    %s\ngrid        %s\n", scenario->name, grid);
    fprintf(out, "inside      %" PRIu64 " cells, with a capacity of up to %" PRIu32 "\n",
            world->inside_count, world->capacities->most);
    KZ_EACH_POPULATION (population, scenario)
        if (population->is_host_kind)
            fprintf(out, "host        %s, up to %" PRIu32 " in a cell\n", population->name,
                    world->capacities[population->index].most);
        else if (population->name)
            fprintf(out, "species     %s\n", population->name);
    print_interactions(out, scenario);
    fprintf(out, "steps       %d", scenario->steps);
    char first[KZ_DATE_TEXT];
    char last[KZ_DATE_TEXT];
    if (scenario->calendar.given)
        fprintf(out, ", from %s to %s", kz_date_text(scenario->calendar.start, first),
                kz_date_text(kz_first_day(&scenario->calendar, scenario->steps + 1), last));
    fprintf(out, "\nreplicates  %d\nmemory      %.1f MB", scenario->replicates, (double)host / 1e6);
    if (device)
        fprintf(out, ", and %.1f MB on the GPU", (double)device / 1e6);
    fputc('\n', out);
    if (world->fitted)
        fprintf(out, "model       %d samples from %s\n", world->fitted->sample_count,
                world->fitted->name);
    print_forecast(out, forecast);
    print_layers(out, job);
    print_kernels(out, kernels);
}

static bool check_design(const kz_job *job, const kz_notes *notes, kz_error *error) {
    kz_design_problem problem = {0};
    bool ok = !job->scenario->design || kz_design_problem_open(&problem, job->scenario, job->world,
                                                               &job->posterior.start, notes, error);
    kz_design_problem_close(&problem);
    return ok;
}

/* Starting the run finds what the engine would refuse. */
static bool check_on(kz_backend **opened, kz_job *job, const kz_call *call, const kz_notes *notes,
                     kz_error *error) {
    kz_run_options options = {.maps = job->scenario->output.maps};
    json_t *kernels = json_array();
    json_t *forecast = NULL;
    if (!kz_job_start(job, call, 0, opened, notes, error) ||
        !kz_job_check_as_written(job, NULL, notes, error) ||
        !kz_check_offspring(job->scenario, job->world, error) ||
        !kz_priors_check(&job->scenario->calibrate.parameters, job->scenario, job->world, error) ||
        !kz_priors_check(&job->scenario->optimise.parameters, job->scenario, job->world, error) ||
        !kz_priors_check(&job->scenario->sweep.parameters, job->scenario, job->world, error) ||
        !check_design(job, notes, error) ||
        !kz_job_summarise_kernels(job, list_kernel, kernels, error) ||
        !check_forecast(job, &forecast, notes, error)) {
        json_decref(kernels);
        return false;
    }
    const kz_backend *backend = *opened;
    const kz_world *world = job->world;
    kz_footprint needed = kz_footprint_of(job->scenario, &world->grid, world, options);
    needed.backend += job->runner->bytes;
    size_t device = backend->kind == KZ_BACKEND_CPU ? 0 : needed.backend;
    size_t host = needed.world + needed.output + needed.backend - device;
    print_findings(call->out, job, host, device, kernels, forecast);
    json_t *zones = list_named_zones(job);
    print_zones(call->out, zones);
    const remarks *kept = notes->listener;
    return kz_call_summarise(
        call,
        json_pack("{so so sI sI si si so so so ss s{sI sI} sO sO so*}", "name",
                  kz_json_text(job->scenario->name), "grid", kz_json_grid(&world->grid),
                  "inside_cells", (json_int_t)world->inside_count, "max_capacity",
                  (json_int_t)world->capacities->most, "steps", job->scenario->steps, "replicates",
                  job->scenario->replicates, "layers", list_layers(job), "kernels", kernels,
                  "zone_names", zones, "backend", backend->name, "memory", "host_bytes",
                  (json_int_t)host, "device_bytes", (json_int_t)device, "notes", kept->notes,
                  "warnings", kept->warnings, "forecast", forecast),
        error);
}

static bool check_forecast_alone(kz_backend **opened, kz_job *job, const kz_call *call,
                                 const kz_notes *notes, kz_error *error) {
    json_t *forecast = NULL;
    if (!kz_job_load_world(job, call, (kz_job_size){0}, opened, notes, error) ||
        !check_forecast(job, &forecast, notes, error))
        return false;
    char grid[256];
    kz_grid_describe(&job->world->grid, grid, sizeof grid);
    fprintf(call->out, "scenario    %s\ngrid        %s\n", job->scenario->name, grid);
    print_forecast(call->out, forecast);
    print_layers(call->out, job);
    const remarks *kept = notes->listener;
    return kz_call_summarise(
        call,
        json_pack("{so so so so sO sO}", "name", kz_json_text(job->scenario->name), "grid",
                  kz_json_grid(&job->world->grid), "forecast", forecast, "layers", list_layers(job),
                  "notes", kept->notes, "warnings", kept->warnings),
        error);
}

static bool check(const kz_call *call, kz_error *error) {
    remarks kept = {&call->notes, json_array(), json_array()};
    kz_notes notes = {.tell = keep_remark, .listener = &kept};
    kz_job job = {.scenario = kz_call_scenario(call, call->operands[0], NULL, NULL, &notes, error)};
    kz_backend *backend = NULL;
    bool ok = job.scenario &&
              (kz_is_forecast_alone(job.scenario) ? check_forecast_alone
                                                  : check_on)(&backend, &job, call, &notes, error);
    kz_job_free(&job);
    if (backend)
        backend->close(backend);
    json_decref(kept.notes);
    json_decref(kept.warnings);
    return ok;
}

static const kudzu_option_help options[] = {KZ_POSTERIOR_OPTION, {0}};

const kz_command kz_check_command = {
    .help = {"check", "SCENARIO", "Read a scenario and all its files, and simulate nothing."},
    .min_operands = 1,
    .max_operands = 1,
    .shared_options = KZ_OPTIONS_SCENARIO,
    .options = options,
    .run = check,
};
