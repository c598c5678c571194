#include "report/report.h"
#include "api/commands/overlay_options.h"
#include "report/outcomes.h"
#include "report/summary/figures.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static void print_signed(FILE *out, const char *before, const json_t *gap, const char *key,
                         const char *after) {
    double value = json_number_value(json_object_get(gap, key));
    fprintf(out, "%s%s%s%s", before, value < 0 ? "" : "+", kz_plain_figure(value + 0.0, 6).text,
            after);
}

static void print_comparison(FILE *out, const kz_result *baseline, const kz_result *plan,
                             const json_t *comparison) {
    const json_t *differences = json_object_get(comparison, "differences");
    if (differences)
        fprintf(out, "%s less %s, with 95%% intervals\n", plan->path, baseline->path);
    for (size_t i = 0; i < json_array_size(differences); i++) {
        const json_t *gap = json_array_get(differences, i);
        fprintf(out, "  %-20s", json_string_value(json_object_get(gap, "name")));
        print_signed(out, " ", gap, "mean", "");
        if (json_is_number(json_object_get(gap, "low"))) {
            print_signed(out, " (", gap, "low", " to ");
            print_signed(out, "", gap, "high", ")");
        }
        fputc('\n', out);
    }
}

static bool compare_plans(const kz_call *call, kz_result *const *results, int count,
                          json_t *comparisons, kz_error *error) {
    for (int i = 1; i < count; i++) {
        if (!kz_is_managed(results[0]) && !kz_is_managed(results[i]))
            continue;
        json_t *comparison = kz_paired_differences(results[0], results[i], error);
        if (!comparison || !kz_json_append(comparisons, comparison, error))
            return false;
        json_object_set_new(comparison, "plan", kz_json_text(results[i]->path));
        const char *obstacle = json_string_value(json_object_get(comparison, "obstacle"));
        if (!json_is_true(json_object_get(comparison, "shared_draws")))
            kz_note(&call->notes, KZ_WARNING, "%s and %s %s%s", results[0]->path, results[i]->path,
                    obstacle ? "cannot be compared: " : "share no random numbers, which widens ",
                    obstacle ? obstacle : "the intervals; use one seed and rng = \"philox\"");
        print_comparison(call->out, results[0], results[i], comparison);
    }
    return true;
}

static bool write_report(const kz_call *call, kz_result *const *results, const char *path,
                         kz_error *error) {
    const char *file = kz_call_text(call, "text-file");
    if (file && kz_call_has(call, "text"))
        return kz_refuse(error, "give --text or --text-file, not both");
    char *text = file ? kz_report_read_text(file, error) : NULL;
    kz_overlay_request overlay = {0};
    kz_report_words words = {.title = kz_call_text(call, "title"),
                             .author = kz_call_text(call, "author"),
                             .text = file ? text : kz_call_text(call, "text"),
                             .currency = kz_call_text(call, "currency"),
                             .overlay = &overlay.options};
    kz_temporary_file temporary = {0};
    bool ok = (text || !file) && kz_overlay_request_read(&overlay, call, error) &&
              kz_call_begin_temporary(call, &temporary, path, error) &&
              kz_report(results, call->operand_count, &words, &temporary, error);
    kz_temporary_file_free(&temporary);
    kz_overlay_request_free(&overlay);
    free(text);
    return ok;
}

static bool run_report(const kz_call *call, kz_error *error) {
    if (call->operand_count > KZ_MAX_REPORTED)
        return kz_refuse(error, "a report shows at most %d results, not %d", KZ_MAX_REPORTED,
                         call->operand_count);
    const char *path = kz_call_output(call, NULL, error);
    kz_result *results[KZ_MAX_REPORTED] = {0};
    bool ok = path;
    kz_result *runs[KZ_MAX_REPORTED];
    int run_count = 0;
    for (int i = 0; ok && i < call->operand_count; i++) {
        ok = (results[i] = kz_result_or_study_open_among(call->memory, call->operands[i], error));
        if (ok && !results[i]->study)
            runs[run_count++] = results[i];
    }
    json_t *comparisons = json_array();
    ok = ok && write_report(call, results, path, error) &&
         compare_plans(call, runs, run_count, comparisons, error);
    for (int i = 0; i < call->operand_count; i++)
        kz_result_close(results[i]);
    if (ok && !call->json)
        kz_note(&call->notes, KZ_NOTE, "wrote %s", path);
    ok = ok && kz_call_summarise(call,
                                 json_pack("{so sO*}", "file", kz_json_text(path), "comparisons",
                                           json_array_size(comparisons) ? comparisons : NULL),
                                 error);
    json_decref(comparisons);
    return ok;
}

static const kudzu_option_help options[] = {
    {"title", "TEXT", "the page's title (default: the scenario's name)"},
    {"author", "NAME", "who it is by"},
    {"text", "TEXT", "plain text to stand below the title"},
    {"text-file", "FILE", "the same from a file; a blank line ends a paragraph"},
    {"currency", "SIGN", "what costs are in, such as EUR or $"},
    {0}};

const kz_command kz_report_command = {
    .help = {"report", "RESULT...", "Write one web page with the findings, maps and plots."},
    .min_operands = 1,
    .max_operands = INT_MAX,
    .shared_options = KZ_OPTIONS_OUTPUT | KZ_OPTIONS_OVERLAY | KZ_OPTIONS_RECORDS,
    .options = options,
    .run = run_report,
    .writes = KZ_FILE_PAGE,
};
