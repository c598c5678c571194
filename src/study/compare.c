#include "study/compare.h"

#include <stdlib.h>

static const double even_odds = 0.5;

typedef struct {
    const kz_compare_request *request;
    const kz_notes *notes;
    kz_evidence maps[KZ_ROLES];
    const kz_grid *grid;
    double *forecast, *truth;
} comparison;

static bool open_maps(comparison *job, kz_error *error) {
    for (int role = 0; role < KZ_ROLES; role++) {
        kz_evidence *map = &job->maps[role];
        map->spec = job->request->maps[role];
        map->spec.count_absences = role == KZ_MASK;
        /* Neither way loses a lone sighting in a finer map, and a mean keeps probabilities so. */
        map->spec.warp = role == KZ_FORECAST ? KZ_WARP_MEAN : KZ_WARP_SUM;
        if (map->spec.path && !kz_evidence_open(map, job->notes, error))
            return false;
    }
    return true;
}

static bool choose_grid(comparison *job, kz_error *error) {
    for (int role = 0; !job->grid && role < KZ_ROLES; role++)
        if (job->maps[role].result)
            job->grid = kz_evidence_grid(&job->maps[role]);
    for (int role = 0; !job->grid && role < KZ_ROLES; role++)
        job->grid = kz_evidence_grid(&job->maps[role]);
    return job->grid || kz_refuse(error, "neither A nor B has cells of its own; give a raster as "
                                         "--mask, and they are compared on its grid");
}

static bool scale_forecast(comparison *job, kz_error *error) {
    const double *range = job->request->range;
    for (size_t cell = 0, cells = kz_grid_cells(job->grid); cell < cells; cell++) {
        double share = (job->forecast[cell] - range[0]) / (range[1] - range[0]);
        if (share < -1e-6 || share > 1 + 1e-6)
            return kz_refuse(error, "%s: row %zu, column %zu holds %g, outside --range %g,%g",
                             job->maps[KZ_FORECAST].spec.path, cell / (size_t)job->grid->cols,
                             cell % (size_t)job->grid->cols, job->forecast[cell], range[0],
                             range[1]);
        job->forecast[cell] = share < 0 ? 0 : share > 1 ? 1 : share;
    }
    return true;
}

static double choose_threshold(const comparison *job) {
    const kz_evidence *forecast = &job->maps[KZ_FORECAST];
    double asked = job->request->threshold;
    double highest = 0;
    for (size_t cell = 0, cells = kz_grid_cells(job->grid); cell < cells; cell++)
        highest = job->forecast[cell] > highest ? job->forecast[cell] : highest;
    if (isnan(asked))
        return highest <= 1 && (!forecast->result || kz_evidence_is_probability(forecast))
                   ? even_odds
                   : 0;
    if (asked > 0 && asked < 1 && highest > 1 && forecast->raster)
        kz_note(job->notes, KZ_WARNING,
                "%s goes up to %g, so --threshold %g is not taken as a probability. If the map "
                "holds runs in a thousand, say, add --range 0,1000",
                forecast->spec.path, highest, asked);
    if (asked > highest && highest > 0)
        kz_note(job->notes, KZ_WARNING, "no cell of %s reaches --threshold %g; the highest is %g",
                forecast->spec.path, asked, highest);
    return asked;
}

/* An ensemble's probability is cut as the forecast's is; any other value above 0 is occupied. */
static double threshold_of(const comparison *job, kz_role role) {
    if (!kz_evidence_is_probability(&job->maps[role]))
        return 0;
    double asked = job->request->threshold;
    return role == KZ_TRUTH && asked <= 1 ? asked : even_odds;
}

static bool leave_out(comparison *job, kz_role role, kz_error *error) {
    if (!job->maps[role].spec.path)
        return true;
    double *values = kz_evidence_read(&job->maps[role], job->grid, job->notes, error);
    double threshold = threshold_of(job, role);
    for (size_t cell = 0, cells = kz_grid_cells(job->grid); values && cell < cells; cell++)
        if (kz_is_occupied(values[cell], threshold) == (role == KZ_BASELINE))
            job->forecast[cell] = NAN;
    bool ok = values;
    free(values);
    return ok;
}

/* Presence-only rasters often have no data where they mean none, which would flatter a forecast. */
static void note_gaps(const comparison *job, double threshold) {
    size_t unknown = 0;
    for (size_t cell = 0, cells = kz_grid_cells(job->grid); cell < cells; cell++)
        unknown += isnan(job->truth[cell]) && kz_is_occupied(job->forecast[cell], threshold);
    if (unknown)
        kz_note(job->notes, KZ_WARNING, "%s has no data in %zu forecast cells, which are left out",
                job->maps[KZ_TRUTH].spec.path, unknown);
}

static void note_strays(const comparison *job) {
    size_t strays = 0;
    for (size_t cell = 0, cells = kz_grid_cells(job->grid); cell < cells; cell++)
        strays += isnan(job->forecast[cell]) && job->truth[cell] > 0;
    if (strays)
        kz_note(job->notes, KZ_WARNING, "%s has no data in %zu observed cells, which are left out",
                job->maps[KZ_FORECAST].spec.path, strays);
}

/* No count or chance is negative, so this is likely a mark that the file does not declare. */
static void note_negatives(const comparison *job, kz_role role, const double *values) {
    for (size_t cell = 0, cells = kz_grid_cells(job->grid); cell < cells; cell++)
        if (values[cell] < 0 && !isnan(job->forecast[cell] + job->truth[cell])) {
            kz_note(job->notes, KZ_WARNING,
                    "%s holds %g at row %zu, column %zu, and such cells are scored as empty. If it "
                    "means no data, declare it in the file, or leave those cells out with --mask",
                    job->maps[role].spec.path, values[cell], cell / (size_t)job->grid->cols,
                    cell % (size_t)job->grid->cols);
            return;
        }
}

static bool score(comparison *job, kz_verdict *verdict, kz_error *error) {
    job->forecast = kz_evidence_read(&job->maps[KZ_FORECAST], job->grid, job->notes, error);
    if (!job->forecast || (job->request->has_range && !scale_forecast(job, error)))
        return false;
    verdict->threshold = choose_threshold(job);
    job->truth = kz_evidence_read(&job->maps[KZ_TRUTH], job->grid, job->notes, error);
    if (!job->truth)
        return false;
    note_strays(job);
    if (!leave_out(job, KZ_MASK, error) || !leave_out(job, KZ_BASELINE, error))
        return false;
    note_gaps(job, verdict->threshold);
    note_negatives(job, KZ_FORECAST, job->forecast);
    note_negatives(job, KZ_TRUTH, job->truth);
    kz_comparison maps = {job->grid, job->forecast, job->truth, verdict->threshold,
                          threshold_of(job, KZ_TRUTH)};
    if (!kz_score(&maps, &verdict->scores, error))
        return false;
    verdict->left_out = kz_grid_cells(job->grid) - verdict->scores.cells;
    if (verdict->scores.cells == 0)
        kz_note(job->notes, KZ_WARNING, "no cell is left to score");
    return true;
}

bool kz_compare(const kz_compare_request *request, kz_verdict *verdict, const kz_notes *notes,
                kz_error *error) {
    comparison job = {.request = request, .notes = notes};
    bool ok = open_maps(&job, error) && choose_grid(&job, error) && score(&job, verdict, error);
    free(job.forecast);
    free(job.truth);
    for (int role = 0; role < KZ_ROLES; role++)
        kz_evidence_close(&job.maps[role]);
    return ok;
}
