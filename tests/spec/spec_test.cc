#include <filesystem>
#include <nlohmann/json.hpp>

#include "ainode/base/file.h"
#include "ainode/spec/families.h"
#include "ainode/spec/profile.h"
#include "tests/support/test_node.h"

namespace ainode::test {
namespace {

using testing::HasSubstr;

TEST(StepCost, IsAboveEverySampleAndFindsASquaredTerm) {
  std::vector<StepSample> growing;
  for (const int64_t n : {2, 32, 64, 128})
    growing.push_back({{n, n * n}, 5000 + 100 * n + 8 * n * n});
  const std::vector<StepSample> others = {{{200, 400}, 40'000}};
  const StepCost cost = fit_step_cost({{{{1, 1, 0, 1}, 5108}}, growing, others});
  EXPECT_NEAR(cost.bytes_per_token_pair, 8, 1);
  for (const auto& samples : {growing, others}) {
    for (const StepSample& sample : samples) EXPECT_GE(cost.bytes(sample.size), sample.peak_bytes);
  }
}

// A copy of a real checkpoint, to damage.
struct CheckpointTest : testing::Test {
  void SetUp() override {
    SKIP_WITHOUT_MODEL(kSmallModel);
    const std::string original = find_weights(kSmallModel).value().folder;
    config = nlohmann::json::parse(read_file(cat(original, "/", kConfigFile)));
    std::filesystem::copy_file(cat(original, "/", kWeightsFile), folder / kWeightsFile);
  }
  std::string error() const {
    folder.write(kConfigFile, config.dump());
    return error_of([&] { read_model_spec(folder / ""); });
  }

  TempFolder folder;
  nlohmann::json config;
};

TEST_F(CheckpointTest, AnUnknownFamilyIsNamed) {
  config["architectures"] = {"GPT2Model"};
  EXPECT_THAT(error(), HasSubstr("GPT2Model"));
}

TEST_F(CheckpointTest, AnAbsurdValueIsNamed) {
  config["d_model"] = -4;
  EXPECT_THAT(error(), HasSubstr("d_model"));
}

TEST_F(CheckpointTest, AMissingTensorIsNamed) {
  config["num_layers"] = 5;
  EXPECT_THAT(error(), HasSubstr("encoder.block.4."));
}

TEST_F(CheckpointTest, ATruncatedFileIsRefused) {
  std::filesystem::resize_file(folder / kWeightsFile, 1'000'000);
  EXPECT_THAT(error(), HasSubstr(kWeightsFile));
}

}  // namespace
}  // namespace ainode::test
