#include "world/layers/layer_legend.h"

#include <math.h>

/* A file's own numbers may be totals for a feature. The scenario's are for a cell.
 */
static bool holds_own_numbers(const kz_layer_spec *layer) {
    return layer->attribute && !layer->range.count && !layer->classes.count && !layer->curve.count;
}

static bool is_summed(kz_layer_role role) {
    return role.warp == KZ_WARP_COUNT || role.warp == KZ_WARP_SUM;
}

static kz_shape_rule rule_of(const kz_layer_spec *layer, float background) {
    kz_layer_role role = layer->role;
    if (role.warp == KZ_WARP_MODE)
        return KZ_CODES;
    if (role.warp == KZ_WARP_PRESENCE)
        return KZ_PRESENCES;
    if (is_summed(role) && (holds_own_numbers(layer) || layer->resample == KZ_RESAMPLE_SUM))
        return KZ_TOTALS;
    if (role.by_cover)
        return KZ_COVERS;
    if (role.shapes == KZ_SHAPES_AS_BARRIERS)
        return KZ_BARRIERS;
    /* The mean of a small shape would round to nobody, or mix what may be codes. */
    bool unmixed = (role.warp == KZ_WARP_COUNT && background == 0) ||
                   (role.shapes == KZ_SHAPES_UNUSED && layer->resample == KZ_RESAMPLE_UNSET);
    return unmixed ? KZ_PRESENCES : KZ_MEANS;
}

kz_legend kz_layer_legend(const kz_layer_spec *layer, float background) {
    kz_layer_role role = layer->role;
    bool doubtful = role.may_be_count != KZ_AT_NO_VALUE;
    bool adds_up =
        doubtful || role.shapes == KZ_SHAPES_AS_WEIGHTS || role.shapes == KZ_SHAPES_UNUSED;
    double most = role.may_be_count == KZ_ABOVE_ONE ? 1 : 0;
    return (kz_legend){.burn = layer->burn,
                       .background = background,
                       .rule = rule_of(layer, background),
                       .points_add_up =
                           is_summed(role) || (adds_up && layer->resample != KZ_RESAMPLE_MEAN),
                       .whole = role.warp == KZ_WARP_COUNT,
                       .may_lack_value = !isnan(layer->fill),
                       .nodata = layer->nodata.values,
                       .nodata_count = layer->nodata.count,
                       .total_above = doubtful && holds_own_numbers(layer) ? most : INFINITY};
}

kz_vector_source kz_layer_vector(const kz_layer_spec *layer) {
    return (kz_vector_source){.path = layer->file,
                              .crs = layer->crs,
                              .layer = layer->variable,
                              .field = layer->attribute,
                              .as_in_0_1 = layer->role.shapes == KZ_SHAPES_AS_IN_0_1};
}
