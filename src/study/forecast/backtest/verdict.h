/* What a forecast's backtests say of it, in a sentence or two. */
#pragma once

#include "study/forecast/fit/mixing.h"
#include "study/forecast/forecast.h"

/* Sets the verdict and its kind, from the backtests, the weights and the parameters. */
void kz_give_verdict(kz_forecast *forecast, kz_mixing mixing, bool by_region);
