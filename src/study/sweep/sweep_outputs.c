#include "study/sweep/sweep_outputs.h"

#include "base/text.h"

#include <stdlib.h>

bool kz_output_find(kz_series_field *output, const char *name, const kz_scenario *scenario,
                    const kz_world *world, kz_error *error) {
    kz_suggestion guess = {.typed = name};
    for (int place = 0; kz_next_series(output, &place, scenario, world);) {
        kz_suggestion_offer(&guess, output->series.name);
        if (strcmp(output->series.name, name) != 0)
            continue;
        if (output->per_step)
            kz_append(output->series.description, KZ_RESULT_NAME_SIZE, ", summed over the steps");
        return true;
    }
    return kz_refuse(error, "this scenario has no series \"%.100s\"; %s", name,
                     kz_suggestion_advice(&guess));
}

bool kz_outputs_read(const kz_series_field *outputs, size_t count, const kz_trial *trial, int step,
                     double *values, kz_error *error) {
    size_t length = (size_t)step + 1;
    size_t row = (size_t)kz_account_count(trial->scenario, trial->world);
    kz_series *series = kz_allocate(length, sizeof *series, error);
    kz_account *accounts = kz_allocate(length * row, sizeof *accounts, error);
    bool ok = series && accounts;
    while (ok && kz_run_step(trial->run) < step)
        ok = kz_run_advance(trial->run, error);
    ok = ok && kz_run_series(trial->run, 0, step + 1, series, error) &&
         kz_run_accounts(trial->run, accounts, error);
    for (size_t i = 0; ok && i < count; i++)
        for (size_t at = outputs[i].per_step ? 0 : length - 1; at < length; at++) {
            kz_account value = kz_series_value(&outputs[i], &series[at], accounts + at * row);
            values[i] += outputs[i].series.whole ? (double)value.count : value.amount;
        }
    free(series);
    free(accounts);
    return ok;
}
