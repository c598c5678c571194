/* Scores, posteriors and sensitivities, as the files hold them. */
#include "report/report.h"
#include "result/arrays_json.h"

/* Enough for a histogram or a cloud of dots. */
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
                            error);
    }
    return ok && kz_report_findings(studies, count, entries, error);
}
