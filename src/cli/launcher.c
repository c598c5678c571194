#include "cli/launcher.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int number(const char *variable) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static bool has_terminal(void) {
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    return terminal >= 0 && close(terminal) == 0;
}

static kz_launcher launched(kz_launcher_kind kind, const char *rank, const char *size) {
    kz_launcher launcher = {kind, number(rank), number(size) > 1 || number(rank) > 0};
    return launcher.several ? launcher : (kz_launcher){KZ_NO_LAUNCHER};
}

/* An MPI's launcher comes before Slurm, as it may itself run in a step or start its helpers so. */
kz_launcher kz_find_launcher(void) {
    if (number(KZ_SEPARATE_JOBS) == 1)
        return (kz_launcher){KZ_NO_LAUNCHER};
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return launched(KZ_OPEN_MPI, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE");
    if (getenv("MPI_LOCALNRANKS"))
        return getenv("PMI_SIZE") ? launched(KZ_HYDRA, "PMI_RANK", "PMI_SIZE")
                                  : launched(KZ_HYDRA, "PMI_ID", "MPI_LOCALNRANKS");
    /* Of the tasks of `srun --pty bash`, one has the terminal and is given the commands. Those of
     * an srun typed there inherit the variable, but not the terminal. */
    if (getenv("SLURM_PTY_PORT") && has_terminal())
        return (kz_launcher){KZ_NO_LAUNCHER};
    if (getenv("PMI_SIZE") || getenv("PMI_RANK"))
        return launched(KZ_PMI, "PMI_RANK", "PMI_SIZE");
    /* Not SLURM_NTASKS, which a batch script has too. */
    kz_launcher step = launched(KZ_NO_PMI, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS");
    bool lone_task = getenv("SLURM_STEP_NUM_TASKS") && !step.several && !getenv("PRTE_LAUNCHED");
    if (!getenv("PMIX_RANK") || lone_task)
        return step;
    return (kz_launcher){KZ_PMI, number("PMIX_RANK"), step.several || number("PMIX_RANK") > 0};
}
