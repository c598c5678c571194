#include "kernels/cpu/cgroup.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE = 2 * PATH_MAX };

static FILE *open_in(const char *folder, const char *name) {
    char path[LINE];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < LINE ? fopen(path, "r") : NULL;
}

/* The numbers after `label` at the start of a line; NaN for each that is missing or a word. */
static void read_numbers(const char *folder, const char *name, const char *label, double found[2]) {
    found[0] = found[1] = NAN;
    FILE *file = open_in(folder, name);
    if (!file)
        return;
    char line[256];
    while (isnan(found[0]) && fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        char *next = line + strlen(label);
        for (int i = 0; i < 2; i++) {
            const char *start = next;
            double number = strtod(start, &next);
            found[i] = next > start && number >= 0 ? number : NAN;
        }
    }
    fclose(file);
}

double kz_number_in(const char *folder, const char *name, const char *label) {
    double found[2];
    read_numbers(folder, name, label, found);
    return found[0];
}

static double memory_stat(const char *group, const char *label) {
    return fmax(0, kz_number_in(group, "memory.stat", label));
}

static void apply_memory_limit(kz_cgroup_limits *limits, double limit, double used) {
    limits->memory = fmin(limits->memory, limit);
    limits->memory_free = fmin(limits->memory_free, limit - fmax(0, used));
}

/* Past memory.high a process is not killed, but all but stopped. */
static void apply_version_2(const char *group, kz_cgroup_limits *limits) {
    double limit =
        fmin(kz_number_in(group, "memory.max", ""), kz_number_in(group, "memory.high", ""));
    if (!isnan(limit))
        apply_memory_limit(
            limits, limit,
            kz_number_in(group, "memory.current", "") - memory_stat(group, "active_file ") -
                memory_stat(group, "inactive_file ") - memory_stat(group, "slab_reclaimable "));
    double quota[2];
    read_numbers(group, "cpu.max", "", quota);
    limits->cores = fmin(limits->cores, quota[0] / quota[1]);
}

/* The hierarchical limit is also that of groups above, which a container does not show. */
static void apply_version_1_memory(const char *group, kz_cgroup_limits *limits) {
    double limit = fmin(kz_number_in(group, "memory.limit_in_bytes", ""),
                        kz_number_in(group, "memory.stat", "hierarchical_memory_limit "));
    const double unlimited = 0x1p62;
    if (limit < unlimited)
        apply_memory_limit(limits, limit,
                           kz_number_in(group, "memory.usage_in_bytes", "") -
                               memory_stat(group, "total_active_file ") -
                               memory_stat(group, "total_inactive_file "));
}

static void apply_version_1_cpu(const char *group, kz_cgroup_limits *limits) {
    limits->cores = fmin(limits->cores, kz_number_in(group, "cpu.cfs_quota_us", "") /
                                            kz_number_in(group, "cpu.cfs_period_us", ""));
}

typedef struct {
    const char *file_system, *controller; /* version 2 names no controller */
    void (*apply)(const char *group, kz_cgroup_limits *limits);
} hierarchy;

static bool lists(const char *list, const char *word) {
    size_t length = strlen(word);
    for (const char *next = list; next; next = strchr(next, ',')) {
        next += *next == ',';
        if (strcspn(next, ",") == length && strncmp(next, word, length) == 0)
            return true;
    }
    return false;
}

/* Lines are ID:CONTROLLERS:PATH. */
static bool find_own_group(const char *root, const char *controller, char path[LINE]) {
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file)
        return false;
    bool found = false;
    char line[LINE];
    while (!found && fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        found = rest && lists(controllers, controller);
        if (found)
            snprintf(path, LINE, "%s", strsep(&rest, "\n"));
    }
    fclose(file);
    return found;
}

/* mountinfo writes a space or a backslash as a backslash and three octal digits. */
static char *unescape(char *text) {
    for (char *at = strchr(text, '\\'); at && strlen(at) > 3; at = strchr(at + 1, '\\')) {
        *at = (char)((at[1] - '0') * 64 + (at[2] - '0') * 8 + (at[3] - '0'));
        memmove(at + 1, at + 4, strlen(at + 4) + 1);
    }
    return text;
}

/* A line is ID PARENT DEVICE TOP MOUNT_POINT ... - FILE_SYSTEM SOURCE OPTIONS, where TOP is the
 * group that the mount point shows. */
static void apply_mount(const char *root, const hierarchy *kind, char *line, const char *own,
                        kz_cgroup_limits *limits) {
    char *tail = strstr(line, " - ");
    if (!tail)
        return;
    *tail = '\0';
    tail += 3;
    const char *file_system = strsep(&tail, " ");
    strsep(&tail, " ");
    for (int field = 0; field < 3; field++)
        strsep(&line, " ");
    char *top = strsep(&line, " ");
    if (!line || !tail || strcmp(file_system, kind->file_system) != 0 ||
        (*kind->controller && !lists(strsep(&tail, "\n"), kind->controller)))
        return;
    size_t hidden = strcmp(unescape(top), "/") == 0 ? 0 : strlen(top);
    if (strncmp(own, top, hidden) != 0 || (own[hidden] && own[hidden] != '/'))
        return;
    const char *below = strcmp(own + hidden, "/") == 0 ? "" : own + hidden;
    char group[LINE];
    int length = snprintf(group, sizeof group, "%s%s%s", root, unescape(strsep(&line, " ")), below);
    if (length >= LINE)
        return;
    const char *mount_end = group + length - strlen(below);
    for (char *end = group + length; end && end >= mount_end; end = strrchr(group, '/')) {
        *end = '\0';
        kind->apply(group, limits);
    }
}

kz_cgroup_limits kz_read_cgroup_limits(const char *root) {
    static const hierarchy hierarchies[] = {{"cgroup2", "", apply_version_2},
                                            {"cgroup", "memory", apply_version_1_memory},
                                            {"cgroup", "cpu", apply_version_1_cpu}};
    kz_cgroup_limits limits = {INFINITY, INFINITY, INFINITY};
    char own[LINE];
    char line[LINE];
    for (size_t i = 0; i < sizeof hierarchies / sizeof *hierarchies; i++) {
        FILE *mounts = find_own_group(root, hierarchies[i].controller, own)
                           ? open_in(root, "proc/self/mountinfo")
                           : NULL;
        while (mounts && fgets(line, sizeof line, mounts))
            apply_mount(root, &hierarchies[i], line, own, &limits);
        if (mounts)
            fclose(mounts);
    }
    return limits;
}
