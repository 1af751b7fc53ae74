#pragma once

#include <bit>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/common/base/error.h"

namespace ainode {

static_assert(std::endian::native == std::endian::little, "the wire's arrays are little-endian");

// An array as the Thrift API carries it: its raw bytes, in a binary field.
template <typename Number>
std::string pack(const std::vector<Number>& numbers) {
  if (numbers.empty()) return {};
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

// The inverse of pack. Throws an Error that names `field` if the bytes are not whole numbers.
template <typename Number>
std::vector<Number> unpack(std::string_view bytes, std::string_view field) {
  if (bytes.size() % sizeof(Number) != 0) {
    fail_invalid("{} has {} bytes, which is not a multiple of {}", field, bytes.size(),
                 sizeof(Number));
  }
  std::vector<Number> numbers(bytes.size() / sizeof(Number));
  if (!bytes.empty()) std::memcpy(numbers.data(), bytes.data(), bytes.size());
  return numbers;
}

// One number of such an array, or nothing beyond its end.
template <typename Number>
std::optional<Number> item_at(std::string_view bytes, size_t index) {
  if (index >= bytes.size() / sizeof(Number)) return std::nullopt;
  Number number{};
  std::memcpy(&number, &bytes[index * sizeof(Number)], sizeof(Number));
  return number;
}

}  // namespace ainode
