include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The program writes its own manual page and completion, from its tables of commands and flags.
add_custom_command(OUTPUT kudzu.1 kudzu.bash DEPENDS kudzu
                   COMMAND kudzu --manual > kudzu.1
                   COMMAND kudzu --completion bash > kudzu.bash)
add_custom_target(installable ALL DEPENDS kudzu.1 kudzu.bash)
add_dependencies(installable kudzu kudzu_shared)

# GDAL, HDF5 and MPI may lie outside the loader's path, as modules on a cluster do. That path is set
# once: to change it later CMake would pad it with an empty entry, which means the working folder.
set_target_properties(kudzu kudzu_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                      BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS kudzu)
install(TARGETS kudzu_shared EXPORT kudzu INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES src/api/kudzu.h TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/kudzu.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/kudzu.bash RENAME kudzu
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY configs/ examples/ DESTINATION ${CMAKE_INSTALL_DATADIR}/kudzu/examples
        PATTERN bench EXCLUDE)
install(DIRECTORY docs/ TYPE DOC)
install(FILES CHANGELOG.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
# The lettering is built in, and its licence asks to go with it.
install(FILES /usr/share/doc/fonts-dejavu-core/copyright TYPE DOC RENAME copyright.dejavu OPTIONAL)

install(EXPORT kudzu NAMESPACE kudzu:: FILE kudzu-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/kudzu)
write_basic_package_version_file(kudzu-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/kudzu-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/kudzu)

# Paths are relative to the file, so that it holds under any --prefix.
file(RELATIVE_PATH pkgconfig_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH pkgconfig_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/kudzu.pc.in kudzu.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/kudzu.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The kudzu maintainers" CACHE STRING "Who answers for the package")
set(CPACK_PACKAGE_DESCRIPTION
    "Exact stochastic spread models on large grids, on the CPU or an NVIDIA GPU.
This package has the program, the C library and the manual.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libmagics++-data, qgis-common")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, gdal-bin, openmpi-bin")
include(CPack)
