/* File locks, fsync and change detection: files survive a crash, and runs do not collide. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Tells a file from one that has replaced or changed it. All zero where there is no file. */
typedef struct {
    uint64_t inode, bytes, seconds, nanoseconds;
} kz_file_stamp;

kz_file_stamp kz_disk_stamp(const char *path);

/* Whether there is a file at `path`, and it is not the one that was stamped. */
bool kz_disk_was_written_since(const char *path, kz_file_stamp stamp);

/* Also through links. */
bool kz_disk_same_file(const char *a, const char *b);

/* Opens a plain file to read and write, making it if need be, and locks it until it is closed or
 * the process dies. Gives -1 and errno, which is EBUSY if another has the lock. */
int kz_disk_open_locked(const char *path);

/* Waits until a file's bytes, or a folder's names, are on the disk. On false, see errno. */
bool kz_disk_sync(const char *path);
