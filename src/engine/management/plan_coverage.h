/* The cells in which surveys and treatments have an effect, before a run. */
#pragma once

#include "engine/management/treatments.h"
#include "scenario/management.h"
#include "world/layers/landscape.h"

typedef struct kz_plan_coverage kz_plan_coverage;

/* It reads the landscape in whichever step that is. */
kz_plan_coverage *kz_plan_coverage_open(const kz_scenario *scenario, const kz_world *world,
                                        const kz_landscape *landscape, kz_error *error);
void kz_plan_coverage_close(kz_plan_coverage *self);

/* Whether the survey can detect anything in some cell. Those cells count as searched from now on.
 */
bool kz_coverage_add_survey(kz_plan_coverage *coverage, int survey);

/* Whether some cell is covered, and the treatment does something there. */
bool kz_coverage_is_treated(kz_plan_coverage *coverage, const kz_treatment *treatment);

/* Whether one of those cells is within its buffer of a searched one. */
bool kz_coverage_is_near_survey(kz_plan_coverage *coverage, const kz_treatment *treatment);

/* Sets the shares of the other cells to 0, and says whether any is near. */
bool kz_keep_row_near_path(const kz_cover *path, int row, int cols, float *shares);
