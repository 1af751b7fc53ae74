#include <unistd.h>

#include "ainode/base/error.h"
#include "ainode/base/paths.h"
#include "ainode/base/process.h"
#include "ainode/cli/commands.h"

namespace ainode {

void run_file_command(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), installed_file("libexec/ainode-files"));
  execv(arguments.front().c_str(), c_strings(arguments).data());
  fail_errno(cat("cannot start ", arguments.front()));
}

}  // namespace ainode
