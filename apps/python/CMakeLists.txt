find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "planted's Python package needs Python 3.10 or later with its headers; "
                      "on Debian or Ubuntu, install python3-dev")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "planted's Python package needs nanobind; "
                      "run ${Python_EXECUTABLE} -m pip install nanobind")
endif()

# The library does the work, so optimising further would only slow the build.
add_compile_options($<$<CONFIG:Release>:-O1>)
file(GLOB sources CONFIGURE_DEPENDS extension/*.cpp)
nanobind_add_module(planted_python NB_SUPPRESS_WARNINGS NOMINSIZE PROTECT_STACK STABLE_ABI ${sources})
get_target_property(nanobind_library planted_python LINK_LIBRARIES)
target_compile_options(${nanobind_library} PRIVATE -w)
target_link_libraries(planted_python PRIVATE planted_apps)
planted_unify(planted_python)

# The package can be imported from build/python, with links to its sources.
set(package ${PROJECT_BINARY_DIR}/python/planted)
set_target_properties(planted_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                                                INSTALL_RPATH ${own_folder}/lib)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS planted/*.py planted/*.pyi planted/py.typed)
foreach(module IN LISTS modules)
  get_filename_component(name ${module} NAME)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

# In a wheel, the package's folder is the prefix of everything that is installed.
if(SKBUILD)
  install(TARGETS planted_python DESTINATION .)
  install(FILES planted_command.py DESTINATION ${SKBUILD_PLATLIB_DIR})
  if(DEFINED ENV{PLANTED_LICENSES})
    install(DIRECTORY $ENV{PLANTED_LICENSES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses/libraries)
  endif()
endif()
