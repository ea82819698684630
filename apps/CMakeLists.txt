# What presents results, for the command and for any other front end.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS assignments/*.cpp present/*.cpp report/*.cpp)
add_library(planted_apps STATIC ${sources})
target_link_libraries(planted_apps PUBLIC planted planted_headers Threads::Threads)
planted_unify(planted_apps)
# It only words and lays out what the library computes, so optimising further would not pay.
target_compile_options(planted_apps PRIVATE -O1)

add_subdirectory(cli)
if(PLANTED_PYTHON)
  add_subdirectory(python)
endif()
