#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ainode/common/os/address.h"

namespace ainode::cluster {

// The credentials for etcd. Any field may be empty.
struct EtcdAccess {
  std::string user;
  std::string password;
  // These three are PEM files, for TLS.
  std::string ca_file;
  std::string certificate;
  std::string key;
};

// How to find a cluster: the members of an etcd, and the name under which the nodes announce
// themselves there.
struct Options {
  // Reads "etcd://MEMBERS/name" or "etcd+tls://MEMBERS/name". Nothing for an address of another
  // kind.
  static std::optional<Options> parse(std::string_view text, EtcdAccess access = {});
  // Reads "host:port" or several with commas between, perhaps after "tls://".
  static std::vector<Address> parse_members(std::string_view text);
  static std::string parse_name(std::string_view text);

  std::string to_string() const;
  std::string members_text() const;
  // What the keys of the nodes' records begin with.
  std::string key_prefix() const;
  // The config key or environment variable behind a field of EtcdAccess, for messages.
  std::string setting(std::string_view field) const;

  std::vector<Address> members;
  std::string name = "main";
  EtcdAccess access;
  bool is_from_config = false;
};

}  // namespace ainode::cluster
