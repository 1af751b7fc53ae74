// One panel's product in each format, with weights laid out as kernels.h describes them.

#include <algorithm>
#include <bit>
#include <functional>

#include "tests/worker/kernels/checks.h"

namespace ainode::test {
namespace {

constexpr int64_t kInputs = 192;
// Two of AMX's tiles and a part of a third.
constexpr int64_t kMostTokens = 37;

// Its weights are whole numbers, which every format holds exactly, and reach int8's limits.
struct Layer {
  explicit Layer(bool after_relu) : x(noise((kMostTokens + kTokenSlack) * kInputs, 1)) {
    for (float& weight : weights) weight = std::clamp(std::round(100 * weight), -127.0F, 127.0F);
    for (int64_t i = 0; i < std::ssize(weights); ++i) {
      sums[i / kInputs] += static_cast<int32_t>(weights[i]);
    }
    if (!after_relu) return;
    for (float& value : x) value = std::max(value - 1, 0.0F);
    // One token has no zeros, and its products are the largest possible. Another has only zeros.
    std::fill_n(x.begin() + kInputs, kInputs, 3);
    std::fill_n(x.begin() + 2 * kInputs, kInputs, 0);
  }

  // [inputs / group][kPanelWidth][group], each converted.
  auto packed(int64_t group, auto convert) const {
    std::vector<decltype(convert(0.0F))> panel;
    for (int64_t first = 0; first < kInputs; first += group) {
      for (int64_t i = 0; i < kPanelWidth * group; ++i) {
        panel.push_back(convert(weights[i / group * kInputs + first + i % group]));
      }
    }
    return panel;
  }

  PanelProduct product(const void* panel) const {
    return {.x = x.data(),
            .weights = static_cast<const float*>(panel),
            .bias = bias.data(),
            .inputs = kInputs,
            .outputs = kPanelWidth,
            .output_scales = scales.data(),
            .output_sums = sums.data(),
            .panel_floats = kInputs * kPanelWidth,
            .next_panel = static_cast<const float*>(panel)};
  }

  std::vector<float> x;
  std::vector<float> weights = noise(kPanelWidth * kInputs, 2);
  std::vector<float> bias = noise(kPanelWidth, 3);
  std::vector<float> scales = std::vector<float>(kPanelWidth, 1);
  std::vector<int32_t> sums = std::vector<int32_t>(kPanelWidth);
};

double finished(double sum, Epilogue epilogue, double before) {
  if (epilogue == Epilogue::kRelu) return std::max(sum, 0.0);
  if (epilogue == Epilogue::kSilu) return sum / (1 + std::exp(-sum));
  return epilogue == Epilogue::kAdd ? sum + before : sum;
}

// `seen` is the inputs after any rounding. Fewer tokens must give the same bits, and leave the
// later rows alone.
void check(std::string_view what, const Layer& layer, const std::vector<float>& seen,
           PanelProduct product, const std::function<void(const PanelProduct&)>& multiply) {
  const std::vector<float> before = noise(kMostTokens * kPanelWidth, 4);
  const auto result_for = [&](int64_t tokens) {
    std::vector<float> y = before;
    product.y = y.data();
    product.tokens = tokens;
    multiply(product);
    return y;
  };
  for (const Epilogue epilogue :
       {Epilogue::kStore, Epilogue::kRelu, Epilogue::kSilu, Epilogue::kAdd}) {
    product.epilogue = epilogue;
    const std::vector<float> all = result_for(kMostTokens);
    for (int64_t i = 0; i < std::ssize(all); ++i) {
      double sum = layer.bias[i % kPanelWidth];
      for (int64_t k = 0; k < kInputs; ++k) {
        sum += double{seen[i / kPanelWidth * kInputs + k]} *
               layer.weights[i % kPanelWidth * kInputs + k];
      }
      // The sums are about a thousand, and one level of one input is worth about 2.
      expect_near(what, all[i], finished(sum, epilogue, before[i]), 5e-3);
    }
    for (const int64_t tokens : {1, 2, 3, 4, 5, 6, 7, 16, 17, 32}) {
      const std::vector<float> some = result_for(tokens);
      for (int64_t i = 0; i < std::ssize(all); ++i) {
        expect_near(what, some[i], i < tokens * kPanelWidth ? all[i] : before[i], 0);
      }
    }
  }
}

struct FoundNonzeros {
  FoundNonzeros(const Float32Kernels& kernels, const Layer& layer) {
    kernels.find_nonzeros(layer.product(nullptr), 0, kMostTokens, view);
  }

  static constexpr int64_t kStride = kInputs + kNonzeroSlack;
  std::vector<uint16_t> places = std::vector<uint16_t>(kMostTokens * kStride, UINT16_MAX);
  std::vector<float> values = std::vector<float>(kMostTokens * kStride, NAN);
  std::vector<int32_t> counts = std::vector<int32_t>(kMostTokens);
  Nonzeros view = {places.data(), values.data(), counts.data(), kStride, /*band_rows=*/80};
};

void check_float32(const Float32Kernels& kernels, const Layer& layer) {
  const std::vector<float> panel = layer.packed(1, [](float weight) { return weight; });
  check("float32", layer, layer.x, layer.product(panel.data()), kernels.multiply_dense);
  const FoundNonzeros found(kernels, layer);
  check(
      "sparse float32", layer, layer.x, layer.product(panel.data()),
      [&](const PanelProduct& each) { kernels.multiply_sparse(each, 0, each.tokens, found.view); });
}

void check_bfloat16(const Bfloat16Kernels& kernels, Layer layer) {
  const auto high_half = [](float value) {
    return static_cast<uint16_t>(std::bit_cast<uint32_t>(value) >> 16);
  };
  for (float& value : layer.x) value = std::bit_cast<float>(uint32_t{high_half(value)} << 16);
  const std::vector<uint16_t> panel = layer.packed(2, high_half);
  std::vector<float> words(layer.x.size() / 2);
  kernels.round(layer.x.data(), std::ssize(layer.x), words.data());
  PanelProduct product = layer.product(panel.data());
  product.x = words.data();
  product.inputs = kInputs / 2;
  check("bfloat16", layer, layer.x, product, kernels.multiply_dense);
}

void check_int8(const CpuKernels& all, const Int8Kernels& kernels, const Layer& layer) {
  const auto to_byte = [](float weight) { return static_cast<int8_t>(weight); };
  const int64_t words = kInputs / kernels.inputs_per_word;
  std::vector<float> rounded((kMostTokens + kTokenSlack) * words);
  std::vector<TokenScale> scales;
  std::vector<float> seen;
  for (int64_t token = 0; token < kMostTokens; ++token) {
    const std::span<const float> x(&layer.x[token * kInputs], kInputs);
    scales.push_back(kernels.round(x.data(), kInputs, &rounded[token * words]));
    const float unit = scales.back().unit;
    const auto [lowest, highest] = std::ranges::minmax(x);
    expect_near("int8's unit", unit, (std::max(highest, 0.0F) - std::min(lowest, 0.0F)) / 255,
                1e-7);
    for (const float value : x) {
      seen.push_back(unit * static_cast<float>(std::nearbyint(double{value} * (1 / unit))));
    }
  }
  const std::vector<int8_t> panel = layer.packed(kernels.inputs_per_word, to_byte);
  PanelProduct product = layer.product(panel.data());
  product.x = rounded.data();
  product.inputs = words;
  product.token_scales = scales.data();
  check("int8", layer, seen, product, kernels.multiply_dense);

  if (kernels.multiply_sparse == nullptr || std::ranges::min(layer.x) < 0) return;
  FoundNonzeros found(all.float32, layer);
  for (int64_t token = 0; token < kMostTokens; ++token) {
    scales[token] =
        kernels.round_nonzeros(&found.values[token * FoundNonzeros::kStride], found.counts[token]);
  }
  const std::vector<int8_t> rows = layer.packed(1, to_byte);
  product.weights = reinterpret_cast<const float*>(rows.data());
  check("sparse int8", layer, seen, product, [&](const PanelProduct& each) {
    kernels.multiply_sparse(each, 0, each.tokens, found.view);
  });
}

void check_spread(const Int8Kernels& kernels) {
  const std::vector<float> x = noise(128, 5);
  std::vector<float> spread(x.size());
  kernels.spread(x.data(), std::ssize(x), spread.data());
  for (size_t i = 0; i < x.size(); ++i) {
    double sum = 0;
    for (size_t k = 0; k < 64; ++k) {
      sum += (std::popcount(i & k) % 2 == 0 ? 0.125 : -0.125) * x[i / 64 * 64 + k];
    }
    expect_near("the Hadamard transform", spread[i], sum, 1e-5);
  }
}

}  // namespace

void check_products(const CpuKernels& kernels) {
  for (const bool after_relu : {false, true}) {
    const Layer layer(after_relu);
    check_float32(kernels.float32, layer);
    if (kernels.bfloat16) check_bfloat16(*kernels.bfloat16, layer);
    if (kernels.int8) check_int8(kernels, *kernels.int8, layer);
  }
  if (kernels.int8) check_spread(*kernels.int8);
}

}  // namespace ainode::test
