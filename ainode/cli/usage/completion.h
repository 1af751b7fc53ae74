#pragma once

#include <ostream>
#include <span>
#include <string>
#include <string_view>

#include "ainode/cli/usage/usage.h"

namespace ainode {

// What the scripts in conf/completions put before the words typed so far.
inline constexpr std::string_view kCompleteFlag = "--complete";

// Prints the subcommands and flags that may follow `typed`, a line each. `App` is CLI11's.
template <typename App>
void print_completions(const App& app, std::span<char* const> typed, std::ostream& out) {
  const App* command = &app;
  for (const std::string_view word : typed) {
    for (const App* next : command->get_subcommands({})) {
      if (next->get_name() == word) command = next;
    }
  }
  for (const std::string& name : commands_of(*command)) out << name << '\n';
  for (const std::string& flag : flags_of(*command)) out << flag << '\n';
}

}  // namespace ainode
