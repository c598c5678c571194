/* The limits that Slurm, systemd or a container sets through control groups, of either version. */
#pragma once

/* The tightest limits of this process's group and of those above it, or infinity. */
typedef struct {
    double memory;      /* bytes */
    double memory_free; /* of those; cached files count as free, since the kernel gives them up */
    double cores;       /* the quota of CPU time */
} kz_cgroup_limits;

/* `root` is the folder that holds proc/ and sys/: "" but in tests. */
kz_cgroup_limits kz_read_cgroup_limits(const char *root);

/* The number after `label` at the start of a line of one of the kernel's files. If there is none it
 * is NaN, which fmin and fmax pass over. */
double kz_number_in(const char *folder, const char *name, const char *label);
