#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

namespace ainode {

// The process at the other end of a connection, as the kernel knows it. Nothing that the peer sends
// has a part in this, so it is proof of who is calling.
struct Peer {
  // The peer of a connected socket.
  static Peer of(int socket);

  // Whether it runs as this process's user, or as root, who could become that user anyway.
  bool is_own_user() const;
  // `users` are names or numbers, with commas between. "*" is anyone, even if not known.
  bool is_one_of(std::string_view users) const;
  // Its user's name, or else number. Empty if the user is not known.
  std::string user_name() const;

  bool is_on_this_machine = true;
  // Not known for a peer on another machine, or one that has closed its socket already.
  std::optional<uid_t> user;
};

}  // namespace ainode
