#pragma once

#include <optional>
#include <stop_token>
#include <string>

namespace ainode {

// Tells whether a model's files are still the ones that were checked. Each new worker reads them
// again, and damaged weights would give wrong numbers with no error. Thread-safe.
class FileGuard {
 public:
  virtual ~FileGuard() = default;

  // Quick. It changes whenever a file is written to, replaced or removed.
  virtual std::string stamp() const = 0;
  // Quick. False if the stamp has changed since the check, or damage has been found.
  virtual bool look_unchanged() const = 0;
  // Slow, since it reads the files. The path of the first whose content is wrong. After `stop`,
  // its answer means nothing.
  virtual std::optional<std::string> find_damage(const std::stop_token& stop) const = 0;
};

}  // namespace ainode
