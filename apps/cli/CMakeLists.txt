file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
foreach(source IN LISTS commands)
  get_filename_component(name ${source} NAME_WE)
  string(APPEND declarations "Command ${name}_command();\n")
  string(APPEND calls "${name}_command(), ")
endforeach()
file(CONFIGURE OUTPUT all_commands.cpp CONTENT [[
#include "apps/cli/command.hpp"

namespace planted::cli {
@declarations@
std::vector<Command> all_commands() { return {@calls@}; }
}
]] @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(planted_cli ${sources} ${commands} ${CMAKE_CURRENT_BINARY_DIR}/all_commands.cpp)
set_target_properties(planted_cli PROPERTIES OUTPUT_NAME planted)
target_link_libraries(planted_cli PRIVATE planted_apps)
planted_unify(planted_cli)

# Parsing a command line takes no time, and optimising CLI11 takes long.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0)

option(PLANTED_MPI "Let sweeps run under mpirun, if MPI is installed" ON)
if(PLANTED_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(PLANTED_MPI AND MPI_CXX_FOUND)
  target_link_libraries(planted_cli PRIVATE MPI::MPI_CXX)
  set_property(SOURCE ranks.cpp APPEND PROPERTY COMPILE_DEFINITIONS PLANTED_MPI)
endif()
