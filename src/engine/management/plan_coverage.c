#include "engine/management/plan_coverage.h"

#include <math.h>
#include <stdlib.h>

/* An answer, and the maps that it is for. */
typedef struct {
    uint64_t key;
    bool answer;
} cached_answer;

struct kz_plan_coverage {
    const kz_management *plan;
    const kz_grid *grid;
    const kz_landscape *landscape;
    bool wraps;
    bool all_searched;
    uint8_t *searched; /* rows x cols; NULL where no response could miss them */
    uint64_t searches;
    cached_answer surveys[KZ_MAX_ENTRIES], treatments[KZ_MAX_ENTRIES], responses[KZ_MAX_ENTRIES];
    float *shares, *effects, *more_effects; /* of a row */
    int *nearest;                           /* in each column, the last searched row that was met */
};

kz_plan_coverage *kz_plan_coverage_open(const kz_scenario *scenario, const kz_world *world,
                                        const kz_landscape *landscape, kz_error *error) {
    kz_plan_coverage *self = kz_allocate(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->plan = scenario->management;
    self->grid = &world->grid;
    self->landscape = landscape;
    self->wraps = scenario->grid.wrap;
    size_t cols = (size_t)world->grid.cols;
    if ((self->shares = kz_allocate(cols, 3 * sizeof(float), error)) &&
        (self->nearest = kz_allocate(cols, sizeof(int), error)) &&
        (!self->plan->response_count ||
         (self->searched = kz_allocate(kz_grid_cells(self->grid), 1, error)))) {
        self->effects = self->shares + cols;
        self->more_effects = self->effects + cols;
        return self;
    }
    kz_plan_coverage_close(self);
    return NULL;
}

void kz_plan_coverage_close(kz_plan_coverage *self) {
    if (!self)
        return;
    free(self->shares);
    free(self->nearest);
    free(self->searched);
    free(self);
}

bool kz_keep_row_near_path(const kz_cover *path, int row, int cols, float *shares) {
    bool any = false;
    for (int col = 0; col < cols; col += KZ_LANES) {
        uint32_t near[KZ_LANES];
        KZ_EACH_LANE (lane)
            near[lane] = col + lane < cols;
        kz_keep_near_path(path, row, col, near);
        any |= kz_any(near);
        for (int lane = 0; lane < KZ_LANES && col + lane < cols; lane++)
            shares[col + lane] = near[lane] ? shares[col + lane] : 0;
    }
    return any;
}

static uint64_t mix_quantity(const kz_plan_coverage *self, uint64_t key,
                             const kz_quantity *quantity) {
    kz_quantity_in_step reading = kz_landscape_read(self->landscape, quantity);
    return kz_hash_number(key ^ reading.map_version, reading.number > 0) | 1;
}

static void read_row(const kz_plan_coverage *self, const kz_quantity *quantity, int row,
                     float *map) {
    bool acts = kz_landscape_read(self->landscape, quantity).number > 0;
    kz_landscape_map(self->landscape, quantity, row, 1, map);
    for (int col = 0; !acts && col < self->grid->cols; col++)
        map[col] = 0;
}

bool kz_coverage_add_survey(kz_plan_coverage *self, int survey) {
    const kz_survey_spec *spec = &self->plan->surveys[survey];
    /* A trap finds beyond the cells in which its layers are above 0. */
    if (spec->sites || (!kz_landscape_read(self->landscape, &spec->where).has_map &&
                        !kz_landscape_read(self->landscape, &spec->detect).has_map)) {
        self->all_searched = true;
        return true;
    }
    cached_answer *known = &self->surveys[survey];
    uint64_t key = mix_quantity(self, mix_quantity(self, 0, &spec->where), &spec->detect);
    if (known->key == key)
        return known->answer;
    *known = (cached_answer){key, false};
    self->searches++;
    size_t cols = (size_t)self->grid->cols;
    for (int row = 0; row < self->grid->rows && (self->searched || !known->answer); row++) {
        read_row(self, &spec->where, row, self->shares);
        read_row(self, &spec->detect, row, self->effects);
        for (size_t col = 0; col < cols; col++) {
            bool seen = self->shares[col] > 0 && self->effects[col] > 0;
            known->answer |= seen;
            if (seen && self->searched)
                self->searched[row * cols + col] = true;
        }
    }
    return known->answer;
}

/* Leaves `shares` above 0 in the cells of the row where it acts, and says whether there are any. */
static bool find_treated(kz_plan_coverage *self, const kz_treatment *treatment, int row) {
    int cols = self->grid->cols;
    kz_cover path = kz_cover_of_path(treatment, self->grid);
    read_row(self, &treatment->where, row, self->shares);
    if (path.point_count && !kz_keep_row_near_path(&path, row, cols, self->shares))
        return false;
    read_row(self, &treatment->kill, row, self->effects);
    if (treatment->removes_hosts)
        read_row(self, &treatment->remove_hosts, row, self->more_effects);
    bool any = false;
    for (int col = 0; col < cols; col++) {
        bool acts = treatment->protect_steps > 0 || treatment->scale.steps > 0 ||
                    self->effects[col] > 0 ||
                    (treatment->removes_hosts && self->more_effects[col] > 0);
        self->shares[col] = acts ? self->shares[col] : 0;
        any |= self->shares[col] > 0;
    }
    return any;
}

static uint64_t key_of(const kz_plan_coverage *self, const kz_treatment *treatment, uint64_t key) {
    key = mix_quantity(self, mix_quantity(self, key, &treatment->where), &treatment->kill);
    return treatment->removes_hosts ? mix_quantity(self, key, &treatment->remove_hosts) : key;
}

bool kz_coverage_is_treated(kz_plan_coverage *self, const kz_treatment *treatment) {
    cached_answer *known = &self->treatments[treatment - self->plan->treatments];
    uint64_t key = key_of(self, treatment, 0);
    if (known->key != key) {
        *known = (cached_answer){key, false};
        for (int row = 0; !known->answer && row < self->grid->rows; row++)
            known->answer = find_treated(self, treatment, row);
    }
    return known->answer;
}

/* Goes along the row, eastward or westward, with how far the buffers met so far reach ahead. */
static bool meets_buffer(const kz_plan_coverage *self, double buffer, int row, bool eastward) {
    int cols = self->grid->cols;
    double reach = -1;
    for (int i = 0; i < cols; i++) {
        int col = eastward ? i : cols - 1 - i;
        double rise = abs(row - self->nearest[col]) * kz_grid_cell_height(self->grid);
        if (self->nearest[col] >= 0 && rise <= buffer)
            reach = fmax(reach,
                         i + sqrt(buffer * buffer - rise * rise) / kz_grid_cell_width(self->grid));
        if (self->shares[col] > 0 && i <= reach)
            return true;
    }
    return false;
}

/* For the searched cells that lie north of a treated one, or else south. */
static bool is_near_search(kz_plan_coverage *self, const kz_treatment *treatment, bool southward) {
    const kz_grid *grid = self->grid;
    /* A centre on the buffer's very edge counts as inside. */
    double buffer = treatment->buffer * (1 + 1e-6);
    for (int col = 0; col < grid->cols; col++)
        self->nearest[col] = -1;
    for (int i = 0; i < grid->rows; i++) {
        int row = southward ? i : grid->rows - 1 - i;
        for (int col = 0; col < grid->cols; col++)
            if (self->searched[(size_t)row * (size_t)grid->cols + (size_t)col])
                self->nearest[col] = row;
        if (find_treated(self, treatment, row) &&
            (meets_buffer(self, buffer, row, true) || meets_buffer(self, buffer, row, false)))
            return true;
    }
    return false;
}

bool kz_coverage_is_near_survey(kz_plan_coverage *self, const kz_treatment *treatment) {
    if (self->all_searched || (self->wraps && treatment->buffer > 0))
        return true;
    cached_answer *known = &self->responses[treatment - self->plan->treatments];
    uint64_t key = key_of(self, treatment, kz_hash_number(0, (double)self->searches));
    if (known->key != key)
        *known = (cached_answer){key, is_near_search(self, treatment, true) ||
                                          is_near_search(self, treatment, false)};
    return known->answer;
}
