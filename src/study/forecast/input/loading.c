#include "study/forecast/input/loading.h"

#include <stdlib.h>

typedef struct kz_owned_memory {
    void *block;
    struct kz_owned_memory *next;
} kz_owned_memory;

void *kz_loading_keep(kz_loading *self, size_t count, size_t size) {
    kz_owned_memory *owned = kz_allocate(1, sizeof *owned, self->error);
    if (!owned)
        return NULL;
    *owned = (kz_owned_memory){kz_allocate(count, size, self->error), self->loaded->memory};
    self->loaded->memory = owned;
    return owned->block;
}

void kz_loaded_history_free(kz_loaded_history *loaded) {
    while (loaded->memory) {
        kz_owned_memory *owned = loaded->memory;
        loaded->memory = owned->next;
        free(owned->block);
        free(owned);
    }
    *loaded = (kz_loaded_history){0};
}

size_t kz_unit_of(const kz_loading *self, size_t cell) {
    return self->regions ? (size_t)self->regions[cell] : cell;
}

size_t kz_unit_count(const kz_loading *self) {
    return self->regions ? (size_t)self->loaded->history.records.region_count : self->cells;
}
