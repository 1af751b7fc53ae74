// The CUDA backend's logic and its kernels' source, on a simulated GPU. device_test.cc runs whole
// models there, and on every real GPU.

#include <ATen/ops/from_blob.h>
#include <ATen/ops/ones.h>

#include <random>

#include "ainode/worker/backends/cuda/attention.h"
#include "ainode/worker/backends/cuda/self_check.h"
#include "tests/support/fake_gpu/simulated_accelerator.h"
#include "tests/support/files.h"
#ifdef AINODE_HAS_CUDA
#include "ainode/worker/backends/cuda/nvidia/compiled_kernels.h"
#endif

namespace ainode::test {
namespace {

using testing::HasSubstr;

constexpr OptimisationSet kAll = OptimisationSet::all();

Device open_simulated(GpuFault fault, const GpuOptions& options = {Precision::kBfloat16}) {
  return checked_cuda_device(counted_cpu_memory(), make_simulated_accelerator(fault), options);
}

TEST(CudaBackend, MatchesThePortableOneWithAnyOneOptimisationOnOrOff) {
  const auto gpu = make_simulated_accelerator();
  for (const std::string_view name : kOptimisationNames) {
    const OptimisationSet one = OptimisationSet::parse(name);
    EXPECT_EQ(one.to_string(), name);
    for (const auto& [precision, enabled] : {std::pair(Precision::kFloat32, one),
                                             std::pair(Precision::kBfloat16, kAll.without(one))}) {
      EXPECT_EQ(find_mismatch(*make_cuda_backend(gpu, enabled), precision), "")
          << enabled.to_string();
    }
  }
}

TEST(CudaBackend, KeepsBfloat16BetweenItsOperationsAndFloat32ForExactLayers) {
  const auto backend = make_cuda_backend(make_simulated_accelerator(), kAll);
  const at::Tensor x = at::ones({3, 16});
  const auto layer = [&](Precision precision) {
    return backend->linear(at::ones({16, 16}), {}, Inputs::kDense, precision);
  };
  const at::Tensor normed = backend->rms_norm(x, x[0], 0, Precision::kBfloat16);
  EXPECT_EQ(normed.scalar_type(), at::kBFloat16);
  EXPECT_EQ(layer(Precision::kBfloat16)->apply(x, Activation::kRelu).scalar_type(), at::kBFloat16);
  EXPECT_EQ(layer(Precision::kFloat32)->apply(normed, Activation::kNone).scalar_type(), at::kFloat);
  EXPECT_EQ(backend->rms_norm(normed, x[0], 0, Precision::kFloat32).scalar_type(), at::kFloat);
  // No bfloat16 is that close to 17.
  const at::Tensor sum = x.mul(1.001);
  layer(Precision::kBfloat16)->add_to(normed, sum);
  EXPECT_FLOAT_EQ(sum[2][5].item<float>(), 17.001F);
}

TEST(CudaBackend, RoundsToBfloat16AsLibtorchDoes) {
  std::mt19937 random(1);
  std::vector<uint32_t> cases = {0x3F808000, 0x3F818000, 0x7F7FFFFF, 0xFF800000, 0x7F800001, ~0U};
  while (cases.size() < 100'000) cases.push_back(random());
  for (const uint32_t bits : cases) {
    const float number = kernels::float_of(bits);
    ASSERT_EQ(kernels::to_bfloat16(number), at::BFloat16(number).x) << bits;
  }
}

TEST(CudaBackend, PacksOnlyTheAttentionThatOneLaunchCanExpress) {
  const AttentionLayout fit{.segments = {{0, 1, 0, 2}, {1, 1, 2, 1}},
                            .queries = {0, 1},
                            .keys = {0, 1, 2},
                            .query_positions = {1, 0},
                            .key_positions = {0, 1, 0}};
  const AttentionOptions causal{.head_width = 16, .is_causal = true};
  EXPECT_TRUE(can_pack(fit, causal));
  const at::Tensor bias;
  EXPECT_FALSE(can_pack(fit, {.head_width = 16, .position_bias = &bias}));

  AttentionLayout early_query = fit;
  early_query.query_positions[0] = 0;
  EXPECT_FALSE(can_pack(early_query, causal));
  EXPECT_TRUE(can_pack(early_query, {.head_width = 16}));
  AttentionLayout shared_keys = fit;
  shared_keys.segments[1].first_key = 0;
  EXPECT_FALSE(can_pack(shared_keys, causal));

  AttentionLayout many;
  for (int32_t i = 0; i <= Accelerator::kMostSegments; ++i) many.segments.push_back({i, 1, i, 1});
  EXPECT_FALSE(can_pack(many, {.head_width = 16}));
  many.segments.pop_back();
  EXPECT_TRUE(can_pack(many, {.head_width = 16}));
}

TEST(CudaSelfCheck, LeavesOutWhatFailsAndSaysSo) {
  const Device sound = open_simulated(GpuFault::kNone);
  EXPECT_EQ(sound.note, "");
  const Device wrong = open_simulated(GpuFault::kWrongNorm);
  EXPECT_THAT(wrong.note, HasSubstr("portable path for fused_norm, because the check at its start "
                                    "failed: a norm was off by"));
  EXPECT_NE(wrong.variant, sound.variant);
  EXPECT_EQ(find_mismatch(*wrong.backend, Precision::kBfloat16), "");

  const Device refused = open_simulated(GpuFault::kAttentionIsRefused);
  EXPECT_THAT(refused.note, testing::EndsWith("for packed_attention, because the check at its "
                                              "start failed: no kernel found"));
  EXPECT_EQ(find_mismatch(*refused.backend, Precision::kBfloat16), "");
}

TEST(CudaSelfCheck, NoticesTf32InAFloat32Pool) {
  const Device device = open_simulated(GpuFault::kAlwaysTf32, {Precision::kFloat32});
  EXPECT_THAT(device.note, HasSubstr("portable path for everything"));
  EXPECT_EQ(find_mismatch(*device.backend, Precision::kFloat32), "");
}

TEST(CudaSelfCheck, RunsNothingThatIsSwitchedOff) {
  EXPECT_THAT(open_simulated(GpuFault::kCrash, {.is_portable = true}).note,
              HasSubstr("an earlier worker crashed"));
  setenv("AINODE_CUDA_DISABLE", "fused_rotation, fused_norm", 1);
  EXPECT_THAT(open_simulated(GpuFault::kCrash).note,
              HasSubstr("fused_norm, fused_rotation, because of AINODE_CUDA_DISABLE"));
  setenv("AINODE_CUDA_DISABLE", "norm", 1);
  EXPECT_THAT(error_of([] { open_simulated(GpuFault::kNone); }),
              HasSubstr("has 'norm'; it takes all, or some of bfloat16, tf32"));
  unsetenv("AINODE_CUDA_DISABLE");
}

#ifdef AINODE_HAS_CUDA
TEST(CudaKernels, CompileFromTuringToBlackwell) {
  for (const int architecture : {75, 80, 89, 90, 120}) {
    const std::string machine_code = compile_kernels(architecture);
    EXPECT_TRUE(machine_code.starts_with("\177ELF"));
    for (const std::string& name : kernel_entry_points())
      EXPECT_NE(machine_code.find(".text." + name + '\0'), std::string::npos) << name;
  }
  EXPECT_THAT(error_of([] { compile_kernels(11); }), HasSubstr("cannot compile for sm_11"));
}
#endif

}  // namespace
}  // namespace ainode::test
