#include <csignal>
#include <future>
#include <list>

#include "ainode/common/base/packed.h"
#include "tests/node/iotdb/iotdb_node.h"
#include "tests/support/forecasts.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Ne;
using testing::Pointwise;
using testing::SizeIs;
using testing::StartsWith;

const std::string kBolt = "chronos_bolt_tiny";
const std::string kRamp = make_block(ramp(32));

std::vector<double> sine(int length) {
  std::vector<double> values = ramp(length);
  for (double& value : values) value = 10 * std::sin(value / 2) + std::fmod(value * value, 3);
  return values;
}

struct Iotdb : IotdbNode {
  void SetUp() override { SKIP_WITHOUT_MODEL(kSmallModel); }

  int worker() const { return home.status().pools.at(0).pids.at(0); }
};

TEST_F(Iotdb, TheClassicalModelsHaveNoLag) {
  serve();
  DataNode data(address);
  for (const char* model : {"arima", "holtwinters", "exponential_smoothing", "stl_forecaster"})
    EXPECT_THAT(data.forecast(model, kRamp, 3), Pointwise(DoubleNear(0.01), {33, 34, 35})) << model;
  EXPECT_THAT(data.forecast("naive_forecaster", kRamp, 2), ElementsAre(32, 32));
}

TEST_F(Iotdb, CovariateQueriesAreRefusedAndNotDropped) {
  serve();
  DataNode data(address);
  wire::ForecastRequest request = DataNode::request_for("naive_forecaster", kRamp, 1);
  const auto status_of = [&](const std::string& history, const std::string& future) {
    request.__set_history_covariates(history);
    request.__set_future_covariates(future);
    wire::ForecastReply reply;
    data.client.forecast(reply, request);
    return DataNode::text_of(reply.status);
  };
  EXPECT_THAT(status_of("SELECT price FROM t", ""), HasSubstr("HISTORY_COVS"));
  EXPECT_THAT(status_of("", "SELECT price FROM t"), HasSubstr("FUTURE_COVS"));
  EXPECT_EQ(status_of("", ""), "200");
}

TEST_F(Iotdb, RawTurnsTheFloorOff) {
  serve();
  DataNode data(address);
  const std::string falling = make_block({4, 3, 2, 1, 0});
  EXPECT_THAT(data.forecast("naive_forecaster", falling, 1, {{"strategy", "drift"}}),
              ElementsAre(0));
  EXPECT_THAT(
      data.forecast("naive_forecaster", falling, 1, {{"strategy", "drift"}, {"raw", "true"}}),
      ElementsAre(-1));
}

TEST_F(Iotdb, OptionsAreParsed) {
  serve();
  DataNode data(address);
  const auto naive = [&](const Options& options) {
    return data.forecast("naive_forecaster", kRamp, 2, options);
  };
  EXPECT_THAT(naive({{"strategy", "drift"}, {"sp", "1"}}), ElementsAre(33, 34));
  EXPECT_THAT(naive({{"strategy", "drift; max_value=33.5;"}}), ElementsAre(33, 33.5));
  EXPECT_THAT(naive({{"strategy", "'Mean'"}, {"window_length", "3"}}), ElementsAre(31, 31));
  EXPECT_THAT(naive({{"sp", "4"}, {"min_value", "29.5"}, {"raw", "true"}}), ElementsAre(29.5, 30));
  EXPECT_THAT(
      naive({{"revin", "false"}, {"batch_size", "9"}, {"sp", "None"}, {"output_length", "5"}}),
      ElementsAre(32, 32));
  EXPECT_TRUE(has_logged("the option batch_size, which the node ignores"));

  for (const auto& [options, cause] : std::vector<std::pair<Options, std::string>>{
           {{{"quantile", "90"}}, "between 0 and 1"},
           {{{"quantiles", "0.9"}}, "the nearest is 'quantile'"},
           {{{"context_length", "many"}}, "a whole number"},
           {{{"context", "-1"}}, "at least 3"},
           {{{"strategy", "\"}"}}, "one of last, mean, drift"},
           {{{"sp", "0"}}, "option sp"},
           {{{"min_value", "2"}, {"max_value", "1"}}, "above max_value"}}) {
    EXPECT_THAT(data.refusal("naive_forecaster", kRamp, 2, options),
                AllOf(StartsWith("1599"), HasSubstr(cause)));
  }

  wire::ForecastRequest older = DataNode::request_for("naive_forecaster", kRamp, 1);
  older.__isset.options = false;
  older.__set_options_until_2_0_8({{"strategy", "drift"}});
  wire::ForecastReply reply;
  data.client.forecast(reply, older);
  EXPECT_THAT(DataNode::values_of(reply), ElementsAre(33));
}

TEST_F(Iotdb, AQuantileOrTheMeanIsThatOfTheNativeCall) {
  serve();
  DataNode data(address);
  api::Series series = wave(100);
  series.values = pack(sine(100));
  api::JobOptions options = integer_job(8);
  options.__set_model(kSmallModel);
  options.__set_quantiles({0.9});
  const api::SeriesResult native = run(home.endpoint(), options, {series}).at(0);
  const std::string block = make_block(sine(100));
  EXPECT_EQ(pack(data.forecast(kBolt, block, 8)), native.forecast);
  EXPECT_EQ(pack(data.forecast(kBolt, block, 8, {{"quantile", "0.9"}})), native.quantiles);
  EXPECT_EQ(pack(data.forecast(kSmallModel, block, 8, {{"quantile", "mean"}})), native.mean);
  EXPECT_THAT(data.forecast(kBolt, block, 2881), SizeIs(2881));
  EXPECT_THAT(data.refusal(kBolt, block, INT32_MAX), HasSubstr("max_horizon"));
}

TEST_F(Iotdb, AbsentRowsAndNullsKeepTheirPlace) {
  serve();
  DataNode data(address);
  std::vector<double> with_nulls = sine(64);
  std::vector<int64_t> times;
  std::vector<double> present;
  for (int64_t row = 63; row >= 0; --row) {
    if (row % 7 == 3) with_nulls[row] = NAN;
    if (row % 7 == 3) continue;
    times.push_back(1'767'225'600'000 + 60'000 * row + row % 5 * 100);
    present.push_back(with_nulls[row]);
  }
  EXPECT_EQ(data.forecast(kBolt, make_block(times, {present}), 4),
            data.forecast(kBolt, make_block(with_nulls), 4));

  const Options drift = {{"strategy", "drift"}};
  EXPECT_THAT(data.forecast("naive_forecaster", make_block({1, 2, 3, NAN, NAN}), 1, drift),
              ElementsAre(6));
  EXPECT_THAT(data.forecast("naive_forecaster", make_block({1, HUGE_VAL, 3, 4}), 1, drift),
              ElementsAre(5));
  // Several devices' rows at the same times.
  EXPECT_THAT(data.forecast("naive_forecaster", make_block({1, 1, 2, 2}, {ramp(4)}), 1, drift),
              ElementsAre(5));
  // Back after an outage that is longer than the model's history.
  EXPECT_EQ(data.forecast(kBolt, make_block({1, 2, 3, 4, 5, 9000, 9001, 9002}, {sine(8)}), 2),
            data.forecast(kBolt, make_block(sine(8)), 2));
}

TEST_F(Iotdb, FurtherSeriesAreCovariatesOfTheFirst) {
  SKIP_WITHOUT_MODEL("chronos-2");
  serve();
  DataNode data(address);
  const std::vector<int64_t> times = read_block(kRamp).times;
  const std::string two = make_block(times, {sine(32), ramp(32)});
  const std::vector<double> alone = data.forecast("chronos2", make_block(sine(32)), 4);
  EXPECT_THAT(data.forecast("chronos2", two, 4), AllOf(Ne(alone), Pointwise(DoubleNear(3), alone)));
  EXPECT_THAT(data.refusal(kBolt, two, 4), HasSubstr("reads one series"));
}

TEST_F(Iotdb, BadInputIsRefusedAndTheNextCallIsAnswered) {
  serve("[limits]\nmax_frame_size = '64KiB'");
  DataNode data(address);
  const std::vector<double> expected = data.forecast(kBolt, kRamp, 4);
  const auto expect_refusal = [&](const std::string& block, int length, const std::string& cause) {
    EXPECT_THAT(data.refusal(kBolt, block, length), AllOf(StartsWith("1599"), HasSubstr(cause)));
    EXPECT_EQ(data.forecast(kBolt, kRamp, 4), expected);
  };
  expect_refusal(kRamp, 0, "at least 1");
  expect_refusal(kRamp, -1, "at least 1");
  expect_refusal(make_block({}), 4, "no rows");
  expect_refusal(make_block({1, 2}, {}), 4, "no column");
  expect_refusal(make_block({NAN, NAN, NAN}), 4, "is NULL");

  expect_refusal(kRamp.substr(0, 100), 4, "not a TsBlock");
  expect_refusal(make_block(ramp(5000)), 4, "max_frame_size");
  expect_refusal(from_hex("000000007fffffff0402000000000000000001"), 4, "once it is decoded");
  EXPECT_THAT(data.forecast(kBolt, make_block({7}), 2, {{"quantile", "0.9"}}), ElementsAre(7, 7));
  EXPECT_THAT(data.refusal("Chronos2", kRamp, 4),
              AllOf(StartsWith("1504"), HasSubstr("nearest is 'chronos2'")));
  EXPECT_THAT(data.refusal("toto", kRamp, 4),
              AllOf(StartsWith("1504"), HasSubstr("does not have")));

  for (const std::string& frame : {std::string(), std::string("\x82"), std::string(100, '\xff')})
    EXPECT_THAT(exchange(frame), HasSubstr("cannot be read"));
  EXPECT_THAT(exchange(from_hex("8001000100000008") + "classify" + std::string(5, 0)),
              HasSubstr("Invalid method"));
  EXPECT_EQ(data.forecast(kBolt, kRamp, 4), expected);
}

TEST_F(Iotdb, ManyCallsAreAnsweredBesideIdleConnections) {
  serve();
  std::list<DataNode> connections;
  for (int i = 0; i < 232; ++i) connections.emplace_back(address);
  const std::string block = make_block(sine(512));
  std::vector<std::future<std::vector<double>>> calls;
  for (auto data = connections.begin(); calls.size() < 32; ++data)
    calls.push_back(std::async(std::launch::async,
                               [data, &block] { return data->forecast(kBolt, block, 96); }));
  EXPECT_EQ(DataNode(address).heartbeat().status, "Running");
  const std::vector<double> alone = DataNode(address).forecast(kBolt, block, 96);
  for (auto& call : calls) EXPECT_THAT(call.get(), Pointwise(DoubleNear(0.01), alone));
}

TEST_F(Iotdb, AKilledWorkerCostsNoCall) {
  serve();
  DataNode data(address);
  const std::vector<double> expected = data.forecast(kBolt, kRamp, 4);
  const int killed = worker();
  kill(killed, SIGSTOP);
  data.client.send_forecast(DataNode::request_for(kBolt, kRamp, 4));
  EXPECT_TRUE(eventually([&] { return home.status().pools.at(0).running > 0; }));
  kill(killed, SIGKILL);
  wire::ForecastReply reply;
  data.client.recv_forecast(reply);
  EXPECT_EQ(DataNode::values_of(reply), expected);
}

TEST_F(Iotdb, AStalledCallEndsAtItsTimeoutOrHangUpAndHoldsUpNothing) {
  serve("timeout_seconds = 2");
  ASSERT_EQ(run_ainode({"model", "load", kSmallModel}).exit_code, 0);
  const int stalled = worker();
  kill(stalled, SIGSTOP);
  DataNode patient(address);
  patient.client.send_forecast(DataNode::request_for(kBolt, kRamp, 4));
  DataNode(address).client.send_forecast(DataNode::request_for(kBolt, kRamp, 4));
  EXPECT_EQ(DataNode(address).heartbeat(true).status, "Running");
  EXPECT_THAT(DataNode(address).forecast("naive_forecaster", kRamp, 1), ElementsAre(32));
  wire::ForecastReply reply;
  patient.client.recv_forecast(reply);
  EXPECT_THAT(DataNode::text_of(reply.status),
              AllOf(StartsWith("1599"), HasSubstr("timeout_seconds")));
  EXPECT_TRUE(eventually([&] { return home.status().jobs == 0; }));
  kill(stalled, SIGCONT);
  EXPECT_THAT(patient.forecast(kBolt, kRamp, 4), SizeIs(4));
}

}  // namespace
}  // namespace ainode::test
