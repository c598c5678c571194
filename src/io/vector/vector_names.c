/* Turns an attribute of text into codes. */
#include "base/text.h"
#include "base/units.h"
#include "io/code_names.h"
#include "io/vector/vector.h"
#include "io/vector/vector_features.h"

#include <string.h>

const char *kz_feature_text(const kz_features *file, OGRFeatureH feature) {
    const char *text = OGR_F_GetFieldAsString(feature, file->field);
    text += strspn(text, " \t\r\n");
    return !*text || kz_is_among(text, "NA|N/A|null|nan|<null>") ? NULL : text;
}

static bool collect(const kz_features *file, kz_code_names *names, kz_error *error) {
    OGRFieldDefnH field = OGR_FD_GetFieldDefn(OGR_L_GetLayerDefn(file->layer), file->field);
    if (OGR_Fld_GetType(field) != OFTString)
        return true;
    bool ok = true;
    bool all_numbers = true;
    OGR_L_ResetReading(file->layer);
    for (OGRFeatureH feature; ok && (feature = OGR_L_GetNextFeature(file->layer));
         OGR_F_Destroy(feature)) {
        const char *text = kz_feature_text(file, feature);
        all_numbers = all_numbers && (!text || kz_parse_number(text, &(double){0}));
        ok = !text || kz_code_names_add(names, 0, text, error);
    }
    if (all_numbers)
        kz_code_names_free(names);
    return ok;
}

bool kz_vector_names(const kz_vector_source *source, kz_code_names *names, const kz_notes *notes,
                     kz_error *error) {
    kz_features file = {0};
    kz_gdal_enter();
    bool ok = kz_features_open(&file, source, error) && collect(&file, names, error);
    kz_features_free(&file);
    kz_gdal_leave();
    const char *repeated = ok ? kz_code_names_number(names) : NULL;
    if (repeated)
        kz_note(notes, KZ_NOTE,
                "%s: features with the same %s, such as \"%s\", count as one region", source->path,
                source->field, repeated);
    return ok;
}
