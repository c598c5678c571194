#include "study/sweep/sweep_outputs.h"

#include "base/text.h"
#include "ensemble/description.h"

#include <stdlib.h>

static bool is_named(kz_swept_output *output, kz_guess *guess) {
    kz_guess_offer(guess, output->series.name);
    if (strcmp(output->series.name, guess->typed) != 0)
        return false;
    if (output->summed)
        kz_append(output->series.description, KZ_RESULT_NAME_SIZE, ", summed over the steps");
    return true;
}

bool kz_output_find(kz_swept_output *output, const char *name, const kz_scenario *scenario,
                    const kz_world *world, kz_error *error) {
    kz_guess guess = {.typed = name};
    kz_series_field field;
    for (int i = 0; kz_describe_series(&field, scenario, i); i++) {
        *output =
            (kz_swept_output){field.series, field.offset, -1,
                              kz_is_among(field.series.name, "lost|lost_crowding|hosts_killed")};
        if (is_named(output, &guess))
            return true;
    }
    for (int i = 0; i < kz_account_count(scenario, world); i++) {
        *output = (kz_swept_output){
            .account = i, .summed = i < KZ_ACCOUNT_IMPACTS + scenario->management->impact_count};
        if (kz_describe_account(scenario, world, i, &output->series) && is_named(output, &guess))
            return true;
    }
    return kz_refuse(error, "this scenario has no series \"%.100s\"; %s", name,
                     kz_guess_advice(&guess));
}

static double value_of(const kz_swept_output *output, const kz_series *series,
                       const kz_account *accounts) {
    kz_account value;
    memcpy(&value,
           output->account < 0 ? (const char *)series + output->offset
                               : (const char *)&accounts[output->account],
           sizeof value);
    return output->series.whole ? (double)value.count : value.amount;
}

bool kz_outputs_read(const kz_swept_output *outputs, size_t count, const kz_trial *trial, int step,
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
        for (size_t at = outputs[i].summed ? 0 : length - 1; at < length; at++)
            values[i] += value_of(&outputs[i], &series[at], accounts + at * row);
    free(series);
    free(accounts);
    return ok;
}
