#include "ainode/spec/model_spec.h"

#include "ainode/base/error.h"
#include "ainode/spec/config_json.h"

namespace ainode {

int64_t TensorShape::size_bytes() const {
  int64_t bytes = sizeof(float);
  for (const int64_t dimension : dimensions) bytes *= dimension;
  return bytes;
}

int64_t ModelSpec::weight_bytes() const {
  int64_t total = 0;
  for (const TensorShape& tensor : tensors()) total += tensor.size_bytes();
  return total;
}

void ModelSpec::check_options(std::string_view json) const {
  if (json.empty()) return;
  const std::vector<std::string> keys = ConfigJson::parse(json, "options").keys();
  if (!keys.empty()) {
    fail_invalid("options has the unknown key '", keys.front(), "'; ", family,
                 " models take no options");
  }
}

}  // namespace ainode
