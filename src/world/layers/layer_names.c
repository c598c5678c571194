#include "world/layers/layer_names.h"

#include "base/units.h"
#include "io/raster/raster_labels.h"
#include "io/vector/vector.h"
#include "world/layers/layer_legend.h"
#include "world/layers/layer_recode.h"

static bool holds_codes(const kz_layer_spec *layer) {
    return layer->file && layer->role.warp == KZ_WARP_MODE;
}

bool kz_layer_attribute_names(const kz_layer_spec *layer, kz_code_names *names,
                              const kz_notes *notes, kz_error *error) {
    bool unused = layer->role.shapes == KZ_SHAPES_UNUSED;
    if (!layer->attribute || !(holds_codes(layer) || unused) || kz_layer_recodes(layer))
        return true;
    kz_vector_source source = kz_layer_vector(layer);
    if (!kz_vector_names(&source, names, unused ? NULL : notes, error))
        return false;

    /* No use says what such a layer holds, so text among numbers is a bad number. */
    bool has_number = false;
    for (int i = 0; unused && i < (int)names->count; i++)
        has_number |= kz_parse_number(names->items[i].name, &(double){0});
    if (has_number)
        kz_code_names_free(names);
    return true;
}

static bool add_own_names(const kz_layer_spec *layer, kz_code_names *names, kz_error *error) {
    if (!holds_codes(layer) || kz_layer_recodes(layer) ||
        kz_memory_find(layer->memory, layer->file))
        return true;
    return layer->attribute ? kz_layer_attribute_names(layer, names, NULL, error)
                            : kz_read_raster_categories(layer->file, layer->band, names, error);
}

static bool add_given_names(const kz_layer_spec *layer, kz_code_names *names, kz_error *error) {
    const kz_names_spec *given = layer->names;
    bool ok = !layer->attribute || kz_layer_attribute_names(layer, names, NULL, error);
    if (ok && names->count)
        return kz_refuse(error,
                         "its attribute %s holds names already. Leave out `names` and "
                         "`names_from`, or choose an attribute that holds the codes",
                         layer->attribute);
    for (int i = 0; ok && i < given->count; i++)
        ok = kz_code_names_add(names, given->codes[i], given->names[i], error);
    kz_table_source table = {.path = given->file, .part = given->table, .memory = layer->memory};
    return ok && (!given->file ||
                  kz_code_names_read(names, &table, given->code_column, given->name_column, error));
}

bool kz_layer_names(const kz_layer_spec *layer, const float *values, size_t cells,
                    kz_code_names *names, kz_error *error) {
    if (layer->basemap > KZ_BASEMAP_LAND && !layer->names && !kz_layer_recodes(layer))
        return kz_basemap_names(layer->basemap, values, cells, names, error);
    return (layer->names ? add_given_names : add_own_names)(layer, names, error) &&
           kz_code_names_sort(names, error);
}
