#include "ainode/node/iotdb/identity.h"

#include "ainode/common/base/error.h"
#include "ainode/node/iotdb/properties.h"

namespace ainode::iotdb {
namespace {

constexpr const char* kId = "ainode_id";
// Not IoTDB's config_node_list, which holds a printed Python object.
constexpr const char* kConfigNodes = "config_nodes";
constexpr const char* kRemoved = "removed";

}  // namespace

Identity Identity::read(const std::string& system_dir) {
  const std::string path = path_in(system_dir);
  if (!file_size(path)) return {};
  std::map<std::string, Property> properties = parse_properties(read_file(path));
  const int64_t id = parse_integer(properties[kId].value).value_or(-1);
  if (id < 0 || id > INT32_MAX) {
    fail_invalid("{} has no valid {}; write the NodeID of SHOW AINODES there, or delete the file",
                 path, kId);
  }
  Identity identity{.id = static_cast<int32_t>(id),
                    .is_removed = properties[kRemoved].value == "true"};
  for (const std::string_view address : split(properties[kConfigNodes].value, ',')) {
    try {
      identity.config_nodes.push_back(Address::parse(trim(address)));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the seed is enough to go on.
    }
  }
  return identity;
}

void Identity::write(const std::string& system_dir) const {
  AINODE_ASSERT(id.has_value());
  std::vector<std::string> addresses;
  addresses.reserve(config_nodes.size());
  for (const Address& address : config_nodes) addresses.push_back(address.to_string());
  const std::string path = path_in(system_dir);
  const std::string before = file_size(path) ? read_file(path) : "";
  std::string text = with_property(before, kId, formatted("{}", id.value_or(0)));
  text = with_property(text, kConfigNodes, join(addresses, ","));
  text = with_property(text, kRemoved, is_removed ? "true" : "");
  if (text == before) return;
  create_folders(system_dir);
  replace_file(path, text);
}

}  // namespace ainode::iotdb
