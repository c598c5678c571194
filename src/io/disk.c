#include "io/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int kz_disk_claim(const char *path) {
    int file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0)
        return -1;
    /* This kind of lock survives a library's opening and closing the same file. A file system
     * that has no locks fails in another way, and goes unguarded. */
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    bool taken = fcntl(file, F_OFD_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES);
    /* Its last holder may have renamed it since it was opened. */
    struct stat opened;
    struct stat named;
    if (!taken && fstat(file, &opened) == 0 && stat(path, &named) == 0 &&
        opened.st_ino == named.st_ino && S_ISREG(opened.st_mode))
        return file;
    close(file);
    errno = EBUSY;
    return -1;
}

bool kz_disk_sync(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    /* EINVAL: this file system has nothing to wait for. */
    int failure = fsync(file) == 0 || errno == EINVAL ? 0 : errno;
    close(file);
    errno = failure;
    return !failure;
}
