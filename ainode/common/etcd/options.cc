#include "ainode/common/etcd/options.h"

#include <algorithm>
#include <cctype>

#include "ainode/common/base/error.h"

namespace ainode::cluster {

std::optional<Options> Options::parse(std::string_view text, EtcdAccess access) {
  std::string_view rest = text;
  const bool uses_tls = take_prefix(rest, {"etcd+tls://"});
  if (!uses_tls && !take_prefix(rest, {"etcd://"})) return std::nullopt;
  // It is not quoted, since it may hold a password.
  if (rest.find('@') != std::string_view::npos) {
    fail_invalid(
        "a cluster's address takes no login; set AINODE_ETCD_USER and AINODE_ETCD_PASSWORD");
  }
  const size_t slash = rest.find('/');
  if (slash == std::string_view::npos) {
    fail_invalid(
        "'{}' names no cluster; write etcd://host:port/NAME, with the name under [cluster] on its "
        "nodes",
        text);
  }
  return Options{parse_members(formatted("{}{}", uses_tls ? "tls://" : "", rest.substr(0, slash))),
                 parse_name(rest.substr(slash + 1)), std::move(access)};
}

std::vector<Address> Options::parse_members(std::string_view text) {
  std::string_view rest = text;
  const bool uses_tls = take_prefix(rest, {"tls://"});
  std::vector<Address> members;
  try {
    for (const std::string_view member : split(rest, ','))
      members.push_back(Address::parse(trim(member)));
  } catch (const Error&) {
    members.clear();
  }
  const auto is_plain = [&](const Address& each) {
    return !each.is_unix() && (uses_tls || !each.uses_tls);
  };
  if (members.empty() || !std::ranges::all_of(members, is_plain)) {
    fail_invalid(
        "'{}' is not where an etcd listens; write host:port, or several with commas between", rest);
  }
  for (Address& member : members) member.uses_tls = uses_tls;
  return members;
}

std::string Options::parse_name(std::string_view text) {
  if (!is_plain_name(text)) {
    fail_invalid("'{}' is not a cluster's name; use letters and digits, then also '.', '_' and '-'",
                 text);
  }
  return std::string(text);
}

std::string Options::members_text() const {
  std::vector<std::string> texts;
  texts.reserve(members.size());
  for (const Address& member : members)
    texts.push_back(Address{member.host, member.port}.to_string());
  return formatted("{}{}", members.front().uses_tls ? "tls://" : "", join(texts, ","));
}

std::string Options::to_string() const {
  return formatted("{}{}/{}", members.front().uses_tls ? "etcd+" : "etcd://", members_text(), name);
}

std::string Options::key_prefix() const { return formatted("/ainode/{}/nodes/", name); }

std::string Options::setting(std::string_view field) const {
  if (is_from_config) return formatted("cluster.{}", field);
  std::string variable = formatted("AINODE_ETCD_{}", field);
  for (char& letter : variable) letter = static_cast<char>(std::toupper(letter));
  return variable;
}

}  // namespace ainode::cluster
