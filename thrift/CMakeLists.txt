set(generated ${CMAKE_CURRENT_BINARY_DIR}/gen)
set(sources ainode_types.cpp ainode_constants.cpp Forecaster.cpp Admin.cpp)
list(TRANSFORM sources PREPEND ${generated}/)
list(TRANSFORM sources REPLACE "\\.cpp$" ".h" OUTPUT_VARIABLE headers)

add_custom_command(
  OUTPUT ${sources} ${headers}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND ${THRIFT_COMPILER} --gen cpp:moveable_types,no_skeleton -out ${generated}
          ${CMAKE_CURRENT_SOURCE_DIR}/ainode.thrift
  DEPENDS ainode.thrift
  VERBATIM)

add_library(ainode_api STATIC ${sources})
target_include_directories(ainode_api SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
# Only Thrift's headers: plugins do not link its library, and drop the server's half of this code.
target_include_directories(ainode_api SYSTEM PUBLIC ${THRIFT_INCLUDE_DIR})
target_link_libraries(ainode_api PUBLIC external::boost)
target_compile_options(ainode_api PRIVATE -ffunction-sections -fdata-sections)
if(AINODE_SANITIZERS MATCHES undefined)
  # Thrift's protocol casts a byte from the wire to its enum of types before it checks it.
  target_compile_options(ainode_api PUBLIC -fno-sanitize=enum)
endif()
