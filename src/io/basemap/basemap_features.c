/* The basemap's lines, towns and names. */
#include "base/text.h"
#include "io/basemap/basemap_file.h"
#include "io/code_names.h"

#include <cpl_string.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CODES = 1 << 16 };

static const char *text_of(OGRFeatureH feature, const char *field) {
    int index = feature ? OGR_F_GetFieldIndex(feature, field) : -1;
    return index < 0 ? "" : OGR_F_GetFieldAsString(feature, index);
}

bool kz_basemap_lines(kz_basemap_part part, const kz_grid *grid, kz_polylines *lines,
                      kz_error *error) {
    kz_basemap_file file;
    bool ok = kz_basemap_open(&file, part, grid, error);
    for (OGRFeatureH feature; ok && (feature = OGR_L_GetNextFeature(file.layer));
         OGR_F_Destroy(feature))
        ok = kz_basemap_trace(&file, OGR_F_GetGeometryRef(feature), false, lines, error);
    kz_basemap_close(&file);
    return ok;
}

/* Keeps the list in order, and drops its last if it is full. */
static void insert_town(kz_town *towns, int *count, int room, const kz_town *town) {
    int place = *count;
    for (; place > 0 && towns[place - 1].people < town->people; place--)
        if (place < room)
            towns[place] = towns[place - 1];
    if (place < room)
        towns[place] = *town;
    *count += *count < room;
}

bool kz_basemap_towns(const kz_grid *grid, kz_town *towns, int *count, kz_error *error) {
    kz_basemap_file file;
    int room = *count;
    *count = 0;
    bool ok = kz_basemap_open(&file, KZ_BASEMAP_TOWNS, grid, error);
    for (OGRFeatureH feature; ok && (feature = OGR_L_GetNextFeature(file.layer));
         OGR_F_Destroy(feature)) {
        OGRGeometryH point = OGR_F_GetGeometryRef(feature);
        if (!point)
            continue;
        double x = OGR_G_GetX(point, 0);
        double y = OGR_G_GetY(point, 0);
        kz_coordinate_transform_apply(file.to_grid, 1, &x, &y);
        kz_town town = {kz_position_of(grid, x, y), CPLAtof(text_of(feature, "pop_max")), ""};
        const char *name = text_of(feature, "name");
        if (kz_grid_cell_at(grid, x, y, &(int){0}, &(int){0}) && CPLIsUTF8(name, -1) &&
            snprintf(town.name, sizeof town.name, "%s", name) < (int)sizeof town.name)
            insert_town(towns, count, room, &town);
    }
    kz_basemap_close(&file);
    return ok;
}

static bool has_namesake(const kz_code_names *names, double code) {
    const char *name = kz_code_name_of(names, code);
    for (size_t i = 0; names && name && i < names->count; i++)
        if (names->items[i].code != code && strcmp(names->items[i].name, name) == 0)
            return true;
    return false;
}

/* With `plain`, the names that repeat in it get their countries'. */
static bool add_names(const kz_basemap_file *file, const bool *present, const kz_code_names *plain,
                      kz_code_names *names, kz_error *error) {
    bool ok = true;
    for (int code = 1; ok && code < MOST_CODES; code++) {
        OGRFeatureH feature = present[code] ? OGR_L_GetFeature(file->layer, code) : NULL;
        if (!feature)
            continue;
        char name[256] = "";
        kz_append(name, sizeof name, "%s", text_of(feature, "name"));
        if (has_namesake(plain, code) && *text_of(feature, "admin"))
            kz_append(name, sizeof name, " (%s)", text_of(feature, "admin"));
        OGR_F_Destroy(feature);
        ok = kz_code_names_add(names, code, name, error);
    }
    return ok;
}

bool kz_basemap_names(kz_basemap_part part, const float *cells, size_t count, kz_code_names *names,
                      kz_error *error) {
    bool *present = kz_allocate(MOST_CODES, sizeof *present, error);
    if (!present)
        return false;
    for (size_t i = 0; i < count; i++)
        present[cells[i] > 0 && cells[i] < MOST_CODES ? (int)cells[i] : 0] = true;
    kz_basemap_file file;
    kz_code_names plain = {0};
    bool ok = kz_basemap_open(&file, part, NULL, error) &&
              add_names(&file, present, NULL, &plain, error) &&
              add_names(&file, present, &plain, names, error);
    kz_code_names_free(&plain);
    kz_basemap_close(&file);
    free(present);
    return ok;
}
