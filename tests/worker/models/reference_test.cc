// Compares the models with what their own Python package returned.

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "ainode/common/model_info/categories.h"
#include "ainode/common/os/file.h"
#include "ainode/common/os/machine.h"
#include "ainode/node/registry/built_in.h"
#include "ainode/worker/model.h"
#include "ainode/worker/models/load.h"
#include "tests/support/passes.h"
#include "tests/support/real_pool.h"
#include "tests/support/weights.h"

namespace ainode::test {
namespace {

using nlohmann::json;

void append(const json& numbers, std::vector<double>& out) {
  for (const json& number : numbers) out.push_back(number.is_null() ? NAN : number.get<double>());
}

// Past, then future.
std::vector<double> encode_covariate(const json& values, const std::vector<double>& targets,
                                     size_t length) {
  std::vector<double> numbers;
  if (std::ranges::none_of(values, [](const json& value) { return value.is_string(); })) {
    append(values, numbers);
    return numbers;
  }
  std::vector<std::string> categories;
  std::vector<int32_t> codes;
  for (const json& value : values) {
    if (value.is_null()) {
      codes.push_back(-1);
      continue;
    }
    codes.push_back(std::ranges::find(categories, value.get<std::string>()) - categories.begin());
    if (codes.back() == std::ssize(categories)) categories.push_back(value);
  }
  return encode_categories(codes, categories, targets, length);
}

Request to_request(const json& example, const ModelSpec& spec) {
  const int64_t horizon = example["horizon"];
  const int64_t length = std::ssize(example["target"][0]);
  const json past = example.value("past_covariates", json::object());
  const json future = example.value("future_covariates", json::object());

  std::vector<double> targets;
  std::vector<std::vector<double>> rows;
  for (const json& target : example["target"]) {
    append(target, targets);
    append(target, rows.emplace_back());
  }
  for (const auto& [name, history] : past.items()) {
    json values = history;
    for (const json& value : future.value(name, json::array())) values.push_back(value);
    rows.push_back(encode_covariate(values, targets, length));
  }

  const int64_t kept = std::min(length, spec.context_limit);
  Request request{{std::ssize(rows), std::ssize(example["target"]), kept, horizon}};
  for (std::vector<double>& row : rows) {
    row.resize(length + horizon, NAN);
    const auto now = row.begin() + length;
    request.context.insert(request.context.end(), now - kept, now);
    if (!past.empty()) request.future.insert(request.future.end(), now, row.end());
  }
  return request;
}

// The largest error, as a share of its tolerance.
double worst_error(const json& example, const Prediction& prediction) {
  double worst = 0;
  size_t next = 0;
  for (size_t target = 0; target < example["target"].size(); ++target) {
    std::vector<double> values;
    append(example["target"][target], values);
    std::erase_if(values, [](double value) { return std::isnan(value); });
    double mean = 0;
    double variance = 0;
    for (const double value : values) mean += value / values.size();
    for (const double value : values) variance += (value - mean) * (value - mean) / values.size();
    for (const json& level : example["expected"][target]) {
      for (const double expected : level) {
        const double tolerance = 2e-4 * std::max(std::sqrt(variance), std::abs(expected - mean)) +
                                 2e-6 * std::abs(expected);
        const double error = std::abs(prediction.at(next++) - expected);
        if (error != 0) worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error / tolerance);
      }
    }
  }
  EXPECT_EQ(next, prediction.size());
  return worst;
}

// The long horizons come first, so that they are under way while the others come and go.
std::pair<std::vector<json>, std::vector<Request>> read_cases(const std::string& file,
                                                              const ModelSpec& spec) {
  std::vector<json> examples;
  std::vector<Request> requests;
  std::ifstream lines(shared_file(file));
  for (std::string line; std::getline(lines, line);) {
    requests.push_back(to_request(examples.emplace_back(json::parse(line)), spec));
  }
  EXPECT_GE(examples.size(), 16);
  std::ranges::reverse(examples);
  std::ranges::reverse(requests);
  return {examples, requests};
}

// The model, and the backend or its level of vector instructions.
using Variant = std::tuple<std::string, std::string>;
using Reference = testing::TestWithParam<Variant>;

std::unique_ptr<Backend> make_backend(const std::string& name) {
  if (name == "portable") return make_portable_backend("cpu");
  return make_cpu_backend(useful_threads(allowed_cores()),
                          name == "best" ? cpu_isa() : choose_cpu_isa(processor_isas(), name));
}

TEST_P(Reference, EveryCaseIsWithinToleranceAloneBatchedAndRolling) {
  const auto& [id, backend_name] = GetParam();
  const std::string file = formatted("reference/{}.jsonl", id);
  SKIP_WITHOUT_SHARED(file);
  SKIP_WITHOUT_MODEL(id);
  if (backend_name == "sse4" && processor_isas().front() != CpuIsa::kSse4) SKIP_FOR_HARDWARE("SSE");
  if (backend_name == "avx2" && std::ranges::count(processor_isas(), CpuIsa::kAvx512Bw) == 0) {
    SKIP_FOR_HARDWARE("AVX-512, so the variant named best covers its widest kernels");
  }
  const LocalModel local = find_weights(id).value();
  const ModelTraits& listed = built_in_model(id).traits;
  EXPECT_EQ(std::tie(listed.family, listed.context_limit, listed.takes_covariates),
            std::tie(local.spec->family, local.spec->context_limit, local.spec->takes_covariates));
  const std::unique_ptr<Backend> backend = make_backend(backend_name);
  const std::unique_ptr<Model> model = load_model(*local.spec, local.folder, *backend);

  const auto [examples, requests] = read_cases(file, *local.spec);
  const std::vector<Prediction> batched = predict(*model, requests, requests.size());
  const std::vector<Prediction> rolling = predict(*model, requests, 2);
  double worst = 0;
  for (size_t i = 0; i < examples.size(); ++i) {
    SCOPED_TRACE(examples[i]["name"].get<std::string>());
    for (const Prediction& prediction :
         {predict(*model, {&requests[i], 1}, 1)[0], batched[i], rolling[i]}) {
      worst = std::max(worst, worst_error(examples[i], prediction));
      EXPECT_LE(worst_error(examples[i], prediction), 1);
    }
  }
  std::cout << "The worst error is " << worst << " of its tolerance.\n";
}

INSTANTIATE_TEST_SUITE_P(Models, Reference,
                         testing::Combine(testing::Values("chronos-2", "chronos-bolt-tiny",
                                                          "chronos-bolt-small", "timesfm-2.5"),
                                          testing::Values("best", "avx2", "sse4", "portable")),
                         [](const testing::TestParamInfo<Variant>& variant) {
                           std::string name = formatted("{}_{}", std::get<0>(variant.param),
                                                        std::get<1>(variant.param));
                           std::ranges::replace_if(
                               name, [](char c) { return c == '-' || c == '.'; }, '_');
                           return name;
                         });

using SplitReference = testing::TestWithParam<std::string>;

TEST_P(SplitReference, EveryCaseIsWithinToleranceOnTwoDevices) {
  const std::string file = formatted("reference/{}.jsonl", GetParam());
  SKIP_WITHOUT_SHARED(file);
  SKIP_WITHOUT_MODEL(GetParam());
  const LocalModel local = find_weights(GetParam()).value();
  const auto [examples, requests] = read_cases(file, *local.spec);
  const std::vector<int> cores = allowed_cores();
  RealPool pool(local, {{"a", {cores.front()}, 2 * kGiB}, {"b", {cores.back()}, 2 * kGiB}});
  pool.submit(requests);
  ASSERT_TRUE(pool.await_answers(requests.size()));
  EXPECT_LT(pool.status().weight_bytes, local.spec->weight_bytes() * 6 / 10);
  double worst = 0;
  for (size_t i = 0; i < examples.size(); ++i) {
    worst = std::max(worst, worst_error(examples[i], pool.answer(i)));
    ASSERT_LE(worst, 1) << examples[i]["name"];
  }
  std::cout << "The worst error is " << worst << " of its tolerance.\n";
}

INSTANTIATE_TEST_SUITE_P(Models, SplitReference, testing::Values("chronos-2", "timesfm-2.5"));

}  // namespace
}  // namespace ainode::test
