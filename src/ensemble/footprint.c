#include "ensemble/footprint.h"

#include "engine/ensemble.h"
#include "result/writer.h"
#include "world/fitted_model.h"
#include "world/layers/coarse_cells.h"
#include "world/layers/timeline.h"

kz_footprint kz_footprint_of(const kz_scenario *scenario, const kz_grid *grid,
                             const kz_world *world, kz_run_options options) {
    size_t per_cell = (size_t)scenario->layer_count * sizeof(float) + (world && world->inside) +
                      (size_t)scenario->observation_count;
    for (int i = 0; i < scenario->observation_count; i++)
        per_cell += scenario->observations[i].entry->counts ? sizeof(uint32_t) : 0;
    /* A fine layer that changes also has the current date, the next, and perhaps a lookup. */
    bool combines = false;
    for (int i = 0; world && i < kz_all_layers(scenario); i++) {
        const kz_layer *layer = &world->layers[i];
        per_cell += kz_layer_changes(layer) && !kz_layer_is_coarse(layer) ? 3 * sizeof(float) : 0;
        per_cell += i >= scenario->layer_count && !layer->borrowed ? sizeof(float) : 0;
        combines |= layer->timeline && !layer->lookup && layer->timeline->within_steps;
        combines |= layer->is_degree_days && !layer->has_coarse_sums;
    }
    per_cell += combines ? sizeof(double) + sizeof(float) : 0;
    per_cell += world && world->coarse ? kz_type_size(world->coarse->of_cell.type) : 0;
    /* A fitted model has habitat, the covariates, and three maps of flags. */
    if (world && world->fitted)
        per_cell += (1 + (size_t)world->fitted->samples->suitability.count) * sizeof(float) + 3;
    return (kz_footprint){
        .backend = kz_run_bytes(scenario, grid, world, options),
        .world = kz_grid_cells(grid) * per_cell,
        .output = ((size_t)scenario->steps + 1) * sizeof(kz_series) +
                  (scenario->output.maps ? kz_writer_bytes(grid) : 0),
    };
}

size_t kz_host_bytes_free(void) {
    char why[256];
    kz_backend *host =
        kz_backend_open(&(kz_backend_options){.kind = KZ_BACKEND_CPU}, why, sizeof why);
    if (!host)
        return 0;
    size_t bytes = host->bytes_free(host);
    host->close(host);
    return bytes;
}

static bool within(size_t needed, size_t available, bool on_gpu, const kz_scenario *scenario,
                   const kz_grid *grid, kz_error *error) {
    if (needed <= available)
        return true;
    double cells = (double)kz_grid_cells(grid) * (double)available / (double)needed;
    return kz_refuse(error,
                     "a grid of %d x %d cells needs at least %.3g GB of %smemory, and %.3g GB are "
                     "free, enough for about %.2g cells; use a larger grid.cell_size or a smaller "
                     "extent%s%s",
                     grid->rows, grid->cols, (double)needed / 1e9, on_gpu ? "GPU " : "",
                     (double)available / 1e9, cells,
                     scenario->output.maps ? ", or output.maps = false" : "",
                     on_gpu ? ", or --backend cpu" : "");
}

bool kz_footprint_fits(kz_footprint needed, bool is_loaded, const kz_scenario *scenario,
                       const kz_grid *grid, kz_backend *gpu, kz_error *error) {
    size_t host = needed.world + needed.output + (gpu ? 0 : needed.backend);
    size_t loaded = is_loaded ? needed.world : 0;
    return (!gpu || within(needed.backend, gpu->bytes_free(gpu), true, scenario, grid, error)) &&
           within(host, kz_host_bytes_free() + loaded, false, scenario, grid, error);
}

bool kz_ensemble_fits(const kz_scenario *scenario, size_t bytes, kz_backend *backend,
                      kz_error *error) {
    size_t available = backend->bytes_free(backend);
    return bytes <= available ||
           kz_refuse(error,
                     "maps over replicates at %d snapshots need %.3g GB of %smemory, and %.3g GB "
                     "are free; keep fewer snapshots with a larger output.every, or none with "
                     "output.maps = false, or use a larger grid.cell_size",
                     kz_snapshot_count(scenario), (double)bytes / 1e9,
                     backend->kind == KZ_BACKEND_CPU ? "" : "GPU ", (double)available / 1e9);
}
