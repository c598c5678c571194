/* The move pass. */
#include "kernels/cuda/tile_scheduler.cuh"
#include "kernels/model/dispersal/move_pass.h"

namespace kudzu {

struct Move {
    using Pass = kz_move_pass;
    static constexpr int RESIDENT = 3;

    static __device__ void run(const Pass &pass) {
        const kz_population_state &population = pass.population;
        const kz_shape &shape = population.shape;
        unsigned index = blockIdx.x / ROWS;
        if (index >= unsigned(kz_tile_count(&shape)) || !kz_flag_is_set(population.live + index) ||
            kz_flag_is_set(population.abort_flag))
            return;
        kz_tile tile = tile_of(shape, index);
        int row = tile.row + blockIdx.x % ROWS * WARPS + warp_index();
        int col = tile.col + lane_index() * KZ_LANES;
        kz_event_counts events = {};
        if (row < shape.rows && col < shape.pitch)
            kz_move_lanes(&population, &pass.move, row, col, &events);
        kz_add_events(pass.events, &events);
    }
};

void move(kz_backend *backend, const kz_move_pass *pass) {
    launch<Move>(backend, *pass, size_t(kz_tile_count(&pass->population.shape)) * ROWS);
}

} // namespace kudzu
