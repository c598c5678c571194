# Builds text files into a target. TABLE is a file for its sources to include, which holds a row
# {"PATH", text} of a C array for each file that matches PATTERN, a glob from the project's root.
function(embed_files target table pattern)
  file(GLOB paths CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/${pattern})
  set(rows "")
  foreach(path ${paths})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path})
    file(READ ${PROJECT_SOURCE_DIR}/${path} hex HEX)
    # A list of characters, as C promises no string longer than 4095.
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," letters ${hex})
    string(APPEND rows "{\"${path}\", (const char[]){${letters}0}},\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/${table} CONTENT "${rows}" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
