#include "report/picture/gif.h"

#include "report/overlay/drawing.h"

#include <errno.h>
#include <gif_lib.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    RAMP_COLOURS = 128,
    HABITAT_COLOURS = 48,
    COLOURS = 255,
    UNCHANGED = COLOURS, /* transparent: the frame before shows through, which compresses well */
    CACHE_SIZE = 1 << 16,
};

struct kz_gif {
    const char *path;
    const kz_canvas *canvas;
    FILE *file;
    GifFileType *encoder;
    kz_colour palette[COLOURS];
    uint32_t cache[CACHE_SIZE]; /* a hash table of colours, each with its index in the top byte */
    GifPixelType *shown, *line;
};

static int write_bytes(GifFileType *encoder, const GifByteType *bytes, int count) {
    return (int)fwrite(bytes, 1, (size_t)count, encoder->UserData);
}

static bool cannot_write(const kz_gif *gif, kz_error *error) {
    return kz_fail(error, "cannot write %s: %s", gif->path, strerror(errno));
}

static int channel(kz_colour colour, int index) {
    return (int)(colour >> 8 * index & 255);
}

static void choose_palette(kz_colour *palette, kz_ramp ramp) {
    /* Where the habitat shows through, the ramp's entries cycle through four shades of it. */
    for (int i = 0; i < RAMP_COLOURS; i++)
        palette[i] = kz_ramp_colour_over(ramp, i / (RAMP_COLOURS - 1.0), i % 4 / 3.0);
    kz_ramp_table(KZ_RAMP_HABITAT, HABITAT_COLOURS, palette + RAMP_COLOURS);
    int next = RAMP_COLOURS + HABITAT_COLOURS;
    palette[next++] = KZ_COLOUR_OUTSIDE;
    palette[next++] = KZ_COLOUR_FAINT;
    palette[next++] = KZ_COLOUR_RULE;
    palette[next++] = kz_mark_styles[KZ_MARK_RECORDED].colour;
    for (int kind = KZ_LINE_COAST; kind < KZ_LINE_KINDS; kind++)
        for (int third = 1; third <= 3; third++)
            palette[next++] = kz_blend(KZ_COLOUR_PANEL, kz_line_styles[kind].colour, third / 3.0);
    for (int i = 0, last = COLOURS - next - 1; i <= last; i++)
        for (int c = 0; c < 3; c++) {
            int level = channel(KZ_COLOUR_PANEL, c) * (last - i) + channel(KZ_COLOUR_TEXT, c) * i;
            palette[next + i] |= (kz_colour)(level / last) << 8 * c;
        }
}

static GifPixelType nearest(kz_gif *gif, kz_colour colour) {
    colour &= 0xffffff;
    uint32_t *cached = &gif->cache[colour * 2654435761u >> 16];
    if ((*cached & 0xffffff) == colour && *cached >> 24 != UNCHANGED)
        return (GifPixelType)(*cached >> 24);
    int least = INT32_MAX;
    for (uint32_t i = 0; i < COLOURS; i++) {
        int distance = 0;
        for (int c = 0; c < 3; c++) {
            int gap = channel(colour, c) - channel(gif->palette[i], c);
            distance += gap * gap;
        }
        if (distance < least) {
            least = distance;
            *cached = i << 24 | colour;
        }
    }
    return (GifPixelType)(*cached >> 24);
}

static bool write_header(kz_gif *gif) {
    static const char application[] = "NETSCAPE2.0";
    static const GifByteType loop_for_ever[] = {1, 0, 0};
    GifColorType colours[COLOURS + 1] = {0};
    for (int i = 0; i < COLOURS; i++)
        colours[i] = (GifColorType){(GifByteType)channel(gif->palette[i], 2),
                                    (GifByteType)channel(gif->palette[i], 1),
                                    (GifByteType)channel(gif->palette[i], 0)};
    ColorMapObject map = {.ColorCount = COLOURS + 1, .BitsPerPixel = 8, .Colors = colours};
    GifFileType *encoder = gif->encoder;
    EGifSetGifVersion(encoder, true);
    return EGifPutScreenDesc(encoder, gif->canvas->width, gif->canvas->height, 8, 0, &map) &&
           EGifPutExtensionLeader(encoder, APPLICATION_EXT_FUNC_CODE) &&
           EGifPutExtensionBlock(encoder, sizeof application - 1, application) &&
           EGifPutExtensionBlock(encoder, sizeof loop_for_ever, loop_for_ever) &&
           EGifPutExtensionTrailer(encoder);
}

static bool begin(kz_gif *gif, kz_error *error) {
    size_t width = (size_t)gif->canvas->width, height = (size_t)gif->canvas->height;
    gif->shown = kz_allocate(width, height, error);
    gif->line = kz_allocate(width, 1, error);
    if (!gif->shown || !gif->line)
        return false;
    memset(gif->shown, UNCHANGED, width * height);
    memset(gif->cache, UNCHANGED, sizeof gif->cache);
    gif->file = fopen(gif->path, "wb");
    if (!gif->file)
        return kz_refuse(error, "cannot create %s: %s", gif->path, strerror(errno));
    gif->encoder = EGifOpen(gif->file, write_bytes, NULL);
    return (gif->encoder && write_header(gif)) || cannot_write(gif, error);
}

kz_gif *kz_gif_create(const char *path, const kz_canvas *canvas, kz_ramp ramp, kz_error *error) {
    kz_gif *gif = kz_allocate(1, sizeof *gif, error);
    if (!gif)
        return NULL;
    gif->path = path;
    gif->canvas = canvas;
    choose_palette(gif->palette, ramp);
    if (begin(gif, error))
        return gif;
    kz_gif_free(gif);
    return NULL;
}

bool kz_gif_frame(kz_gif *gif, double seconds, kz_error *error) {
    const kz_canvas *canvas = gif->canvas;
    GraphicsControlBlock control = {.DisposalMode = DISPOSE_DO_NOT,
                                    .DelayTime = (int)lround(100 * seconds),
                                    .TransparentColor = UNCHANGED};
    GifByteType extension[4];
    int length = (int)EGifGCBToExtension(&control, extension);
    bool ok = EGifPutExtension(gif->encoder, GRAPHICS_EXT_FUNC_CODE, length, extension) &&
              EGifPutImageDesc(gif->encoder, 0, 0, canvas->width, canvas->height, false, NULL);
    cairo_surface_flush(cairo_get_target(canvas->cairo));
    size_t pixel = 0;
    for (int y = 0; ok && y < canvas->height; y++) {
        for (int x = 0; x < canvas->width; x++, pixel++) {
            GifPixelType index = nearest(gif, canvas->pixels[pixel]);
            gif->line[x] = index == gif->shown[pixel] ? UNCHANGED : index;
            gif->shown[pixel] = index;
        }
        ok = EGifPutLine(gif->encoder, gif->line, canvas->width);
    }
    return ok || cannot_write(gif, error);
}

static bool close_file(kz_gif *gif) {
    bool ok = !gif->encoder || EGifCloseFile(gif->encoder, NULL);
    ok = ok && !(gif->file && ferror(gif->file));
    ok = (!gif->file || fclose(gif->file) == 0) && ok;
    gif->encoder = NULL;
    gif->file = NULL;
    return ok;
}

bool kz_gif_finish(kz_gif *gif, kz_error *error) {
    return close_file(gif) || cannot_write(gif, error);
}

void kz_gif_free(kz_gif *gif) {
    if (!gif)
        return;
    close_file(gif);
    free(gif->shown);
    free(gif->line);
    free(gif);
}
