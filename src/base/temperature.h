/* The units of temperature. */
#pragma once

/* The first are the words of a layer's `unit`. */
typedef enum {
    KZ_UNIT_UNSTATED,
    KZ_CELSIUS,
    KZ_FAHRENHEIT,
    KZ_KELVIN,
    KZ_UNITS_DIFFER, /* between a layer's files */
} kz_temperature_unit;

/* In Celsius, beyond any air temperature on record. */
enum { KZ_COLDEST_DAY = -100, KZ_WARMEST_DAY = 65 };

/* Of a text like "K", "degC" or "degrees_Fahrenheit". Any other states none. */
kz_temperature_unit kz_temperature_unit_named(const char *text);

/* No stated unit counts as Celsius. */
static inline double kz_celsius(double value, kz_temperature_unit unit) {
    return unit == KZ_KELVIN ? value - 273.15 : unit == KZ_FAHRENHEIT ? (value - 32) / 1.8 : value;
}
