#include "cli/mpi_ranks.h"

#include "cli/launcher.h"

static bool refuse_launcher(kz_ranks *ranks, kz_launcher launcher, const char *cause,
                            kz_error *error) {
    ranks->rank = launcher.rank;
    return kz_refuse(error,
                     "each of the processes that were launched would do the whole job, as %s. Or "
                     "start one process, or set " KZ_SEPARATE_JOBS
                     "=1 if each is given a job of its own",
                     cause);
}

#ifdef KUDZU_HAS_MPI

#include <math.h>
#include <mpi.h>
#include <sched.h>

/* Under the launcher of the other family MPI may end the process before it can say why. */
#ifdef OPEN_MPI
#define FOREIGN_LAUNCHER KZ_HYDRA
#define OWN_LAUNCHER "Open MPI's mpirun"
#else
#define FOREIGN_LAUNCHER KZ_OPEN_MPI
#define OWN_LAUNCHER "the mpiexec of the MPI that it was built with (MPICH or one like it)"
#endif

/* MPI counts in int. */
enum { PIECE = 1 << 28 };

static int piece(size_t left) {
    return left < PIECE ? (int)left : PIECE;
}

static void broadcast(void *unused, void *bytes, size_t size, int from) {
    (void)unused;
    for (size_t done = 0; done < size; done += PIECE)
        MPI_Bcast((char *)bytes + done, piece(size - done), MPI_BYTE, from, MPI_COMM_WORLD);
}

static void gather(void *unused, void *parts, size_t size) {
    int ranks = 1;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (size <= PIECE)
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, parts, (int)size, MPI_BYTE, MPI_COMM_WORLD);
    for (int rank = 0; size > PIECE && rank < ranks; rank++)
        broadcast(unused, (char *)parts + (size_t)rank * size, size, rank);
}

static void sum(void *unused, void *values, size_t count, size_t value_size) {
    (void)unused;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t done = 0; done < count; done += PIECE) {
        char *first = (char *)values + done * value_size;
        MPI_Reduce(rank ? first : MPI_IN_PLACE, first, piece(count - done),
                   value_size == 4 ? MPI_UINT32_T : MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    }
}

/* Ranks that the launcher left free to run on the same cores divide them. */
static void share_machine(kz_ranks *ranks) {
    MPI_Comm machine;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &ranks->local_rank);
    MPI_Comm_size(machine, &ranks->local_size);
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    int users[CPU_SETSIZE];
    for (int core = 0; core < CPU_SETSIZE; core++)
        users[core] = CPU_ISSET(core, &allowed) != 0;
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, machine);
    MPI_Comm_free(&machine);
    double share = 1e-6;
    for (int core = 0; core < CPU_SETSIZE; core++)
        share += CPU_ISSET(core, &allowed) ? 1.0 / users[core] : 0;
    ranks->cores = (int)fmax(1, share);
}

bool kz_mpi_join(kz_ranks *ranks, kz_error *error) {
    *ranks = KZ_ALONE;
    kz_launcher launcher = kz_find_launcher();
    if (launcher.kind == KZ_NO_LAUNCHER)
        return true;
    const char *unjoined = "this kudzu's MPI cannot join them; launch it with " OWN_LAUNCHER;
    if (launcher.kind == FOREIGN_LAUNCHER || launcher.kind == KZ_NO_PMI)
        return refuse_launcher(ranks, launcher, unjoined, error);
    int provided = 0;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS)
        return kz_fail(error, "MPI does not start");
    ranks->broadcast = broadcast;
    ranks->gather = gather;
    ranks->sum = sum;
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks->size);
    if (launcher.several && ranks->size == 1) {
        kz_mpi_leave(ranks, KZ_OK);
        return refuse_launcher(ranks, launcher, unjoined, error);
    }
    share_machine(ranks);
    return ranks->size <= KZ_MAX_RANKS ||
           kz_refuse(error, "there may be at most %d ranks", KZ_MAX_RANKS);
}

void kz_mpi_leave(kz_ranks *ranks, int status) {
    bool joined = ranks->broadcast;
    if (joined && status != KZ_OK && !ranks->agreed)
        MPI_Abort(MPI_COMM_WORLD, status);
    if (joined)
        MPI_Finalize();
    *ranks = KZ_ALONE;
}

#else

bool kz_mpi_join(kz_ranks *ranks, kz_error *error) {
    *ranks = KZ_ALONE;
    kz_launcher launcher = kz_find_launcher();
    return launcher.kind == KZ_NO_LAUNCHER ||
           refuse_launcher(
               ranks, launcher,
               "this kudzu was built without MPI; install libopenmpi-dev and build it again",
               error);
}

void kz_mpi_leave(kz_ranks *ranks, int status) {
    (void)ranks, (void)status;
}

#endif
