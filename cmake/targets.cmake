# The include path and warnings of the project's own code.
add_library(ainode_settings INTERFACE)
target_include_directories(ainode_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(ainode_settings INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor -Wno-missing-field-initializers)

# Defines the library ainode_<folder> of the current folder. It may include headers of `base`, of
# the folders in USES, and of what those use; any other include stops the configuration.
function(ainode_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES;PUBLIC;PRIVATE")
  add_library(ainode_${folder} STATIC ${ARG_SOURCES})
  target_link_libraries(ainode_${folder} PUBLIC ainode_settings ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})

  set(visible ${folder})
  if(NOT folder STREQUAL "base")
    list(APPEND ARG_USES base)
  endif()
  foreach(used IN LISTS ARG_USES)
    target_link_libraries(ainode_${folder} PUBLIC ainode_${used})
    get_target_property(visible_to_used ainode_${used} AINODE_VISIBLE_FOLDERS)
    list(APPEND visible ${visible_to_used})
  endforeach()
  set_target_properties(ainode_${folder} PROPERTIES AINODE_VISIBLE_FOLDERS "${visible}")

  file(GLOB_RECURSE files *.h *.cc)
  foreach(file IN LISTS files)
    file(STRINGS ${file} includes REGEX "^#include \"ainode/")
    foreach(include IN LISTS includes)
      string(REGEX REPLACE "^#include \"ainode/([a-z]+)/.*" "\\1" included "${include}")
      if(NOT included IN_LIST visible)
        message(FATAL_ERROR "${file} includes from ainode/${included}, which ${folder} does not use")
      endif()
    endforeach()
  endforeach()
endfunction()

# Imports a library by its files. The package files of these ask for more than ainode uses:
# libevent, OpenCL, protobuf and, for a CUDA libtorch, the whole CUDA toolkit.
function(ainode_import target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "HEADER" "LIBRARIES")
  string(TOUPPER ${target} name)
  add_library(external::${target} INTERFACE IMPORTED)
  find_path(${name}_INCLUDE_DIR ${ARG_HEADER} REQUIRED)
  target_include_directories(external::${target} INTERFACE ${${name}_INCLUDE_DIR})
  foreach(library IN LISTS ARG_LIBRARIES)
    find_library(${library}_LIBRARY ${library} REQUIRED)
    target_link_libraries(external::${target} INTERFACE ${${library}_LIBRARY})
  endforeach()
endfunction()
