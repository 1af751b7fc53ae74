#include "ainode/cli/commands.h"
#include "ainode/common/os/paths.h"
#include "ainode/common/os/process.h"

namespace ainode {

void run_file_command(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), installed_file("libexec/ainode-files"));
  replace_process(arguments);
}

}  // namespace ainode
