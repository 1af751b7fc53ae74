// The format: a 64-bit length, a JSON header of that length, then the tensors' bytes.

#include "ainode/common/model_info/safetensors.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <nlohmann/json.hpp>

#include "ainode/common/base/error.h"
#include "ainode/common/base/packed.h"
#include "ainode/common/base/units.h"

namespace ainode {
namespace {

constexpr int64_t kLengthBytes = 8;

int64_t read_header_bytes(const File& file, const std::string& path) {
  std::string start(kLengthBytes, '\0');
  file.read_at(0, start.data(), start.size());
  if (start == "version ") {
    fail_invalid("{} is only a Git LFS pointer; run `git lfs pull` in its folder", path);
  }
  int64_t bytes = 0;
  file.read_at(0, &bytes, sizeof(bytes));
  if (bytes < 0 || bytes > kMostConfigBytes) fail_invalid("{} is not a safetensors file", path);
  if (kLengthBytes + bytes > file.size()) fail_invalid("{} is cut short, in its header", path);
  return bytes;
}

ConfigJson read_header(const File& file, int64_t bytes, const std::string& path) {
  std::string text(bytes, '\0');
  file.read_at(kLengthBytes, text.data(), text.size());
  return ConfigJson::parse(text, path);
}

float from_bfloat16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

float from_float16(uint16_t bits) {
  const uint32_t sign = uint32_t{bits} >> 15 << 31;
  const uint32_t rest = (uint32_t{bits} & 0x7fff) << 13;
  if (rest >= 0x0f80'0000) return std::bit_cast<float>(sign | rest | 0x7f80'0000);
  // The exponents' biases differ by 112; a product also gets subnormal numbers right.
  return std::bit_cast<float>(sign | rest) * 0x1p112F;
}

}  // namespace

SafetensorsFile::SafetensorsFile(const std::string& path)
    : path_(path),
      file_(path, O_RDONLY),
      header_bytes_(read_header_bytes(file_, path)),
      header_(read_header(file_, header_bytes_, path)) {}

std::vector<std::string> SafetensorsFile::names() const {
  std::vector<std::string> keys = header_.keys();
  std::erase(keys, "__metadata__");
  return keys;
}

SafetensorsFile::Entry SafetensorsFile::find(const TensorShape& needed,
                                             std::string_view needed_by) const {
  if (!header_.has(needed.name)) {
    fail_invalid("{} lacks the tensor '{}', which {} calls for", path_, needed.name, needed_by);
  }
  const ConfigJson found = header_.object(needed.name);
  constexpr std::array<std::string_view, 3> kTypeNames = {"F32", "F16", "BF16"};
  const auto* name = std::ranges::find(kTypeNames, found.text("dtype"));
  if (name == kTypeNames.end()) found.reject("dtype", formatted("one of {}", join(kTypeNames)));
  const auto type = static_cast<Type>(name - kTypeNames.begin());
  if (found.sizes("shape") != needed.dimensions) {
    found.reject("shape", formatted("[{}], to suit {}", join(needed.dimensions, ","), needed_by));
  }
  const int64_t bytes = needed.size_bytes() / (type == Type::kFloat32 ? 1 : 2);
  const std::vector<int64_t> range = found.sizes("data_offsets");
  if (range.size() != 2 || range[1] - range[0] != bytes) {
    found.reject("data_offsets", formatted("two offsets {} bytes apart", bytes));
  }
  const int64_t data_start = kLengthBytes + header_bytes_;
  if (range[1] > file_.size() - data_start) {
    fail_invalid("{} is cut short, in the tensor '{}'; copy or download it again", path_,
                 needed.name);
  }
  return {needed, type, data_start + range[0]};
}

void SafetensorsFile::read(const Entry& entry, int64_t first, std::span<float> out) const {
  if (entry.type == Type::kFloat32) {
    file_.read_at(entry.offset_bytes + kFloatBytes * first, out.data(), out.size_bytes());
    return;
  }
  std::vector<uint16_t> halves;
  for (int64_t done = 0; done < std::ssize(out); done += std::ssize(halves)) {
    halves.resize(std::min(std::ssize(out) - done, 32 * kKiB));
    file_.read_at(entry.offset_bytes + 2 * (first + done), halves.data(), 2 * halves.size());
    std::ranges::transform(halves, out.begin() + done,
                           entry.type == Type::kFloat16 ? from_float16 : from_bfloat16);
  }
}

std::string safetensors_header(const std::vector<TensorShape>& tensors) {
  nlohmann::json header;
  int64_t offset = 0;
  for (const TensorShape& tensor : tensors) {
    header[tensor.name] = {{"dtype", "F32"},
                           {"shape", tensor.dimensions},
                           {"data_offsets", {offset, offset + tensor.size_bytes()}}};
    offset += tensor.size_bytes();
  }
  std::string text = header.dump();
  // Readers that map the file want its values aligned.
  text.resize(round_up(std::ssize(text), kLengthBytes), ' ');
  return pack(std::vector<int64_t>{std::ssize(text)}) + text;
}

}  // namespace ainode
