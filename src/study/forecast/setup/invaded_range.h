/* Tells the localities of one invasion from strays, and from ranges on other continents. */
#pragma once

#include "study/forecast/setup/presences.h"

/* Keeps the localities of one continent: the only one with more than strays, or else the only one
 * where the range has grown from a small start, as a native range has not. Refuses if that leaves
 * the choice open. `degrees` has their longitudes, and then their latitudes. */
bool kz_keep_invaded_range(kz_localities *localities, const double *degrees, const char *file,
                           kz_error *error);

/* The box that leaves out the outermost fiftieth of the localities on each side. */
bool kz_find_core(const kz_localities *localities, double core[4], kz_error *error);

/* Its longer side. `metres` are those of a unit of x, and of y. */
double kz_span_of(const double box[4], const double metres[2]);

/* Drops the localities that lie further from the core than twice its span, and over 100 km. */
bool kz_drop_strays(kz_localities *localities, const double metres[2], kz_error *error);
