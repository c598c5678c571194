#include "engine/outside_marks.h"

#include "kernels/model/core/expansion.h"

static const uint32_t MARKS[] = {0, UINT32_MAX};

size_t kz_outside_marks_bytes(const kz_world *world, const kz_shape *shape) {
    return sizeof MARKS + (world && world->inside ? kz_padded_cells(shape) : 0);
}

static bool send_marks(const void *source, kz_backend *backend, void *memory, kz_error *error) {
    (void)error;
    backend->upload(backend, memory, sizeof MARKS, source, sizeof MARKS, sizeof MARKS, 1);
    return true;
}

static void fill_outside(const void *source, int first_row, int rows, void *cells) {
    const kz_world *world = source;
    const uint8_t *inside = world->inside + (size_t)first_row * world->grid.cols;
    for (size_t i = 0, count = (size_t)rows * world->grid.cols; i < count; i++)
        ((uint32_t *)cells)[i] = !inside[i];
}

static bool send_outside(const void *source, kz_backend *backend, void *memory, kz_error *error) {
    const kz_quantity_maps *quantities = source;
    return kz_upload_map(backend, &quantities->shape, (kz_plane){memory, KZ_UINT8}, 1, fill_outside,
                         quantities->world, error);
}

bool kz_mark_outside(kz_quantity_maps *quantities, kz_plane counts, kz_error *error) {
    kz_shared_request marks = {kz_shared_key("marks"), sizeof MARKS, false, send_marks, MARKS};
    kz_shared_request outside = {kz_shared_key("outside"), kz_padded_cells(&quantities->shape),
                                 false, send_outside, quantities};
    const void *words = NULL;
    const void *cells = NULL;
    if (!kz_shared_map(quantities->shared, &marks, &words, error) ||
        (quantities->world->inside && !kz_shared_map(quantities->shared, &outside, &cells, error)))
        return false;
    kz_backend *backend = quantities->arena->backend;
    backend->expand(backend, &(kz_expansion){quantities->shape, counts,
                                             (kz_plane){(void *)cells, KZ_UINT8}, .words = words});
    return true;
}
