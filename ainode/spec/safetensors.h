#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ainode/base/file.h"
#include "ainode/spec/model_spec.h"

namespace ainode {

// A weights file, checked against the tensors that a model needs.
class SafetensorsFile {
 public:
  struct Entry {
    std::vector<int64_t> dimensions;
    int64_t offset_bytes = 0;
    int64_t size_bytes = 0;
  };

  // Throws an Error that names the first tensor that is missing, misshapen, not float32 or cut off.
  SafetensorsFile(const std::string& path, const std::vector<TensorShape>& needed);

  // `name` is one of those needed.
  const Entry& entry(const std::string& name) const { return entries_.at(name); }
  void read(const Entry& entry, float* out) const;

 private:
  File file_;
  std::map<std::string, Entry> entries_;
};

}  // namespace ainode
