# The library, the command, the headers and the CMake package. The result can be moved as a whole.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/planted)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/planted)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(planted_cli PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
set_target_properties(planted planted_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS planted_cli)

# The second folder lets a plugin include samplers/kernels/… as the built-in samplers do.
install(TARGETS planted EXPORT planted INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${headers})
install(DIRECTORY framework/planted/ DESTINATION ${headers} FILES_MATCHING PATTERN *.hpp)
install(FILES samplers/kernels/local_kernel.hpp samplers/kernels/color_classes.hpp
        DESTINATION ${headers}/samplers/kernels)

write_basic_package_version_file(plantedConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT planted NAMESPACE planted:: FILE plantedTargets.cmake DESTINATION ${package})
install(FILES framework/cmake/plantedConfig.cmake framework/cmake/PlantedAddPlugin.cmake
              ${PROJECT_BINARY_DIR}/plantedConfigVersion.cmake
        DESTINATION ${package})
