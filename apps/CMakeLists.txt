# GCC 12 warns falsely about "text" + std::string (its bug 105651).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

# What presents results, for the command and for any other front end.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS assignments/*.cpp present/*.cpp report/*.cpp)
add_library(planted_apps STATIC ${sources})
target_link_libraries(planted_apps PUBLIC planted nlohmann_json::nlohmann_json PRIVATE Boost::headers)

# These only word and lay out what the library computes, so optimising them would not pay.
file(GLOB wording assignments/*.cpp)
set_source_files_properties(${wording} PROPERTIES COMPILE_OPTIONS -Og)

add_subdirectory(cli)
if(PLANTED_PYTHON)
  add_subdirectory(python)
endif()
