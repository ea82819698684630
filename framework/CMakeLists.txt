file(GLOB_RECURSE sources CONFIGURE_DEPENDS planted/*.cpp)
target_sources(planted PRIVATE ${sources})
planted_add_builtin_plugins(planted/estimators)

target_compile_features(planted PUBLIC cxx_std_20)
target_include_directories(planted PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                          $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_include_directories(planted SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(planted
  PUBLIC fmt::fmt
  PRIVATE Boost::headers Eigen3::Eigen hwy::hwy nlohmann_json::nlohmann_json Spectra::Spectra
          TBB::tbb ${CMAKE_DL_LIBS})
# SSSE3 is superseded, and SVE's vectors cannot be class members; NEON serves those processors.
target_compile_definitions(planted PUBLIC
  "$<BUILD_INTERFACE:HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)>")
set_property(SOURCE planted/core/version.cpp TARGET_DIRECTORY planted APPEND
             PROPERTY COMPILE_DEFINITIONS PLANTED_VERSION="${PROJECT_VERSION}")
set_property(SOURCE planted/estimators/spectral/full_spectrum.cpp TARGET_DIRECTORY planted APPEND
             PROPERTY COMPILE_DEFINITIONS PLANTED_LAPACK="${OPENBLAS_LIBRARY}")
