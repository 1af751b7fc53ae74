set(generated ${CMAKE_CURRENT_BINARY_DIR}/gen)

# Defines the library `target` from an IDL. The further arguments are the files that it yields.
function(ainode_idl target idl)
  list(TRANSFORM ARGN PREPEND ${generated}/ OUTPUT_VARIABLE sources)
  list(TRANSFORM sources REPLACE "\\.cpp$" ".h" OUTPUT_VARIABLE headers)
  add_custom_command(
    OUTPUT ${sources} ${headers}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
    COMMAND ${THRIFT_COMPILER} --allow-neg-keys -nowarn --gen cpp:moveable_types,no_skeleton
            -out ${generated} ${CMAKE_CURRENT_SOURCE_DIR}/${idl}
    DEPENDS ${idl}
    VERBATIM)

  add_library(${target} STATIC ${sources})
  target_include_directories(${target} SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  # Only Thrift's headers: plugins do not link its library, and drop the server's half of this code.
  target_include_directories(${target} SYSTEM PUBLIC ${THRIFT_INCLUDE_DIR})
  target_link_libraries(${target} PUBLIC external::boost)
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
  if(AINODE_SANITIZERS MATCHES undefined)
    # Thrift's protocol casts a byte from the wire to its enum of types before it checks it.
    target_compile_options(${target} PUBLIC -fno-sanitize=enum)
  endif()
endfunction()

ainode_idl(ainode_api ainode.thrift ainode_types.cpp ainode_constants.cpp Forecaster.cpp Admin.cpp)
ainode_idl(iotdb_api iotdb.thrift iotdb_types.cpp AINode.cpp ConfigNode.cpp)
