#include <iostream>

#include "ainode/cli/commands.h"
#include "ainode/common/base/error.h"
#include "ainode/common/interface/mistyped.h"
#include "ainode/common/os/file.h"
#include "ainode/common/os/paths.h"
#include "ainode/common/os/process.h"

namespace ainode {
namespace {

constexpr std::string_view kHelp = R"help(The DuckDB shell with the extension loaded. For example:
  ainode sql -c "FROM ainode.forecast('sales.csv', time_col => 'day', value_col => 'units', horizon => 7)"
docs/sql.md has the functions. The arguments and the exit status are DuckDB's:

)help";

std::string extension_file() {
  std::string path = installed_file("lib/ainode.duckdb_extension");
  if (!file_size(path)) fail(ErrorCode::kUnavailable, "{} is missing; install ainode again", path);
  return path;
}

}  // namespace

void extension_path() { std::cout << extension_file() << '\n'; }

void sql(const std::vector<std::string>& arguments) {
  if (arguments == std::vector<std::string>{"--help"}) std::cout << kHelp << std::flush;
  for (const std::string& argument : arguments) {
    if (const auto mistake = interface::describe_unknown_argument(argument))
      std::cerr << "ainode: " << *mistake << '\n';
  }
  // Without the second flag, other tools' environment variables would change the output's format.
  std::vector<std::string> command = {installed_file("libexec/duckdb"), "-unsigned", "-no-agent",
                                      "-cmd", "LOAD " + sql_text(extension_file())};
  command.insert(command.end(), arguments.begin(), arguments.end());
  replace_process(command);
}

}  // namespace ainode
