// Compares every family with what its own package forecast on seeded random weights. It needs no
// download and no shared folder. make_seeded_cases.py records the cases, and describes their keys.

#include <fstream>
#include <map>

#include "ainode/worker/models/load.h"
#include "ainode/worker/models/noise.h"
#include "tests/support/passes.h"
#include "tests/support/random_model.h"
#include "tests/worker/models/seeded_cases.h"

namespace ainode::test {
namespace {

using nlohmann::json;

std::map<std::string, json> seeded_models() {
  std::map<std::string, json> models;
  std::ifstream lines(source_file("tests/worker/models/seeded_cases.jsonl"));
  for (std::string line; std::getline(lines, line);) {
    const json model = json::parse(line);
    models[model["name"].get<std::string>()] = model;
  }
  return models;
}

std::vector<std::string> seeded_names() {
  std::vector<std::string> names;
  for (const auto& [name, model] : seeded_models()) names.push_back(name);
  return names;
}

double seeded_value(const json& example, int64_t row, int64_t length, int64_t step) {
  const json& gap = example["gap"];
  if (row % 2 == 0 && step >= gap[0] && step < gap[1]) return NAN;
  float value = example.value("level", 3.0F) +
                example.value("spread", 2.0F) * normal_noise(length + 1000 * row, step);
  if (example.value("whole", false)) value = std::nearbyint(value);
  return example["sparse"] ? std::max(value - 5, 0.0F) : value;
}

void add_seeded_row(const json& example, int64_t length, int64_t known_end, Request& request) {
  const RequestShape& shape = request.shape;
  request.padding.push_back(shape.context_length - length);
  for (int64_t step = length - shape.context_length; step < length + shape.horizon; ++step) {
    const bool is_known = step >= 0 && step < known_end;
    (step < length ? request.context : request.future)
        .push_back(is_known ? seeded_value(example, shape.rows, length, step) : NAN);
  }
}

}  // namespace

// The targets of all series come first, then their covariates. Shorter series start with NaN.
Request seeded_request(const json& example) {
  const std::vector<int64_t> lengths = example["lengths"];
  Request request{{.rows = 0,
                   .targets = example["targets"].get<int64_t>() * std::ssize(lengths),
                   .context_length = std::ranges::max(lengths),
                   .horizon = example["horizon"],
                   .samples = example["samples"]}};
  request.seed = example["seed"];
  request.revin = example["revin"];
  RequestShape& shape = request.shape;
  for (const std::string kind : {"targets", "past_covariates", "known_covariates"}) {
    for (const int64_t length : lengths) {
      for (int count = example[kind]; count > 0; --count, ++shape.rows) {
        const int64_t known_end = length + (kind == "known_covariates" ? shape.horizon : 0);
        add_seeded_row(example, length, known_end, request);
      }
    }
  }
  if (shape.rows == shape.targets) request.future.clear();
  return request;
}

// As a share of the inputs' deviation, or as it is if they are constant.
double worst_seeded_error(const json& example, const Prediction& prediction) {
  const size_t size = example["size"];
  const std::vector<double> expected = example["expected"];
  EXPECT_EQ(prediction.size(), size);
  const double spread = example.value("spread", 2.0);
  double worst = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    const double error = prediction.at(i * (size - 1) / (expected.size() - 1)) - expected[i];
    worst =
        std::isnan(error) ? HUGE_VAL : std::max(worst, std::abs(error) / (spread > 0 ? spread : 1));
  }
  return worst;
}

namespace {

// The name of a line of the file.
using Seeded = testing::TestWithParam<std::string>;

TEST_P(Seeded, EveryCaseMatchesThePackageAloneBatchedAndRolling) {
  const json recorded = seeded_models().at(GetParam());
  const json& examples = recorded["cases"];
  ASSERT_FALSE(examples.empty());
  const TempFolder folder;
  const LocalModel local = write_random_model(recorded["config"], folder);
  std::vector<Request> requests;
  for (const json& example : examples) requests.push_back(seeded_request(example));

  double worst = 0;
  // The portable backend, and then the CPU's with each instruction set that this processor has.
  std::vector<std::optional<CpuIsa>> isas = {std::nullopt};
  for (const CpuIsa isa : processor_isas()) {
    isas.emplace_back(isa);
  }
  for (const std::optional<CpuIsa> isa : isas) {
    SCOPED_TRACE(isa ? name_of(*isa) : "portable");
    const auto backend = isa ? make_cpu_backend(2, *isa) : make_portable_backend("cpu");
    const std::unique_ptr<Model> model = load_model(*local.spec, local.folder, *backend);
    const std::vector<Prediction> batched = predict(*model, requests, requests.size());
    const std::vector<Prediction> rolling = predict(*model, requests, 1);
    for (size_t i = 0; i < requests.size(); ++i) {
      for (const Prediction& prediction :
           {predict(*model, {&requests[i], 1}, 1)[0], batched[i], rolling[i]}) {
        const double error = worst_seeded_error(examples[i], prediction);
        EXPECT_LE(error, 1e-4) << examples[i]["name"];
        worst = std::max(worst, error);
      }
    }
  }
  std::cout << "The worst error is " << worst << " of the deviation.\n";
}

INSTANTIATE_TEST_SUITE_P(Models, Seeded, testing::ValuesIn(seeded_names()),
                         [](const auto& name) { return name.param; });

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
