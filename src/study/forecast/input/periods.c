#include "study/forecast/input/periods.h"

#include <stdio.h>

kz_period kz_period_days(const kz_periods *periods, int period) {
    int update = period - periods->origin;
    return (kz_period){kz_first_day(&periods->ahead, update),
                       kz_first_day(&periods->ahead, update + 1) - 1};
}

int kz_period_at(const kz_periods *periods, kz_date day) {
    return periods->origin + kz_step_of(&periods->ahead, day);
}

int kz_period_year(const kz_periods *periods, int period) {
    return kz_year_at(kz_period_days(periods, period).last, periods->year_starts);
}

char *kz_period_label(const kz_periods *periods, int period, char text[KZ_DATE_TEXT]) {
    kz_period days = kz_period_days(periods, period);
    int year = kz_period_year(periods, period);
    kz_period whole = kz_year_days(year, periods->year_starts);
    if (days.first != whole.first || days.last != whole.last)
        return kz_date_text(days.last, text);
    snprintf(text, KZ_DATE_TEXT, "%d", year);
    return text;
}

kz_period kz_year_days(int year, int year_starts) {
    return (kz_period){kz_date_of((kz_civil){year, year_starts, 1}),
                       kz_date_of((kz_civil){year + 1, year_starts, 1}) - 1};
}

int kz_year_at(kz_date day, int year_starts) {
    kz_civil civil = kz_civil_of(day);
    return civil.year - (civil.month < year_starts);
}
