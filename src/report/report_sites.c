/* A design's sites, in metres east and south of the grid's north-west corner. */
#include "report/report.h"

bool kz_report_sites(kz_result *const *results, int count, json_t *entries, kz_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        const kz_grid *grid = &results[i]->header.grid;
        const kz_array *x = kz_arrays_find(&results[i]->arrays, "site_x");
        const kz_array *y = kz_arrays_find(&results[i]->arrays, "site_y");
        json_t *sites = json_array();
        bool whole = x && x->numbers && y && y->numbers;
        for (size_t site = 0; whole && site < x->rows && site < y->rows; site++)
            json_array_append_new(
                sites,
                json_pack(
                    "[oo]", kz_json_number((x->numbers[site] - grid->west) * grid->metres_per_unit),
                    kz_json_number((grid->north - y->numbers[site]) * grid->metres_per_unit)));
        ok = kz_json_extend(json_array_get(entries, (size_t)i), json_pack("{so}", "sites", sites),
                            error);
    }
    return ok;
}
