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

struct kz_checksums {
    kz_input_file *files;
    int count, threads;
    pthread_t thread;
    atomic_bool given_up;
};

static bool digest(const kz_checksums *job, const char *path, char *text, kz_error *error) {
    struct stat status;
    /* A pipe or a device may never end. */
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return kz_refuse(error, "%s is not an ordinary file", path);
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return kz_refuse(error, "%s: %s", path, strerror(errno));
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    bool ok = state && EVP_DigestInit_ex(state, EVP_sha256(), NULL);
    unsigned char bytes[1 << 16];
    for (size_t count; ok && (count = fread(bytes, 1, sizeof bytes, stream)) > 0;)
        ok = !job->given_up && EVP_DigestUpdate(state, bytes, count);
    unsigned length = 0;
    ok = ok && !ferror(stream) && EVP_DigestFinal_ex(state, bytes, &length);
    for (size_t i = 0; i < length; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    EVP_MD_CTX_free(state);
    fclose(stream);
    return ok || kz_refuse(error, "%s cannot be read to its end", path);
}

static void *digest_all(void *argument) {
    const kz_checksums *job = argument;
#pragma omp parallel for schedule(dynamic) num_threads(job->threads) if (job->count > 1)
    for (int i = 0; i < job->count; i++)
        if (!job->given_up) {
            digest(job, job->files[i].path, job->files[i].sha256, &(kz_error){0});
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
    job->given_up = !wanted;
    pthread_join(job->thread, NULL);
    /* A file that failed is tried again, for the message. */
    bool ok = wanted;
    for (int i = 0; ok && i < job->count; i++)
        ok = *job->files[i].sha256 || digest(job, job->files[i].path, job->files[i].sha256, error);
    free(job);
    return ok;
}

static bool add_one(kz_input_file **files, int *count, const char *path, kz_error *error) {
    for (int i = 0; i < *count; i++)
        if (strcmp((*files)[i].path, path) == 0)
            return true;
    kz_input_file file = {0};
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
           add_one(list->files, list->count, path, error);
}

bool kz_checksum_add(kz_input_file **files, int *count, const char *path, bool companions,
                     kz_error *error) {
    if (!companions)
        return add_one(files, count, path, error);
    return kz_gdal_each_file(path, add_if_there, &(checksums){files, count}, error);
}
