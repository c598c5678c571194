#include "study/forecast/input/loaded_history.h"

#include <stdlib.h>

typedef struct kz_owned_memory {
    void *block;
    struct kz_owned_memory *next;
} kz_owned_memory;

void *kz_loaded_history_allocate(kz_loaded_history *loaded, size_t count, size_t size,
                                 kz_error *error) {
    kz_owned_memory *owned = kz_allocate(1, sizeof *owned, error);
    if (!owned)
        return NULL;
    *owned = (kz_owned_memory){kz_allocate(count, size, error), loaded->memory};
    loaded->memory = owned;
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
