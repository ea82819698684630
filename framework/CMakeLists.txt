file(GLOB_RECURSE sources CONFIGURE_DEPENDS planted/*.cpp)
target_sources(planted PRIVATE ${sources})
planted_add_builtin_plugins(planted/estimators)

target_compile_features(planted PUBLIC cxx_std_20)
target_include_directories(planted PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                          $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_include_directories(planted SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})
target_link_libraries(planted PRIVATE $<BUILD_INTERFACE:planted_headers> hwy::hwy TBB::tbb ZLIB::ZLIB
                                      ${UTF8PROC_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(planted PUBLIC $<BUILD_INTERFACE:planted_fmt>)

add_library(planted_openblas MODULE openblas_module.cpp)
set_target_properties(planted_openblas PROPERTIES SUFFIX .so)
target_link_libraries(planted_openblas PRIVATE ${OPENBLAS_LIBRARY})
add_dependencies(planted planted_openblas)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  # Only NEON, since SVE's vectors cannot be class members. Highway builds NEON code with the
  # crypto extension, unused here, and GCC inlines it only into code that has it too.
  target_compile_options(planted PUBLIC
    $<BUILD_INTERFACE:-DHWY_COMPILE_ONLY_STATIC>
    $<BUILD_INTERFACE:$<$<CXX_COMPILER_ID:GNU>:-march=armv8-a+crypto>>)
else()
  # SSE4 has superseded it.
  target_compile_definitions(planted PUBLIC $<BUILD_INTERFACE:HWY_DISABLED_TARGETS=HWY_SSSE3>)
endif()
set_property(SOURCE planted/core/version.cpp TARGET_DIRECTORY planted APPEND
             PROPERTY COMPILE_DEFINITIONS PLANTED_VERSION="${PROJECT_VERSION}")
set_property(SOURCE planted/estimators/spectral/full_spectrum.cpp TARGET_DIRECTORY planted APPEND
             PROPERTY COMPILE_DEFINITIONS PLANTED_OPENBLAS_MODULE="libplanted_openblas.so")
