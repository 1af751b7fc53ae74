#pragma once

#include <thrift/protocol/TCompactProtocol.h>

#include <map>

#include "ainode/common/net/link.h"
#include "gen/AINode.h"
#include "tests/node/iotdb/blocks.h"
#include "tests/support/api_client.h"
#include "tests/support/loopback.h"

namespace ainode::test {

namespace wire = iotdb::wire;
using Options = std::map<std::string, std::string>;

// A connection as a DataNode keeps them, through Thrift's own client.
struct DataNode {
  explicit DataNode(const Address& address, bool is_compact = false)
      : socket(std::make_shared<thrift::transport::TSocket>(address.host, address.port)),
        client(protocol(is_compact)) {
    socket->setRecvTimeout(120'000);
    socket->open();
  }

  std::shared_ptr<thrift::protocol::TProtocol> protocol(bool is_compact) const {
    const auto framed = std::make_shared<thrift::transport::TFramedTransport>(socket);
    if (is_compact) return std::make_shared<thrift::protocol::TCompactProtocol>(framed);
    return std::make_shared<thrift::protocol::TBinaryProtocol>(framed);
  }

  static wire::ForecastRequest request_for(const std::string& model, const std::string& block,
                                           int32_t length, const Options& options = {}) {
    wire::ForecastRequest request;
    request.model_id = model;
    request.input = block;
    request.output_length = length;
    request.__set_options(options);
    return request;
  }

  wire::ForecastReply ask(const std::string& model, const std::string& block, int32_t length,
                          const Options& options = {}) {
    wire::ForecastReply reply;
    client.forecast(reply, request_for(model, block, length, options));
    return reply;
  }

  static std::vector<double> values_of(const wire::ForecastReply& reply) {
    EXPECT_EQ(text_of(reply.status), "200");
    if (reply.results.empty()) return {};
    return read_block(reply.results.front()).columns.at(0).numbers;
  }

  std::vector<double> forecast(const std::string& model, const std::string& block, int32_t length,
                               const Options& options = {}) {
    return values_of(ask(model, block, length, options));
  }

  std::string refusal(const std::string& model, const std::string& block, int32_t length,
                      const Options& options = {}) {
    return text_of(ask(model, block, length, options).status);
  }

  // "200", or "CODE: MESSAGE"
  static std::string text_of(const wire::Status& status) {
    return status.code == 200 ? "200" : formatted("{}: {}", status.code, status.message);
  }

  std::string load(const std::string& model, const std::vector<std::string>& devices) {
    return change(&wire::AINodeClient::loadModel, model, devices);
  }
  std::string unload(const std::string& model, const std::vector<std::string>& devices) {
    return change(&wire::AINodeClient::unloadModel, model, devices);
  }
  using Change = void (wire::AINodeClient::*)(wire::Status&, const wire::LoadRequest&);
  std::string change(Change call, const std::string& model,
                     const std::vector<std::string>& devices) {
    wire::LoadRequest request;
    request.model_id = model;
    request.device_ids = devices;
    wire::Status status;
    (client.*call)(status, request);
    return text_of(status);
  }

  // "DEVICE MODEL COUNT, ..."
  void expect_loaded(const std::string& expected) {
    std::vector<std::string> rows;
    const auto matches = [&] {
      wire::LoadedModelsReply reply;
      client.showLoadedModels(reply, {});
      rows.clear();
      for (const auto& [device, models] : reply.instances) {
        for (const auto& [model, count] : models)
          rows.push_back(formatted("{} {} {}", device, model, count));
      }
      return join(rows) == expected;
    };
    EXPECT_TRUE(eventually(matches)) << join(rows);
  }

  wire::HeartbeatReply heartbeat(bool wants_load = false) {
    wire::HeartbeatRequest request;
    request.timestamp = 42;
    request.wants_load = wants_load;
    wire::HeartbeatReply reply;
    client.getAIHeartbeat(reply, request);
    return reply;
  }

  std::shared_ptr<thrift::transport::TSocket> socket;
  wire::AINodeClient client;
};

// `ainode serve` with a port for IoTDB.
struct IotdbNode : testing::Test {
  // `config` goes on under [iotdb].
  void serve(const std::string& config = "", std::vector<std::string> variables = {}) {
    serve_file(
        home.folder().write(
            "iotdb.toml", formatted("[node]\nlisten = 'unix:node.sock'\n[iotdb]\nlisten = '{}'\n{}",
                                    address.to_string(), config)),
        std::move(variables));
  }

  void serve_file(const std::string& path, std::vector<std::string> variables = {}) {
    node.emplace(std::vector<std::string>{"serve", "--config", path}, std::move(variables));
    ASSERT_TRUE(eventually([&] { return has_logged("is serving as") || !is_alive(node->pid()); }));
  }

  bool has_logged(std::string_view text) const {
    return node && node->err().find(text) != std::string::npos;
  }

  // Without the frame's header, both ways.
  std::string exchange(std::string_view message) const {
    Link link(address, std::nullopt, 64 * kMiB);
    link.queue(std::string(message));
    return link.receive(seconds_from_now(120)).value_or("");
  }

  void TearDown() override {
    if (HasFailure() && node) std::cerr << node->err();
  }

  const Address address = Address::parse(reserve_address());
  // Declared first, so that the home stops the node before it is awaited.
  std::optional<RunningNode> node;
  TestHome home;
};

}  // namespace ainode::test
