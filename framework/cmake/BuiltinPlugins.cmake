# Linkers drop self-registering objects, so the build lists each plugin's registration call.

# Compiles every .cpp file directly inside `folder` into the library as a plugin.
function(planted_add_builtin_plugins folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  target_sources(planted PRIVATE ${sources})
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    set_property(SOURCE ${source} TARGET_DIRECTORY planted APPEND
                 PROPERTY COMPILE_DEFINITIONS PLANTED_BUILTIN=planted_register_${name})
    set_property(TARGET planted APPEND PROPERTY PLANTED_BUILTINS planted_register_${name})
  endforeach()
endfunction()

function(planted_write_builtin_registry)
  get_target_property(functions planted PLANTED_BUILTINS)
  foreach(function IN LISTS functions)
    string(APPEND declarations "void ${function}(planted::Registry& registry);\n")
    string(APPEND calls "  ${function}(registry);\n")
  endforeach()
  file(CONFIGURE OUTPUT builtin_registry.cpp CONTENT [[
#include "planted/plugin/registry.hpp"

@declarations@
planted::Registry planted::builtin_registry() {
  Registry registry;
@calls@  return registry;
}
]] @ONLY)
  target_sources(planted PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/builtin_registry.cpp)
endfunction()
