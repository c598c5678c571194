#include "io/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

kz_file_stamp kz_disk_stamp(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0)
        return (kz_file_stamp){0};
    return (kz_file_stamp){file.st_ino, (uint64_t)file.st_size, (uint64_t)file.st_mtim.tv_sec,
                           (uint64_t)file.st_mtim.tv_nsec};
}

bool kz_disk_was_written_since(const char *path, kz_file_stamp stamp) {
    kz_file_stamp now = kz_disk_stamp(path);
    return now.inode && memcmp(&now, &stamp, sizeof now) != 0;
}

bool kz_disk_same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

int kz_disk_open_locked(const char *path) {
    int file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0)
        return -1;
    /* An open file description lock survives a library's opening and closing the same file. A file
     * system that has no locks fails in another way, and is used without one. */
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    bool busy = fcntl(file, F_OFD_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES);
    /* Its last holder may have renamed it since it was opened. */
    struct stat opened;
    struct stat named;
    if (!busy && fstat(file, &opened) == 0 && stat(path, &named) == 0 &&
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
