#include "base/host_memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static double limit_in(const char *path) {
    char text[32] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        return INFINITY;
    double bytes = fgets(text, sizeof text, file) ? (double)strtoull(text, NULL, 10) : 0;
    fclose(file);
    return bytes > 0 ? bytes : INFINITY;
}

double kz_host_memory(void) {
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        bytes = fmin(bytes, (double)limit.rlim_cur);
    /* A container's limit, under either version of control groups. */
    return fmin(bytes, fmin(limit_in("/sys/fs/cgroup/memory.max"),
                            limit_in("/sys/fs/cgroup/memory/memory.limit_in_bytes")));
}
