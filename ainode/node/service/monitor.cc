#include "ainode/node/service/monitor.h"

#include <algorithm>
#include <set>

#include "ainode/common/net/http.h"

namespace ainode {
namespace {

constexpr double kPatienceSeconds = 2;
constexpr unsigned kOk = 200;
constexpr unsigned kUnavailable = 503;

std::string bearer_token(const http::Request& request) {
  constexpr std::string_view kScheme = "bearer ";
  const auto header = request.headers.find("authorization");
  if (header == request.headers.end() || !lower_case(header->second).starts_with(kScheme))
    return "";
  return std::string(trim(header->second.substr(kScheme.size())));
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
    if (pool.serves(id) && pool.state != "ready")
      reasons += formatted("the pool for {} on {} is {}\n", id, pool.device, pool.state);
  }
  return reasons.empty() ? formatted("the model {} is {}\n", id,
                                     model->state == "absent" ? "absent" : "not loaded")
                         : reasons;
}

// A model that nobody configured is no promise of this node, and does not count.
http::Response readiness(const NodeAccess& services) {
  if (services.jobs.is_draining()) return {kUnavailable, "draining\n"};
  std::set<std::string> promised;
  for (const PoolOptions& pool : services.configured_pools) promised.insert(pool.model);
  const std::vector<ModelInfo> models = services.models.list();
  const std::vector<PoolStatus> pools = services.pools.status().pools;
  std::string reasons;
  for (const std::string& id : promised) reasons += obstacles_to(id, models, pools);
  return reasons.empty() ? http::Response{kOk, "ready\n"} : http::Response{kUnavailable, reasons};
}

http::Response respond(const http::Request& request, const NodeAccess& services) {
  if (request.method != "GET" && request.method != "HEAD") {
    return {405, "use GET\n", {{"Allow", "GET, HEAD"}}};
  }
  const std::string_view path = split(request.target, '?').front();
  if (path != "/metrics" && path != "/healthz" && path != "/readyz") {
    return {404, "there are /metrics, /healthz and /readyz\n"};
  }
  if (!services.pools.responds_within(kPatienceSeconds)) {
    return {kUnavailable, "the scheduler does not answer\n"};
  }
  if (path == "/healthz") return {kOk, "ok\n"};
  if (path == "/readyz") return readiness(services);
  if (services.auth.rights_of(bearer_token(request)) == Rights::kNone) {
    return {401,
            "send a token of [auth] as Authorization: Bearer TOKEN\n",
            {{"WWW-Authenticate", "Bearer"}}};
  }
  return {kOk, services.metrics.render(services.pools.status(), services.jobs)};
}

}  // namespace

void serve_monitor(Stream& stream, const std::optional<Error>& refusal,
                   const NodeAccess& services) {
  const std::optional<http::Request> request =
      http::read_request_head(stream, seconds_from_now(kPatienceSeconds));
  stream.set_idle(false);
  http::Response response{kUnavailable, "too many connections\n"};
  if (!refusal) {
    response =
        request ? respond(*request, services) : http::Response{400, "this port speaks HTTP\n"};
  } else if (refusal->code() == ErrorCode::kUnauthenticated) {
    response = {400, "this port takes TLS only; use https://\n"};
  }
  response.headers["Content-Type"] = "text/plain; version=0.0.4; charset=utf-8";
  stream.queue(http::format(response, /*omits_body=*/request && request->method == "HEAD"));
  stream.flush(kPatienceSeconds);
}

}  // namespace ainode
