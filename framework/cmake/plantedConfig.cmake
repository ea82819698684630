# find_package(planted) gives the target planted::planted and the function planted_add_plugin.
include(CMakeFindDependencyMacro)
if("@needs_fmt@" STREQUAL "ON")
  find_dependency(fmt CONFIG)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/plantedTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/PlantedAddPlugin.cmake)
