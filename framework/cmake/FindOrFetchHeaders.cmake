include(FetchContent)

# Gives `interface` a header-only library: the installed one if it has at least version `minimum`, and
# otherwise the release at `url`. With TARGET it is found as a CMake package, and else by `header`.
# NAME_INCLUDE is set to the folder that holds `header`.
function(planted_find_or_fetch interface name minimum header url sha256)
  cmake_parse_arguments(given "" TARGET "" ${ARGN})
  if(given_TARGET)
    find_package(${name} CONFIG QUIET)
    if(${name}_FOUND AND NOT ${name}_VERSION VERSION_LESS minimum)
      target_link_libraries(${interface} INTERFACE ${given_TARGET})
      get_target_property(folder ${given_TARGET} INTERFACE_INCLUDE_DIRECTORIES)
      set(${name}_INCLUDE ${folder} PARENT_SCOPE)
      return()
    endif()
  else()
    find_path(${name}_HEADERS ${header})
  endif()

  if(${name}_HEADERS)
    # Only the library's own folder, since /usr/include would hide those of conda's compilers.
    string(REGEX MATCH "^[^/]+" own ${header})
    set(folder ${PROJECT_BINARY_DIR}/headers)
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${${name}_HEADERS}/${own} ${folder}/${own} SYMBOLIC)
  else()
    message(NOTICE "Found no ${name} ${minimum} or later, so fetching ${url}")
    # The subfolder does not exist, which keeps the library's own build out of ours.
    FetchContent_Declare(${name} URL ${url} URL_HASH SHA256=${sha256} SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(${name})
    FetchContent_GetProperties(${name} SOURCE_DIR folder)
    if(EXISTS ${folder}/include/${header})
      string(APPEND folder /include)
    endif()
  endif()
  target_include_directories(${interface} SYSTEM INTERFACE ${folder})
  set(${name}_INCLUDE ${folder} PARENT_SCOPE)
endfunction()
