#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ainode::iotdb {

// MODEL_OPTIONS, or the attributes of CALL INFERENCE. docs/iotdb.md explains them.
struct CallOptions {
  // Throws an Error for a bad value, or a key that looks like a slip for one of the node's.
  explicit CallOptions(const std::map<std::string, std::string>& given);

  std::optional<int64_t> output_length;
  std::optional<double> quantile;
  bool wants_mean = false;
  bool is_raw = false;
  std::optional<double> min_value;
  std::optional<double> max_value;
  std::optional<int64_t> context;
  std::optional<int64_t> season;
  // The members of the native argument `options`, but for the season, as JSON text.
  std::map<std::string, std::string> model_options;
  // IoTDB's own AINode takes any key, and queries rely on that.
  std::vector<std::string> ignored_keys;

 private:
  void read(std::string_view spelled_key, std::string_view value);
};

}  // namespace ainode::iotdb
