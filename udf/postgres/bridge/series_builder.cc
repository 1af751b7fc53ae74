#include "udf/postgres/bridge/series_builder.h"

#include <cmath>

#include "ainode/base/packed.h"

namespace ainode::postgres {
namespace {

double number_of(const AinodeCell& cell) { return cell.is_null ? NAN : cell.number; }

}  // namespace

SeriesBuilder::SeriesBuilder(const std::vector<bool>& covariate_is_text, int64_t most_bytes)
    : most_bytes_(most_bytes) {
  for (const bool is_text : covariate_is_text) {
    covariates_.push_back({is_text});
    row_bytes_ += is_text ? int64_t{sizeof(int32_t)} : int64_t{sizeof(double)};
  }
}

void SeriesBuilder::add(int64_t wire_time, const AinodeCell* cells) {
  bytes_ += row_bytes_;
  if (is_oversized()) return;
  times_.push_back(wire_time);
  values_.push_back(number_of(*cells));
  for (Covariate& covariate : covariates_) {
    ++cells;
    if (covariate.is_text) {
      covariate.codes.push_back(code_of(covariate, *cells));
    } else {
      covariate.numbers.push_back(number_of(*cells));
    }
  }
}

int32_t SeriesBuilder::code_of(Covariate& covariate, const AinodeCell& cell) {
  if (cell.is_null) return -1;
  const std::string_view category(static_cast<const char*>(cell.items), cell.size);
  auto& known = covariate.code_of_category;
  if (const auto found = known.find(category); found != known.end()) return found->second;
  bytes_ += std::ssize(category) + int64_t{sizeof(int32_t)};
  return known.emplace(category, known.size()).first->second;
}

api::Series SeriesBuilder::build(const std::string& key) const {
  api::Series series;
  series.__set_key(key);
  series.__set_times(pack(times_));
  series.__set_values(pack(values_));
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

}  // namespace ainode::postgres
