#pragma once

#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/common/base/gaps.h"
#include "ainode/common/base/text.h"

namespace ainode {

// A value for each row: either `numbers` (NaN is missing) or `codes` into `categories` (-1 is
// NULL).
struct Covariate {
  std::vector<double> numbers;
  std::vector<int32_t> codes;
  std::vector<std::string> categories;

  bool is_categorical() const { return !codes.empty(); }
};

// One key's rows, as a host sends them.
struct Series {
  std::string key;
  std::vector<int64_t> times;
  std::vector<double> values;
  std::vector<Covariate> covariates;
  // In place of `values`, where the series has several columns to forecast.
  std::vector<std::vector<double>> targets;

  int64_t size_bytes() const;
};

// Series that are forecast together, and so travel together. Most groups are one series.
struct SeriesGroup {
  std::vector<Series> members;
  // Whether it was sent as a group, rather than as a lone series.
  bool is_explicit = false;
};

enum class SeriesStatus : uint8_t {
  kOk,
  kFallback,
  kNoData,
  kTooShort,
  kIrregular,
  kDuplicateTime,
  kBadValue,
  kBadCovariates,
  kTooLarge,
  kFailed,
  kStopped,
};

std::string_view name_of(SeriesStatus status);

// Why one series has no forecast. It becomes that series' status row, and harms no other.
class SeriesError : public std::runtime_error {
 public:
  template <typename... Arguments>
  explicit SeriesError(SeriesStatus status, std::format_string<const Arguments&...> pattern,
                       const Arguments&... arguments)
      : std::runtime_error(formatted(pattern, arguments...)), status_(status) {}
  SeriesStatus status() const { return status_; }

 private:
  SeriesStatus status_;
};

SeriesError too_few_values(int64_t count);

}  // namespace ainode
