#include "io/table/table_headings.h"

#include "base/text.h"

#include <ogr_api.h>
#include <string.h>
#include <strings.h>

enum { DBF_LETTERS = 10 };

/* A download is known by any of its `signs`. Where two names start alike, the first keeps that
 * start and the other gets a number. */
static const struct {
    const char *signs[4], *names[9]; /* each ends with NULL */
} DOWNLOADS[] = {
    {{"gbifID", "basisOfRec", "decimalLat", NULL},
     {"coordinateUncertaintyInMeters", "individualCount", "scientificName", "basisOfRecord",
      "vernacularName", "degreeOfEstablishment", "establishmentMeans", NULL}},
    {{"quality_gr", "observed_o", NULL},
     {"positional_accuracy", "public_positional_accuracy", "coordinates_obscured",
      "captive_cultivated", "scientific_name", "common_name", "observed_on", "quality_grade",
      NULL}},
};

/* A shapefile keeps ten letters of a name. */
static const char *whole_name(OGRFeatureDefnH fields, const char *name) {
    for (size_t i = 0; strlen(name) == DBF_LETTERS && i < sizeof DOWNLOADS / sizeof *DOWNLOADS;
         i++) {
        bool known = false;
        for (const char *const *sign = DOWNLOADS[i].signs; *sign; sign++)
            known |= OGR_FD_GetFieldIndex(fields, *sign) >= 0;
        for (const char *const *whole = DOWNLOADS[i].names; known && *whole; whole++)
            if (strncasecmp(name, *whole, DBF_LETTERS) == 0)
                return *whole;
    }
    return name;
}

const char *kz_attribute_heading(GDALDatasetH dataset, OGRFeatureDefnH fields, int field) {
    const char *driver = GDALGetDriverShortName(GDALGetDatasetDriver(dataset));
    const char *name = OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(fields, field));
    if (strcmp(driver, "LIBKML") == 0 &&
        kz_is_among(name, "altitudeMode|tessellate|extrude|visibility|drawOrder|icon"))
        return NULL;
    if (strcmp(driver, "GPX") == 0 && strncmp(name, "ogr_", strlen("ogr_")) == 0)
        return name + strlen("ogr_");
    return whole_name(fields, name);
}
