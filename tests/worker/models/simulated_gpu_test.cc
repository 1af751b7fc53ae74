// The published models on a simulated GPU, which shows what its rounding does to real forecasts.

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "ainode/worker/backends/cuda/backend.h"
#include "ainode/worker/models/load.h"
#include "ainode/worker/models/scaling.h"
#include "tests/support/fake_gpu/simulated_accelerator.h"
#include "tests/support/files.h"
#include "tests/support/passes.h"
#include "tests/support/weights.h"

namespace ainode::test {
namespace {

// The last 512 points of the first series of a file with the columns id, ts and y.
void add_requests(const std::string& file, size_t count, std::vector<Request>& requests) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> lines(gzopen(file.c_str(), "r"), gzclose);
  std::array<char, 256> line{};
  std::map<std::string, std::vector<double>> by_id;
  while (gzgets(lines.get(), line.data(), line.size()) != nullptr) {
    const std::vector<std::string_view> cells = split(trim(line.data()), ',');
    if (const std::optional<double> value = parse_number(cells.at(2)))
      by_id[std::string(cells[0])].push_back(*value);
  }
  for (const auto& [id, values] : by_id | std::views::take(count)) {
    const int64_t length = std::min<int64_t>(std::ssize(values), 512);
    requests.push_back(
        {{.context_length = length, .horizon = 64}, {values.end() - length, values.end()}});
  }
}

class OnASimulatedGpu : public testing::TestWithParam<std::string> {};

TEST_P(OnASimulatedGpu, Bfloat16MovesForecastsByAFractionOfAPercent) {
  SKIP_WITHOUT_MODEL(GetParam());
  const LocalModel local = find_weights(GetParam()).value();
  std::vector<Request> requests;
  for (const char* file :
       {"data/m4_hourly.csv.gz", "data/m4_weekly.csv.gz", "data/tourism_monthly.csv.gz"}) {
    SKIP_WITHOUT_SHARED(file);
    add_requests(shared_file(file), 20, requests);
  }
  const auto forecast = [&](const std::unique_ptr<Backend>& backend, Precision precision) {
    return predict(*load_model(*local.spec, local.folder, *backend, precision), requests,
                   requests.size());
  };
  const std::vector<Prediction> exact = forecast(make_cpu_backend(2), Precision::kFloat32);
  const std::vector<Prediction> lowered =
      forecast(make_cuda_backend(make_simulated_accelerator(), OptimisationSet::all()),
               Precision::kBfloat16);

  // Each series' largest error, in percent of its deviation.
  std::vector<double> errors(requests.size());
  const size_t median = local.spec->levels.size() / 2 * 64;
  for (size_t i = 0; i < requests.size(); ++i) {
    const double deviation = scaling_of(requests[i].context).deviation;
    for (size_t place = median; place < median + 64; ++place) {
      ASSERT_TRUE(std::isfinite(lowered[i][place]));
      errors[i] =
          std::max(errors[i], 100 * std::abs(lowered[i][place] - exact[i][place]) / deviation);
    }
  }
  std::ranges::sort(errors);
  std::cout << formatted("Median {:.2f}%, largest {:.2f}%; {} of {} series above 1%.\n",
                         errors[errors.size() / 2], errors.back(),
                         errors.end() - std::ranges::upper_bound(errors, 1), errors.size());
  EXPECT_THAT(errors[errors.size() / 2], testing::AllOf(testing::Gt(0.01), testing::Lt(0.7)));
  EXPECT_LT(errors[errors.size() * 9 / 10], GetParam() == "timesfm-2.5" ? 2.5 : 1);
  // The tail is long, and a processor that sums in another order draws it afresh.
  EXPECT_LT(errors.back(), 10);
}

INSTANTIATE_TEST_SUITE_P(Models, OnASimulatedGpu,
                         testing::Values("chronos-2", "chronos-bolt-small", "timesfm-2.5"));

}  // namespace
}  // namespace ainode::test
