// Adds fine-tuned checkpoints as `ainode model add` does, and compares their forecasts with those
// of the makers' packages. make_fine_tuned_cases.py records the cases.

#include <fstream>
#include <map>

#include "ainode/common/os/machine.h"
#include "ainode/node/registry/sources.h"
#include "ainode/worker/models/families.h"
#include "ainode/worker/models/load.h"
#include "tests/support/passes.h"
#include "tests/support/random_model.h"
#include "tests/support/real_pool.h"
#include "tests/support/weights.h"
#include "tests/worker/models/seeded_cases.h"

namespace ainode::test {
namespace {

using nlohmann::json;

std::map<std::string, json> fine_tuned_models() {
  std::map<std::string, json> models;
  std::ifstream lines(source_file("tests/worker/models/fine_tuned_cases.jsonl"));
  for (std::string line; std::getline(lines, line);) {
    const json model = json::parse(line);
    models[model["name"].get<std::string>()] = model;
  }
  return models;
}

std::vector<std::string> fine_tuned_names() {
  std::vector<std::string> names;
  for (const auto& [name, model] : fine_tuned_models()) names.push_back(name);
  return names;
}

void write_recorded_adapter(const json& adapter, const TempFolder& folder) {
  std::vector<TensorShape> tensors;
  for (const json& line : adapter["tensors"]) {
    for (const int layer : line[2]) {
      tensors.push_back(
          {join(split(line[0].get<std::string>(), '#'), std::to_string(layer)), line[1]});
    }
  }
  folder.write("adapter_config.json", adapter["config"].get<std::string>());
  folder.write("adapter_model.safetensors", random_safetensors(tensors, {adapter["type"]}));
}

// Gives TimesFM's feed-forward layers the names that they had in earlier versions of transformers.
void use_earlier_names(const TempFolder& folder, std::string_view file) {
  std::string bytes = read_file(folder / file, INT32_MAX);
  for (const auto& [latest, earlier] : {std::pair("mlp.fc1", "mlp.ff0"), {"mlp.fc2", "mlp.ff1"}}) {
    ASSERT_NE(bytes.find(latest), std::string::npos);
    for (size_t at = bytes.find(latest); at != std::string::npos; at = bytes.find(latest, at))
      bytes.replace(at, std::string_view(latest).size(), earlier);
  }
  folder.write(file, bytes);
}

struct FineTunedFixture : testing::Test {
  // A model with no recorded config is a published one, which its adapter names.
  void write(const std::string& name) {
    recorded = fine_tuned_models().at(name);
    if (!recorded["config"].is_null()) write_random_model(recorded["config"], checkpoint);
    if (recorded.contains("adapter")) write_recorded_adapter(recorded["adapter"], adapter);
    for (const json& example : recorded["cases"]) requests.push_back(seeded_request(example));
    ASSERT_FALSE(requests.empty());
  }

  LocalModel add(const std::string& id) {
    const Sources sources{Catalogue(home / "models"), HubOptions::from_environment()};
    Sources::Addition addition{id, checkpoint / ""};
    if (recorded.contains("adapter"))
      addition = {id, adapter / "", recorded["config"].is_null() ? "" : checkpoint / ""};
    const Sources::OnProgress unwatched = [](const auto& /*progress*/) {};
    const CatalogueEntry entry = sources.add(addition, unwatched);
    const std::string folder = sources.catalogue.folder_of(id);
    const std::shared_ptr<const ModelSpec> spec = read_checked_model_spec(folder);
    // As the node does.
    for (Request& request : requests) {
      if (request.shape.context_length <= spec->context_limit) continue;
      request.shape.context_length = spec->context_limit;
      request.context.erase(request.context.begin(), request.context.end() - spec->context_limit);
    }
    return {id, folder, spec, entry.revision};
  }

  void expect_recorded_forecasts(const LocalModel& local) const {
    const std::unique_ptr<Backend> backend = make_cpu_backend(2);
    const std::unique_ptr<Model> model = load_model(*local.spec, local.folder, *backend);
    const std::vector<Prediction> batched = predict(*model, requests, requests.size());
    double worst = 0;
    for (size_t i = 0; i < requests.size(); ++i) {
      for (const Prediction& prediction : {predict(*model, {&requests[i], 1}, 1)[0], batched[i]}) {
        const double error = worst_seeded_error(recorded["cases"][i], prediction);
        EXPECT_LE(error, 1e-4) << recorded["cases"][i]["name"];
        worst = std::max(worst, error);
      }
    }
    std::cout << "The worst error is " << worst << " of the deviation.\n";
  }

  TempFolder home;
  TempFolder checkpoint;
  TempFolder adapter;
  json recorded;
  std::vector<Request> requests;
};

// The name of a line of the file.
struct FineTuned : FineTunedFixture, testing::WithParamInterface<std::string> {};

TEST_P(FineTuned, EveryCaseMatchesThePackageAloneAndBatched) {
  write(GetParam());
  if (recorded["config"].is_null()) {
    SKIP_WITHOUT_MODEL("chronos-2");
  }
  expect_recorded_forecasts(add("mine"));
}

INSTANTIATE_TEST_SUITE_P(Models, FineTuned, testing::ValuesIn(fine_tuned_names()),
                         [](const auto& name) { return name.param; });

using FineTunedTimesFm = FineTunedFixture;

TEST_F(FineTunedTimesFm, AModelOrItsAdapterMayUseTheEarlierNames) {
  write("timesfm_lora");
  const std::string revision = add("latest").revision;
  use_earlier_names(checkpoint, kWeightsFile);
  EXPECT_EQ(add("mixed").revision, revision);
  use_earlier_names(adapter, "adapter_model.safetensors");
  EXPECT_EQ(add("earlier").revision, revision);
}

TEST_F(FineTunedTimesFm, ItCanBeSplitAcrossTwoDevices) {
  write("timesfm");
  use_earlier_names(checkpoint, kWeightsFile);
  const std::vector<int> cores = allowed_cores();
  RealPool pool(add("mine"), {{"a", {cores.front()}, kGiB}, {"b", {cores.back()}, kGiB}});
  pool.submit(requests);
  ASSERT_TRUE(pool.await_answers(requests.size()));
  for (size_t i = 0; i < requests.size(); ++i)
    EXPECT_LE(worst_seeded_error(recorded["cases"][i], pool.answer(i)), 1e-4);
}

TEST_F(FineTunedTimesFm, WithItsSwitchesOffALongHorizonBeginsAsAShortOne) {
  write("timesfm_switched");
  const LocalModel local = add("mine");
  const std::unique_ptr<Backend> backend = make_cpu_backend(1);
  const std::unique_ptr<Model> model = load_model(*local.spec, local.folder, *backend);
  requests = {requests[0], requests[1], requests[0]};
  requests[1].shape.horizon = requests[2].shape.horizon = 300;
  const std::vector<Prediction> predictions = predict(*model, requests, 1);
  const auto near = [](std::span<const double> expected) {
    return testing::Pointwise(testing::DoubleNear(2e-4),
                              std::vector(expected.begin(), expected.end()));
  };
  EXPECT_THAT(std::span(predictions[2]).first(128), near(std::span(predictions[0]).first(128)));
  EXPECT_THAT(predictions[2], near(predict(*model, {&requests[2], 1}, 1)[0]));
}

TEST_F(FineTunedTimesFm, AConfigOfAnotherNetworkIsRefusedByItsKey) {
  write("timesfm");
  for (const auto& [change, key] : std::vector<std::pair<json, std::string>>{
           {{{"activation", "gelu"}}, "activation"},
           {{{"use_bias", true}}, "use_bias"},
           {{{"attention_bias", true}}, "attention_bias"},
           {{{"num_key_value_heads", 1}}, "num_key_value_heads"},
           {{{"decode_index", 0}}, "decode_index"},
           {{{"output_quantile_len", 200}}, "output_quantile_len"},
           {{{"rope_scaling", {{"factor", 2}}}}, "rope_scaling"},
           {{{"rope_parameters", {{"rope_type", "linear"}}}}, "rope_type"},
           {{{"rope_parameters", {{"partial_rotary_factor", 0.5}}}}, "partial_rotary_factor"}}) {
    json config = recorded["config"];
    config.update(change);
    checkpoint.write(kConfigFile, config.dump());
    EXPECT_THAT(error_of([&] { add("mine"); }), testing::HasSubstr(formatted("'{}' must be", key)));
  }
}

}  // namespace
}  // namespace ainode::test
