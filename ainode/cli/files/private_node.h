#pragma once

#include <memory>
#include <string>

#include "ainode/common/os/process.h"

namespace ainode {

// A node that serves this process alone, so that a command can try settings without touching the
// user's own node. It shares that node's catalogue, and nothing else. It ends with this object, or
// with this process if that is killed.
class PrivateNode {
 public:
  // Starts the node, and points AINODE_ADDRESS at it, so no query may be running. `config` is TOML,
  // with no [node] table. Throws an Error with the reason if the node cannot start.
  explicit PrivateNode(const std::string& config);
  PrivateNode(const PrivateNode&) = delete;
  PrivateNode& operator=(const PrivateNode&) = delete;
  ~PrivateNode();

 private:
  std::unique_ptr<ChildProcess> process_;
};

}  // namespace ainode
