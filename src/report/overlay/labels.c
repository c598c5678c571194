#include "report/overlay/labels.h"

#include <math.h>
#include <stdio.h>

enum { GAP = 3, PIXELS_A_TOWN = 50000, BETWEEN_TOWNS = 70, MOST_REGIONS = 30 };

/* The mean width of a letter over the font's size, on the generous side: a page's font is not
 * known.
 */
#define LETTER_WIDTH 0.58

kz_drawn_label kz_label_for(kz_label_kind kind, const char *text) {
    kz_drawn_label label = {.kind = kind};
    snprintf(label.text, sizeof label.text, "%s", text);
    for (const char *byte = label.text; *byte; byte++)
        label.width += (*byte & 0xc0) == 0x80 ? 0 : LETTER_WIDTH * kz_label_styles[kind].size;
    return label;
}

bool kz_drawing_add_label(kz_drawing *drawing, const kz_drawn_label *label) {
    double height = kz_label_styles[label->kind].size;
    kz_position at = label->middle;
    if (drawing->label_count == KZ_MOST_LABELS ||
        !(at.x >= label->width / 2 && at.x <= drawing->frame.width - label->width / 2 &&
          at.y >= height / 2 && at.y <= drawing->frame.height - height / 2))
        return false;
    for (int side = -1; side <= 1; side += 2)
        if (kz_box_holds(drawing->kept_clear,
                         drawing->frame.x + (int)(at.x + side * label->width / 2),
                         drawing->frame.y + (int)(at.y + height / 2)))
            return false;
    for (const kz_drawn_label *other = drawing->labels;
         other < drawing->labels + drawing->label_count; other++)
        if (fabs(at.x - other->middle.x) < (label->width + other->width) / 2 + 3 * GAP &&
            fabs(at.y - other->middle.y) < height + GAP)
            return false;
    drawing->labels[drawing->label_count++] = *label;
    return true;
}

static bool add_town(kz_drawing *drawing, kz_position place, const char *name) {
    if (place.x < 0 || place.x > drawing->frame.width)
        return false;
    for (int i = 0; i < drawing->label_count; i++) {
        const kz_drawn_label *other = &drawing->labels[i];
        if (other->kind == KZ_LABEL_TOWN &&
            hypot(other->place.x - place.x, other->place.y - place.y) < BETWEEN_TOWNS)
            return false;
    }
    kz_drawn_label label = kz_label_for(KZ_LABEL_TOWN, name);
    label.place = label.middle = place;
    for (int side = 1; side >= -1; side -= 2) {
        label.middle.x = place.x + side * (label.width / 2 + GAP + 2);
        if (kz_drawing_add_label(drawing, &label))
            return true;
    }
    return false;
}

void kz_drawing_add_names(kz_drawing *drawing, const kz_overlay *overlay, const kz_viewport *view) {
    kz_picture_box frame = drawing->frame;
    kz_drawn_label label = kz_label_for(KZ_LABEL_CREDIT, "Natural Earth");
    label.place = (kz_position){frame.width, frame.height};
    label.middle = (kz_position){frame.width - label.width / 2 - GAP, frame.height - 8};
    if (overlay->has_basemap)
        kz_drawing_add_label(drawing, &label);
    for (int i = 0, shown = 0; i < overlay->region_count && shown < MOST_REGIONS; i++) {
        const kz_region_label *region = &overlay->regions[i];
        label = kz_label_for(KZ_LABEL_REGION, region->name);
        label.middle = label.place = kz_in_frame(drawing, view, region->position);
        if (region->width * view->zoom_x > 0.75 * label.width && region->height * view->zoom_y > 20)
            shown += kz_drawing_add_label(drawing, &label);
    }
    int towns = frame.width * frame.height / PIXELS_A_TOWN;
    for (int i = 0; i < overlay->town_count && towns > 0; i++)
        towns -= add_town(drawing, kz_in_frame(drawing, view, overlay->towns[i].position),
                          overlay->towns[i].name);
}
