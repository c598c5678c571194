#include "engine/stored_field.h"

kz_stored_field kz_stored_maps(const char *name, kz_number_type type, const kz_shape *shape,
                               void *memory, size_t bytes) {
    size_t pitch = (size_t)shape->pitch * type.size;
    kz_stored_field field = {"", type, memory, bytes / pitch, (size_t)shape->cols, pitch, false};
    snprintf(field.name, sizeof field.name, "%s", name);
    return field;
}

bool kz_visit_maps(kz_field_visitor visitor, const char *name, kz_number_type type,
                   const kz_shape *shape, void *memory, size_t bytes) {
    kz_stored_field field = kz_stored_maps(name, type, shape, memory, bytes);
    return !bytes || visitor.visit(visitor.self, &field);
}
