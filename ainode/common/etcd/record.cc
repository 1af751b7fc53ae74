#include "ainode/common/etcd/record.h"

#include "ainode/common/base/error.h"
#include "ainode/common/etcd/shallow_json.h"
#include "ainode/common/os/address.h"

namespace ainode::cluster {

using nlohmann::json;

std::string format_record(const NodeRecord& node) {
  json models = json::array();
  for (const ModelRecord& model : node.models) {
    models.push_back({{"id", model.id},
                      {"revision", model.revision},
                      {"digest", model.digest},
                      {"precision", model.precision},
                      {"state", model.state},
                      {"tokens_per_second", model.tokens_per_second}});
  }
  return json{{"version", node.version},
              {"state", node.state},
              {"free_bytes", node.free_bytes},
              {"default_model", node.default_model},
              {"models", models},
              {"signatures", node.signatures}}
      .dump();
}

NodeRecord parse_record(std::string address, std::string_view text) try {
  if (Address::parse(address).is_unix()) fail_invalid("its address is not host:port");
  const json record = parse_shallow_json(text, /*allows_exceptions=*/true);
  if (!record.at("free_bytes").is_number_unsigned() || !record.at("models").is_array()) {
    fail_invalid("free_bytes must be a count, and models a list");
  }
  NodeRecord node{std::move(address), record.at("version"), record.at("state"),
                  record.at("free_bytes"), record.at("default_model")};
  for (const json& each : record.at("models")) {
    const ModelRecord& model = node.models.emplace_back(
        each.at("id"), each.at("revision"), each.at("digest"), each.at("precision"),
        each.at("state"), each.at("tokens_per_second"));
    if (model.tokens_per_second < 0 || model.tokens_per_second > 1e15) {
      fail_invalid("tokens_per_second is {:.12g}", model.tokens_per_second);
    }
  }
  node.signatures = record.value("signatures", std::vector<std::string>());
  return node;
} catch (const json::exception& error) {
  const std::string_view reason = error.what();
  fail_invalid("{}", shorten(reason.substr(reason.find(' ') + 1), 200));
}

}  // namespace ainode::cluster
