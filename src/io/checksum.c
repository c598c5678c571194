#include "io/checksum.h"

#include "io/gdal.h"

#include <errno.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool digest(const char *path, char *text, kz_error *error) {
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return kz_refuse(error, "%s: %s", path, strerror(errno));
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    bool ok = state && EVP_DigestInit_ex(state, EVP_sha256(), NULL);
    unsigned char bytes[1 << 16];
    for (size_t count; ok && (count = fread(bytes, 1, sizeof bytes, stream)) > 0;)
        ok = EVP_DigestUpdate(state, bytes, count);
    unsigned length = 0;
    ok = ok && !ferror(stream) && EVP_DigestFinal_ex(state, bytes, &length);
    for (size_t i = 0; i < length; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    EVP_MD_CTX_free(state);
    fclose(stream);
    return ok || kz_refuse(error, "%s cannot be read to its end", path);
}

static bool add_one(kz_result_input **files, int *count, const char *path, kz_error *error) {
    for (int i = 0; i < *count; i++)
        if (strcmp((*files)[i].path, path) == 0)
            return true;
    kz_result_input file = {0};
    if (!digest(path, file.sha256, error))
        return false;
    kz_result_input *longer = realloc(*files, ((size_t)*count + 1) * sizeof *longer);
    if (!longer)
        return kz_fail(error, "out of memory");
    *files = longer;
    file.path = strdup(path);
    if (!file.path)
        return kz_fail(error, "out of memory");
    longer[(*count)++] = file;
    return true;
}

typedef struct {
    kz_result_input **files;
    int *count;
} checksums;

static bool add_if_there(void *self, const char *path, kz_error *error) {
    const checksums *list = self;
    struct stat status;
    return stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
           add_one(list->files, list->count, path, error);
}

bool kz_checksum_add(kz_result_input **files, int *count, const char *path, bool companions,
                     kz_error *error) {
    if (!companions)
        return add_one(files, count, path, error);
    return kz_gdal_each_file(path, add_if_there, &(checksums){files, count}, error);
}
