#include "ainode/base/paths.h"
#include "ainode/base/process.h"
#include "ainode/cli/commands.h"

namespace ainode {

void run_file_command(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), installed_file("libexec/ainode-files"));
  replace_process(arguments);
}

}  // namespace ainode
