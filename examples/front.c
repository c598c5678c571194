/* Steps a scenario, and prints how far east the invasion has come: front SCENARIO */
#include <kudzu.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    kudzu_run *run = kudzu_new();
    kudzu_status status = kudzu_open(run, count > 1 ? arguments[1] : "scenario.cfg");
    size_t cols = (size_t)kudzu_cols(run);
    size_t cells = cols * (size_t)kudzu_rows(run);
    double *abundance = calloc(cells + 1, sizeof *abundance);

    while (status == KUDZU_OK && kudzu_step(run) < kudzu_last_step(run)) {
        status = kudzu_advance(run, 1);
        if (status == KUDZU_OK)
            status = kudzu_read_map(run, "abundance", abundance, cells);
        long east = -1;
        for (size_t i = 0; status == KUDZU_OK && i < cells; i++)
            if (abundance[i] > 0 && (long)(i % cols) > east)
                east = (long)(i % cols);
        if (status == KUDZU_OK)
            printf("step %d: the front is at column %ld\n", kudzu_step(run), east);
    }

    if (status != KUDZU_OK)
        fprintf(stderr, "%s\n", kudzu_message(run));
    free(abundance);
    kudzu_free(run);
    return (int)status;
}
