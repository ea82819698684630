# find_package, with a message that names the Debian package to install.
macro(planted_require package debian_package)
  find_package(${package} QUIET ${ARGN})
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "planted needs ${package}; on Debian or Ubuntu, install ${debian_package}")
  endif()
endmacro()

planted_require(Boost libboost-dev CONFIG)
planted_require(CLI11 libcli11-dev CONFIG)
planted_require(Eigen3 libeigen3-dev CONFIG)
planted_require(fmt libfmt-dev CONFIG)
planted_require(hwy libhwy-dev CONFIG)
planted_require(nlohmann_json nlohmann-json3-dev CONFIG)
planted_require(spectra libspectra-dev CONFIG)
planted_require(TBB libtbb-dev CONFIG)
planted_require(ZLIB zlib1g-dev)

find_path(UTF8PROC_INCLUDE_DIR utf8proc.h)
find_library(UTF8PROC_LIBRARY utf8proc)
if(NOT UTF8PROC_INCLUDE_DIR OR NOT UTF8PROC_LIBRARY)
  message(FATAL_ERROR "planted needs utf8proc; on Debian or Ubuntu, install libutf8proc-dev")
endif()

find_path(RANDOM123_INCLUDE_DIR Random123/philox.h)
if(NOT RANDOM123_INCLUDE_DIR)
  message(FATAL_ERROR "planted needs Random123; on Debian or Ubuntu, install librandom123-dev")
endif()

# The full spectrum loads this library when it is first needed.
find_library(OPENBLAS_LIBRARY NAMES libopenblas.so.0 openblas)
if(NOT OPENBLAS_LIBRARY)
  message(FATAL_ERROR "planted needs OpenBLAS; on Debian or Ubuntu, install libopenblas0-serial")
endif()
