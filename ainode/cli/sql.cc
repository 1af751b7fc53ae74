#include <unistd.h>

#include <iostream>

#include "ainode/base/error.h"
#include "ainode/base/file.h"
#include "ainode/base/paths.h"
#include "ainode/base/process.h"
#include "ainode/cli/commands.h"

namespace ainode {
namespace {

std::string extension_file() {
  std::string path = installed_file("lib/ainode.duckdb_extension");
  if (!file_size(path)) fail(ErrorCode::kUnavailable, path, " is missing; install ainode again");
  return path;
}

}  // namespace

void extension_path() { std::cout << extension_file() << '\n'; }

void sql(const std::vector<std::string>& arguments) {
  std::vector<std::string> command = {installed_file("libexec/duckdb"), "-unsigned", "-cmd",
                                      "LOAD " + quote(extension_file(), '\'')};
  command.insert(command.end(), arguments.begin(), arguments.end());
  execv(command.front().c_str(), c_strings(command).data());
  fail_errno(cat("cannot start ", command.front()));
}

}  // namespace ainode
