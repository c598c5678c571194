#include "io/checksum.h"

#include "io/gdal.h"

#include <cpl_string.h>
#include <errno.h>
#include <sha2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool add_one(kz_result_input **files, int *count, const char *path, kz_error *error) {
    for (int i = 0; i < *count; i++)
        if (strcmp((*files)[i].path, path) == 0)
            return true;
    kz_result_input file = {0};
    if (!SHA256File(path, file.sha256))
        return kz_refuse(error, "%s: %s", path, strerror(errno));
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

bool kz_checksum_add(kz_result_input **files, int *count, const char *path, bool companions,
                     kz_error *error) {
    if (!companions)
        return add_one(files, count, path, error);
    char **paths = kz_gdal_files(path);
    bool ok = true;
    for (char **each = paths; ok && *each; each++) {
        struct stat status;
        if (stat(*each, &status) == 0 && S_ISREG(status.st_mode))
            ok = add_one(files, count, *each, error);
    }
    CSLDestroy(paths);
    return ok;
}
