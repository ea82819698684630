include(FindOrFetchHeaders)

set(oldest_GNU 11)
set(oldest_Clang 16)
set(oldest_AppleClang 16)
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "planted needs GCC ${oldest_GNU}, Clang ${oldest_Clang} or later, not "
                      "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
endif()

# Stops unless the last search found `package`, and at least `minimum` of it if it has a version.
# Some packages would refuse a newer major version if find_package were given the minimum.
function(planted_require package minimum debian_package)
  if(NOT ${package}_FOUND OR (${package}_VERSION AND ${package}_VERSION VERSION_LESS minimum))
    message(FATAL_ERROR "planted needs ${package} ${minimum} or later. Install ${debian_package} on "
                        "Debian 12 or Ubuntu 24.04, or use environment.yml, as `./run build` does")
  endif()
endfunction()

find_package(Threads REQUIRED)
find_package(hwy CONFIG QUIET)
planted_require(hwy 1.0.3 libhwy-dev)
find_package(TBB CONFIG QUIET)
planted_require(TBB 2021.5 libtbb-dev)
find_package(ZLIB QUIET)
planted_require(ZLIB 1.2.9 zlib1g-dev)

find_path(UTF8PROC_INCLUDE_DIR utf8proc.h)
find_library(UTF8PROC_LIBRARY utf8proc)
if(UTF8PROC_INCLUDE_DIR AND UTF8PROC_LIBRARY)
  set(utf8proc_FOUND ON)
endif()
planted_require(utf8proc 2 libutf8proc-dev)

# Debian keeps each build in a folder of its own, and the plain name may be the threaded one.
find_library(OPENBLAS_LIBRARY NAMES libopenblas.so.0 libopenblas.0.dylib openblas
             PATH_SUFFIXES openblas-serial)
if(OPENBLAS_LIBRARY)
  set(OpenBLAS_FOUND ON)
endif()
planted_require(OpenBLAS 0.3 libopenblas0-serial)

# planted_headers has every header-only library but fmt.
add_library(planted_headers INTERFACE)
planted_find_or_fetch(planted_headers CLI11 2.1 CLI/App.hpp
  https://github.com/CLIUtils/CLI11/archive/v2.7.2.tar.gz
  46eef3101da70852ec7af026e09d485ccee81813331c8c6052d39344443b83da TARGET CLI11::CLI11)
planted_find_or_fetch(planted_headers Eigen3 3.4 Eigen/Core
  https://gitlab.com/libeigen/eigen/-/archive/5.0.1/eigen-5.0.1.tar.gz
  e9c326dc8c05cd1e044c71f30f1b2e34a6161a3b6ecf445d56b53ff1669e3dec TARGET Eigen3::Eigen)
planted_find_or_fetch(planted_headers FastFloat 3.4 fast_float/fast_float.h
  https://github.com/fastfloat/fast_float/archive/v8.1.0.tar.gz
  4bfabb5979716995090ce68dce83f88f99629bc17ae280eae79311c5340143e1 TARGET FastFloat::fast_float)
planted_find_or_fetch(planted_headers nlohmann_json 3.11 nlohmann/json.hpp
  https://github.com/nlohmann/json/archive/v3.12.0.tar.gz
  4b92eb0c06d10683f7447ce9406cb97cd4b453be18d7279320f7b2f025c10187 TARGET nlohmann_json::nlohmann_json)
# These may come without a CMake package. The first two are known by a header that older ones lack.
planted_find_or_fetch(planted_headers Boost 1.74 boost/stl_interfaces/fwd.hpp
  https://archives.boost.io/release/1.91.0/source/boost_1_91_0.tar.bz2
  de5e6b0e4913395c6bdfa90537febd9028ea4c0735d2cdb0cd9b45d5f51264f5)
planted_find_or_fetch(planted_headers Spectra 1.0 Spectra/DavidsonSymEigsSolver.h
  https://github.com/yixuan/spectra/archive/refs/tags/v1.0.1.tar.gz
  919e3fbc8c539a321fd5a0766966922b7637cc52eb50a969241a997c733789f3)
planted_find_or_fetch(planted_headers Random123 1.14 Random123/philox.h
  https://github.com/DEShawResearch/random123/archive/refs/tags/v1.14.0.tar.gz
  effafd8656b18030b2a5b995cd3650c51a7c45052e6e1c21e48b9fa7a59d926e)
# With C++20 modules on, the math.h of macOS reads only a part of float.h and hides the rest.
target_compile_options(planted_headers INTERFACE
  "$<$<AND:$<PLATFORM_ID:Darwin>,$<CXX_COMPILER_ID:Clang,AppleClang>>:-fno-cxx-modules>")

find_package(fmt CONFIG QUIET)
if(NOT fmt_FOUND OR fmt_VERSION VERSION_LESS 9)
  set(PLANTED_INLINE_FMT ON)
endif()
add_library(planted_fmt INTERFACE)
if(PLANTED_INLINE_FMT)
  planted_find_or_fetch(planted_fmt fmt 9 fmt/format.h
    https://github.com/fmtlib/fmt/archive/12.2.0.tar.gz
    8b852bb5aa6e7d8564f9e81394055395dd1d1936d38dfd3a17792a02bebd7af0 TARGET fmt::fmt-header-only)
  target_compile_definitions(planted_fmt INTERFACE FMT_HEADER_ONLY=1)
else()
  target_link_libraries(planted_fmt INTERFACE fmt::fmt)
  get_target_property(fmt_INCLUDE fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
endif()
