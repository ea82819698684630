# find_package(planted) gives the target planted::planted and the function planted_add_plugin.
include(CMakeFindDependencyMacro)
if(NOT "@PLANTED_INLINE_FMT@")
  find_dependency(fmt CONFIG)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/plantedTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/PlantedAddPlugin.cmake)
