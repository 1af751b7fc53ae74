#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gen/ainode_types.h"

namespace ainode::udf {

// Gathers the rows of one series. Past `most_bytes` it only counts their size.
class SeriesBuilder {
 public:
  // `targets` is the number of value_cols, or 0 for a lone value_col.
  SeriesBuilder(size_t targets, const std::vector<bool>& covariate_is_text, int64_t most_bytes);

  void reserve(int64_t rows);
  // Follow it with one add_value for each target, and one add_number or add_category for each
  // covariate. NaN is NULL.
  void add_row(int64_t wire_time);
  void add_value(size_t target, double value) {
    if (!is_oversized()) values_[target].push_back(value);
  }
  void add_number(size_t covariate, double number);
  void add_category(size_t covariate, std::optional<std::string_view> category);

  size_t targets() const { return values_.size(); }
  int64_t rows() const { return rows_; }
  int64_t bytes() const { return bytes_; }
  bool is_oversized() const { return bytes_ > most_bytes_; }
  api::Series build(const std::string& key) const;

 private:
  struct Covariate {
    bool is_text = false;
    std::vector<double> numbers;
    std::vector<int32_t> codes;
    std::map<std::string, int32_t, std::less<>> code_of_category;
  };

  int32_t code_of(Covariate& covariate, std::string_view category);

  const int64_t most_bytes_;
  const bool has_targets_;
  int64_t row_bytes_ = 0;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  std::vector<int64_t> times_;
  std::vector<std::vector<double>> values_;
  std::vector<Covariate> covariates_;
};

}  // namespace ainode::udf
