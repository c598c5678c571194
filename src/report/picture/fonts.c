#include "report/picture/fonts.h"

#include <cairo-ft.h>

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n" #name "_end:\n.popsection"); \
    extern const FT_Byte name[] __attribute__((visibility("hidden")));                             \
    extern const FT_Byte name##_end[] __attribute__((visibility("hidden")))

EMBED(kz_font_regular, KUDZU_FONT_REGULAR);
EMBED(kz_font_bold, KUDZU_FONT_BOLD);

static void close_library(void *library) {
    FT_Done_FreeType(library);
}

cairo_font_face_t *kz_font_open(bool bold) {
    static const cairo_user_data_key_t owner;
    const FT_Byte *start = bold ? kz_font_bold : kz_font_regular;
    const FT_Byte *end = bold ? kz_font_bold_end : kz_font_regular_end;
    FT_Library library = NULL;
    FT_Face face = NULL;
    if (FT_Init_FreeType(&library))
        return NULL;
    cairo_font_face_t *font = NULL;
    if (!FT_New_Memory_Face(library, start, (FT_Long)((size_t)end - (size_t)start), 0, &face))
        font = cairo_ft_font_face_create_for_ft_face(face, 0);
    /* Cairo's caches may hold the font after its last user, so the font closes FreeType itself. */
    if (font && !cairo_font_face_set_user_data(font, &owner, library, close_library))
        return font;
    cairo_font_face_destroy(font);
    close_library(library);
    return NULL;
}
