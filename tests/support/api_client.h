#pragma once

#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>

#include "tests/support/test_node.h"

namespace ainode::test {

namespace thrift = apache::thrift;

// "code: message"
inline std::string node_error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const api::NodeError& error) {
    return formatted("{}: {}", error.code, error.message);
  }
  return "(no error)";
}

// A node with the small model and further `config`, and Thrift's own client connected to it.
struct ApiClient : testing::Test {
  explicit ApiClient(const std::string& config) : home(kSmallModelConfig + config) {}

  void SetUp() override {
    SKIP_WITHOUT_MODEL(kSmallModel);
    home.status();
    socket->open();
  }

  api::ForecastReply forecast(const api::JobOptions& options,
                              const std::vector<api::Series>& series) {
    api::ForecastReply reply;
    client.forecast(reply, request_for(options, series));
    return reply;
  }
  static api::ForecastRequest request_for(const api::JobOptions& options,
                                          const std::vector<api::Series>& series) {
    api::ForecastRequest request;
    request.__set_options(options);
    request.__set_series(series);
    return request;
  }
  std::string open(const api::JobOptions& options) {
    api::JobStatus status;
    client.open_job(status, options);
    return status.job_id;
  }
  api::ExchangeReply exchange(const std::string& job, int64_t sequence,
                              const std::vector<api::Series>& series, int64_t acknowledged = 0,
                              bool end_of_input = false) {
    api::ExchangeRequest request;
    request.__set_job_id(job);
    request.__set_sequence(sequence);
    request.__set_series(series);
    request.__set_acknowledged(acknowledged);
    request.__set_end_of_input(end_of_input);
    request.__set_max_wait_ms(max_wait_ms);
    request.__set_stop(stops);
    api::ExchangeReply reply;
    client.exchange(reply, request);
    return reply;
  }

  int64_t max_wait_ms = 10'000;
  bool stops = false;
  TestHome home;
  std::shared_ptr<thrift::transport::TSocket> socket =
      std::make_shared<thrift::transport::TSocket>(home.endpoint().address.socket_path);
  api::ForecasterClient client{std::make_shared<thrift::protocol::TBinaryProtocol>(
      std::make_shared<thrift::transport::TFramedTransport>(socket))};
};

}  // namespace ainode::test
