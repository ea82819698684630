# planted_add_plugin(name source…) builds libname.so, for `planted --plugin`.
function(planted_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE planted::planted)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden SUFFIX .so)
  # A project that names no build type should still get a fast sampler.
  target_compile_options(${name} PRIVATE $<$<CONFIG:>:-O2>)
  # A missing definition is then an error of the build, not of the first run.
  target_link_options(${name} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--no-undefined>)
endfunction()
