/* Each plan's trend, outcomes and zones, and its paired differences from the first. */
#include "report/outcomes.h"
#include "report/report.h"
#include "report/summary/freedom_summary.h"
#include "report/zone_ranking.h"

static bool put(json_t *entry, const char *key, json_t *value, kz_error *error) {
    return value && kz_json_extend(entry, json_pack("{so}", key, value), error);
}

bool kz_report_plans(kz_result *const *results, int count, json_t *entries, kz_error *error) {
    bool managed = false;
    for (int i = 0; i < count; i++)
        managed = managed || kz_is_managed(results[i]);
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = put(json_array_get(entries, (size_t)i), "trend", kz_trend(results[i], error), error);
    for (int i = 0; ok && managed && i < count; i++) {
        json_t *entry = json_array_get(entries, (size_t)i);
        ok = put(entry, "outcomes", kz_outcomes(results[i], error), error) &&
             kz_freedom_add(results[i], json_object_get(entry, "outcomes"), error) &&
             put(entry, "zones", kz_zone_ranking(results[i], error), error) &&
             (i == 0 || put(entry, "comparison",
                            kz_paired_differences(results[0], results[i], error), error));
    }
    return ok;
}
