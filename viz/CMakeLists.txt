option(KUDZU_WINDOW "Build the window if SDL2 is installed" ON)
if(KUDZU_WINDOW)
  pkg_check_modules(SDL2 IMPORTED_TARGET sdl2>=2.0.10)
endif()

add_library(kudzu_viz STATIC brush.c channel.c controls.c live.c live_source.c overlays.c
            panel.c replay.c screen.c window.c)
target_include_directories(kudzu_viz PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(kudzu_viz PUBLIC kudzu_library)

if(KUDZU_WINDOW AND SDL2_FOUND)
  target_sources(kudzu_viz PRIVATE display.c input.c)
  target_link_libraries(kudzu_viz PRIVATE PkgConfig::SDL2)
else()
  message(STATUS "Building without the window")
  target_sources(kudzu_viz PRIVATE no_display.c)
endif()
