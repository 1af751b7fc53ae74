# The include path and warnings of the project's own code.
add_library(ainode_settings INTERFACE)
target_include_directories(ainode_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(ainode_settings INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor -Wno-missing-field-initializers)

# Makes the current folder the library ainode_<folder's name>, of all its sources but main.cc.
#   NAME     In place of the folder's name.
#   USES     The folders whose headers it may include, besides `base` and what those use. Any other
#            include stops the configuration.
#   FOLDERS  Subfolders that belong to this library.
#   ONLY     A regular expression that its sources must match.
#   EXCEPT   One that they must not.
#   APART    Sources that a unity build compiles alone, so that a program can link without them.
function(ainode_library)
  cmake_parse_arguments(PARSE_ARGV 0 ARG "" "NAME;ONLY;EXCEPT" "USES;FOLDERS;APART;PUBLIC;PRIVATE")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  if(ARG_NAME)
    set(name ${ARG_NAME})
  endif()
  set(patterns . ${ARG_FOLDERS})
  list(TRANSFORM patterns APPEND /*.[hc]*)
  file(GLOB files CONFIGURE_DEPENDS ${patterns})
  list(TRANSFORM files REPLACE "/\\./" "/")
  list(FILTER files EXCLUDE REGEX "/main\\.cc$")
  if(ARG_ONLY)
    list(FILTER files INCLUDE REGEX "${ARG_ONLY}")
  endif()
  if(ARG_EXCEPT)
    list(FILTER files EXCLUDE REGEX "${ARG_EXCEPT}")
  endif()
  add_library(ainode_${name} STATIC ${files})
  set_source_files_properties(${ARG_APART} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  if(NOT name STREQUAL "base")
    list(APPEND ARG_USES base)
  endif()
  list(TRANSFORM ARG_USES PREPEND ainode_)
  target_link_libraries(ainode_${name} PUBLIC ainode_settings ${ARG_USES} ${ARG_PUBLIC}
    PRIVATE ${ARG_PRIVATE})
  set_target_properties(ainode_${name} PROPERTIES LINKER_LANGUAGE CXX)
  ainode_check_includes(ainode_${name} "${files}" "${ARG_USES}")
endfunction()

function(ainode_check_includes target files used_targets)
  list(TRANSFORM files REPLACE "^${PROJECT_SOURCE_DIR}/(.*)/[^/]*$" "\\1" OUTPUT_VARIABLE visible)
  foreach(used IN LISTS used_targets)
    get_target_property(visible_to_used ${used} AINODE_VISIBLE_FOLDERS)
    list(APPEND visible ${visible_to_used})
  endforeach()
  list(REMOVE_DUPLICATES visible)
  set_target_properties(${target} PROPERTIES AINODE_VISIBLE_FOLDERS "${visible}")

  foreach(file IN LISTS files)
    file(STRINGS ${file} includes REGEX "^#include \"ainode/")
    list(TRANSFORM includes REPLACE "^#include \"(.*)/.*" "\\1")
    list(REMOVE_ITEM includes ${visible})
    if(includes)
      message(SEND_ERROR "${file} includes from ${includes}, which is not under USES of ${target}")
    endif()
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
