#include "report/overlay/drawing.h"

#include <stdlib.h>

const kz_overlay_style kz_line_styles[KZ_LINE_KINDS] = {
    [KZ_LINE_GRATICULE] = {"graticule", NULL, 0x9aa6b8, 0.8, 0.3, 0},
    [KZ_LINE_STATE] = {"state", NULL, 0xc9d2df, 0.7, 0.7, 0.35},
    [KZ_LINE_COUNTRY] = {"country", NULL, 0xf2f5fa, 1.3, 0.9, 0.45},
    [KZ_LINE_COAST] = {"coast", NULL, 0xa9c4de, 0.9, 0.9, 0.5},
    [KZ_LINE_ZONE] = {"zone", "Zone", 0x7fe0c3, 1, 0.9, 0.4},
    [KZ_LINE_OUTLINE] = {"outline", "Outline", 0x4dff6a, 1.3, 1, 0.7},
};

const kz_overlay_style kz_mark_styles[KZ_MARK_KINDS] = {
    [KZ_MARK_RECORDED] = {"recorded", "Recorded", 0x4aa8e0, 12, 1, 0},
    [KZ_MARK_SIGHTING] = {"sighting", "Sighting", 0xf2f5fa, 3.2, 1, 0.9},
    [KZ_MARK_INTRODUCTION] = {"introduction", "Introduction", 0xf2f5fa, 14, 1, 0.8},
};

const kz_overlay_style kz_label_styles[KZ_LABEL_KINDS] = {
    [KZ_LABEL_COORDINATE] = {"coordinate", NULL, 0xc9d2df, 10, 1, 0.85},
    [KZ_LABEL_TOWN] = {"town", NULL, 0xf2f5fa, 11, 1, 0.85},
    [KZ_LABEL_REGION] = {"region", NULL, 0xdfe5ee, 11, 1, 0.85},
    [KZ_LABEL_CREDIT] = {"credit", NULL, 0x9aa6b8, 9, 1, 0.7},
};

void kz_drawing_free(kz_drawing *drawing) {
    for (int kind = 0; kind < KZ_LINE_KINDS; kind++)
        kz_polylines_free(&drawing->lines[kind]);
    for (int kind = 0; kind < KZ_MARK_KINDS; kind++)
        free(drawing->marks[kind]);
    *drawing = (kz_drawing){0};
}
