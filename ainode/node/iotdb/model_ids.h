#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The ids under which IoTDB knows the built-in models.
namespace ainode::iotdb {

struct BuiltInId {
  std::string id;
  // The catalogue's.
  std::string model;
};

// IoTDB's own first. The other models follow with "_" for "-" and ".", which its SQL would not
// take.
const std::vector<BuiltInId>& built_in_ids();

// Those of a model of the catalogue, or else its own id.
std::vector<std::string> ids_in_iotdb(const std::string& model);

// Whether IoTDB's own AINode has a model of that id, and this node none.
bool is_lacking(std::string_view id);

// Where IoTDB's own AINode keeps the built-in models' files, as Sources::spare_folders takes them.
std::map<std::string, std::string> built_in_folders(const std::string& models_dir);

}  // namespace ainode::iotdb
