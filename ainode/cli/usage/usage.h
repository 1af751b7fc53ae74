#pragma once

#include <string>
#include <vector>

#include "ainode/common/base/text.h"

// What the command line's programs have in common. `App` is CLI11's.
namespace ainode {

// Exit statuses.
inline constexpr int kFailed = 1;
inline constexpr int kBadUsage = 2;

template <typename App>
std::vector<std::string> commands_of(const App& command) {
  std::vector<std::string> names;
  for (const App* next : command.get_subcommands({})) names.push_back(next->get_name());
  return names;
}

template <typename App>
std::vector<std::string> flags_of(const App& command) {
  std::vector<std::string> flags;
  for (const auto* option : command.get_options()) {
    // One with no group is hidden.
    if (option->get_group().empty()) continue;
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  return flags;
}

// The message for a command line that did not parse. Unlike CLI11's own `cause`, it suggests the
// nearest command or flag.
template <typename App>
std::string usage_error(const App& app, std::string cause) {
  const App* command = &app;
  std::string path = app.get_name();
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    path += " " + command->get_name();
  }
  const auto unknown = [](const char* kind, const std::string& word,
                          const std::vector<std::string>& known) {
    return formatted("unknown {} '{}'; the nearest is '{}'", kind, word,
                     nearest_name(word, {known.begin(), known.end()}));
  };
  const std::vector<std::string> commands = commands_of(*command);
  std::vector<std::string> left = command->remaining();
  std::erase(left, "--");
  if (left.empty()) {
    if (!commands.empty()) cause = formatted("give a command: {}", join(commands));
  } else if (const std::string& word = left.front(); word.starts_with('-')) {
    cause = unknown("flag", word.substr(0, word.find('=')), flags_of(*command));
  } else {
    cause = commands.empty() ? formatted("unexpected argument '{}'", word)
                             : unknown("command", word, commands);
  }
  return formatted("ainode: {}\nRun `{} --help` for the usage.\n", cause, path);
}

}  // namespace ainode
