/* Scores, posteriors, sensitivities and searches, as the files hold them. */
#include "report/report.h"
#include "report/summary/headline.h"
#include "report/summary/winners.h"
#include "result/arrays_json.h"

#include <math.h>
#include <string.h>

/* Enough for a histogram or a scatter plot. */
enum { MOST_ROWS = 2000, MOST_COLS = 64 };

bool kz_report_findings(kz_result *const *results, int count, json_t *entries, kz_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = kz_json_extend(
            json_array_get(entries, (size_t)i),
            json_pack("{so}", "tables", kz_arrays_json(&results[i]->arrays, MOST_ROWS, MOST_COLS)),
            error);
    return ok;
}

bool kz_report_headlines(kz_result *const *results, int count, json_t *entries, kz_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        json_t *headline = kz_headline(results[i], error);
        ok = headline && kz_json_extend(json_array_get(entries, (size_t)i),
                                        json_pack("{so}", "headline", headline), error);
    }
    return ok;
}

/* The cost, outcome and chance of eradication of each. */
static json_t *list_tried_plans(const kz_arrays *arrays) {
    const kz_array *costs = kz_arrays_find(arrays, "plan_cost");
    const kz_array *outcomes = kz_arrays_find(arrays, "plan_outcome");
    const kz_array *chances = kz_arrays_find(arrays, "plan_eradication");
    bool whole = costs && costs->numbers && outcomes && outcomes->numbers;
    json_t *tried = json_array();
    for (size_t i = 0; whole && i < costs->rows && i < outcomes->rows; i++) {
        double chance =
            chances && chances->numbers && i < chances->rows ? chances->numbers[i] : NAN;
        json_array_append_new(tried,
                              json_pack("{so so so}", "cost", kz_json_number(costs->numbers[i]),
                                        "outcome", kz_json_number(outcomes->numbers[i]),
                                        "eradication", kz_json_number(chance)));
    }
    return tried;
}

/* From the whole arrays: the page's tables are thinned, and may lack a winner's row. */
static bool add_search(const kz_result *study, json_t *entry, kz_error *error) {
    json_t *search = json_pack("{so sb}", "tried", list_tried_plans(&study->arrays), "tests_ties",
                               kz_arrays_find(&study->arrays, "winner_untested") != NULL);
    kz_winners_add(study, search);
    return kz_json_extend(entry, json_pack("{so}", "search", search), error) &&
           (json_object_get(search, "best") ||
            kz_refuse(error, "%s is damaged: it has no winners; run the search again",
                      study->path));
}

bool kz_report_studies(kz_result *const *studies, int count, json_t *entries, kz_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        const kz_result *study = studies[i];
        ok = kz_json_append(entries,
                            json_pack("{so so so so sb}", "kind", kz_json_text(study->study),
                                      "name", kz_json_text(study->header.name), "path",
                                      kz_json_text(study->path), "scenario",
                                      kz_json_text(study->header.scenario), "stopped_early",
                                      study->stopped_early),
                            error) &&
             (strcmp(study->study, "search") != 0 ||
              add_search(study, json_array_get(entries, (size_t)i), error));
    }
    return ok && kz_report_findings(studies, count, entries, error);
}
