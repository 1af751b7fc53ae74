// Layers and whole models in bfloat16 and int8, against float32.

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <cmath>

#include "ainode/worker/models/load.h"
#include "ainode/worker/models/noise.h"
#include "tests/support/passes.h"
#include "tests/support/random_model.h"
#include "tests/support/weights.h"

namespace ainode::test {
namespace {

class Lowered : public testing::TestWithParam<std::tuple<Precision, CpuIsa>> {
 protected:
  void SetUp() override {
    const CpuIsa isa = std::get<CpuIsa>(GetParam());
    if (std::ranges::count(processor_isas(), isa) == 0) SKIP_FOR_HARDWARE(name_of(isa));
    // Three threads, so that work is not split at round places.
    backend = make_cpu_backend(3, isa);
  }

  const Precision precision = std::get<Precision>(GetParam());
  std::unique_ptr<Backend> backend;
};

at::Tensor noise(int64_t rows, int64_t columns, uint64_t seed) {
  at::Tensor tensor = at::empty({rows, columns}, at::kFloat);
  auto* values = tensor.data_ptr<float>();
  for (int64_t i = 0; i < rows * columns; ++i) values[i] = normal_noise(seed, i);
  return tensor;
}

// Of the worst token.
float relative_error(const at::Tensor& ours, const at::Tensor& exact) {
  return ours.sub(exact).square().sum(1).div(exact.square().sum(1)).max().sqrt().item<float>();
}

TEST_P(Lowered, ALayerIsCloseToFloat32WhateverItsEpilogueAndItsTokensScales) {
  const float tolerance = precision == Precision::kInt8 ? 0.025F : 0.005F;
  const at::Tensor weight = noise(256, 192, 1);
  const at::Tensor bias = noise(1, 256, 2).flatten();
  const auto exact =
      make_portable_backend("cpu")->linear(weight, bias, Inputs::kDense, Precision::kFloat32);
  for (const Inputs inputs : {Inputs::kDense, Inputs::kMostlyZero}) {
    const auto lowered = backend->linear(weight, bias, inputs, precision);
    for (const int64_t tokens : {1, 7, 300}) {
      const at::Tensor x = noise(tokens, 192, 3).mul(noise(tokens, 1, 4).mul(4).exp());
      if (inputs == Inputs::kMostlyZero) x.relu_();
      for (const Activation ending : {Activation::kNone, Activation::kRelu, Activation::kSilu}) {
        const float error = relative_error(lowered->apply(x, ending), exact->apply(x, ending));
        EXPECT_LT(error, tolerance);
        // A lone token may be so small that the bias is all.
        EXPECT_TRUE(tokens == 1 || error > tolerance / 100) << "it was not lowered";
      }
      const at::Tensor sum = exact->apply(x, Activation::kNone);
      const at::Tensor twice = sum.mul(2);
      lowered->add_to(x, sum);
      EXPECT_LT(relative_error(sum, twice), tolerance);
    }
  }
}

TEST_P(Lowered, ATokenGivesTheSameBitsAmongAnyNumberOfOthers) {
  const auto layer =
      backend->linear(noise(128, 128, 1), noise(1, 128, 2).flatten(), Inputs::kDense, precision);
  const at::Tensor x = noise(7, 128, 3);
  const auto first_of = [&](int64_t tokens) {
    const at::Tensor sum = layer->apply(x.slice(0, 0, tokens), Activation::kSilu);
    layer->add_to(x.slice(0, 0, tokens), sum);
    return sum[0];
  };
  for (int64_t tokens = 2; tokens <= 7; ++tokens) EXPECT_TRUE(first_of(tokens).equal(first_of(1)));
}

TEST_P(Lowered, ZerosGiveTheBiasAndABadTokenSpoilsOnlyItself) {
  const at::Tensor bias = noise(1, 64, 2).flatten();
  const at::Tensor x = noise(3, 64, 3).relu();
  x[0].zero_();
  x[1][5] = NAN;
  x[2][9] = INFINITY;
  for (const Inputs inputs : {Inputs::kDense, Inputs::kMostlyZero}) {
    const auto layer = backend->linear(noise(64, 64, 1), bias, inputs, precision);
    const at::Tensor y = layer->apply(x, Activation::kNone);
    EXPECT_TRUE(y[0].equal(bias));
    EXPECT_FALSE(y.slice(0, 1).isfinite().any().item<bool>());
  }
}

double largest_difference(const Prediction& one, const Prediction& other) {
  double largest = 0;
  for (size_t i = 0; i < one.size(); ++i) {
    const double difference = std::abs(one[i] - other.at(i));
    largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
  }
  return largest;
}

// Rounding would turn a difference in the last bit into one of a thousandth.
TEST_P(Lowered, AnAnswerDoesNotDependOnItsBatch) {
  for (const std::string id :
       {"chronos-3", "t0", "chronos-2", "chronos-bolt-tiny", "timesfm-2.5"}) {
    SCOPED_TRACE(id);
    const TempFolder folder;
    const bool has_weights = id != "chronos-3" && id != "t0";
    if (has_weights) SKIP_WITHOUT_MODEL(id);
    const LocalModel local =
        has_weights ? find_weights(id).value() : write_random_model(small_config(id), folder);
    const auto model = load_model(*local.spec, local.folder, *backend, precision);
    std::vector<Request> requests;
    for (const int64_t length : {2000, 17, 1111, 300, 1500, 64}) {
      const int64_t rows = local.spec->takes_covariates && length == 300 ? 3 : 1;
      requests.push_back(sawtooth({.rows = rows, .context_length = length, .horizon = 24}, length));
    }
    // What these predict is the input of their next pass.
    const RequestShape unrolled{.context_length = 40, .horizon = local.spec->steps_per_pass + 9};
    requests.insert(requests.end(), {sawtooth(unrolled, 1), sawtooth(unrolled, 2)});
    const std::vector<Prediction> batched = predict(*model, requests, requests.size());
    for (size_t i = 0; i < requests.size(); ++i) {
      EXPECT_LT(largest_difference(predict(*model, {&requests[i], 1}, 1)[0], batched[i]), 1e-4);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Precisions, Lowered,
                         testing::Values(std::tuple(Precision::kBfloat16, CpuIsa::kAvx512),
                                         std::tuple(Precision::kBfloat16, CpuIsa::kAmx),
                                         std::tuple(Precision::kInt8, CpuIsa::kAvx2),
                                         std::tuple(Precision::kInt8, CpuIsa::kAvxVnni),
                                         std::tuple(Precision::kInt8, CpuIsa::kAvx512Vnni),
                                         std::tuple(Precision::kInt8, CpuIsa::kAmx),
                                         std::tuple(Precision::kInt8, CpuIsa::kNeonDot)),
                         [](const auto& each) {
                           return formatted("{}_{}", name_of(std::get<Precision>(each.param)),
                                            name_of(std::get<CpuIsa>(each.param)));
                         });

TEST(Int8, EveryInstructionSetGivesALayerTheSameResult) {
  const at::Tensor weight = noise(192, 320, 1);
  for (const Inputs inputs : {Inputs::kDense, Inputs::kMostlyZero}) {
    const at::Tensor x = noise(301, 320, 2);
    if (inputs == Inputs::kMostlyZero) x.sub_(1).relu_();
    at::Tensor first;
    for (const CpuIsa isa : processor_isas()) {
      if (precisions_of(isa).back() != Precision::kInt8) continue;
      const at::Tensor y = make_cpu_backend(3, isa)
                               ->linear(weight, {}, inputs, Precision::kInt8)
                               ->apply(x, Activation::kNone);
      if (!first.defined()) first = y;
      EXPECT_TRUE(y.equal(first)) << name_of(isa);
    }
  }
}

}  // namespace
}  // namespace ainode::test
