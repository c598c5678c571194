#include "study/optimise/optimise.h"
#include "api/commands/study_job.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "report/summary/figures.h"
#include "report/summary/winners.h"

#include <limits.h>
#include <stdlib.h>

/* The side files are the table, each winner's scenario, and the page. */
enum { TABLE, WINNERS };

/* With fewer, the interval of a tail covers too seldom. */
enum { FEWEST_IN_TAIL = 5 };

typedef struct {
    const kz_call *call;
    kz_study_job work;
    kz_scenario doubled; /* with replicates for the search and for the score, to draw from */
    char *winners[KZ_MAX_BUDGETS]; /* as scenarios */
    const char *winner_paths[KZ_MAX_BUDGETS];
    kz_optimum optimum;
} search_call;

static int page_index(const search_call *self) {
    return self->work.side_file_count - 1;
}

static bool check_scenario(void *context, kz_error *error) {
    const search_call *self = context;
    const kz_call *call = self->call;
    const kz_scenario *scenario = self->work.job.scenario;
    const kz_priors *plan = &scenario->optimise.parameters;
    if (!plan->count)
        return kz_refuse(error,
                         "%s has no `optimise`; add optimise = { parameters = ({ key = "
                         "\"treatments.[0].buffer\"; min = 0; max = \"1 km\"; }); };",
                         call->operands[0]);
    bool budgets = scenario->optimise.budgets.count && scenario->management;
    const char *budget = budgets ? kz_budget_key(scenario) : NULL;
    return kz_call_check_varied(call, plan->keys, plan->count, error) &&
           kz_call_check_varied(call, &budget, budgets, error);
}

static bool name_files(void *context, kz_error *error) {
    search_call *self = context;
    kz_study_job *work = &self->work;
    const kz_scenario *scenario = work->job.scenario;
    const char *given = kz_call_text(self->call, "output");
    const char *named = given ? given : scenario->output.file;
    int length = kz_stem_length(named);
    if (given && strcmp(given + length, ".cfg") != 0)
        return kz_refuse(error, "-o names the best plan's scenario, so end %.200s in .cfg", given);
    char path[PATH_MAX + 1];
    snprintf(path, sizeof path, "%.*s%s-search.h5", length, named, given ? "" : "-best");
    int stem = (int)(strlen(path) - strlen("-search.h5"));
    bool ok = kz_destination_find(&work->destination, path, error) &&
              kz_study_job_add_side_file(work, path, stem, ".csv", error);
    size_t budgets = scenario->optimise.budgets.count;
    for (size_t i = 0; ok && (i == 0 || i < budgets); i++) {
        char ending[32] = ".cfg";
        if (budgets > 1)
            snprintf(ending, sizeof ending, "-%zu.cfg", i + 1);
        ok = kz_study_job_add_side_file(work, path, stem, ending, error);
        self->winner_paths[i] = work->side_files[WINNERS + i].path;
    }
    return ok && kz_study_job_add_side_file(work, path, stem, "-search.html", error);
}

static bool check_world(void *context, kz_error *error) {
    search_call *self = context;
    const kz_call *call = self->call;
    kz_job *job = &self->work.job;
    if (job->scenario->xorwow)
        kz_note(&call->notes, KZ_WARNING,
                "under xorwow, plans share no random numbers, so the winner is less certain; "
                "use rng = \"philox\"");
    const kz_optimise_spec *spec = &job->scenario->optimise;
    double needed = ceil(FEWEST_IN_TAIL / spec->tail - 1e-9);
    if (spec->tail < 1 && spec->replicates < needed)
        kz_note(&call->notes, KZ_WARNING,
                "the worst %s of %d replicates are too few to judge a plan by; give --replicates "
                "%.0f or more, or raise `tail`",
                kz_percent_figure(spec->tail).text, spec->replicates, needed);
    self->doubled = *job->scenario;
    self->doubled.replicates = 2 * job->scenario->optimise.replicates;
    return kz_job_open_posterior(job, call, &self->doubled, error) &&
           kz_job_check_as_written(job, &job->scenario->optimise.parameters,
                                   &self->work.destination.notes, error);
}

static bool write_table(const search_call *self, kz_error *error) {
    const kz_side_file *table = &self->work.side_files[TABLE];
    FILE *file = fopen(table->temporary.path, "w");
    if (file)
        kz_write_tried_plans(self->work.job.scenario, &self->optimum, file);
    return kz_close_written(file, table->path, error);
}

static void warn_of_target(const search_call *self) {
    const kz_optimum *optimum = &self->optimum;
    const kz_optimise_spec *spec = &self->work.job.scenario->optimise;
    const kz_interval *best = NULL;
    char budgets[512] = "";
    for (int i = 0; i < optimum->winner_count; i++) {
        const kz_winner *winner = &optimum->winners[i];
        if (!winner->falls_short)
            continue;
        if (spec->budgets.count)
            kz_append(budgets, sizeof budgets, "%s %s", best ? " or" : " within a budget of",
                      kz_plain_figure(spec->budgets.values[i], 10).text);
        if (!best || winner->best.eradication.mean > best->mean)
            best = &winner->best.eradication;
    }
    if (best)
        kz_note(&self->call->notes, KZ_WARNING,
                "no plan reaches a chance of eradication of %s%s, so none was written%s. The best "
                "chance is %s (%s to %s); %sallow a stronger plan in `parameters`, more money or "
                "more time, or lower `eradication`",
                kz_percent_figure(spec->eradication).text, budgets,
                *budgets ? " for such a budget" : "", kz_percent_figure(best->mean).text,
                kz_percent_figure(best->low).text, kz_percent_figure(best->high).text,
                best->high >= spec->eradication ? "raise --replicates, " : "");
}

/* The search then had nothing to choose by. */
static void warn_of_certain_failure(const search_call *self) {
    kz_goal goal = self->work.job.scenario->optimise.goal;
    if (goal != KZ_LEAST_PERSISTENCE && goal != KZ_LEAST_ESCAPE)
        return;
    for (int i = 0; i < self->optimum.tried_count; i++)
        if (self->optimum.tried[i].outcome < 1)
            return;
    kz_note(&self->call->notes, KZ_WARNING,
            "the pest %s in every run of every plan; allow a stronger plan in `parameters` or more "
            "money, or minimise the area",
            goal == KZ_LEAST_ESCAPE ? "escapes" : "persists");
}

/* It must not pass for this search's winner, but it may be somebody's work. */
static void warn_of_earlier_file(const search_call *self, const kz_side_file *file) {
    if (file->seen.inode)
        kz_note(&self->call->notes, KZ_WARNING, "%s is left as it was, and is not from this search",
                file->path);
}

/* The side files that are written come to lie first, and `count` gets how many they are. */
static bool write_winners(search_call *self, int *count, kz_error *error) {
    kz_study_job *work = &self->work;
    bool to_files = work->destination.path;
    for (int i = 0; i < self->optimum.winner_count; i++) {
        kz_side_file *file = &work->side_files[WINNERS + i];
        if (self->optimum.winners[i].falls_short) {
            if (!(self->winners[i] = kz_allocate(1, 1, error)))
                return false;
            if (to_files)
                warn_of_earlier_file(self, file);
            continue;
        }
        self->winners[i] = kz_write_winner(&work->study, &work->job.posterior, &self->optimum, i,
                                           to_files ? &file->temporary : NULL, error);
        if (!self->winners[i])
            return false;
        kz_side_file written = *file;
        *file = work->side_files[*count];
        work->side_files[(*count)++] = written;
    }
    return true;
}

/* All but the page, which is drawn from the result. */
static kz_result *write_files(search_call *self, kz_error *error) {
    kz_study_job *work = &self->work;
    bool to_files = work->destination.path;
    int count = WINNERS;
    warn_of_target(self);
    warn_of_certain_failure(self);
    bool ok =
        (!to_files || write_table(self, error)) && write_winners(self, &count, error) &&
        kz_describe_optimum(work->job.scenario, &self->optimum, (const char *const *)self->winners,
                            kz_writer_arrays(work->writer), error);
    return ok ? kz_study_job_commit(work, to_files ? count : 0, error) : NULL;
}

static bool summarise(const search_call *self, const kz_result *result, kz_error *error) {
    const kz_side_file *files = self->work.side_files;
    const char *path = self->work.destination.path;
    FILE *out = self->call->out;
    json_t *summary = json_object();
    kz_winners_add(result, summary);
    const json_t *best = json_object_get(summary, "best");
    for (size_t i = 0; path && i < json_array_size(best); i++) {
        json_t *winner = json_array_get(best, i);
        json_int_t number = json_integer_value(json_object_get(winner, "number"));
        if (number <= page_index(self) - WINNERS)
            json_object_set_new(winner, "file", kz_json_text(self->winner_paths[number - 1]));
    }
    kz_winners_print(out, summary);
    if (path) {
        const char *page = files[page_index(self)].path;
        fprintf(out, "files       %s, %s, %s\n", files[TABLE].path, page, path);
        json_object_update_new(summary,
                               json_pack("{so so so}", "table", kz_json_text(files[TABLE].path),
                                         "plot", kz_json_text(page), "file", kz_json_text(path)));
    }
    double seconds = kz_seconds() - self->work.start;
    fprintf(out, "took        %.2f s\n", seconds);
    json_object_set_new(summary, "seconds", json_real(seconds));
    return kz_call_summarise(self->call, summary, error);
}

static bool conclude(search_call *self, kz_result *result, kz_error *error) {
    self->call->record->result = result;
    kz_study_job *work = &self->work;
    return result &&
           (!work->destination.path ||
            kz_study_job_write_page(work, &work->side_files[page_index(self)], result, error)) &&
           summarise(self, result, error);
}

static bool search(search_call *self, kz_error *error) {
    kz_study_job *work = &self->work;
    const char *path = work->destination.path;
    if (work->destination.finished)
        return !path || conclude(self, kz_result_or_study_open(path, error), error);
    kz_study_job_start(work);
    bool ok = kz_optimise(&work->study, &self->optimum, error);
    kz_study_job_stop(work);
    if (work->study.stopped_early)
        kz_note(&self->call->notes, KZ_WARNING,
                "stopped before the search ended, so no plan was written");
    if (!ok || !work->writer || work->study.stopped_early)
        return ok;
    return conclude(self, write_files(self, error), error);
}

static bool optimise(const kz_call *call, kz_error *error) {
    search_call self = {call, .work = {.destination = {call, .study = "search"}}};
    kz_study_stages stages = {check_scenario, name_files, check_world, &self, kz_search_runs};
    bool ok = kz_study_job_set_up(&self.work, stages, error) && search(&self, error);
    kz_study_job_end(&self.work, ok && !self.work.study.stopped_early);
    for (int i = 0; i < KZ_MAX_BUDGETS; i++)
        free(self.winners[i]);
    free(self.optimum.tried);
    return ok;
}

static const kudzu_option_help options[] = {
    KZ_CHECKPOINT_OPTIONS,
    KZ_POSTERIOR_OPTION,
    {0},
};

const kz_command kz_optimise_command = {
    .help = {"optimise", "SCENARIO", "Search a plan's numbers for the least damage, cost or risk."},
    .min_operands = 1,
    .max_operands = 1,
    .shared_options = KZ_OPTIONS_OUTPUT | KZ_OPTIONS_SCENARIO,
    .options = options,
    .run = optimise,
    .on_every_rank = true,
};
