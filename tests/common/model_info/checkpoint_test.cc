#include "ainode/common/model_info/checkpoint.h"

#include <fcntl.h>

#include <filesystem>
#include <random>

#include "ainode/common/base/packed.h"
#include "ainode/worker/models/chronos/spec.h"
#include "ainode/worker/models/families.h"
#include "tests/support/random_model.h"

namespace ainode::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

struct CheckpointTest : testing::Test {
  std::string error() const {
    folder.write(kConfigFile, config.dump());
    return error_of([&] {
      model_files_in(folder / "");
      Checkpoint(folder / "", read_checked_model_spec(folder / "")->tensors()).require_finite();
    });
  }

  TempFolder folder;
  json config = small_config("timer");
  LocalModel local = write_random_model(config, folder);
};

TEST_F(CheckpointTest, WhatIsWrongWithAConfigIsNamed) {
  const std::vector<std::pair<json, std::string>> cases = {
      {{{"architectures", {"GPT2Model"}}}, "GPT2Model"},
      {{{"a", json::parse(std::string(40, '[') + std::string(40, ']'))}}, "nested"},
      {{{"a", std::string(40, '[') + "\\\""}, {"b", std::vector(500'000, json::object())}},
       "(no error)"},
      {{{"hidden_size", -4}}, "hidden_size"},
      {{{"num_hidden_layers", 1e9}}, "num_hidden_layers"},
      {{{"num_hidden_layers", 4}}, "lacks the tensor 'model.layers.3."},
      {{{"num_hidden_layers", 2}}, "does not count"},
      {{{"intermediate_size", 96}}, "gate_proj.weight': 'shape' must be [96,160]"},
      {{{"auto_map", {{"AutoModel", "mine.Model"}}}}, "runs no code"},
      {{{"architectures", nullptr}, {"pipeline_cls", "mine.Pipeline"}}, "runs no code"},
      {{{"auto_map", {{"AutoConfig", "configuration_timer.TimerConfig"}}}}, "(no error)"},
  };
  for (const auto& [change, expected] : cases) {
    config = small_config("timer");
    config.update(change);
    EXPECT_THAT(error(), HasSubstr(expected));
  }
}

TEST_F(CheckpointTest, BoltNeedsDifferentLevelsAndAMedian) {
  config = small_config("bolt");
  for (const auto& [levels, expected] : std::vector<std::pair<std::vector<double>, std::string>>{
           {{}, "different levels"},
           {{0.5, 0.9, 0.5}, "different levels"},
           {{1, 0.5}, "between 0 and 1"},
           {{0.9}, "needs a median"}}) {
    config["chronos_config"]["quantiles"] = levels;
    EXPECT_THAT(error(), AllOf(HasSubstr("'quantiles'"), HasSubstr(expected)));
  }
}

TEST(BoltLevels, OneSidedOnesAreUnrolledOnlyAlongTheNearestToTheMedian) {
  json config = small_config("bolt");
  for (const auto& [levels, nearest] : {std::pair(json{0.5, 0.9}, 0.5), {json{0.4, 0.1}, 0.4}}) {
    config["chronos_config"]["quantiles"] = levels;
    const ChronosBoltSpec spec(ConfigJson::parse(config.dump(), "config"));
    EXPECT_THAT(spec.few_path_levels, testing::ElementsAre(nearest));
    EXPECT_EQ(spec.all_path_levels.size(), 2);
  }
}

TEST_F(CheckpointTest, AFolderAboveTheCheckpointIsToldWhereThatIs) {
  const TempFolder predictor;
  predictor.write("predictor.pkl", "");
  for (const std::string inner : {"checkpoint-100", "models/Chronos2/W0/fine-tuned-ckpt"}) {
    create_folders(predictor / inner);
    predictor.write(inner + "/adapter_model.safetensors", "");
  }
  EXPECT_THAT(error_of([&] { model_files_in(predictor / ""); }),
              HasSubstr("has one in models/Chronos2/W0/fine-tuned-ckpt, checkpoint-100; give"));
  EXPECT_THAT(error_of([] { model_files("hf://a/b", {"finetuned-ckpt/model.safetensors"}, {}); }),
              HasSubstr("has one in finetuned-ckpt; use `hf download`"));
}

TEST_F(CheckpointTest, WhatIsWrongWithTheWeightsIsNamed) {
  const std::string weights = folder / kWeightsFile;
  File(weights, O_WRONLY).write_at(*file_size(weights) - 4, pack(std::vector{NAN}));
  EXPECT_THAT(error(), HasSubstr("'lm_heads.0.weight' holds NaN"));
  std::filesystem::resize_file(weights, *file_size(weights) - 1);
  EXPECT_THAT(error(), AllOf(HasSubstr(kWeightsFile),
                             HasSubstr("cut short, in the tensor 'lm_heads.0.weight'")));
  folder.write(kWeightsFile, "version 1 of a pointer");
  EXPECT_THAT(error(), HasSubstr("git lfs pull"));
  std::filesystem::rename(weights, folder / "pytorch_model.bin");
  EXPECT_THAT(error(), HasSubstr("pytorch_model.bin is a pickle"));
  folder.write("model.safetensors.index.json", R"({"weight_map": {"a": "../b.safetensors"}})");
  EXPECT_THAT(error(), HasSubstr("beside the index"));
  folder.write("model.safetensors.index.json", R"({"weight_map": {"a": "b.safetensors"}})");
  EXPECT_THAT(error(), HasSubstr("lacks b.safetensors"));
}

TEST_F(CheckpointTest, HalfPrecisionAndShardsGiveTheSameWeights) {
  const Checkpoint whole(local.folder, local.spec->tensors());
  for (const auto& [type, share] : {std::pair("F32", 0.0), {"F16", 0x1p-11}, {"BF16", 0x1p-7}}) {
    const TempFolder other;
    write_random_model(config, other, {type, /*shards=*/3});
    EXPECT_EQ(model_files_in(other / "").size(), 5);
    const Checkpoint sharded(other / "", local.spec->tensors());
    for (const TensorShape& tensor : local.spec->tensors()) {
      std::vector<float> expected(tensor.size_bytes() / 4);
      std::vector<float> actual(expected.size());
      whole.read(tensor.name, expected.data());
      sharded.read(tensor.name, actual.data());
      // The floor is half of float16's smallest step.
      ASSERT_TRUE(std::ranges::equal(actual, expected,
                                     [most = share](float a, float b) {
                                       return std::abs(a - b) <=
                                              std::max(most * std::abs(b), 0x1p-25);
                                     }))
          << type << " " << tensor.name;
    }
  }
}

// Changes bytes, or whole values so that the text stays JSON and reaches the checks behind it.
class Mutator {
 public:
  std::string operator()(const std::string& text) {
    if (below(3) == 0) return with_bytes_changed(text);
    static const json values =
        json::parse(R"([null, true, -1, 0, 1, 2, 3, 16, 255, 256, 1024, 65536, 1048576, 2147483648,
      9223372036854775807, 9223372036854775808, 0.5, 1e308, -1e-308, "", "F16", "../a.safetensors", [], [0], [1, 2], [[]], {}])");
    json flat = json::parse(text).flatten();
    json whole = json::parse(text);
    json::json_pointer place(std::next(flat.begin(), below(flat.size())).key());
    if (below(4) == 0) place = place.parent_pointer();
    whole[place] = values[below(values.size())];
    return whole.dump();
  }
  size_t below(size_t count) { return random_() % count; }

 private:
  std::string with_bytes_changed(std::string text) {
    for (size_t changes = 1 + below(3); changes > 0; --changes)
      text[below(text.size())] = random_();
    return below(4) == 0 ? text.substr(0, below(text.size())) : text;
  }

  std::mt19937 random_{1};
};

// Whatever is not an Error gets past error_of, and fails the test.
TEST(Fuzzing, AChangedConfigIsRefusedOrUsable) {
  Mutator mutate;
  const std::vector<std::string> families = family_names();
  int usable = 0;
  for (int trial = 0; trial < 10'000; ++trial) {
    const std::string text = mutate(small_config(families[trial % families.size()]).dump());
    error_of([&] {
      const auto spec = parse_model_spec(text, "config");
      EXPECT_GT(spec->weight_bytes(), 0) << text;
      const Work work =
          spec->work({.context_length = spec->context_limit, .horizon = 30'000, .samples = 1000});
      EXPECT_TRUE(work.total_effort() > 0 && work.state_bytes > 0) << text;
      ++usable;
    });
  }
  EXPECT_THAT(usable, AllOf(testing::Gt(1000), testing::Lt(9000)));
}

TEST(Fuzzing, AChangedHeaderOrIndexIsRefusedOrReadable) {
  json config = small_config("timer");
  config.update({{"hidden_size", 32}, {"intermediate_size", 8}, {"num_hidden_layers", 1}});
  const TempFolder folder;
  const LocalModel local = write_random_model(config, folder, {"F16", /*shards=*/2});
  const std::string index = read_file(folder / "model.safetensors.index.json");
  const std::string shard = read_file(folder / "model-0.safetensors");
  const size_t header_bytes = shard.find("}}") + 2 - 8;
  Mutator mutate;
  int readable = 0;
  for (int trial = 0; trial < 6000; ++trial) {
    const bool changes_index = trial % 4 == 0;
    const std::string header =
        changes_index ? shard.substr(8, header_bytes) : mutate(shard.substr(8, header_bytes));
    std::string file = formatted("{}{}{}", pack(std::vector{header.size()}), header,
                                 shard.substr(8 + header_bytes));
    if (trial % 10 == 1) file[mutate.below(8)] = mutate.below(256);
    if (trial % 10 == 3) file.resize(mutate.below(file.size()));
    folder.write("model-0.safetensors", file);
    folder.write("model.safetensors.index.json", changes_index ? mutate(index) : index);
    error_of([&] {
      model_files_in(local.folder);
      Checkpoint(local.folder, local.spec->tensors()).require_finite();
      ++readable;
    });
  }
  EXPECT_THAT(readable, AllOf(testing::Gt(0), testing::Lt(3000)));
}

}  // namespace
}  // namespace ainode::test
