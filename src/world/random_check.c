#include "world/random_check.h"

#include <math.h>

enum { RUN = 1024 };

/* The normal deviate that one draw in a hundred exceeds. */
static const double RARE_DEVIATE = 2.326;

typedef struct {
    const kz_modifier *modifier;
    kz_use use;
    kz_error *error;
    bool has_map;
} checker;

/* `value` is the whole quantity's. */
static bool check_cell(const checker *self, double mean, double sd, double value, size_t row,
                       size_t col) {
    const kz_random_layer *layer = self->modifier->random;
    /* Nothing can vary at either end. Some cells of a map may lie there, and a season may be idle.
     */
    bool may_be_fixed = mean == 0 || (mean == 1 && (sd == 0 || self->has_map));
    if (layer->distribution == KZ_BETA_DRAWS)
        return sd * sd < mean * (1 - mean) || may_be_fixed ||
               kz_refuse(self->error,
                         "%s has a mean of %g and an sd of %g at row %zu, column %zu. A beta "
                         "distribution needs a mean from 0 to 1, and an sd below sqrt(mean (1 - "
                         "mean))",
                         layer->source, mean, sd, row, col);
    double variance = mean > 0 ? log1p(sd * sd / (mean * mean)) : 0;
    double high = exp(RARE_DEVIATE * sqrt(variance) - variance / 2);
    return (self->modifier->rescaling == KZ_AS_GIVEN ? value : mean) * high <= 1 + 1e-6 ||
           kz_refuse(self->error,
                     "%s is a chance, but %s takes it above 1 in over 1%% of its draws at row %zu, "
                     "column %zu. Give that layer distribution = \"beta\" and a mean below 1, or "
                     "\"normal\" to cut the chance at 0 and 1",
                     self->use.quantity->source, layer->source, row, col);
}

static bool check_cells(checker *self, const kz_landscape *landscape, const kz_world *world) {
    const kz_random_layer *layer = self->modifier->random;
    const kz_quantity *quantities[] = {&layer->mean, &layer->sd, self->use.quantity};
    for (int i = 0; i < 3; i++)
        self->has_map |= kz_landscape_read(landscape, quantities[i]).has_map;
    size_t cells = kz_grid_cells(&world->grid);
    size_t cols = (size_t)world->grid.cols;
    for (size_t first = 0; first < cells; first += RUN) {
        size_t length = cells - first < RUN ? cells - first : RUN;
        double values[3][RUN];
        for (int i = 0; i < 3; i++)
            kz_landscape_values(landscape, quantities[i], first, length, values[i]);
        for (size_t i = 0, cell = first; i < length; i++, cell++) {
            if (!check_cell(self, values[0][i], values[1][i], values[2][i], cell / cols,
                            cell % cols))
                return false;
            if (!self->has_map && (!world->inside || world->inside[cell]))
                return true;
        }
    }
    return true;
}

bool kz_check_random_layers(const kz_landscape *landscape, const kz_world *world, kz_use use,
                            const kz_notes *notes, kz_error *error) {
    for (const kz_modifier *at = use.quantity->modifiers; at; at = at->next) {
        if (!at->random || kz_landscape_is_idle(landscape, at))
            continue;
        /* A study's own values are cut at 1, so that one draw of them cannot end it. */
        bool may_be_cut =
            notes && use.quantity->is_chance && at->random->distribution == KZ_LOGNORMAL_DRAWS;
        if ((may_be_cut || at->random->distribution == KZ_BETA_DRAWS) &&
            !check_cells(&(checker){at, use, error, false}, landscape, world))
            return false;
    }
    return true;
}
