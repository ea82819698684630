# Most of the time to compile or lint a file goes into the headers that it shares with its
# neighbours, so each folder is one translation unit. Names must be unique within a folder.
option(PLANTED_UNITY "Compile each folder as one unit: quicker from cold, slower to edit" ON)

function(planted_unify target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PLANTED_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    # Highway includes such a file once for each instruction set.
    file(STRINGS ${source} includes_itself REGEX "HWY_TARGET_INCLUDE")
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    if(NOT includes_itself)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()
