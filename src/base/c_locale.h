/* Numbers and months are read and written in the C locale, whatever a host program has set. */
#pragma once

#include <locale.h>

/* Gives the thread's locale before, for kz_restore_locale. The C locale needs no memory. */
static inline locale_t kz_use_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void kz_restore_locale(locale_t before) {
    freelocale(uselocale(before));
}
