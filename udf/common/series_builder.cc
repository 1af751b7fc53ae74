#include "udf/common/series_builder.h"

#include <algorithm>

#include "ainode/common/base/packed.h"
#include "ainode/common/base/units.h"

namespace ainode::udf {

SeriesBuilder::SeriesBuilder(size_t targets, const std::vector<bool>& covariate_is_text,
                             int64_t most_bytes)
    : most_bytes_(most_bytes), has_targets_(targets > 0), values_(std::max<size_t>(targets, 1)) {
  row_bytes_ = kDoubleBytes * (1 + std::ssize(values_));
  for (const bool is_text : covariate_is_text) {
    covariates_.push_back({is_text});
    row_bytes_ += is_text ? int64_t{sizeof(int32_t)} : int64_t{sizeof(double)};
  }
}

void SeriesBuilder::reserve(int64_t rows) {
  times_.reserve(std::min(rows, most_bytes_ / row_bytes_));
  for (std::vector<double>& target : values_) target.reserve(times_.capacity());
}

void SeriesBuilder::add_row(int64_t wire_time) {
  ++rows_;
  bytes_ += row_bytes_;
  if (!is_oversized()) times_.push_back(wire_time);
}

void SeriesBuilder::add_number(size_t covariate, double number) {
  if (!is_oversized()) covariates_[covariate].numbers.push_back(number);
}

void SeriesBuilder::add_category(size_t covariate, std::optional<std::string_view> category) {
  if (is_oversized()) return;
  Covariate& column = covariates_[covariate];
  column.codes.push_back(category ? code_of(column, *category) : -1);
}

int32_t SeriesBuilder::code_of(Covariate& covariate, std::string_view category) {
  auto& known = covariate.code_of_category;
  if (const auto found = known.find(category); found != known.end()) return found->second;
  bytes_ += std::ssize(category) + int64_t{sizeof(int32_t)};
  return known.emplace(category, known.size()).first->second;
}

api::Series SeriesBuilder::build(const std::string& key) const {
  api::Series series;
  series.__set_key(key);
  series.__set_times(pack(times_));
  series.__isset.targets = has_targets_;
  for (const std::vector<double>& target : values_)
    has_targets_ ? series.targets.push_back(pack(target)) : series.__set_values(pack(target));
  series.__isset.covariates = !covariates_.empty();
  for (const Covariate& from : covariates_) {
    api::Covariate& covariate = series.covariates.emplace_back();
    if (!from.is_text) {
      covariate.__set_numbers(pack(from.numbers));
      continue;
    }
    covariate.__set_codes(pack(from.codes));
    covariate.__set_categories(std::vector<std::string>(from.code_of_category.size()));
    for (const auto& [category, code] : from.code_of_category)
      covariate.categories[code] = category;
  }
  return series;
}

}  // namespace ainode::udf
