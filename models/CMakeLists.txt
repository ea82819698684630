planted_add_builtin_plugins(${CMAKE_CURRENT_SOURCE_DIR})
