/* What a forecast's backtests say of it, in a sentence or two. */
#pragma once

#include "study/forecast/forecast.h"

/* Sets the verdict and its kind, from the backtests, the weights and the parameters. */
void kz_give_verdict(kz_forecast *forecast, bool mixed, bool by_region);
