#include "ensemble/round.h"

#include <math.h>
#include <stdint.h>

/* The hardware idles between rounds, but a stop may have to wait for one to end. */
static const double round_seconds = 0.5;
static const double most_growth = 8;

int kz_round_tasks_of(int rank, int share, int left) {
    int64_t rest = left - (int64_t)rank * share;
    return rest < 0 ? 0 : rest < share ? (int)rest : share;
}

kz_round_summary kz_round_sum_up(const kz_ranks *ranks, kz_round_report *reports, int share) {
    kz_ranks_gather(ranks, reports, sizeof *reports);
    kz_round_summary all = {.fewest_workers = reports[0].workers};
    for (int rank = 0; rank < ranks->size; rank++) {
        const kz_round_report *each = &reports[rank];
        if (all.finished == (int64_t)rank * share)
            all.finished += each->finished;
        all.stopped = all.stopped || each->stopped;
        all.save_failed = all.save_failed || each->save_failed;
        all.fewest_workers =
            each->workers < all.fewest_workers ? each->workers : all.fewest_workers;
        all.most_workers = each->workers > all.most_workers ? each->workers : all.most_workers;
        /* GCC 12 for Arm crashes on fmax here. */
        all.seconds = each->seconds > all.seconds ? each->seconds : all.seconds;
    }
    return all;
}

double kz_round_next_share(double share, double planned, double seconds) {
    return fmin(most_growth * planned, share * round_seconds / seconds);
}
