file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
target_sources(planted PRIVATE ${sources})
planted_add_builtin_plugins(${CMAKE_CURRENT_SOURCE_DIR})
