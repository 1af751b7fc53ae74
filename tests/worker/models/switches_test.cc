// What Chronos-3 and t0 do around their networks, on seeded random weights.

#include "ainode/worker/models/families.h"
#include "ainode/worker/models/load.h"
#include "tests/support/passes.h"
#include "tests/support/random_model.h"

namespace ainode::test {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::HasSubstr;
using testing::Pointwise;

class SmallModel {
 public:
  explicit SmallModel(const nlohmann::json& config)
      : local_(write_random_model(config, folder_)),
        model_(load_model(*local_.spec, local_.folder, *backend_)) {}

  Prediction operator()(const Request& request) const {
    return predict(*model_, {&request, 1}, 1)[0];
  }

 private:
  TempFolder folder_;
  LocalModel local_;
  std::unique_ptr<Backend> backend_ = make_cpu_backend(1);
  std::unique_ptr<Model> model_;
};

std::vector<double> times(std::vector<double> values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

TEST(T0, ASeriesInTinyUnitsGetsTheSameForecastWhateverTheyAre) {
  for (const char* mode : {"std_clamp", "variance_offset"}) {
    nlohmann::json config = small_config("t0");
    config["scaler_eps_mode"] = mode;
    const SmallModel t0(config);
    Request usual = sawtooth({.rows = 2, .context_length = 90, .horizon = 40});
    for (int step = 0; step < 40; ++step) usual.future[40 + step] = step % 7;
    const auto in_units = [&](double unit, bool follows_package) {
      Request request{usual.shape, times(usual.context, unit), times(usual.future, unit)};
      request.shape.follows_package = follows_package;
      return times(t0(request), 1 / unit);
    };
    EXPECT_EQ(in_units(0.02, false), in_units(0.02, true));
    EXPECT_THAT(in_units(1e-200, false), Pointwise(DoubleNear(1e-2), in_units(1e-5, false)));
    EXPECT_LT(std::ranges::max(in_units(1e-9, false)), 1000);
    EXPECT_GT(std::ranges::max(in_units(1e-9, true)), 1e6);
  }
}

TEST(T0, AKnownCovariateThatNeverChangedIsLeftOut) {
  const SmallModel t0(small_config("t0"));
  const Request alone = sawtooth({.context_length = 50, .horizon = 10});
  Request with_covariate = sawtooth({.rows = 2, .context_length = 50, .horizon = 10});
  std::fill_n(with_covariate.future.begin() + 10, 10, 1);
  EXPECT_NE(t0(with_covariate), t0(alone));
  std::fill_n(with_covariate.context.begin() + 50, 50, 0);
  EXPECT_EQ(t0(with_covariate), t0(alone));
}

TEST(Chronos3, ASeriesUpsideDownGetsItsForecastUpsideDown) {
  const SmallModel chronos(small_config("chronos-3"));
  Request request = sawtooth({.context_length = 70, .horizon = 1});
  for (double& value : request.context) value -= 5;
  Prediction mirrored = times(chronos({request.shape, times(request.context, -1)}), -1);
  std::ranges::reverse(mirrored);
  EXPECT_THAT(chronos(request), Pointwise(DoubleNear(1e-9), mirrored));
}

TEST(Chronos3, CountsGetCounts) {
  Request request = sawtooth({.context_length = 70, .horizon = 200});
  for (double& value : request.context) value = value < 14 ? 0 : 9;
  const Prediction prediction = SmallModel(small_config("chronos-3"))(request);
  EXPECT_THAT(prediction, Each(testing::Truly([](double value) {
                return !std::signbit(value) && value == std::round(value);
              })));
  EXPECT_GT(std::ranges::max(prediction), 0);
}

TEST(Chronos3, AShortRequestIsChargedForItsRepeatsAndBothSigns) {
  const auto spec = parse_model_spec(small_config("chronos-3").dump(), "the config");
  // The prefix and the REG token make four.
  EXPECT_EQ(spec->work({.context_length = 512, .horizon = 32}).first_pass.tokens,
            2 * (128 + 4 + 8));
  EXPECT_EQ(spec->work({.context_length = 513, .horizon = 32}).first_pass.tokens, 2 * (33 + 4 + 2));
  EXPECT_EQ(spec->work({.context_length = 512, .horizon = 33}).first_pass.tokens, 2 * (32 + 4 + 3));
}

using RowsOfAGroup = testing::TestWithParam<std::string>;

TEST_P(RowsOfAGroup, ASeriesThatOverflowsSpoilsOnlyItself) {
  Request request = sawtooth({.rows = 2, .targets = 2, .context_length = 60, .horizon = 5});
  for (int step = 0; step < 60; ++step) request.context[60 + step] = step % 2 == 0 ? 1e308 : -1e308;
  const Prediction prediction = SmallModel(small_config(GetParam()))(request);
  EXPECT_THAT(Prediction(prediction.begin(), prediction.begin() + std::ssize(prediction) / 2),
              Each(DoubleNear(8, 100)));
}

INSTANTIATE_TEST_SUITE_P(Models, RowsOfAGroup, testing::Values("chronos2", "chronos3", "t0"));

TEST(Configs, AConfigIsRecognisedAsItsPackageSavesItOrRefusedByItsKey) {
  nlohmann::json t0 = small_config("t0");
  t0.erase("architectures");
  EXPECT_EQ(parse_model_spec(t0.dump(), "the config")->family, "t0");
  t0["xpos_scale_layout"] = "thirds";
  EXPECT_THAT(error_of([&] { parse_model_spec(t0.dump(), "the config"); }),
              HasSubstr("'xpos_scale_layout' must be interleaved or halves"));

  nlohmann::json chronos = small_config("chronos-3");
  chronos["chronos_config"]["quantiles"] = {0.2, 0.5, 0.9};
  EXPECT_THAT(error_of([&] { parse_model_spec(chronos.dump(), "the config"); }),
              HasSubstr("symmetrically"));
}

}  // namespace
}  // namespace ainode::test
