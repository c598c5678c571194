/* What mpirun, mpiexec and srun tell a process through its environment. */
#pragma once

#include <stdbool.h>

/* Set to 1, it says that each process which the launcher starts has a job of its own. */
#define KZ_SEPARATE_JOBS "KUDZU_SEPARATE_JOBS"

typedef enum {
    KZ_NO_LAUNCHER,
    KZ_OPEN_MPI, /* its mpirun */
    KZ_HYDRA,    /* the mpiexec of MPICH, Intel MPI and MVAPICH */
    KZ_PMI,      /* srun or another launcher, with an interface that some MPI libraries speak */
    KZ_NO_PMI,   /* srun without one */
} kz_launcher_kind;

typedef struct {
    kz_launcher_kind kind;
    int rank;
    bool several; /* PMIx alone does not say how many, so that rank 0 must ask MPI */
} kz_launcher;

/* There is none for a process that is known to be the only one. */
kz_launcher kz_find_launcher(void);
