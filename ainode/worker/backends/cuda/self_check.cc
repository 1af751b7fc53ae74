#include "ainode/worker/backends/cuda/self_check.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/randn.h>

#include <algorithm>
#include <numeric>

#include "ainode/common/base/error.h"
#include "ainode/common/os/paths.h"
#include "ainode/worker/backends/head_rotations.h"
#include "ainode/worker/backends/rotary.h"
#include "ainode/worker/backends/upload.h"

namespace ainode {
namespace {

// Of the worst token, as a share of a usual token's size. The first is tight enough to notice TF32.
constexpr float kFloat32Tolerance = 1e-4F;
constexpr float kBfloat16Tolerance = 3e-2F;

// Lengths on both sides of the sizes of attention's tiles. Their sum is no multiple of a block.
constexpr std::array kSegmentLengths = {37, 1, 130, 64, 5, 66};
constexpr int64_t kTokens = 303;
// A whole number of heads of 64 channels, as Chronos has, and of 80, as TimesFM has.
constexpr int64_t kWidth = 320;

// Every token is a key. The queries are the last `most_queries` of each segment, numbered afresh.
AttentionLayout check_layout(int32_t most_queries) {
  AttentionLayout layout;
  for (const int32_t length : kSegmentLengths) {
    const int32_t queries = std::min(length, most_queries);
    layout.segments.push_back({static_cast<int32_t>(layout.query_positions.size()), queries,
                               static_cast<int32_t>(layout.key_positions.size()), length});
    for (int32_t position = 0; position < length; ++position) {
      layout.key_positions.push_back(position);
      if (position >= length - queries) layout.query_positions.push_back(position);
    }
  }
  for (auto [tokens, positions] : {std::pair(&layout.queries, &layout.query_positions),
                                   std::pair(&layout.keys, &layout.key_positions)}) {
    tokens->resize(positions->size());
    std::iota(tokens->begin(), tokens->end(), 0);
  }
  return layout;
}

// The same attention, over tokens that lie in the opposite order.
AttentionLayout reversed(AttentionLayout layout) {
  for (std::vector<int32_t>* numbers :
       {&layout.queries, &layout.keys, &layout.query_positions, &layout.key_positions})
    std::ranges::reverse(*numbers);
  return layout;
}

// Calls a backend as the models do, and keeps each result under the name of its operation.
class Exercise {
 public:
  Exercise(const Backend& backend, Precision precision)
      : backend_(backend), x_(backend.to_device(noise({kTokens, kWidth}))) {
    run_scaling();
    run_products(Precision::kFloat32);
    if (precision != Precision::kFloat32) {
      run_products(Precision::kTf32);
      run_products(precision);
    }
    const at::Tensor normed =
        backend.rms_norm(x_, backend.to_device(noise({kWidth})), 1e-6, precision);
    keep("a norm", normed);
    run_attention(layer(3 * kWidth, precision, false)->apply(normed, Activation::kNone).mul_(0.4));
  }

  std::vector<std::pair<std::string_view, at::Tensor>> results;

 private:
  at::Tensor noise(at::IntArrayRef sizes) { return at::randn(sizes, random_); }

  std::unique_ptr<Linear> layer(int64_t outputs, Precision precision, bool has_bias) {
    const at::Tensor weight = noise({outputs, kWidth}).div_(std::sqrt(kWidth));
    return backend_.linear(weight, has_bias ? noise({outputs}) : at::Tensor(), Inputs::kDense,
                           precision);
  }

  // Through to_host, so that the copies are checked too.
  void keep(std::string_view operation, const at::Tensor& result) {
    const std::unique_ptr<Download> download = backend_.to_host(result.contiguous());
    auto* const values = const_cast<float*>(download->wait().data());
    results.emplace_back(operation, at::from_blob(values, result.sizes(), at::kFloat).clone());
  }

  void run_scaling() {
    const at::Tensor values = (backend_.offloads_scaling() ? x_ : x_.cpu()).clone();
    values.narrow(1, 16, 16).asinh_();
    results.emplace_back("the scaling", values.sinh_().cpu());
  }

  void run_products(Precision precision) {
    for (const bool has_bias : {false, true}) {
      const std::unique_ptr<Linear> linear = layer(kWidth, precision, has_bias);
      keep("a product", linear->apply(x_, Activation::kSilu));
      keep("a product with a ReLU", linear->apply(x_, Activation::kRelu));
      const at::Tensor sum = x_.clone();
      linear->add_to(x_.slice(0, 3), sum.slice(0, 3));
      // cuBLAS takes another route for a single row.
      linear->add_to(x_.slice(0, 0, 1), sum.slice(0, 0, 1));
      keep("a residual sum", sum);
      keep("a product with a ReLU", linear->apply(x_.slice(0, 0, 1), Activation::kRelu));
    }
  }

  void run_attention(const at::Tensor& queries_keys_values) {
    const std::vector<at::Tensor> thirds = queries_keys_values.chunk(3, 1);
    const auto attend = [&](const AttentionLayout& layout, const AttentionOptions& options) {
      const at::Tensor queries = thirds[0].slice(0, 0, std::ssize(layout.queries));
      keep("attention", backend_.attention(layout, options)->apply(queries, thirds[1], thirds[2]));
    };
    attend(check_layout(kTokens), {.head_width = 64, .rotary_base = 10'000});
    attend(reversed(check_layout(kTokens)), {.head_width = 80, .is_causal = true});
    attend(check_layout(4), {.head_width = 64, .rotary_base = 10'000, .is_causal = true});
    attend(check_layout(8), {.head_width = kWidth});

    const at::Tensor rotary =
        upload(backend_, rotary_table(check_layout(1).key_positions, 10'000, 80));
    keep("a rotation",
         backend_.rotate_and_norm(thirds[1], rotary, backend_.to_device(noise({80})), 1e-6));
    keep("a norm", backend_.rms_norm(thirds[2].contiguous(), backend_.to_device(noise({kWidth})),
                                     1e-6, Precision::kFloat32));
    for (const int64_t table_heads : {1, 5}) run_head_rotations(queries_keys_values, table_heads);
  }

  void run_head_rotations(const at::Tensor& queries_keys_values, int64_t table_heads) {
    const at::Tensor keys = queries_keys_values.clone().narrow(1, kWidth, kWidth);
    const HeadRotations rotations{backend_.to_device(noise({kTokens, table_heads, 128})),
                                  upload(backend_, check_layout(1).key_positions),
                                  backend_.to_device(noise({kTokens}).sign_())};
    backend_.norm_and_rotate(keys, backend_.to_device(noise({5, 64})), 1e-6, rotations);
    keep("a rotation", keys);
  }

  const Backend& backend_;
  at::Generator random_ = at::detail::createCPUGenerator(/*seed_val=*/1);
  const at::Tensor x_;
};

// A call that the driver or a library refuses is a mismatch too.
std::string find_fault(const Backend& backend, Precision precision) {
  try {
    return find_mismatch(backend, precision);
  } catch (const std::exception& error) {
    return shorten(split(error.what(), '\n').front(), 200);
  }
}

}  // namespace

std::string find_mismatch(const Backend& backend, Precision precision) {
  const std::unique_ptr<Backend> reference = make_portable_backend("cpu");
  const Exercise expected(*reference, precision);
  const Exercise found(backend, precision);
  for (size_t i = 0; i < expected.results.size(); ++i) {
    const auto& [operation, exact] = expected.results[i];
    const at::Tensor squares = found.results[i].second.sub(exact).square().sum(1);
    const auto error = squares.max().div(exact.square().sum(1).mean()).sqrt().item<float>();
    const bool is_close =
        error <= (precision == Precision::kFloat32 ? kFloat32Tolerance : kBfloat16Tolerance);
    if (!is_close) return formatted("{} was off by {:.2g} of its size", operation, error);
  }
  return {};
}

Device checked_cuda_device(DeviceMemory& memory,
                           const std::shared_ptr<const Accelerator>& accelerator,
                           const GpuOptions& options) {
  const auto backend_with = [&](OptimisationSet enabled) {
    return make_cuda_backend(accelerator, enabled);
  };
  const OptimisationSet disabled =
      options.is_portable ? OptimisationSet::all()
                          : OptimisationSet::parse(environment("AINODE_CUDA_DISABLE").value_or(""));
  const OptimisationSet wanted = OptimisationSet::all().without(disabled);
  std::vector<std::string> notes;
  if (!disabled.empty()) {
    notes.push_back(
        formatted("it uses the portable path for {}, because {}", disabled.to_string(),
                  options.is_portable ? "an earlier worker crashed" : "of AINODE_CUDA_DISABLE"));
  }
  const std::string fault = find_fault(*backend_with(wanted), options.precision);
  if (fault.empty()) return {memory, backend_with(wanted), wanted.bits, join(notes)};

  // This throws if the fault has broken the context. The node then starts a portable worker.
  if (const std::string mismatch = find_mismatch(*backend_with({}), Precision::kFloat32);
      !mismatch.empty()) {
    fail(ErrorCode::kUnavailable, "the GPU's results differ from the CPU's: {}; see nvidia-smi -q",
         mismatch);
  }
  OptimisationSet passed;
  for (size_t i = 0; i < kOptimisationNames.size(); ++i) {
    const auto next = static_cast<Optimisation>(i);
    const OptimisationSet trial = passed.with(OptimisationSet::of(next));
    if (wanted.has(next) && find_fault(*backend_with(trial), options.precision).empty())
      passed = trial;
  }
  // A fault that comes and goes cannot be pinned on one of them.
  if (passed.bits == wanted.bits) passed = {};
  notes.push_back(
      formatted("it uses the portable path for {}, because the check at its start "
                "failed: {}",
                wanted.without(passed).to_string(), fault));
  return {memory, backend_with(passed), passed.bits, join(notes, "; ")};
}

}  // namespace ainode
