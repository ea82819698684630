# All that planted needs to build and test, without root. `./run` sets it up by itself where Debian's
# packages cannot be used. Spectra and Random123 are fetched by CMake.
name: planted
channels:
  - conda-forge
dependencies:
  - cli11  # library
  - eigen  # library
  - fast_float  # library
  - fmt  # library
  - libboost-headers  # library
  - libhwy  # library
  - libopenblas  # library
  - libutf8proc  # library
  - nlohmann_json  # library
  - tbb-devel  # library
  - zlib  # library
  - catch2
  - cmake
  - cxx-compiler
  - gnuplot
  - make
  - ninja
  - openmpi
  - python=3.13
