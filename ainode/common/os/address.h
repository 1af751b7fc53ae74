#pragma once

#include <string>
#include <string_view>

#include "ainode/common/os/file.h"

namespace ainode {

// Where a node listens: a TCP host and port, or the path of a Unix socket.
struct Address {
  std::string host;
  int port = 0;
  std::string socket_path;
  bool uses_tls = false;

  // Reads "host:port", "[v6 address]:port", either after "tls://", or "unix:PATH".
  static Address parse(std::string_view text);
  // The socket in $AINODE_HOME, where the user's own node listens.
  static Address own_node();

  bool is_own_node() const;
  bool is_unix() const { return !socket_path.empty(); }
  // Whether only this machine can reach it.
  bool is_local() const;
  std::string to_string() const;
  bool operator==(const Address&) const = default;
};

// A name for a Unix socket that fits sockaddr_un however deep its folder is. It is valid in this
// process while the object lives.
class ShortSocketPath {
 public:
  explicit ShortSocketPath(const std::string& path);
  const std::string& get() const { return path_; }

 private:
  Fd folder_;
  std::string path_;
};

}  // namespace ainode
