# GCC 12 warns falsely about "text" + std::string (its bug 105651).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

# What presents results, for the command and for any other front end.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS assignments/*.cpp present/*.cpp report/*.cpp)
add_library(planted_apps STATIC ${sources})
target_link_libraries(planted_apps PUBLIC planted nlohmann_json::nlohmann_json PRIVATE Boost::headers)

add_subdirectory(cli)
