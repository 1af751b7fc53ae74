#pragma once

#include <bit>
#include <cmath>
#include <string>
#include <vector>

#include "ainode/common/base/units.h"
#include "ainode/node/iotdb/tsblock.h"

namespace ainode::test {

inline std::string big_endian(uint64_t value, int bytes) {
  std::string out;
  while (bytes-- > 0) out += static_cast<char>(value >> (8 * bytes));
  return out;
}

// As a DataNode sends it: DOUBLE columns, with NaN as NULL under a bitmap.
inline std::string make_block(const std::vector<int64_t>& times,
                              const std::vector<std::vector<double>>& columns) {
  std::string block = big_endian(columns.size(), 4) + std::string(columns.size(), 4) +
                      big_endian(times.size(), 4) + std::string(columns.size() + 1, 2) + '\0';
  for (const int64_t time : times) block += big_endian(time, 8);
  for (const std::vector<double>& column : columns) {
    std::string nulls((column.size() + 7) / 8, 0);
    std::string values;
    for (size_t row = 0; row < column.size(); ++row) {
      if (std::isnan(column[row])) {
        nulls[row / 8] = static_cast<char>(nulls[row / 8] | 0x80 >> row % 8);
      } else {
        values += big_endian(std::bit_cast<uint64_t>(column[row]), 8);
      }
    }
    block += formatted("\1{}{}", nulls, values);
  }
  return block;
}

// One column, with a row each second from the first on.
inline std::string make_block(const std::vector<double>& values) {
  std::vector<int64_t> times(values.size());
  for (size_t row = 0; row < times.size(); ++row) times[row] = 1000 * static_cast<int64_t>(row + 1);
  return make_block(times, {values});
}

// 1, 2, 3...
inline std::vector<double> ramp(int length) {
  std::vector<double> values(length);
  for (int i = 0; i < length; ++i) values[i] = i + 1;
  return values;
}

inline iotdb::TsBlock read_block(std::string_view bytes) {
  return iotdb::read_tsblock(bytes, 64 * kMiB, [](int64_t /*bytes*/) {});
}

}  // namespace ainode::test
