#pragma once

#include <map>
#include <string>
#include <vector>

#include "gen/ainode_types.h"
#include "udf/postgres/bridge/bridge.h"

namespace ainode::postgres {

// Gathers the rows of one series. Past `most_bytes` it only counts them.
class SeriesBuilder {
 public:
  SeriesBuilder(const std::vector<bool>& covariate_is_text, int64_t most_bytes);

  // `cells` are the value and the covariates.
  void add(int64_t wire_time, const AinodeCell* cells);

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

  int32_t code_of(Covariate& covariate, const AinodeCell& cell);

  const int64_t most_bytes_;
  int64_t row_bytes_ = sizeof(int64_t) + sizeof(double);
  int64_t bytes_ = 0;
  std::vector<int64_t> times_;
  std::vector<double> values_;
  std::vector<Covariate> covariates_;
};

}  // namespace ainode::postgres
