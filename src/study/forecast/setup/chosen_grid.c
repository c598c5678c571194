#include "study/forecast/setup/chosen_grid.h"

#include "scenario/management.h"
#include "study/forecast/setup/cell_size.h"
#include "study/forecast/setup/national_records.h"
#include "study/forecast/setup/sea_and_zones.h"

#include <math.h>
#include <stdlib.h>

/* A map's cells are divided if the range is fewer across. */
enum { FEWEST_MAP_CELLS_ACROSS = 6 };

typedef struct {
    const kz_scenario *scenario;
    kz_grid_wishes wishes;
    kz_chosen_grid *chosen;
    kz_grid_template like; /* of the layer `chosen->spec.like`, if there is one */
    kz_region region;
    kz_cell_size size;
} chooser;

static bool is_raster(const kz_layer_spec *layer) {
    return layer->file && !kz_layer_is_vector(layer);
}

static int find_template(const kz_scenario *scenario) {
    const kz_forecast_spec *forecast = scenario->forecast;
    const int first_choices[] = {forecast->regions, forecast->first_year, forecast->habitat};
    for (size_t i = 0; i < sizeof first_choices / sizeof *first_choices; i++)
        if (first_choices[i] != KZ_NO_LAYER && scenario->layers[first_choices[i]].file)
            return scenario->layers[first_choices[i]].original;
    for (int i = 0; i < forecast->covariate_count; i++)
        if (is_raster(&scenario->layers[forecast->covariates[i]]))
            return scenario->layers[forecast->covariates[i]].original;
    return KZ_NO_LAYER;
}

static bool has_template(const chooser *self) {
    return self->chosen->spec.like != KZ_NO_LAYER;
}

/* The side of the template's cells on the ground, or 0 if they are to be ignored. */
static double template_side(const chooser *self) {
    const kz_region *region = &self->region;
    if (!has_template(self) || self->like.kind != KZ_TEMPLATE_RASTER)
        return 0;
    const kz_grid *map = &self->like.grid;
    double side =
        region->keeps_crs
            ? kz_grid_cell_width(map)
            : sqrt(map->cell_width * region->metres[0] * map->cell_height * region->metres[1]);
    bool is_of_records =
        self->scenario->forecast->first_year != KZ_NO_LAYER || !region->localities.count;
    return is_of_records || region->span >= FEWEST_MAP_CELLS_ACROSS * side ? side : 0;
}

static double cells_in(const kz_region *region, const double box[4], double side) {
    return (box[2] - box[0]) * region->metres[0] * (box[3] - box[1]) * region->metres[1] /
           (side * side);
}

static bool template_fits(const chooser *self, double side) {
    double box[4];
    kz_grid_box(&self->like.grid, box);
    return has_template(self) && !self->wishes.bounds && self->region.keeps_crs && side > 0 &&
           cells_in(&self->region, box, side) <= KZ_MOST_CHOSEN_CELLS + 0.5 &&
           kz_grid_keeps_distances(&self->like.grid);
}

static bool choose_size(chooser *self, kz_error *error) {
    const kz_region *region = &self->region;
    self->size = (kz_cell_size){.side = self->wishes.cell_size};
    if (self->size.side > 0)
        return true;
    kz_cell_request request = {&region->localities,
                               {region->metres[0], region->metres[1]},
                               region->span,
                               .least_side = template_side(self)};
    memcpy(request.box, region->box, sizeof request.box);
    request.in_multiples = region->keeps_crs && request.least_side > 0;
    request.of_first_years = self->scenario->forecast->first_year != KZ_NO_LAYER;
    request.prefers_least = template_fits(self, request.least_side);
    return kz_choose_cell_size(&request, &self->size, error);
}

/* Outwards: to the cells, counted from the template's corner or from 0; or else to a round number.
 */
static void round_bounds(const chooser *self, double box[4]) {
    const kz_region *region = &self->region;
    const kz_grid *map = &self->like.grid;
    bool from_corner = has_template(self) && self->like.kind == KZ_TEMPLATE_RASTER;
    const double origins[] = {from_corner && region->keeps_crs ? map->west : 0,
                              from_corner && region->keeps_crs ? map->north : 0};
    double step = region->keeps_crs ? self->size.side / region->metres[0]
                                    : pow(10, floor(log10(self->size.side / region->metres[1])));
    for (int i = 0; i < 4; i++) {
        double steps = (box[i] - origins[i % 2]) / step;
        box[i] = origins[i % 2] + step * (i < 2 ? floor(steps + 1e-6) : ceil(steps - 1e-6));
        box[i] += i >= 2 && box[i] <= box[i - 2] ? step : 0;
    }
}

static void fill_spec(chooser *self) {
    kz_chosen_grid *chosen = self->chosen;
    kz_grid_spec *spec = &chosen->spec;
    const kz_region *region = &self->region;
    bool has_own_cells = region->keeps_crs && self->size.side == template_side(self);
    spec->cell_size = has_own_cells ? 0 : self->size.side;
    if (!has_template(self))
        spec->crs = (char *)region->crs;
    double finest = self->wishes.cell_size > 0 ? self->size.side : template_side(self);
    if (template_fits(self, finest) || (!region->localities.count && !self->wishes.bounds))
        return;
    memcpy(chosen->bounds, region->box, sizeof chosen->bounds);
    round_bounds(self, chosen->bounds);
    spec->bounds = (kz_numbers){chosen->bounds, 4};
}

static bool check_distances(const chooser *self, const kz_grid *grid, kz_error *error) {
    return kz_grid_distortion(grid, grid).distance <= KZ_MOST_DISTORTION ||
           kz_refuse(error,
                     "the %s span more than a continent, where no flat map keeps distances. Choose "
                     "a part with --bounds WEST,SOUTH,EAST,NORTH, in degrees",
                     self->wishes.bounds             ? "bounds"
                     : self->region.localities.count ? "records"
                                                     : "regions");
}

static void tell_choice(const chooser *self, const kz_notes *notes) {
    if (self->size.reason)
        kz_note(notes, KZ_NOTE,
                "the cells are %g m wide, and no smaller since %s; --cell-size gives others",
                self->size.side, self->size.reason);
}

static bool consult_basemap(chooser *self, const kz_grid *grid, const kz_notes *notes,
                            kz_error *error) {
    const kz_scenario *scenario = self->scenario;
    const kz_forecast_spec *forecast = scenario->forecast;
    const kz_region *region = &self->region;
    if (forecast->regions != KZ_NO_LAYER)
        return true;
    /* A grid that is too large for memory has yet to be refused. */
    kz_grid sample = kz_grid_rescaled(grid, 1, 4.0 * KZ_MOST_CHOSEN_CELLS);
    bool has_zones = scenario->management && scenario->management->zone_count;
    bool may_mask = forecast->records.file && forecast->habitat == KZ_NO_LAYER;
    return (has_zones || kz_choose_basemap_zones(region, &sample, &self->chosen->zones, error)) &&
           (!may_mask || (kz_should_mask_sea(region, grid, &self->chosen->spec.land, error) &&
                          kz_warn_of_national_records(region, &sample, notes, error)));
}

static bool finish(chooser *self, const kz_notes *notes, kz_error *error) {
    kz_chosen_grid *chosen = self->chosen;
    kz_scenario trial = *self->scenario;
    trial.grid = chosen->spec;
    kz_grid grid = {0};
    bool ok = kz_world_grid(&trial, &grid, error) && check_distances(self, &grid, error) &&
              consult_basemap(self, &grid, notes, error) &&
              kz_region_warn_of_left_out(&self->region, &grid, notes, error);
    if (ok)
        tell_choice(self, notes);
    kz_grid_free(&grid);
    return ok;
}

bool kz_choose_forecast_grid(kz_chosen_grid *chosen, const kz_scenario *scenario,
                             kz_grid_wishes wishes, const kz_notes *notes, kz_error *error) {
    *chosen = (kz_chosen_grid){.spec = {.like = find_template(scenario), .source = "the grid"}};
    chooser self = {scenario, wishes, .chosen = chosen};
    bool ok = !has_template(&self) ||
              kz_grid_template_read(&scenario->layers[chosen->spec.like], &self.like, error);
    if (ok && has_template(&self) && self.like.kind == KZ_TEMPLATE_BARE_ARRAY) {
        chosen->spec.cell_size = wishes.cell_size;
        ok = (wishes.cell_size > 0 && !wishes.bounds) ||
             kz_refuse(error, "%s has no coordinates; give --cell-size, and no --bounds",
                       self.like.file);
    } else if (ok) {
        ok = kz_region_find(&self.region, scenario, has_template(&self) ? &self.like : NULL,
                            wishes.bounds, notes, error) &&
             choose_size(&self, error);
        if (ok)
            fill_spec(&self);
        ok = ok && finish(&self, notes, error);
    }
    kz_region_free(&self.region);
    kz_grid_free(&self.like.grid);
    return ok;
}
