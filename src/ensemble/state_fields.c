#include "ensemble/state_fields.h"

#include "engine/arena.h"

#include <stdlib.h>

enum { PIECE_BYTES = 4 << 20 };

static size_t rows_at_once(const kz_stored_field *field) {
    size_t rows = PIECE_BYTES / (field->cols * field->type.size);
    return rows ? rows : 1;
}

static void *piece_of(kz_field_transfer *self, size_t bytes) {
    if (!self->piece || bytes > self->room) {
        free(self->piece);
        self->room = bytes > PIECE_BYTES ? bytes : PIECE_BYTES;
        self->piece = kz_allocate(self->room, 1, self->error);
    }
    return self->piece;
}

bool kz_save_field(void *context, const kz_stored_field *field) {
    kz_field_transfer *self = context;
    size_t row_bytes = field->cols * field->type.size;
    size_t most = rows_at_once(field);
    void *piece = piece_of(self, most * row_bytes);
    bool ok = piece && kz_field_begin(self->file, field->name, field->type,
                                      field->rows * field->cols, self->error);
    for (size_t first = 0; ok && first < field->rows; first += most) {
        size_t rows = field->rows - first < most ? field->rows - first : most;
        self->backend->download(self->backend, piece, row_bytes,
                                (char *)field->memory + first * field->pitch, field->pitch,
                                row_bytes, rows);
        ok = kz_serialiser_pass(self->file, piece, rows * row_bytes, self->error);
    }
    return ok && kz_backend_is_sound(self->backend, self->error);
}

bool kz_restore_field(void *context, const kz_stored_field *field) {
    kz_field_transfer *self = context;
    if (field->optional && !kz_group_find(self->fields, field->name))
        return true;
    const kz_field_entry *entry = kz_group_take(self->fields, field->name, field->type,
                                                field->rows * field->cols, self->error);
    size_t row_bytes = field->cols * field->type.size;
    size_t most = rows_at_once(field);
    void *piece = entry ? piece_of(self, most * row_bytes) : NULL;
    bool ok = piece;
    for (size_t first = 0; ok && first < field->rows; first += most) {
        size_t rows = field->rows - first < most ? field->rows - first : most;
        ok = kz_group_read_part(self->fields, entry, first * field->cols, rows * field->cols, piece,
                                self->error);
        if (ok)
            self->backend->upload(self->backend, (char *)field->memory + first * field->pitch,
                                  field->pitch, piece, row_bytes, row_bytes, rows);
        self->backend->finish(self->backend);
    }
    return ok && kz_backend_is_sound(self->backend, self->error);
}
