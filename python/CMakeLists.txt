# Lays out the package as the wheel has it, with links. PYTHONPATH=build/release/python then imports
# these sources, with this build's programs.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)
file(REMOVE_RECURSE ${CMAKE_CURRENT_BINARY_DIR}/ainode)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/ainode/_charts)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples ${CMAKE_CURRENT_BINARY_DIR}/ainode/examples SYMBOLIC)
foreach(folder bin lib)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/${folder} ${CMAKE_CURRENT_BINARY_DIR}/ainode/${folder} SYMBOLIC)
endforeach()
