// Compares Timer and Sundial with what sktime's copies returned; see make_sktime_cases.py.

#include <fstream>

#include "ainode/worker/models/load.h"
#include "ainode/worker/models/noise.h"
#include "tests/support/passes.h"
#include "tests/support/random_model.h"

namespace ainode::test {
namespace {

using nlohmann::json;

Request to_request(const json& example) {
  Request request{{.context_length = example["length"],
                   .horizon = example["horizon"],
                   .samples = example["samples"]}};
  request.seed = example["seed"];
  request.revin = example["revin"];
  for (int64_t i = 0; i < request.shape.context_length; ++i) {
    request.context.push_back(3 + 2 * normal_noise(request.shape.context_length, i));
  }
  return request;
}

double worst_sktime_error(const json& example, const Prediction& prediction) {
  const size_t horizon = example["horizon"];
  EXPECT_EQ(prediction.size(), example["expected"].size() * horizon);
  double worst = 0;
  for (size_t line = 0; line < example["expected"].size(); ++line) {
    for (size_t i = 0; i < example["steps"].size(); ++i) {
      const double error = prediction.at(line * horizon + example["steps"][i].get<size_t>()) -
                           example["expected"][line][i].get<double>();
      worst = std::isnan(error) ? HUGE_VAL : std::max(worst, std::abs(error));
    }
  }
  return worst;
}

// A line of the file.
using Sktime = testing::TestWithParam<int>;

TEST_P(Sktime, EveryCaseMatchesAloneBatchedAndRolling) {
  std::ifstream lines(source_file("tests/worker/models/sktime_cases.jsonl"));
  std::string line;
  for (int i = 0; i <= GetParam(); ++i) ASSERT_TRUE(std::getline(lines, line));
  const json all = json::parse(line);
  const TempFolder folder;
  const LocalModel local = write_random_model(all["config"], folder);
  std::vector<Request> requests;
  for (const json& example : all["cases"]) requests.push_back(to_request(example));

  double worst = 0;
  for (const auto& backend : {make_cpu_backend(2), make_portable_backend("cpu")}) {
    const std::unique_ptr<Model> model = load_model(*local.spec, local.folder, *backend);
    const std::vector<Prediction> batched = predict(*model, requests, requests.size());
    const std::vector<Prediction> rolling = predict(*model, requests, 1);
    for (size_t i = 0; i < requests.size(); ++i) {
      for (const Prediction& prediction :
           {predict(*model, {&requests[i], 1}, 1)[0], batched[i], rolling[i]}) {
        worst = std::max(worst, worst_sktime_error(all["cases"][i], prediction));
      }
    }
  }
  // The context's deviation is 2.
  EXPECT_LE(worst / 2, 1e-4);
  std::cout << local.id << ": the worst error is " << worst / 2 << " of the deviation.\n";
}

INSTANTIATE_TEST_SUITE_P(Models, Sktime, testing::Range(0, 5));

using Decoders = testing::TestWithParam<std::string>;

TEST_P(Decoders, GapsAndConstantsGiveNumbersAndTheScaleDoesNotMatter) {
  const TempFolder folder;
  const LocalModel local = write_random_model(small_config(GetParam()), folder);
  const std::unique_ptr<Backend> backend = make_cpu_backend(1);
  const std::unique_ptr<Model> model = load_model(*local.spec, local.folder, *backend);
  std::vector<Request> requests(4, sawtooth({.context_length = 100, .horizon = 150}));
  for (double& value : requests[1].context) value = 1e-12 * value + 1e-9;
  for (int64_t i = 0; i < 100; ++i) {
    requests[2].context[i] = 7;
    if (i < 90 || i % 3 == 0) requests[3].context[i] = NAN;
  }
  std::vector<Prediction> predictions = predict(*model, requests, requests.size());
  for (double& value : predictions[1]) value = (value - 1e-9) / 1e-12;
  EXPECT_THAT(predictions[1], testing::Pointwise(testing::DoubleNear(5e-4), predictions[0]));
  EXPECT_THAT(predictions[2], testing::Each(7));
  EXPECT_THAT(predictions[3], testing::Each(testing::DoubleNear(8, 50)));
}

INSTANTIATE_TEST_SUITE_P(Models, Decoders, testing::Values("timer", "sundial"));

}  // namespace
}  // namespace ainode::test
