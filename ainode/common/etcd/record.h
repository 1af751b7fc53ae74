#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What a node says of itself in etcd. docs/cluster.md gives the format.
namespace ainode::cluster {

inline constexpr std::string_view kJoining = "joining";
inline constexpr std::string_view kOnline = "online";
inline constexpr std::string_view kOffline = "offline";

// One model of a node, with what clients need to choose among nodes.
struct ModelRecord {
  std::string label() const { return id + "@" + revision; }
  bool can_run() const { return state == "ready" || state == "loaded"; }
  // Whether the two give the same numbers.
  bool agrees_with(const ModelRecord& other) const {
    return id == other.id && revision == other.revision && digest == other.digest &&
           precision == other.precision;
  }

  std::string id;
  std::string revision;
  // The SHA-256 of its files' digests, or empty if it has no files.
  std::string digest;
  std::string precision;
  // As in ModelInfo, or "failed" if all its pools are.
  std::string state;
  // The speed of its pools together, as their warm-ups measured it.
  double tokens_per_second = 0;
};

// One node, as clients see it.
struct NodeRecord {
  bool is_online() const { return state == kOnline; }

  std::string address;
  std::string version;
  std::string state;
  // What its devices have left for further pools.
  int64_t free_bytes = 0;
  std::string default_model;
  std::vector<ModelRecord> models;
  // One for each token under the node's [auth]; see signature.h.
  std::vector<std::string> signatures;
};

std::string format_record(const NodeRecord& node);
// Throws an Error if it is malformed. Fields that it does not know are ignored.
NodeRecord parse_record(std::string address, std::string_view text);

}  // namespace ainode::cluster
