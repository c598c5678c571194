#include "api/commands/starter_options.h"

#include "base/units.h"

#include <limits.h>

static bool read_habitat(const kz_call *call, kz_starter *starter, kz_error *error) {
    const char *path = kz_call_text(call, "habitat");
    starter->habitat = (kz_raster_source){.path = path,
                                          .memory = call->memory,
                                          .variable = kz_call_text(call, "variable"),
                                          .crs = kz_call_text(call, "habitat-crs")};
    return kz_call_check_use(call, "variable", path, "--habitat", error) &&
           kz_call_check_use(call, "band", path, "--habitat", error) &&
           kz_call_check_use(call, "habitat-crs", path, "--habitat", error) &&
           kz_call_integer(call, "band", 1, INT_MAX, &starter->band, error);
}

static bool read_meaning(const kz_call *call, double codes[KZ_MOST_CODES], kz_starter *starter,
                         kz_error *error) {
    const char *word = kz_call_text(call, "holds");
    starter->holds = (kz_habitat_meaning)(word ? kz_place_among(word, "hosts|suitability") + 1 : 0);
    starter->codes = codes;
    if (word && starter->holds == KZ_HOLDS_UNSET)
        return kz_refuse(error,
                         "--holds is \"%s\", but must be hosts or suitability. For land cover, "
                         "name the codes that are habitat with --codes A,B,C",
                         word);
    if (word && kz_call_has(call, "codes"))
        return kz_refuse(error, "--codes says that the map holds codes, so leave out --holds");
    return kz_call_check_use(call, "holds", starter->habitat.path, "--habitat", error) &&
           kz_call_check_use(call, "codes", starter->habitat.path, "--habitat", error) &&
           kz_call_numbers(call, "codes", KZ_MOST_CODES, codes, &starter->code_count, error);
}

static bool read_cell_size(const kz_call *call, double *metres, kz_error *error) {
    const char *text = kz_call_text(call, "cell-size");
    return !text || (kz_parse_distance(text, metres) && *metres > 0) ||
           kz_refuse(error, "--cell-size is \"%s\", but must be a distance such as 250m or 1km",
                     text);
}

bool kz_starter_options_read(kz_starter *starter, double codes[KZ_MOST_CODES], const kz_call *call,
                             kz_error *error) {
    return read_habitat(call, starter, error) && read_meaning(call, codes, starter, error) &&
           read_cell_size(call, &starter->cell_size, error);
}
