#include "base/path.h"

#include <string.h>
#include <strings.h>

const char *kz_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int kz_stem_length(const char *path) {
    const char *dot = strrchr(kz_file_name(path), '.');
    return dot ? (int)(dot - path) : (int)strlen(path);
}

bool kz_has_extension(const char *path, const char *extension) {
    return strcasecmp(path + kz_stem_length(path), extension) == 0;
}
