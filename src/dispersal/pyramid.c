#include "dispersal/pyramid.h"

#include "dispersal/tables.h"
#include "kernels/model/dispersal/fixed_envelope.h"
#include "kernels/model/dispersal/jump_density.h"

#include <stdlib.h>

/* The highest chance a cell, beyond `radius`, from any cell of a square to any of another. */
static double highest_density(const kz_jump_kernel *jump, double radius, kz_square offset) {
    double side = ldexp(1, offset.level);
    double spread = side - 1 + (jump->start_anywhere ? 1 : 0.5);
    double width = 1 / jump->cols_per_metre;
    double height = 1 / jump->rows_per_metre;
    kz_box box = {(offset.col * side - spread) * width, (offset.col * side + spread) * width,
                  (-offset.row * side - spread) * height, (-offset.row * side + spread) * height};
    return kz_density_in(jump, kz_heading_of(jump->toward), box, radius).high * width * height;
}

static bool add_densities(kz_jump_kernel *jump, int top, double radius, size_t *at,
                          kz_error *error) {
    size_t count = (size_t)kz_density_index(top + 1, -KZ_LIST_REACH, -KZ_LIST_REACH);
    double *densities = kz_table_extend(&jump->lookups[KZ_PLACES_LOOKUP], count, at, error);
    for (int level = KZ_FINEST_LIST; densities && level <= top; level++)
        for (int down = -KZ_LIST_REACH; down <= KZ_LIST_REACH; down++)
            for (int across = -KZ_LIST_REACH; across <= KZ_LIST_REACH; across++)
                if (level == KZ_FINEST_LIST || abs(down) > KZ_NEAR_SQUARES ||
                    abs(across) > KZ_NEAR_SQUARES)
                    densities[kz_density_index(level, down, across)] =
                        highest_density(jump, radius, (kz_square){level, down, across});
    return densities != NULL;
}

bool kz_pyramid_make(kz_jump_kernel *jump, const kz_grid *grid, bool wrap, kz_far_part far,
                     kz_error *error) {
    kz_lookup *table = &jump->lookups[KZ_PLACES_LOOKUP];
    int top = KZ_FINEST_LIST;
    while (((grid->rows - 1) | (grid->cols - 1)) >> top)
        top++;
    /* An envelope knows the kernel from its rings. */
    bool fixed = jump->kind == KZ_JUMP_RADIAL && jump->rings.count > 0 && !wrap;
    bool far_fixed = fixed && far.share > 0 && far.radius >= kz_ring_radius(jump, 0);
    size_t header_at = 0;
    size_t starts[KZ_KERNEL_PARTS] = {0};
    if (!kz_table_extend(table, KZ_PYRAMID_HEADER, &header_at, error) ||
        (fixed && !add_densities(jump, top, 0, &starts[KZ_WHOLE_KERNEL], error)) ||
        (far_fixed && !add_densities(jump, top, far.radius, &starts[KZ_FAR_PART], error)))
        return false;
    double *header = (double *)table->numbers;
    double length = (double)table->length;
    double first_listed = 0;
    for (int level = 1; level <= top; level++) {
        double pitch = kz_squares_along(grid->cols, level) + KZ_PYRAMID_MARGIN;
        header[KZ_LEVEL_STARTS + level] = length + KZ_PYRAMID_MARGIN * (pitch + 1);
        first_listed = level == KZ_FINEST_LIST ? length : first_listed;
        length += pitch * (kz_squares_along(grid->rows, level) + 2 * KZ_PYRAMID_MARGIN + 1);
    }
    /* A set of lanes reads past the end of a row. */
    length += KZ_ROW_ALIGNMENT;
    double listed = length - first_listed;
    for (int part = 0; part < KZ_KERNEL_PARTS && starts[part]; part++) {
        header[KZ_DENSITY_STARTS + part] = (double)starts[part];
        header[KZ_WEIGHT_OFFSETS + part] = length - first_listed;
        length += listed;
    }
    header[KZ_TOP_LEVEL] = top;
    header[KZ_PYRAMID_LENGTH] = length;
    header[KZ_FAR_SHARE] = far.share;
    header[KZ_FAR_RADIUS] = far.radius;
    header[KZ_FAR_CHANCES] = (double)far.chances;
    return true;
}

size_t kz_lookup_room(const kz_jump_kernel *jump, int lookup) {
    return lookup == KZ_PLACES_LOOKUP && kz_is_attracted(jump)
               ? (size_t)kz_places_table(jump)[KZ_PYRAMID_LENGTH]
               : jump->lookups[lookup].length;
}
