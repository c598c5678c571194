/* The side panel: what and when, the legend, and the plots of the series. */
#include "viz/screen.h"

#include "report/picture/legend.h"

enum { MARGIN = 20, LEGEND_TOP = 118, PLOTS_TOP = 296, TALLEST_PLOT = 250, AXIS_WIDTH = 38 };

typedef struct {
    const kz_trace *trace;
    double factor; /* from the series to the unit shown */
    const char *title, *unit;
    kz_colour colour;
} plot;

static const kz_text_style caption = {.size = 12, .colour = KZ_COLOUR_FAINT};

static void draw_rule(kz_canvas *canvas, kz_picture_box column, int y) {
    kz_canvas_fill(canvas, (kz_picture_box){column.x, y, column.width, 1}, KZ_COLOUR_RULE, 1);
}

static void draw_heading(kz_canvas *canvas, kz_picture_box column, const kz_scene *scene,
                         const kz_frame *frame) {
    const kz_result_header *header = scene->header;
    char label[KZ_LABEL_SIZE], steps[KZ_LABEL_SIZE];
    kz_text_style name = {16, KZ_COLOUR_ACCENT, .bold = true, .max_width = column.width};
    kz_text_style when = {28, KZ_COLOUR_TEXT, .bold = true, .max_width = column.width};
    kz_canvas_text(canvas, column.x, 30, name, "%s", header->name);
    kz_canvas_text(canvas, column.x, 68, when, "%s",
                   kz_label_step(scene, frame->progress.step, label));
    double x = column.x;
    if (header->days)
        x += kz_canvas_text(canvas, x, 90, caption, "step %s ",
                            kz_label_number(frame->progress.step, label));
    x += kz_canvas_text(canvas, x, 90, caption, "of %s", kz_label_number(header->steps, steps));
    if (frame->progress.averaged)
        kz_canvas_text(canvas, x, 90, caption, "  ·  %s replicates",
                       kz_label_number(header->replicates, label));
    else if (header->replicates > 1)
        kz_canvas_text(canvas, x, 90, caption, "  ·  replicate %d", frame->progress.replicate);
    draw_rule(canvas, column, 104);
}

/* Gives the value at the top of the chart. */
static double draw_axes(kz_canvas *canvas, kz_picture_box chart, const plot *series,
                        const kz_scene *scene, int last_step) {
    double top = 0;
    for (int i = 0; i < series->trace->count; i++)
        top = fmax(top, series->trace->values[i] * series->factor);
    top = top > 0 ? top : 1;
    double unit = kz_round_figure(top / 1.6);
    int lines = (int)ceil(top / unit);
    char label[KZ_LABEL_SIZE];
    kz_text_style style = {10, KZ_COLOUR_FAINT, .alignment = KZ_RIGHT};
    for (int i = 0; i <= lines; i++) {
        int y = chart.y + chart.height - chart.height * i / lines;
        draw_rule(canvas, chart, y);
        kz_canvas_text(canvas, chart.x - 6, y + 4, style, "%s", kz_label_brief(i * unit, label));
    }
    int below = chart.y + chart.height + 15;
    kz_canvas_text(canvas, chart.x + chart.width, below, style, "%s",
                   kz_label_step(scene, last_step, label));
    style.alignment = KZ_LEFT;
    kz_canvas_text(canvas, chart.x, below, style, "%s", kz_label_step(scene, 0, label));
    return lines * unit;
}

/* In a replay the steps still to come are a faint line. */
static void draw_curve(kz_canvas *canvas, kz_picture_box chart, const plot *series, double top,
                       const kz_frame *frame) {
    const kz_trace *trace = series->trace;
    cairo_t *cairo = canvas->cairo;
    double floor_y = chart.y + chart.height;
    double pixels_a_step = chart.width / fmax(frame->progress.last_step, 1);
    double pixels_a_unit = chart.height * series->factor / top;
    double now_x = chart.x + frame->progress.step * pixels_a_step;
    double now_y = floor_y - fmin(trace->now * pixels_a_unit, chart.height);
    int point = 0;
    for (int step; point < trace->count; point++) {
        step = kz_trace_step(trace, frame->progress.last_step, point);
        if (step > frame->progress.step)
            break;
        cairo_line_to(cairo, chart.x + step * pixels_a_step,
                      floor_y - trace->values[point] * pixels_a_unit);
    }
    cairo_line_to(cairo, now_x, now_y);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_BEVEL);
    cairo_set_line_width(cairo, 2);
    kz_canvas_set_colour(canvas, series->colour, 1);
    cairo_stroke_preserve(cairo);
    cairo_line_to(cairo, now_x, floor_y);
    cairo_line_to(cairo, chart.x, floor_y);
    kz_canvas_set_colour(canvas, series->colour, 0.16);
    cairo_fill(cairo);

    cairo_move_to(cairo, now_x, now_y);
    for (; point < trace->count; point++)
        cairo_line_to(
            cairo, chart.x + kz_trace_step(trace, frame->progress.last_step, point) * pixels_a_step,
            floor_y - trace->values[point] * pixels_a_unit);
    kz_canvas_set_colour(canvas, series->colour, 0.3);
    cairo_stroke(cairo);
    kz_canvas_set_colour(canvas, KZ_COLOUR_TEXT, 1);
    cairo_arc(cairo, now_x, now_y, 3.5, 0, 2 * M_PI);
    cairo_fill(cairo);
}

static void draw_plot(kz_canvas *canvas, kz_picture_box place, const plot *series,
                      const kz_scene *scene, const kz_frame *frame) {
    if (series->trace->count == 0)
        return;
    char number[KZ_LABEL_SIZE];
    kz_text_style figure = {20, KZ_COLOUR_TEXT, .bold = true, .max_width = place.width};
    draw_rule(canvas, place, place.y);
    kz_canvas_text(canvas, place.x, place.y + 22, caption, "%s%s", series->title,
                   frame->progress.averaged ? ", mean of the replicates" : "");
    kz_canvas_text(canvas, place.x, place.y + 46, figure, "%s%s",
                   kz_label_number(series->trace->now * series->factor, number), series->unit);
    kz_picture_box chart = {place.x + AXIS_WIDTH, place.y + 64, place.width - AXIS_WIDTH,
                            place.height - 94};
    draw_curve(canvas, chart, series,
               draw_axes(canvas, chart, series, scene, frame->progress.last_step), frame);
}

void kz_draw_panel(kz_canvas *canvas, const kz_controls *controls, const kz_frame *frame,
                   const kz_scale *scale, kz_overlay_shown shown) {
    const kz_scene *scene = controls->scene;
    kz_picture_box panel = controls->layout.panel;
    kz_picture_box column = {panel.x + MARGIN, LEGEND_TOP, panel.width - 2 * MARGIN, 0};
    kz_canvas_fill(canvas, panel, KZ_COLOUR_PANEL, 1);
    kz_canvas_fill(canvas, (kz_picture_box){panel.x, 0, 1, panel.height}, KZ_COLOUR_RULE, 1);
    draw_heading(canvas, column, scene, frame);
    column.y = kz_draw_legend(canvas, column, scene, &scene->maps[frame->selection.map], scale);
    int top = (int)fmax(kz_draw_overlay_keys(canvas, column, scene->overlay, shown) + 8, PLOTS_TOP);

    const kz_grid *grid = &scene->header->grid;
    double square_metres = kz_grid_cell_width(grid) * kz_grid_cell_height(grid);
    bool vast = square_metres * (double)kz_grid_cells(grid) >= 1e7;
    plot plots[] = {
        {&frame->progress.occupied, vast ? square_metres / 1e6 : square_metres, "Area occupied",
         vast ? " km²" : " m²", KZ_COLOUR_ACCENT},
        {&frame->progress.total, 1, "Individuals", "", kz_ramp_colour(KZ_RAMP_ARRIVAL, 0.6)},
    };
    char title[KZ_RESULT_NAME_SIZE];
    const kz_result_map *map = &scene->maps[frame->selection.map];
    if (kz_population_of_map(map)) {
        plots[0] =
            (plot){&frame->progress.subtotal, 1, kz_label_map(map, title), "", KZ_COLOUR_ACCENT};
        plots[1].title = "Main species, in all";
    }
    column.height = (int)fmin((panel.height - top) / 2.0, TALLEST_PLOT);
    for (int i = 0; i < 2; i++) {
        column.y = top + i * column.height;
        draw_plot(canvas, column, &plots[i], scene, frame);
    }
}
