ainode_library(USES iotdb service PRIVATE tomlplusplus::tomlplusplus)

set(requirements ${PROJECT_SOURCE_DIR}/conf/requirements-cuda.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${requirements})
file(STRINGS ${requirements} torch REGEX "^torch==")
string(REPLACE "torch==" "" version ${torch})
target_compile_definitions(ainode_config PRIVATE AINODE_CUDA_TORCH_VERSION="${version}")
