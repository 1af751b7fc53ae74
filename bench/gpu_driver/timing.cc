#include "bench/gpu_driver/timing.h"

#include <algorithm>

#include "ainode/common/base/clock.h"
#include "ainode/common/base/packed.h"
#include "ainode/common/base/units.h"
#include "ainode/common/os/file.h"

namespace ainode::bench {
namespace {

double now() { return Seconds(Clock::now().time_since_epoch()).count(); }

}  // namespace

Workload::Workload(const json& description)
    : name(description.at("name")),
      horizon(description.at("horizon")),
      seconds(description.at("seconds")) {
  const std::vector<double> values =
      unpack<double>(read_file(description.at("values"), kGiB), "values");
  auto next = values.begin();
  for (const int64_t length : description.at("lengths")) {
    series.emplace_back(next, next + length);
    next += length;
  }
}

Meter::Meter(double seconds) : seconds_(seconds), start_(now()) {}

void Meter::count(int64_t answers) {
  const double time = now();
  if (answers > 0 && time - start_ >= seconds_ / 4) counts_.emplace_back(time, answers);
}

bool Meter::is_over() const { return counts_.size() >= 3 && now() - start_ >= seconds_; }

double Meter::series_per_second() const {
  int64_t answers = -counts_.front().second;
  for (const auto& [time, count] : counts_) answers += count;
  return static_cast<double>(answers) / (counts_.back().first - counts_.front().first);
}

double Meter::median_milliseconds() const {
  std::vector<double> gaps;
  for (size_t i = 1; i < counts_.size(); ++i)
    gaps.push_back(counts_[i].first - counts_[i - 1].first);
  std::ranges::sort(gaps);
  return 1000 * gaps[gaps.size() / 2];
}

}  // namespace ainode::bench
