/* What stays the same in every picture of one run, whether it is live or stored. */
#pragma once

#include "report/picture/palette.h"
#include "result/reader.h"
#include "scenario/scenario.h"

typedef struct {
    const float *values; /* rows x cols; NULL if the population depends on no layer */
    char name[KZ_RESULT_NAME_SIZE];
    float low, high;
} kz_shown_habitat;

/* It owns nothing. */
typedef struct {
    const kz_result_header *header;
    const kz_result_map *maps;
    int map_count;
    kz_numbers levels; /* none if they are not known */
    kz_shown_habitat habitat;
    const struct kz_overlay *overlay; /* may be NULL */
    bool is_forecast, is_design;
    float first_year; /* of a forecast's records */
} kz_scene;

/* The layer that best stands for where the species can live, or KZ_NO_LAYER. */
int kz_habitat_layer(const kz_scenario *scenario);

/* As kz_ramp_for, but a forecast's chances have a ramp of their own. */
kz_ramp kz_scene_ramp(const kz_scene *scene, const kz_result_map *map);

enum { KZ_LABEL_SIZE = 48 };

/* Each writes a label and returns it. */
char *kz_label_number(double value, char text[KZ_LABEL_SIZE]); /* "12,345", "0.0271" */
char *kz_label_brief(double value, char text[KZ_LABEL_SIZE]);  /* "12.3k", "4M" */
char *kz_label_step(const kz_scene *scene, int step, char text[KZ_LABEL_SIZE]); /* or its date */

/* The name of the kind of host or the other species that the map counts, or NULL. */
const char *kz_population_of_map(const kz_result_map *map);

/* "Window mean", "Layer: hosts", "On oak", "Species: wasp" */
char *kz_label_map(const kz_result_map *map, char text[KZ_RESULT_NAME_SIZE]);
