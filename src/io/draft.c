#include "io/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_folders(char *path, kz_error *error) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool ok = access(path, F_OK) == 0 || mkdir(path, 0777) == 0 || errno == EEXIST ||
                  kz_refuse(error, "cannot make the folder %s: %s; choose another place with -o",
                            path, strerror(errno));
        *slash = '/';
        if (!ok)
            return false;
    }
    return true;
}

bool kz_draft_begin(kz_draft *draft, const char *target, kz_error *error) {
    struct stat old;
    bool exists = stat(target, &old) == 0;
    if (!*target || target[strlen(target) - 1] == '/' || (exists && !S_ISREG(old.st_mode)))
        return kz_refuse(error, "\"%s\" is not a plain file; name one with -o", target);
    if (exists && access(target, W_OK) != 0)
        return kz_refuse(error, "cannot replace %s: %s", target, strerror(errno));

    /* Through a link, it is the file at the far end that is replaced. */
    draft->target = exists ? realpath(target, NULL) : strdup(target);
    if (!draft->target)
        return kz_fail(error, "%s: %s", target, strerror(errno));
    if (!make_folders(draft->target, error))
        return false;

    const char *slash = strrchr(draft->target, '/');
    const char *name = slash ? slash + 1 : draft->target;
    const char *dot = strrchr(name, '.');
    size_t size = strlen(draft->target) + 64;
    char *path = kz_allocate(size, 1, error);
    if (!path)
        return false;
    int file = -1;
    errno = EEXIST;
    for (long number = getpid(); file < 0 && errno == EEXIST; number++) {
        snprintf(path, size, "%.*skudzu-%ld.partial%s", (int)(name - draft->target), draft->target,
                 number, dot ? dot : "");
        file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    }
    if (file < 0) {
        kz_error_set(error, KZ_BAD_INPUT, "cannot write %s: %s; choose another place with -o",
                     target, strerror(errno));
        free(path);
        return false;
    }
    close(file);
    draft->path = path;
    return true;
}

bool kz_draft_commit(kz_draft *draft, kz_error *error) {
    if (rename(draft->path, draft->target) != 0)
        return kz_fail(error, "cannot write %s: %s", draft->target, strerror(errno));
    free(draft->path);
    draft->path = NULL;
    return true;
}

void kz_draft_free(kz_draft *draft) {
    if (draft->path)
        unlink(draft->path);
    free(draft->path);
    free(draft->target);
    *draft = (kz_draft){0};
}
