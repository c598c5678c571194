#include "engine/ecology/lifetime_offspring.h"

bool kz_lifetime_offspring_now(kz_run *run, kz_field *offspring, kz_error *error) {
    *offspring = kz_field_of(1, NULL);
    return kz_refuse(error, "%s: this competition needs one stage, with no delay",
                     run->population->capacity.source);
}

void kz_lifetime_offspring_close(kz_run *run) {
    (void)run;
}
