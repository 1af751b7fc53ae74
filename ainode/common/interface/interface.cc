#include "ainode/common/interface/interface.h"

#include <algorithm>
#include <array>

#include "ainode/common/base/error.h"

namespace ainode::interface {

std::span<const Argument> arguments() {
#define AINODE_ROW(name, field, type, ...) Argument{#name, Argument::Type::k##type, __VA_ARGS__},
  static constexpr std::array kAll = {AINODE_HOST_ARGUMENTS(AINODE_ROW)
                                          AINODE_NODE_ARGUMENTS(AINODE_ROW)};
#undef AINODE_ROW
  return kAll;
}

std::span<const Function> functions() {
#define AINODE_ROW(name, ...) Function{#name, __VA_ARGS__},
  static constexpr std::array kAll = {AINODE_FUNCTIONS(AINODE_ROW)
                                          AINODE_ARRAY_FUNCTION(AINODE_ROW)};
#undef AINODE_ROW
  return kAll;
}

std::vector<Argument> Function::signature() const {
  std::vector<Argument> all(arguments().begin(), arguments().end());
  std::erase_if(all, [this](const Argument& each) { return !reads_a_table() && !takes(each); });
  return all;
}

const Argument& argument_named(std::string_view name) {
  const auto found = std::ranges::find(arguments(), name, &Argument::name);
  AINODE_ASSERT(found != arguments().end());
  return *found;
}

const Function& function_named(std::string_view name) {
  const auto found = std::ranges::find(functions(), name, &Function::name);
  if (found == functions().end()) fail_invalid("there is no function '{}'", shorten(name, 80));
  return *found;
}

}  // namespace ainode::interface
