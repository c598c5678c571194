/* Each test lays out /proc and /sys as Linux does for one kind of job. */
#include "kernels/cpu/cgroup.h"
#include "support/inputs.h"
#include "support/testing.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static void put(const char *folder, const char *name, const char *text) {
    char path[512];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    write_text(path, text);
}

static void check_limits(const char *root, double memory, double memory_free, double cores) {
    kz_cgroup_limits limits = kz_read_cgroup_limits(root);
    assert_near(limits.memory, memory, 0);
    assert_near(limits.memory_free, memory_free, 0);
    assert_near(limits.cores, cores, 0);
}

static const char version_2[] =
    "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
    "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

static void the_tightest_group_above_a_task_counts(void **state) {
    (void)state;
    put("nested", "proc/self/mountinfo", version_2);
    put("nested", "proc/self/cgroup", "0::/user 1/job:7/task\n");
    const char *user = "nested/sys/fs/cgroup/user 1";
    put(user, "job:7/task/memory.max", "max\n");
    put(user, "job:7/task/cpu.max", "max 100000\n");
    put(user, "job:7/memory.max", "4000\n");
    put(user, "job:7/memory.high", "max\n");
    put(user, "job:7/memory.current", "3900\n");
    put(user, "job:7/memory.stat",
        "anon 500\nfile 3300\nshmem 300\ninactive_file 2000\nactive_file 1000\n"
        "slab_reclaimable 100\n");
    put(user, "job:7/cpu.max", "400000 100000\n");
    put(user, "job:8/memory.max", "10\n");
    check_limits("nested", 4000, 3200, 4);

    /* The user's other jobs leave less than this one may have. */
    put(user, "memory.max", "9000\n");
    put(user, "memory.current", "8000\n");
    put(user, "cpu.max", "75000 50000\n");
    check_limits("nested", 4000, 1000, 1.5);

    put(user, "job:7/task/memory.high", "700\n");
    check_limits("nested", 700, 700, 1.5);
}

static void a_container_sees_its_group_as_the_root(void **state) {
    (void)state;
    put("boxed", "proc/self/mountinfo", version_2);
    put("boxed", "proc/self/cgroup", "0::/\n");
    put("boxed", "sys/fs/cgroup/memory.max", "2000\n");
    put("boxed", "sys/fs/cgroup/memory.current", "500\n");
    put("boxed", "sys/fs/cgroup/cpu.max", "200000 100000\n");
    put("boxed", "sys/fs/memory.max", "1\n");
    check_limits("boxed", 2000, 1500, 2);
}

static void version_1_has_a_tree_for_each_controller(void **state) {
    (void)state;
    put("slurm", "proc/self/mountinfo",
        "31 30 0:27 / /cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
        "32 30 0:28 / /cgroup/cpu,cpuacct rw shared:9 - cgroup cgroup rw,cpuacct,cpu\n"
        "33 30 0:29 / /cgroup/memory rw shared:10 - cgroup cgroup rw,memory\n"
        "34 30 0:30 / /cgroup/unified rw - cgroup2 cgroup2 rw\n");
    put("slurm", "proc/self/cgroup",
        "5:cpuset:/other\n4:memory:/job/step\n3:cpuacct,cpu:/queue/job\n1:name=systemd:/\n0::/\n");
    const char *memory = "slurm/cgroup/memory";
    put(memory, "memory.limit_in_bytes", "9223372036854771712\n");
    put(memory, "job/step/memory.limit_in_bytes", "9223372036854771712\n");
    const char *cpu = "slurm/cgroup/cpu,cpuacct";
    put(cpu, "queue/job/cpu.cfs_quota_us", "-1\n");
    put(cpu, "queue/job/cpu.cfs_period_us", "100000\n");
    kz_cgroup_limits none = kz_read_cgroup_limits("slurm");
    assert_true(isinf(none.memory) && isinf(none.memory_free) && isinf(none.cores));

    put(memory, "job/memory.limit_in_bytes", "4000\n");
    put(memory, "job/memory.usage_in_bytes", "3900\n");
    put(memory, "job/memory.stat",
        "inactive_file 1\nactive_file 1\ntotal_inactive_file 2000\ntotal_active_file 1000\n");
    put(cpu, "queue/cpu.cfs_quota_us", "300000\n");
    put(cpu, "queue/cpu.cfs_period_us", "100000\n");
    check_limits("slurm", 4000, 3100, 3);
}

static void a_mount_may_show_a_part_of_the_tree(void **state) {
    (void)state;
    put("part", "proc/self/mountinfo",
        "31 30 0:28 /pod\\134x2d1/box /cg\\040cpu ro - cgroup cgroup rw,cpu\n"
        "32 30 0:29 /pod\\134x2d1/bo /other ro - cgroup cgroup rw,memory\n"
        "33 30 0:29 /pod\\134x2d1/box /memory ro - cgroup cgroup rw,memory\n");
    put("part", "proc/self/cgroup", "4:memory:/pod\\x2d1/box\n3:cpu:/pod\\x2d1/box/inner\n");
    put("part", "otherx/memory.limit_in_bytes", "1\n");
    put("part", "memory/memory.limit_in_bytes", "5000\n");
    put("part", "memory/memory.usage_in_bytes", "1000\n");
    put("part", "memory/memory.stat", "hierarchical_memory_limit 3000\n");
    put("part", "cg cpu/inner/cpu.cfs_quota_us", "50000\n");
    put("part", "cg cpu/inner/cpu.cfs_period_us", "100000\n");
    check_limits("part", 3000, 2000, 0.5);
}

static void no_groups_set_no_limits(void **state) {
    (void)state;
    kz_cgroup_limits none = kz_read_cgroup_limits("missing");
    assert_true(isinf(none.memory) && isinf(none.memory_free) && isinf(none.cores));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_group_above_a_task_counts),
        cmocka_unit_test(a_container_sees_its_group_as_the_root),
        cmocka_unit_test(version_1_has_a_tree_for_each_controller),
        cmocka_unit_test(a_mount_may_show_a_part_of_the_tree),
        cmocka_unit_test(no_groups_set_no_limits),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
