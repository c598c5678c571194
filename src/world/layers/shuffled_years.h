/* The years of the record that stand for simulated ones, in the layers with `shuffle_years`. */
#pragma once

#include "world/world.h"

/* Finds the world's, and gives them to those layers' timelines, which list all their bands. */
bool kz_list_shuffled_years(kz_world *world, const kz_notes *notes, kz_error *error);

/* The `shift` (timeline.h) that gives a step the year drawn for the one in which it begins. */
int kz_draw_year_shift(const kz_scenario *scenario, const kz_world *world, int replicate, int step);
