#include "api/model.h"

#include <stdlib.h>

void kz_model_release(kz_model *model) {
    if (!model || --model->users > 0)
        return;
    kz_world_free(model->world);
    kz_forecast_posterior_close(model->forecast);
    kz_scenario_free(model->scenario);
    if (model->backend)
        model->backend->close(model->backend);
    kz_inputs_free(&model->inputs);
    free(model);
}
