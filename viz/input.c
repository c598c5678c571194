#include "viz/input.h"

enum { PAN_PIXELS = 80, LEAST_BRUSH = 3, MOST_BRUSH = 192 };

static const double KEY_ZOOM = 2, WHEEL_ZOOM = 1.25;

static void zoom(kz_controls *controls, double factor, bool at_pointer) {
    kz_picture_box map = controls->layout.map;
    double x = at_pointer ? controls->pointer_x - map.x + 0.5 : map.width / 2.0;
    double y = at_pointer ? controls->pointer_y - map.y + 0.5 : map.height / 2.0;
    kz_viewport_zoom(&controls->view, &controls->scene->header->grid, factor, x, y);
}

static void pan(kz_controls *controls, int right, int down) {
    kz_viewport_pan(&controls->view, &controls->scene->header->grid, right, down);
}

static void press_arrow(kz_controls *controls, int right, int up, bool shift) {
    if (shift)
        pan(controls, -right * PAN_PIXELS, up * PAN_PIXELS);
    else if (right)
        kz_controls_step(controls, right);
    else
        kz_controls_change_speed(controls, up > 0);
}

static kz_reaction press_key(kz_controls *controls, SDL_Keysym key) {
    bool shift = key.mod & KMOD_SHIFT;
    int maps = controls->scene->map_count;
    switch (key.sym) {
    case SDLK_RIGHT:
    case SDLK_LEFT:
        press_arrow(controls, key.sym == SDLK_RIGHT ? 1 : -1, 0, shift);
        break;
    case SDLK_UP:
    case SDLK_DOWN:
        press_arrow(controls, 0, key.sym == SDLK_UP ? 1 : -1, shift);
        break;
    case SDLK_HOME:
    case SDLK_END:
        kz_controls_step(controls, (key.sym == SDLK_END ? 1 : -1) * controls->snapshot_count);
        break;
    case SDLK_TAB:
        kz_controls_choose_map(controls, (controls->map + (shift ? maps - 1 : 1)) % maps);
        break;
    case SDLK_SPACE:
        kz_controls_toggle_pause(controls);
        break;
    case SDLK_h:
    case SDLK_F1:
        controls->help = !controls->help;
        break;
    case SDLK_o:
        controls->bare = !controls->bare;
        break;
    case SDLK_s:
        return KZ_SAVE_SCREENSHOT;
    case SDLK_q:
        return KZ_QUIT;
    case SDLK_t:
    case SDLK_i:
        kz_controls_choose_tool(controls, key.sym == SDLK_t ? KZ_TOOL_TREAT : KZ_TOOL_INTRODUCE);
        break;
    case SDLK_ESCAPE:
        if (!controls->help && controls->brush.tool == KZ_TOOL_PAN)
            return KZ_QUIT;
        if (!controls->help)
            controls->brush.tool = KZ_TOOL_PAN;
        controls->help = false;
        break;
    default:
        return KZ_IGNORE;
    }
    return KZ_REDRAW;
}

/* Signs and digits come as text, because their keys differ between keyboards. */
static kz_reaction type_character(kz_controls *controls, char character) {
    if (character == '+' || character == '=')
        zoom(controls, KEY_ZOOM, false);
    else if (character == '-')
        zoom(controls, 1 / KEY_ZOOM, false);
    else if (character == '[')
        controls->brush.pixels = (int)fmax(controls->brush.pixels / 2.0, LEAST_BRUSH);
    else if (character == ']')
        controls->brush.pixels = (int)fmin(controls->brush.pixels * 2.0, MOST_BRUSH);
    else if (character == '?')
        controls->help = !controls->help;
    else if (character == '0')
        kz_controls_fit(controls);
    else if (character >= '1' && character <= '9')
        kz_controls_choose_map(controls, character - '1');
    else
        return KZ_IGNORE;
    return KZ_REDRAW;
}

static void press_button(kz_controls *controls, int x, int y) {
    const kz_layout *layout = &controls->layout;
    kz_picture_box timeline = layout->timeline;
    /* The handle overhangs both ends. */
    timeline.x -= 10;
    timeline.width += 20;
    if (kz_box_holds(layout->map, x, y) && controls->brush.tool != KZ_TOOL_PAN) {
        kz_controls_paint(controls);
    } else if (kz_box_holds(layout->map, x, y)) {
        controls->drag = KZ_DRAG_MAP;
    } else if (kz_box_holds(layout->play_button, x, y)) {
        kz_controls_toggle_pause(controls);
    } else if (controls->snapshot_steps && kz_box_holds(timeline, x, y)) {
        controls->drag = KZ_DRAG_TIMELINE;
        kz_controls_scrub(controls, x);
    }
    for (int map = 0; map < controls->scene->map_count; map++)
        if (kz_box_holds(kz_controls_tab(controls, map), x, y)) {
            kz_controls_choose_map(controls, map);
            break;
        }
}

static void move_pointer(kz_controls *controls, int x, int y) {
    if (controls->drag == KZ_DRAG_MAP)
        pan(controls, x - controls->pointer_x, y - controls->pointer_y);
    else if (controls->drag == KZ_DRAG_TIMELINE)
        kz_controls_scrub(controls, x);
    controls->pointer_x = x;
    controls->pointer_y = y;
    if (controls->drag == KZ_DRAG_BRUSH)
        kz_controls_paint(controls);
}

static kz_reaction change_window(kz_controls *controls, const SDL_WindowEvent *event) {
    if (event->event == SDL_WINDOWEVENT_SIZE_CHANGED)
        kz_controls_resize(controls, event->data1, event->data2);
    else if (event->event == SDL_WINDOWEVENT_LEAVE && controls->drag == KZ_DRAG_NOTHING)
        move_pointer(controls, -1, -1);
    return KZ_REDRAW;
}

kz_reaction kz_input_apply(kz_controls *controls, const SDL_Event *event) {
    switch (event->type) {
    case SDL_QUIT:
        return KZ_QUIT;
    case SDL_KEYDOWN:
        return press_key(controls, event->key.keysym);
    case SDL_TEXTINPUT:
        return type_character(controls, event->text.text[0]);
    case SDL_WINDOWEVENT:
        return change_window(controls, &event->window);
    case SDL_MOUSEMOTION:
        move_pointer(controls, event->motion.x, event->motion.y);
        break;
    case SDL_MOUSEBUTTONDOWN:
        move_pointer(controls, event->button.x, event->button.y);
        if (event->button.button == SDL_BUTTON_LEFT)
            press_button(controls, event->button.x, event->button.y);
        break;
    case SDL_MOUSEBUTTONUP:
        if (event->button.button != SDL_BUTTON_LEFT)
            return KZ_IGNORE;
        if (controls->drag == KZ_DRAG_BRUSH)
            kz_brush_lift(&controls->brush);
        controls->drag = KZ_DRAG_NOTHING;
        break;
    case SDL_MOUSEWHEEL:
        zoom(controls, pow(WHEEL_ZOOM, event->wheel.y),
             kz_box_holds(controls->layout.map, controls->pointer_x, controls->pointer_y));
        break;
    default:
        return KZ_IGNORE;
    }
    return KZ_REDRAW;
}
