/* A forecast's headline as the terminal shows it. */
#pragma once

#include "base/json.h"

#include <stdio.h>

/* The verdict, and the tables that follow it. */
void kz_forecast_print(FILE *out, const json_t *headline);
