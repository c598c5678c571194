#include "report/summary/figures.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

kz_figure kz_plain_figure(double value, int digits) {
    kz_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*g", digits, value);
    double size = fabs(value);
    if (!strchr(figure.text, 'e') || size < 1e-9 || size >= 1e20)
        return figure;
    int decimals = (int)fmax(digits - 1 - floor(log10(size)), 0);
    int length = snprintf(figure.text, sizeof figure.text, "%.*f", decimals, value);
    while (decimals && figure.text[--length] == '0')
        figure.text[length] = '\0';
    return figure;
}

kz_figure kz_percent_figure(double share) {
    int digits = share < 1 ? (int)fmax(3, ceil(-log10(1 - share))) : 3;
    kz_figure figure = kz_plain_figure(100 * share, digits);
    size_t length = strlen(figure.text);
    snprintf(figure.text + length, sizeof figure.text - length, "%%");
    return figure;
}
