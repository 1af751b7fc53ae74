#include "ainode/spec/safetensors.h"

#include <fcntl.h>

#include "ainode/base/error.h"
#include "ainode/base/units.h"
#include "ainode/spec/config_json.h"

namespace ainode {

// The format: a 64-bit length, a JSON header of that length, then the tensors' bytes.
SafetensorsFile::SafetensorsFile(const std::string& path, const std::vector<TensorShape>& needed)
    : file_(path, O_RDONLY) {
  constexpr int64_t kLongestHeaderBytes = 16 * kMiB;
  int64_t header_bytes = 0;
  file_.read_at(0, &header_bytes, sizeof(header_bytes));
  if (header_bytes < 0 || header_bytes > kLongestHeaderBytes) {
    fail_invalid(path, " is not a safetensors file");
  }
  std::string header_text(header_bytes, '\0');
  file_.read_at(sizeof(header_bytes), header_text.data(), header_text.size());
  const ConfigJson header = ConfigJson::parse(header_text, path);
  const int64_t data_start = int64_t{sizeof(header_bytes)} + header_bytes;
  const int64_t data_bytes = file_.size() - data_start;

  for (const TensorShape& tensor : needed) {
    const ConfigJson found = header.object(tensor.name);
    if (found.text("dtype") != "F32") found.reject("dtype", "F32");
    if (found.sizes("shape") != tensor.dimensions) {
      found.reject("shape", cat("[", join(tensor.dimensions, ","), "]"));
    }
    const std::vector<int64_t> range = found.sizes("data_offsets");
    if (range.size() != 2 || range[1] - range[0] != tensor.size_bytes()) {
      found.reject("data_offsets", cat("two offsets ", tensor.size_bytes(), " bytes apart"));
    }
    if (range[1] > data_bytes) fail_invalid(path, " is cut short, in the tensor ", tensor.name);
    entries_[tensor.name] = {tensor.dimensions, data_start + range[0], tensor.size_bytes()};
  }
}

void SafetensorsFile::read(const Entry& entry, float* out) const {
  file_.read_at(entry.offset_bytes, out, entry.size_bytes);
}

}  // namespace ainode
