/* HDF5's core driver, on a buffer that outlives it. H5Fget_file_image would copy the buffer, and
 * breaks the checksum of a file that is open for writing. */
#include "result/memory_file.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROWTH_BYTES = 1 << 20 };

struct kz_memory_file {
    atomic_int users;
    void *bytes;
    size_t size;
    char name[64];
};

kz_memory_file *kz_memory_file_new(kz_error *error) {
    kz_memory_file *file = kz_allocate(1, sizeof *file, error);
    if (!file)
        return NULL;
    file->users = 1;
    /* HDF5 tells such files apart by name, and first looks on the disk for it. */
    snprintf(file->name, sizeof file->name, "/dev/null/kudzu-%p", (void *)file);
    return file;
}

kz_memory_file *kz_memory_file_share(kz_memory_file *file) {
    if (file)
        file->users++;
    return file;
}

void kz_memory_file_release(kz_memory_file *file) {
    if (!file || --file->users > 0)
        return;
    free(file->bytes);
    free(file);
}

static void *lend(size_t size, H5FD_file_image_op_t operation, void *file) {
    (void)size, (void)operation;
    return ((kz_memory_file *)file)->bytes;
}

static void *copy_nothing(void *to, const void *from, size_t size, H5FD_file_image_op_t operation,
                          void *file) {
    (void)size, (void)operation, (void)file;
    return to == from ? to : NULL;
}

static void *grow(void *bytes, size_t size, H5FD_file_image_op_t operation, void *file) {
    (void)operation;
    kz_memory_file *self = file;
    void *grown = realloc(bytes, size);
    if (grown) {
        self->bytes = grown;
        self->size = size;
    }
    return grown;
}

static herr_t keep_bytes(void *bytes, H5FD_file_image_op_t operation, void *file) {
    (void)bytes, (void)operation, (void)file;
    return 0;
}

static void *same_file(void *file) {
    return file;
}

static herr_t keep_file(void *file) {
    (void)file;
    return 0;
}

static bool use_buffer(kz_memory_file *file, hid_t access) {
    H5FD_file_image_callbacks_t callbacks = {lend,      copy_nothing, grow, keep_bytes,
                                             same_file, keep_file,    file};
    return H5Pset_fapl_core(access, GROWTH_BYTES, false) >= 0 &&
           H5Pset_file_image_callbacks(access, &callbacks) >= 0;
}

hid_t kz_memory_file_create(kz_memory_file *file, hid_t creation, hid_t access) {
    return use_buffer(file, access) ? H5Fcreate(file->name, H5F_ACC_TRUNC, creation, access)
                                    : H5I_INVALID_HID;
}

hid_t kz_memory_file_open(kz_memory_file *file, hid_t access) {
    return use_buffer(file, access) && H5Pset_file_image(access, file->bytes, file->size) >= 0
               ? H5Fopen(file->name, H5F_ACC_RDONLY, access)
               : H5I_INVALID_HID;
}
