# Cairo draws every picture, and DejaVu Sans is built in for its lettering.
pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET cairo-ft freetype2)
find_package(GIF 5.1 REQUIRED)
target_link_libraries(kudzu_library PUBLIC PkgConfig::CAIRO GIF::GIF)

set(font_search PATHS /usr/share/fonts /usr/local/share/fonts
    PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts TTF REQUIRED)
find_file(KUDZU_FONT_REGULAR DejaVuSans.ttf ${font_search})
find_file(KUDZU_FONT_BOLD DejaVuSans-Bold.ttf ${font_search})
set_property(SOURCE report/picture/fonts.c PROPERTY COMPILE_DEFINITIONS
             KUDZU_FONT_REGULAR="${KUDZU_FONT_REGULAR}" KUDZU_FONT_BOLD="${KUDZU_FONT_BOLD}")

# Without this, loops that choose between floats are not vectorised.
set_property(SOURCE report/picture/scale.c PROPERTY COMPILE_OPTIONS -fno-trapping-math)
