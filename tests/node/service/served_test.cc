// `ainode serve` as an operator runs it: tokens, TLS, metrics, probes and logs.

#include <curl/curl.h>
#include <fcntl.h>

#include <csignal>
#include <filesystem>

#include "ainode/common/base/packed.h"
#include "tests/support/api_client.h"
#include "tests/support/forecasts.h"
#include "tests/support/loopback.h"
#include "tests/support/random_model.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::StartsWith;

const std::string kToken = "token-for-forecasts";
const std::string kAdminToken = "token-for-operators";
const std::string kAuth =
    formatted("[auth]\ntoken = '{}'\nadmin_token = '{}'\n", kToken, kAdminToken);
const std::string kPool = "[[pool]]\nmodel = 'chronos-bolt-tiny'\n";

struct Served : testing::Test {
  void SetUp() override { SKIP_WITHOUT_MODEL(kSmallModel); }

  // `config` goes on under [node].
  void serve(const std::string& config) {
    home.folder().write(
        "ainode.toml",
        formatted("{}listen = '{}'\nmetrics_listen = '{}'\nlog_file = 'node.log'\n{}",
                  kSmallModelConfig, address, monitor, config));
    node.emplace(std::vector<std::string>{"serve"});
    ASSERT_TRUE(eventually([&] { return file_size(home.folder() / "node.log") > 0; }))
        << node->err();
  }

  // "200 BODY"
  std::string get(const std::string& path, const std::string& token = "") const {
    const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
    std::string body;
    curl_easy_setopt(
        curl.get(), CURLOPT_URL,
        formatted("{}{}{}", authority.empty() ? "http://" : "https://", monitor, path).c_str());
    curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
    if (!authority.empty()) curl_easy_setopt(curl.get(), CURLOPT_CAINFO, authority.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    if (!token.empty()) curl_easy_setopt(curl.get(), CURLOPT_XOAUTH2_BEARER, token.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &body);
    curl_easy_setopt(
        curl.get(), CURLOPT_WRITEFUNCTION, +[](char* data, size_t, size_t bytes, std::string* out) {
          out->append(data, bytes);
          return bytes;
        });
    curl_easy_perform(curl.get());
    int64_t status = 0;
    curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
    return formatted("{} {}", status, body);
  }

  double metric(const std::string& series) const {
    const std::string text = get("/metrics");
    const size_t found = text.find(formatted("\n{} ", series));
    return found == std::string::npos ? NAN : std::stod(text.substr(found + series.size() + 2));
  }

  static std::string error_with(const Endpoint& endpoint) {
    return error_of(
        [&] { EXPECT_EQ(run(endpoint, integer_job(2), {wave(20)}).at(0).status, "ok"); });
  }

  std::string make_certificate(const std::string& name) const {
    const std::string path = home.folder() / name;
    ChildProcess({{AINODE_OPENSSL, "req", "-quiet", "-x509", "-newkey", "ed25519", "-noenc",
                   "-subj", "/CN=" + name, "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
                   path + ".key", "-out", path + ".crt"}})
        .wait();
    return path + ".crt";
  }

  std::string address = reserve_address();
  std::string monitor = reserve_address();
  std::string authority;
  // Declared first, so that the home stops the node before it is awaited.
  std::optional<RunningNode> node;
  TestHome home;
};

TEST_F(Served, TokensOpenWhatTheyAreForAndStayOutOfTheLog) {
  serve(kAuth);
  const Address tcp = Address::parse(address);
  EXPECT_THAT(error_with({tcp}), HasSubstr("needs a token; set AINODE_TOKEN"));
  EXPECT_THAT(error_with({.address = tcp, .token = kToken + "x"}),
              HasSubstr("does not know this token"));
  EXPECT_EQ(error_with({.address = tcp, .token = kToken}), "(no error)");
  EXPECT_EQ(error_with({.address = tcp, .token = kAdminToken}), "(no error)");
  EXPECT_EQ(error_with(home.endpoint()), "(no error)");

  const auto with = [&](const std::string& token) {
    return std::vector{"AINODE_ADDRESS=" + address, "AINODE_TOKEN=" + token};
  };
  for (const auto& command : std::vector<std::vector<std::string>>{
           {"status"}, {"job", "list"}, {"job", "cancel", "x"}, {"stop"}}) {
    EXPECT_THAT(run_ainode(command, with(kToken)), FieldsAre(1, "", HasSubstr("admin_token")));
  }
  EXPECT_THAT(run_ainode({"status"}, with(kAdminToken)), FieldsAre(0, HasSubstr("is serving"), ""));
  EXPECT_THAT(get("/metrics"), StartsWith("401"));
  EXPECT_THAT(get("/metrics", kToken),
              HasSubstr("ainode_errors_total{code=\"permission_denied\"} 4"));
  EXPECT_EQ(get("/healthz"), "200 ok\n");
  EXPECT_THAT(home.log(), Not(HasSubstr("token-for")));
}

TEST_F(Served, NoCallGetsPastAMissingHandshake) {
  serve(kAuth);
  const auto socket =
      std::make_shared<thrift::transport::TSocket>("127.0.0.1", Address::parse(address).port);
  socket->open();
  api::ForecasterClient client(std::make_shared<thrift::protocol::TBinaryProtocol>(
      std::make_shared<thrift::transport::TFramedTransport>(socket)));
  for (const int64_t length : {5, 50'000}) {
    api::ForecastReply reply;
    EXPECT_THAT(node_error_of([&] {
                  client.forecast(reply, ApiClient::request_for(integer_job(1), {wave(length)}));
                }),
                StartsWith("unauthenticated"));
  }
}

TEST_F(Served, AUnixSocketIsItsOwnersAloneUnlessThereAreTokens) {
  using std::filesystem::perms;
  address = "unix:" + home.folder() / "other.sock";
  for (const bool has_tokens : {false, true}) {
    std::filesystem::remove(home.folder() / "node.log");
    serve(has_tokens ? kAuth : "");
    EXPECT_EQ(std::filesystem::status(home.folder() / "other.sock").permissions(),
              perms(has_tokens ? 0666 : 0600));
    EXPECT_EQ(std::filesystem::status(home.folder() / "node.sock").permissions(), perms(0600));
    run_ainode({"stop"});
    node->wait();
  }
}

TEST_F(Served, TlsCarriesCallsAndChecksTheCertificate) {
  authority = make_certificate("node");
  serve(kAuth + "[tls]\ncertificate = 'node.crt'\nkey = 'node.key'\n");
  Endpoint secure{
      .address = Address::parse("tls://" + address), .token = kToken, .ca_file = authority};
  const std::vector<api::Series> series = waves(40, 20'000);
  expect_same_numbers(run(secure, integer_job(60), series),
                      run(home.endpoint(), integer_job(60), series));
  EXPECT_EQ(get("/readyz"), "200 ready\n");

  EXPECT_THAT(error_with({.address = Address::parse(address), .token = kToken}),
              HasSubstr("tls://"));
  secure.address.host = "localhost";
  EXPECT_THAT(error_with(secure), HasSubstr("hostname mismatch"));
  secure.address.host = "127.0.0.1";
  secure.ca_file = make_certificate("other");
  EXPECT_THAT(error_with(secure), HasSubstr("AINODE_CA_FILE"));
}

TEST_F(Served, TlsToANodeWithoutItSaysSo) {
  serve("");
  EXPECT_THAT(error_with({.address = Address::parse("tls://" + address),
                          .ca_file = make_certificate("node")}),
              HasSubstr("[tls]"));
}

TEST_F(Served, MetricsShowStepsWithinTheirCapsAndCountRestarts) {
  serve(kPool + "max_step_tokens = 128\nmax_running = 4\n");
  const std::string pool = R"(device="cpu",model="chronos-bolt-tiny")";
  run(home.endpoint(), integer_job(5), waves(50, 900));
  run(home.endpoint(), integer_job(5), waves(50, 40));
  const double steps = metric(formatted("ainode_step_tokens_count{{{}}}", pool));
  EXPECT_EQ(metric(formatted(R"(ainode_step_tokens_bucket{{{},le="128"}})", pool)), steps);
  EXPECT_LT(metric(formatted(R"(ainode_step_tokens_bucket{{{},le="64"}})", pool)), steps);
  EXPECT_EQ(metric(formatted(R"(ainode_step_requests_bucket{{{},le="4"}})", pool)), steps);
  EXPECT_LT(metric(formatted(R"(ainode_step_requests_bucket{{{},le="2"}})", pool)), steps);
  EXPECT_EQ(metric(R"(ainode_job_queue_seconds_count{model="chronos-bolt-tiny"})"), 2);
  const api::PoolStatus status = home.status().pools.at(0);
  EXPECT_EQ(metric(formatted("ainode_pool_reserved_bytes{{{}}}", pool)), status.reserved_bytes);
  EXPECT_EQ(metric(formatted("ainode_pool_peak_bytes{{{}}}", pool)), status.peak_bytes);

  // Neither jobs nor what clients make up add series.
  api::JobOptions options = integer_job(1);
  const auto lines_after = [&](const std::string& model) {
    options.__set_model(model);
    error_of([&] { run(home.endpoint(), options, {wave(9)}); });
    run(home.endpoint(), integer_job(1), {wave(9)});
    return std::ranges::count(get("/metrics"), '\n');
  };
  const int64_t lines = lines_after("made-up");
  EXPECT_EQ(lines_after("also-made-up"), lines);

  EXPECT_EQ(metric(formatted("ainode_worker_restarts_total{{{}}}", pool)), 0);
  kill(status.pids.at(0), SIGKILL);
  EXPECT_TRUE(eventually(
      [&] { return metric(formatted("ainode_worker_restarts_total{{{}}}", pool)) == 1; }));
  EXPECT_THAT(get("/other"), StartsWith("404"));
}

TEST_F(Served, MetricsCountSeriesByStatus) {
  serve("");
  const auto count = [&](const std::string& status) {
    return metric(formatted(R"(ainode_series_total{{model="naive",status="{}"}})", status));
  };
  run(home.endpoint(), job_for("naive", 5), {wave(50), wave(2), wave(60)});
  EXPECT_EQ(count("ok"), 2);
  EXPECT_EQ(count("too_short"), 1);
  EXPECT_EQ(count("failed"), 0);
  EXPECT_EQ(metric(R"(ainode_jobs_total{model="chronos-bolt-tiny",state="failed"})"), 0);
}

TEST_F(Served, StepSecondsCoverAStepThatYields) {
  SKIP_WITHOUT_MODEL("chronos-2");
  serve("");
  api::JobOptions options = job_for("chronos-2", 5);
  options.__set_past_covariate_cols({"a", "b", "c", "d", "e", "f", "g"});
  api::Series large = wave(8192);
  api::Covariate covariate;
  covariate.__set_numbers(large.values);
  large.__set_covariates(std::vector(7, covariate));
  run(home.endpoint(), options, {large});
  const double run_seconds = list_jobs(home.endpoint()).at(0).run_seconds;
  EXPECT_NEAR(metric(R"(ainode_step_seconds_sum{device="cpu",model="chronos-2"})") / run_seconds, 1,
              0.3);
}

TEST_F(Served, SilentConnectionsGiveWayToAProbe) {
  serve("");
  std::vector<std::unique_ptr<thrift::transport::TSocket>> silent(500);
  for (auto& socket : silent) {
    socket =
        std::make_unique<thrift::transport::TSocket>("127.0.0.1", Address::parse(monitor).port);
    socket->open();
  }
  EXPECT_EQ(get("/healthz"), "200 ok\n");
  EXPECT_FALSE(silent.front()->peek()) << "it should have been closed, not waited for";
}

struct ServedModel : Served {
  void SetUp() override {
    add(home.folder() / "", /*seed=*/0);
    serve("[[pool]]\nmodel = 'mine'\nreplicas = 2\n");
    ASSERT_TRUE(eventually([&] { return ready_pools() == 2; }));
    intact = forecast();
  }

  static void add(const std::string& to_home, uint64_t seed) {
    const TempFolder checkpoint;
    write_random_model(small_config("bolt"), checkpoint, {.seed = seed});
    ASSERT_EQ(
        run_ainode({"model", "add", "mine", checkpoint / ""}, {"AINODE_HOME=" + to_home}).exit_code,
        0);
  }
  int64_t ready_pools() const {
    return std::ranges::count_if(home.status().pools, [](const api::PoolStatus& pool) {
      return pool.state == "ready" && !pool.on_demand;
    });
  }
  std::string forecast() const {
    return run(home.endpoint(), job_for("mine", 5), {wave(50)}).at(0).forecast;
  }
  // It keeps the file's size and time of modification.
  void damage() const {
    const std::string path = home.folder() / "models/mine/model.safetensors";
    const auto modified = std::filesystem::last_write_time(path);
    const File file(path, O_WRONLY);
    file.write_at(file.size() / 2, std::string(4096, '\x3c'));
    std::filesystem::last_write_time(path, modified);
  }

  std::string intact;
};

TEST_F(ServedModel, DamagedWeightsAreNeverUsedAndTheNodeSaysSo) {
  damage();
  for (const api::PoolStatus& pool : home.status().pools) kill(pool.pids.at(0), SIGKILL);
  // With no job to make it look.
  EXPECT_TRUE(eventually([&] { return get("/readyz") == "503 the model mine is damaged\n"; }, 20));
  EXPECT_TRUE(eventually([&] { return home.log().find("is damaged") != std::string::npos; }, 30));
  EXPECT_THAT(error_of([&] { forecast(); }), HasSubstr("add the model 'mine' again"));
  EXPECT_THAT(run_ainode({"model", "list"}).out, ContainsRegex("mine .* damaged"));
  EXPECT_EQ(ready_pools(), 0);

  add(home.folder() / "", /*seed=*/0);
  EXPECT_TRUE(eventually([&] { return get("/readyz") == "200 ready\n"; }));
  EXPECT_EQ(forecast(), intact);
}

TEST_F(ServedModel, ANewRevisionKeepsTheConfiguredPools) {
  const TempFolder elsewhere;
  add(elsewhere / "", /*seed=*/1);
  std::filesystem::remove_all(home.folder() / "models/mine");
  std::filesystem::rename(elsewhere / "models/mine", home.folder() / "models/mine");
  EXPECT_NE(forecast(), intact);
  EXPECT_TRUE(eventually([&] { return ready_pools() == 2; }, 30));
}

TEST_F(ServedModel, ANodeWithoutItsConfiguredPoolsIsNotReady) {
  run_ainode({"model", "unload", "mine"});
  EXPECT_EQ(get("/readyz"), "503 the model mine is not loaded\n");
  run_ainode({"model", "load", "mine"});
  EXPECT_EQ(get("/readyz"), "200 ready\n");
}

TEST_F(Served, ReadinessFollowsTheWorkerAndTheDrain) {
  serve("worker_timeout_seconds = 6\n" + kPool);
  ASSERT_TRUE(eventually([&] { return get("/readyz") == "200 ready\n"; }));
  const BackgroundJob bulk(home.endpoint(), integer_job(5000), waves(500, 2000));
  kill(home.status().pools.at(0).pids.at(0), SIGSTOP);
  EXPECT_TRUE(eventually(
      [&] { return get("/readyz") == "503 the pool for chronos-bolt-tiny on cpu is stalled\n"; }));
  EXPECT_EQ(get("/healthz"), "200 ok\n");
  EXPECT_TRUE(eventually([&] { return get("/readyz") == "200 ready\n"; }));
  kill(node->pid(), SIGTERM);
  EXPECT_TRUE(eventually([&] { return get("/readyz") == "503 draining\n"; }));
}

TEST_F(Served, ItTakesOverFromTheOwnNodeAndDrainsOnAHangUp) {
  const int own = home.status().pid;
  std::signal(SIGHUP, SIG_DFL);
  serve("");
  ASSERT_TRUE(eventually([&] { return node->err().find("already running") != std::string::npos; }));
  kill(own, SIGTERM);
  const Endpoint without_start{Address::own_node()};
  EXPECT_TRUE(eventually([&] {
    int pid = 0;
    error_of([&] { pid = node_status(without_start).pid; });
    return pid == node->pid();
  }));
  kill(node->pid(), SIGHUP);
  EXPECT_EQ(node->wait().exit_code, 0);
  EXPECT_THAT(home.log(), HasSubstr("stopped"));
}

TEST_F(Served, APoolThatCannotStartKeepsTheNodeUnready) {
  serve(kPool + "memory = '64MiB'\n");
  EXPECT_TRUE(eventually([&] { return get("/readyz").ends_with("is failed\n"); }));
  EXPECT_THAT(get("/readyz"), StartsWith("503"));
}

TEST_F(Served, TheLogRotatesAndHoldsNoValuesOrKeys) {
  serve("max_log_size = '4KiB'\n");
  api::Series secret;
  secret.__set_key("customer-8675309");
  secret.__set_times(pack(std::vector<int64_t>{1, 2, 3, 3}));
  secret.__set_values(pack(std::vector<double>{8675309, 8675309, 8675309.5, 8675309}));
  api::JobOptions options = integer_job(1);
  options.__set_on_error("fail");
  const std::string older = home.folder() / "node.log.1";
  EXPECT_TRUE(eventually([&] {
    EXPECT_THAT(error_of([&] { run(home.endpoint(), options, {secret}); }), HasSubstr("8675309"));
    return file_size(older) > 4 * kKiB;
  }));
  EXPECT_TRUE(eventually([&] { return file_size(home.folder() / "node.log") <= 4 * kKiB; }));
  EXPECT_THAT(read_file(older), AllOf(ContainsRegex("failed after"), Not(HasSubstr("8675309"))));
}

}  // namespace
}  // namespace ainode::test
