#include "io/checksum.h"

#include "base/text.h"
#include "geo/gdal.h"

#include <errno.h>
#include <omp.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { PIECE = 1 << 16 };

struct kz_checksums {
    kz_input_file *files;
    int count, threads;
    pthread_t thread;
    atomic_bool cancelled;
};

/* In pieces, so that the work can be cancelled. */
static bool add_bytes(const kz_checksums *job, EVP_MD_CTX *state, const void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += PIECE)
        if (job->cancelled || !EVP_DigestUpdate(state, (const char *)bytes + done,
                                                size - done < PIECE ? size - done : PIECE))
            return false;
    return true;
}

static bool add_raster(const kz_checksums *job, EVP_MD_CTX *state, const kz_memory_raster *raster) {
    size_t bands = (size_t)raster->bands;
    size_t cells = bands * (size_t)raster->rows * (size_t)raster->cols;
    size_t crs_length = raster->crs ? strlen(raster->crs) : 0;
    /* These fix the length of each part that follows, so no two rasters give the same bytes. */
    const int32_t header[] = {raster->type,           raster->bands,  raster->rows,
                              raster->cols,           raster->placed, (int32_t)crs_length,
                              raster->periods != NULL};
    return add_bytes(job, state, header, sizeof header) &&
           add_bytes(job, state, raster->bounds, raster->placed ? sizeof raster->bounds : 0) &&
           add_bytes(job, state, raster->crs, crs_length) &&
           add_bytes(job, state, raster->periods,
                     raster->periods ? bands * sizeof(kz_period) : 0) &&
           add_bytes(job, state, raster->cells, cells * kz_value_size(raster->type));
}

static bool add_file(const kz_checksums *job, EVP_MD_CTX *state, const char *path,
                     kz_error *error) {
    struct stat status;
    /* A pipe or a device may never end. */
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return kz_refuse(error, "%s is not an ordinary file", path);
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return kz_refuse(error, "%s: %s", path, strerror(errno));
    bool ok = true;
    char bytes[PIECE];
    for (size_t count; ok && (count = fread(bytes, 1, sizeof bytes, stream)) > 0;)
        ok = add_bytes(job, state, bytes, count);
    ok = ok && !ferror(stream);
    fclose(stream);
    return ok || kz_refuse(error, "%s cannot be read to its end", path);
}

static bool add_content(const kz_checksums *job, EVP_MD_CTX *state, const kz_input_file *file,
                        kz_error *error) {
    const kz_memory_input *input = file->input;
    if (!input)
        return add_file(job, state, file->path, error);
    return (input->raster.cells ? add_raster(job, state, &input->raster)
                                : add_bytes(job, state, input->table.text, input->table.length)) ||
           kz_fail(error, "cannot take the checksum of %s", file->path);
}

static bool digest(const kz_checksums *job, kz_input_file *file, kz_error *error) {
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    bool ok = ((state && EVP_DigestInit_ex(state, EVP_sha256(), NULL)) ||
               kz_fail(error, "OpenSSL cannot begin a SHA-256")) &&
              add_content(job, state, file, error) &&
              (EVP_DigestFinal_ex(state, sum, &length) ||
               kz_fail(error, "OpenSSL cannot finish a SHA-256"));
    for (size_t i = 0; i < length; i++)
        snprintf(file->sha256 + 2 * i, 3, "%02x", sum[i]);
    EVP_MD_CTX_free(state);
    return ok;
}

static void *digest_all(void *argument) {
    const kz_checksums *job = argument;
#pragma omp parallel for schedule(dynamic) num_threads(job->threads) if (job->count > 1)
    for (int i = 0; i < job->count; i++)
        if (!job->cancelled) {
            digest(job, &job->files[i], &(kz_error){0});
            /* Nobody waits for OpenMP's threads to end, which may be after OpenSSL has closed. */
            OPENSSL_thread_stop();
        }
    return NULL;
}

kz_checksums *kz_checksums_begin(kz_input_file *files, int count, kz_error *error) {
    kz_checksums *job = kz_allocate(1, sizeof *job, error);
    if (!job)
        return NULL;
    job->files = files;
    job->count = count;
    job->threads = count && count < omp_get_max_threads() ? count : omp_get_max_threads();
    if (pthread_create(&job->thread, NULL, digest_all, job) == 0)
        return job;
    free(job);
    kz_error_set(error, KZ_FAILED, "no thread can be started to read the input files");
    return NULL;
}

bool kz_checksums_end(kz_checksums *job, bool wanted, kz_error *error) {
    if (!job)
        return false;
    job->cancelled = !wanted;
    pthread_join(job->thread, NULL);
    /* A file that failed is tried again, for the message. */
    bool ok = wanted;
    for (int i = 0; ok && i < job->count; i++)
        ok = *job->files[i].sha256 || digest(job, &job->files[i], error);
    free(job);
    return ok;
}

static bool add_one(kz_input_file **files, int *count, const char *path,
                    const kz_memory_input *input, kz_error *error) {
    for (int i = 0; i < *count; i++)
        if (strcmp((*files)[i].path, path) == 0)
            return true;
    kz_input_file file = {.in_memory = input != NULL, .input = input};
    kz_input_file *longer = realloc(*files, ((size_t)*count + 1) * sizeof *longer);
    if (!longer)
        return kz_fail(error, "out of memory");
    *files = longer;
    file.path = kz_copy_text(path, error);
    if (!file.path)
        return false;
    longer[(*count)++] = file;
    return true;
}

typedef struct {
    kz_input_file **files;
    int *count;
} checksums;

static bool add_if_there(void *self, const char *path, kz_error *error) {
    const checksums *list = self;
    struct stat status;
    return stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
           add_one(list->files, list->count, path, NULL, error);
}

bool kz_checksum_add(kz_input_file **files, int *count, const char *path, bool companions,
                     kz_error *error) {
    if (!companions)
        return add_one(files, count, path, NULL, error);
    return kz_gdal_each_file(path, add_if_there, &(checksums){files, count}, error);
}

bool kz_checksum_add_memory(kz_input_file **files, int *count, const kz_memory_input *input,
                            kz_error *error) {
    return add_one(files, count, input->name, input, error);
}
