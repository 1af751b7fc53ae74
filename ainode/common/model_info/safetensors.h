#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ainode/common/model_info/config_json.h"
#include "ainode/common/model_info/model_spec.h"
#include "ainode/common/os/file.h"

namespace ainode {

// One file of weights. Its header is checked a tensor at a time, as each is asked for.
class SafetensorsFile {
 public:
  enum class Type : uint8_t { kFloat32, kFloat16, kBfloat16 };
  struct Entry {
    TensorShape shape;
    Type type = Type::kFloat32;
    int64_t offset_bytes = 0;
  };

  explicit SafetensorsFile(const std::string& path);

  // Of its tensors.
  std::vector<std::string> names() const;
  bool has(const std::string& name) const { return header_.has(name); }
  // Throws an Error that names the tensor if it is missing, misshapen, of another type or cut off.
  // `needed_by` is what the error gives as the reason for the tensor and its shape.
  Entry find(const TensorShape& needed, std::string_view needed_by = kConfigFile) const;
  // Its values from `first` on, as float32 whatever their type.
  void read(const Entry& entry, int64_t first, std::span<float> out) const;

 private:
  std::string path_;
  File file_;
  int64_t header_bytes_;
  ConfigJson header_;
};

// What a file must begin with, if the float32 values of `tensors` follow in their order.
std::string safetensors_header(const std::vector<TensorShape>& tensors);

}  // namespace ainode
