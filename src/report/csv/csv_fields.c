#include "report/csv/csv_fields.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

void kz_csv_number(FILE *file, double number) {
    char text[32] = "";
    for (int digits = 15; digits <= 17 && !isnan(number); digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    fputs(text, file);
}

void kz_csv_text(FILE *file, const char *text) {
    /* Where decimals have commas, spreadsheets split at semicolons. */
    const char *quote = strpbrk(text, ",;\t\"\r\n") ? "\"" : "";
    bool like_formula = *text && strchr("=+-@\t\r", *text);
    fprintf(file, "%s%s", quote, like_formula ? "'" : "");
    for (; *text; text++)
        fprintf(file, "%s%c", *text == '"' ? "\"" : "", *text);
    fputs(quote, file);
}
