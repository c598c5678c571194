/* What it takes for files to outlive a crash, and for two runs to keep out of each other's way. */
#pragma once

#include <stdbool.h>

/* Opens a plain file to read and write, making it if need be, and holds it until it is closed or
 * the process dies. Gives -1 and errno, which is EBUSY if another holds it. */
int kz_disk_claim(const char *path);

/* Waits until a file's bytes, or a folder's names, are on the disk. On false, see errno. */
bool kz_disk_sync(const char *path);
