#include "ainode/node/service/monitor.h"

#include <algorithm>
#include <array>
#include <set>

namespace ainode {
namespace {

constexpr double kPatienceSeconds = 2;
constexpr std::string_view kOk = "200 OK";
constexpr std::string_view kUnavailable = "503 Service Unavailable";

struct Response {
  std::string_view status;
  std::string body;
};

// Up to the blank line; empty if that does not come.
std::string read_head(Stream& stream) {
  const Clock::time_point deadline = seconds_from_now(kPatienceSeconds);
  std::array<char, 4096> chunk{};
  for (std::string head; head.size() < 4 * chunk.size() && Clock::now() < deadline;) {
    head.append(chunk.data(), stream.read_some(chunk, deadline));
    if (head.find("\r\n\r\n") != std::string::npos) return head;
  }
  return "";
}

std::string_view bearer_token(std::string_view head) {
  constexpr std::string_view kHeader = "\nauthorization: bearer ";
  const size_t found = lower_case(head).find(kHeader);
  if (found == std::string::npos) return "";
  return trim(split(head.substr(found + kHeader.size()), '\r').front());
}

// Why a model cannot be served. Empty if it can.
std::string obstacles_to(const std::string& id, const std::vector<ModelInfo>& models,
                         const std::vector<PoolStatus>& pools) {
  const auto model =
      std::ranges::find(models, id, [](const ModelInfo& each) { return each.entry.id; });
  if (model == models.end()) return formatted("the model {} is not in the catalogue\n", id);
  if (model->state == "loaded") return "";
  if (model->state == "damaged") return formatted("the model {} is damaged\n", id);
  std::string reasons;
  for (const PoolStatus& pool : pools) {
    if (pool.model == id && pool.state != "ready")
      reasons += formatted("the pool for {} on {} is {}\n", id, pool.device, pool.state);
  }
  return reasons.empty() ? formatted("the model {} is {}\n", id,
                                     model->state == "absent" ? "absent" : "not loaded")
                         : reasons;
}

// A model that nobody configured is no promise of this node, and does not count.
Response readiness(const NodeAccess& services) {
  if (services.jobs.is_draining()) return {kUnavailable, "draining\n"};
  std::set<std::string> promised;
  for (const PoolOptions& pool : services.configured_pools) promised.insert(pool.model);
  const std::vector<ModelInfo> models = services.models.list();
  const std::vector<PoolStatus> pools = services.pools.status().pools;
  std::string reasons;
  for (const std::string& id : promised) reasons += obstacles_to(id, models, pools);
  return reasons.empty() ? Response{kOk, "ready\n"} : Response{kUnavailable, reasons};
}

Response respond(std::string_view head, const NodeAccess& services) {
  const std::vector<std::string_view> words = split(split(head, '\r').front(), ' ');
  if (words.size() != 3) return {"400 Bad Request", "this port speaks HTTP\n"};
  if (words[0] != "GET" && words[0] != "HEAD") return {"405 Method Not Allowed", "use GET\n"};
  const std::string_view path = split(words[1], '?').front();
  if (path != "/metrics" && path != "/healthz" && path != "/readyz") {
    return {"404 Not Found", "there are /metrics, /healthz and /readyz\n"};
  }
  if (!services.pools.responds_within(kPatienceSeconds)) {
    return {kUnavailable, "the scheduler does not answer\n"};
  }
  if (path == "/healthz") return {kOk, "ok\n"};
  if (path == "/readyz") return readiness(services);
  if (services.auth.rights_of(bearer_token(head)) == Rights::kNone) {
    return {"401 Unauthorized\r\nWWW-Authenticate: Bearer",
            "send a token of [auth] as Authorization: Bearer TOKEN\n"};
  }
  return {kOk, services.metrics.render(services.pools.status(), services.jobs)};
}

}  // namespace

void serve_monitor(Stream& stream, const std::optional<Error>& refusal,
                   const NodeAccess& services) {
  const std::string head = read_head(stream);
  stream.set_idle(false);
  Response response{kUnavailable, "too many connections\n"};
  if (!refusal) {
    response = respond(head, services);
  } else if (refusal->code() == ErrorCode::kUnauthenticated) {
    response = {"400 Bad Request", "this port takes TLS only; use https://\n"};
  }
  stream.queue(formatted(
      "HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\nContent-Length: "
      "{}\r\nConnection: close\r\n\r\n{}",
      response.status, response.body.size(), head.starts_with("HEAD ") ? "" : response.body));
  stream.flush(kPatienceSeconds);
}

}  // namespace ainode
