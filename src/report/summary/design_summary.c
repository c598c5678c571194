#include "report/summary/design_summary.h"

#include "base/text.h"
#include "report/summary/figures.h"
#include "report/summary/tables.h"

#include <math.h>
#include <string.h>

enum { PLACEMENTS = 4 };

static const char *const KEYS[PLACEMENTS] = {"design", "by_risk", "lattice", "random"};
static const char *const TITLES[PLACEMENTS] = {"design", "by risk", "on a lattice", "at random"};

static json_t *count_at(const kz_result *result, const char *name) {
    return json_integer((json_int_t)fmin(fmax(kz_arrays_at(&result->arrays, name, 0, 0), 0), 1e15));
}

static json_t *interval_at(const kz_result *result, const char *name, size_t placement) {
    static const char *const ends[] = {"low", "high"};
    json_t *interval = json_pack("{so}", "mean",
                                 kz_json_number(kz_arrays_at(&result->arrays, name, placement, 0)));
    for (int i = 0; i < 2; i++) {
        char own[KZ_ARRAY_NAME];
        snprintf(own, sizeof own, "%s_%s", name, ends[i]);
        json_object_set_new(interval, ends[i],
                            kz_json_number(kz_arrays_at(&result->arrays, own, placement, 0)));
    }
    return interval;
}

static json_int_t traps_for_most_gain(const kz_result *result, size_t traps) {
    double without = kz_arrays_at(&result->arrays, "score_without", 0, 0);
    double wanted = 0.9 * fabs(kz_arrays_at(&result->arrays, "placement_score", 0, 0) - without);
    size_t count = 1;
    while (count < traps &&
           fabs(kz_arrays_at(&result->arrays, "trap_score", count - 1, 0) - without) < wanted)
        count++;
    return (json_int_t)count;
}

bool kz_design_add(const kz_result *result, json_t *headline, kz_error *error) {
    const kz_array *goal = kz_arrays_find(&result->arrays, "goal");
    const kz_array *sites = kz_arrays_find(&result->arrays, "site");
    if (!goal || !goal->texts || !goal->rows || !sites)
        return kz_refuse(error, "%s is damaged: it has no sites; run kudzu design again",
                         result->path);
    json_t *design = json_pack(
        "{so sI so so so sb so sI s{} s{} s{}}", "goal", kz_json_text(goal->texts[0]), "traps",
        (json_int_t)sites->rows, "cost",
        kz_json_number(kz_arrays_at(&result->arrays, "placement_cost", 0, 0)), "visits",
        count_at(result, "visits"), "candidates", count_at(result, "candidates"), "is_best",
        kz_arrays_at(&result->arrays, "is_best", 0, 0) == 1, "score_without",
        kz_json_number(kz_arrays_at(&result->arrays, "score_without", 0, 0)), "traps_for_90",
        traps_for_most_gain(result, sites->rows), "score", "interval", "lead");
    if (kz_arrays_find(&result->arrays, "validation_cells"))
        json_object_update_new(design,
                               json_pack("{so s{}}", "validation_cells",
                                         count_at(result, "validation_cells"), "validated"));
    for (size_t i = 0; i < PLACEMENTS; i++) {
        json_object_set_new(json_object_get(design, "score"), KEYS[i],
                            kz_json_number(kz_arrays_at(&result->arrays, "placement_score", i, 0)));
        json_object_set_new(json_object_get(design, "interval"), KEYS[i],
                            interval_at(result, "placement_score", i));
        json_object_set_new(
            json_object_get(design, "validated"), KEYS[i],
            kz_json_number(kz_arrays_at(&result->arrays, "placement_validated", i, 0)));
        if (i > 0)
            json_object_set_new(json_object_get(design, "lead"), KEYS[i],
                                interval_at(result, "placement_lead", i));
    }
    return kz_json_extend(headline, design, error);
}

static kz_figure score_text(const json_t *headline, double score) {
    const char *goal = kz_table_text(json_object_get(headline, "goal"));
    return strcmp(goal, "detection") == 0 ? kz_percent_figure(score) : kz_plain_figure(score, 4);
}

static const char *measure_of(const json_t *headline) {
    static const char *const measures[] = {"chance of a detection", "step of first detection",
                                           "km2 at first detection", "new cells found"};
    int goal = kz_place_among(kz_table_text(json_object_get(headline, "goal")),
                              "detection|time|size|new-cells");
    return goal < 0 ? "score" : measures[goal];
}

static void print_placement(FILE *out, const json_t *headline, int placement) {
    const json_t *score = json_object_get(json_object_get(headline, "interval"), KEYS[placement]);
    const json_t *validated = json_object_get(headline, "validated");
    char text[128] = "";
    kz_append(text, sizeof text, "%s",
              score_text(headline, kz_json_get_number(score, "mean")).text);
    if (kz_json_get_number(score, "high") > kz_json_get_number(score, "low"))
        kz_append(text, sizeof text, " (%s to %s)",
                  score_text(headline, kz_json_get_number(score, "low")).text,
                  score_text(headline, kz_json_get_number(score, "high")).text);
    fprintf(out, "%-14s%-*s", TITLES[placement], validated ? 34 : 0, text);
    if (validated)
        fputs(kz_plain_figure(kz_json_get_number(validated, KEYS[placement]), 3).text, out);
    fputc('\n', out);
}

static void print_advice(FILE *out, const json_t *headline) {
    char text[512] = "";
    double most = kz_json_get_number(headline, "traps_for_90");
    if (most < kz_json_get_number(headline, "traps"))
        kz_append(text, sizeof text,
                  "90%% of the gain comes from the first %.0f of the %.0f traps. ", most,
                  kz_json_get_number(headline, "traps"));
    int doubts = 0;
    for (int i = 1; i < PLACEMENTS; i++) {
        const json_t *lead = json_object_get(json_object_get(headline, "lead"), KEYS[i]);
        if (kz_json_get_number(lead, "low") > 0)
            continue;
        doubts++;
        if (kz_json_get_number(lead, "high") < 0)
            kz_append(text, sizeof text, "Traps placed %s do better: raise `replicates`. ",
                      TITLES[i]);
        else
            kz_append(text, sizeof text,
                      "The design is not significantly better than traps placed %s. ", TITLES[i]);
    }
    if (!doubts)
        kz_append(text, sizeof text,
                  "The design is significantly better than each of the other placements. ");
    text[strlen(text) - 1] = 0;
    kz_print_paragraph(out, text);
}

void kz_design_print(FILE *out, const json_t *headline) {
    double visits = kz_json_get_number(headline, "visits");
    fprintf(out, "traps       %.0f of %.0f candidate sites, with %.0f visit%s each\n",
            kz_json_get_number(headline, "traps"), kz_json_get_number(headline, "candidates"),
            visits, visits == 1 ? "" : "s");
    if (kz_json_get_number(headline, "cost") > 0)
        fprintf(out, "cost        %s in all\n",
                kz_plain_figure(kz_json_get_number(headline, "cost"), 7).text);
    fprintf(out, "scores      means of %.0f fresh replicates, with 95%% intervals\n\n",
            kz_json_get_number(headline, "replicates"));
    if (json_object_get(headline, "validated"))
        fprintf(out, "%-14s%-34sreached of %.0f cells found later\n", "", measure_of(headline),
                kz_json_get_number(headline, "validation_cells"));
    else
        fprintf(out, "%-14s%s\n", "", measure_of(headline));
    for (int i = 0; i < PLACEMENTS; i++)
        print_placement(out, headline, i);
    fprintf(out, "%-14s%s\n\n", "no new traps",
            score_text(headline, kz_json_get_number(headline, "score_without")).text);
    print_advice(out, headline);
}
