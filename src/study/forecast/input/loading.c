#include "study/forecast/input/loading.h"

void *kz_loading_keep(kz_loading *self, size_t count, size_t size) {
    return kz_loaded_history_allocate(self->loaded, count, size, self->error);
}

size_t kz_unit_of(const kz_loading *self, size_t cell) {
    return self->regions ? (size_t)self->regions[cell] : cell;
}

size_t kz_unit_count(const kz_loading *self) {
    return self->regions ? (size_t)self->loaded->history.records.region_count : self->cells;
}
