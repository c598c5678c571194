#include "kernels/cpu/host.h"

#include "kernels/cpu/cgroup.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static double physical_memory(void) {
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

static double address_space(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 ? (double)limit.rlim_cur : INFINITY;
}

double kz_host_memory(void) {
    return fmin(fmin(physical_memory(), address_space()), kz_read_cgroup_limits("").memory);
}

double kz_host_memory_free(void) {
    double bytes =
        fmin(physical_memory(), 1024 * kz_number_in("/proc", "meminfo", "MemAvailable:"));
    bytes = fmin(bytes, address_space() - 1024 * kz_number_in("/proc", "self/status", "VmSize:"));
    return fmax(0, fmin(bytes, kz_read_cgroup_limits("").memory_free));
}

int kz_host_threads(void) {
    double quota = getenv("OMP_NUM_THREADS") ? INFINITY : kz_read_cgroup_limits("").cores;
    return (int)fmax(1, fmin(omp_get_max_threads(), ceil(quota)));
}
