#pragma once

#include <memory>
#include <optional>
#include <string>

namespace ainode {

// A key of peft's rank_pattern or alpha_pattern: a Python regular expression for a module's whole
// name, or for the end of it that follows a dot. Matching takes time in proportion to the lengths
// of the pattern and the name, whatever they hold.
class ModulePattern {
 public:
  // Nothing if it is malformed, very long, or uses more than literal text, classes, groups,
  // alternatives, anchors and repetition.
  static std::optional<ModulePattern> parse(const std::string& pattern);

  bool matches(const std::string& module) const;

 private:
  // It keeps <regex>, which is slow to compile, out of this header.
  struct Compiled;

  explicit ModulePattern(std::shared_ptr<const Compiled> compiled)
      : compiled_(std::move(compiled)) {}

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace ainode
