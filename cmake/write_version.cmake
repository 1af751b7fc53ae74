# Writes OUTPUT, which defines ainode/cli/version.h, if its text would change.
set(commit "")
# A copy with no history may lie within another repository.
if(EXISTS ${SOURCE_DIR}/.git)
  execute_process(COMMAND git -C ${SOURCE_DIR} describe --always --dirty --abbrev=12 --exclude=*
    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(commit STREQUAL "")
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
#include "ainode/cli/version.h"

#include <torch/headeronly/version.h>

const char* ainode::version_line() {
  return "ainode " AINODE_VERSION " (commit @commit@, libtorch " TORCH_VERSION ")";
}
]])
