// Queries over several nodes, through faults.

#include <list>

#include "tests/client/fleet.h"
#include "tests/support/forecasts.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;

// A query that goes on for as long as a test needs, through the same series again and again.
class EndlessQuery {
 public:
  EndlessQuery(const Endpoint& fleet, api::JobOptions options, std::vector<api::Series> series)
      : series_(std::move(series)), stream_(JobStream::open(fleet, std::move(options))) {}

  bool runs_until(const std::function<bool()>& condition) {
    return eventually([&] {
      for (const Clock::time_point start = Clock::now(); seconds_since(start) < 0.1;) {
        while (stream_->added() - stream_->answered() < 100)
          stream_->add(series_[stream_->added() % series_.size()]);
        poll();
      }
      return condition();
    });
  }
  bool gets_answers() {
    return runs_until(
        [this, before = stream_->answered()] { return stream_->answered() > before + 150; });
  }

  // `expected` has each series' result once.
  void finish_with(const Results& expected) {
    stream_->end_input();
    while (!stream_->is_done()) poll();
    Results repeated;
    for (int64_t i = 0; i < stream_->added(); ++i)
      repeated.push_back(expected[i % expected.size()]);
    expect_same_numbers(results_, repeated);
    std::cout << results_.size() << " series were each answered once.\n";
  }

 private:
  void poll() {
    results_.resize(stream_->added());
    for (const api::SeriesResult& result : stream_->poll(seconds_from_now(0.01))) {
      EXPECT_EQ(results_.at(result.index).status, "") << "answered twice";
      results_.at(result.index) = result;
    }
  }

  std::vector<api::Series> series_;
  std::unique_ptr<JobStream> stream_;
  Results results_;
};

struct Cluster : testing::Test {
  void SetUp() override {
    if (etcd_programs().empty()) GTEST_SKIP() << "needs AINODE_TEST_ETCD, which bin/test sets";
    SKIP_WITHOUT_MODEL(kSmallModel);
    // The first member is never there.
    members = formatted("{},{}", reserve_address(), etcd.emplace().address());
    fleet = Endpoint::at(formatted("etcd://{}/main", members));
  }

  FleetNode& add_node(const std::string& more = "") {
    return nodes.emplace_back(formatted("etcd = '{}'\n{}", members, more), nodes.size());
  }
  bool all_come_online() const {
    return eventually([&] {
      return std::ranges::all_of(
          nodes, [&](const FleetNode& node) { return state_of(node, fleet) == "online"; });
    });
  }
  Outcome command(std::vector<std::string> arguments) const {
    return run_ainode(std::move(arguments), {formatted("AINODE_ADDRESS=etcd://{}/main", members)});
  }

  const std::string with_pool = formatted("[[pool]]\nmodel = '{}'\n", kSmallModel);
  const std::vector<api::Series> series = waves(37, 500);
  std::optional<TestEtcd> etcd;
  std::string members;
  Endpoint fleet;
  std::list<FleetNode> nodes;
};

TEST_F(Cluster, AQueryOutlivesAKillADrainAndEtcdAndUsesANodeThatJoins) {
  const FleetNode& killed = add_node(with_pool);
  const FleetNode& drained = add_node(with_pool);
  const FleetNode& lasting = add_node(with_pool);
  ASSERT_TRUE(all_come_online());
  const Results expected = run(lasting.endpoint(), integer_job(70), series);

  EndlessQuery query(fleet, integer_job(70), series);
  ASSERT_TRUE(query.runs_until([&] {
    return killed.answered() > 20 && drained.answered() > 20 && lasting.answered() > 60;
  }));
  killed.signal(SIGKILL);
  ASSERT_TRUE(query.runs_until([&] { return state_of(killed, fleet) == "none"; }));
  drained.signal(SIGTERM);
  etcd->kill();
  ASSERT_TRUE(query.gets_answers());
  etcd->start();
  const FleetNode& newcomer = add_node(with_pool);
  ASSERT_TRUE(query.runs_until([&] { return newcomer.answered() > 20 && !drained.is_running(); }));
  query.finish_with(expected);
  EXPECT_THAT(newcomer.log(), testing::ContainsRegex("node is joining as(.|\n)*node is online as"));
  EXPECT_EQ(list_jobs(lasting.endpoint()).back().state, "completed");
}

TEST_F(Cluster, GroupsAndAveragesGiveTheSameRowsOnOneNodeAndOnThree) {
  SKIP_WITHOUT_MODEL("chronos-2");
  for (int i = 0; i < 3; ++i) add_node();
  ASSERT_TRUE(all_come_online());
  api::JobOptions options = job_for("chronos-2,theta", 3);
  options.__set_value_cols({"a", "b"});
  std::vector<api::Series> groups(60);
  for (size_t i = 0; i < 2 * groups.size(); ++i) {
    api::Series member = wave(20, static_cast<int64_t>(i));
    member.__set_targets({member.values, wave(20, static_cast<int64_t>(i + 1000)).values});
    groups[i / 2].__isset.members = true;
    groups[i / 2].members.push_back(member);
  }
  const Results on_three = run(fleet, options, groups);
  EXPECT_GT(std::ranges::count_if(nodes, [](const FleetNode& node) { return node.answered() > 0; }),
            1);
  const Results on_one = run(nodes.front().endpoint(), options, groups);
  for (size_t i = 0; i < groups.size(); ++i) {
    ASSERT_EQ(on_one[i].members.size(), 4);
    expect_same_numbers(on_three[i].members, on_one[i].members);
  }
}

TEST_F(Cluster, AQueryLeavesAFrozenNodeAndRidesOutTheRestartOfTheLastOne) {
  const FleetNode& frozen = add_node();
  FleetNode& last = add_node();
  ASSERT_TRUE(all_come_online());
  const api::JobOptions options = job_for("naive", 5);
  const Results expected = run(last.endpoint(), options, series);
  EndlessQuery query(fleet, options, series);
  ASSERT_TRUE(query.runs_until([&] { return frozen.answered() > 0; }));
  frozen.signal(SIGSTOP);
  // It ends long before drain_seconds, since the query lets go of it.
  last.signal(SIGTERM);
  const Clock::time_point start = Clock::now();
  ASSERT_TRUE(query.runs_until([&] { return !last.is_running(); }));
  EXPECT_LT(seconds_since(start), 25);
  EXPECT_EQ(state_of(last, fleet), "none");
  last.start();
  query.finish_with(expected);
}

TEST_F(Cluster, NodesReturnToAnEtcdThatLostItsDataAndAProcessRemembersThemMeanwhile) {
  const FleetNode& node = add_node();
  ASSERT_TRUE(all_come_online());
  etcd->kill();
  EXPECT_EQ(run(fleet, job_for("naive", 5), series).back().status, "ok");
  EXPECT_THAT(command({"cluster"}), FieldsAre(1, "", HasSubstr("no answer from etcd")));
  EXPECT_TRUE(eventually(
      [&] { return node_status(node.endpoint()).cluster.find("cut off") != std::string::npos; }));
  etcd->wipe();
  etcd->start();
  EXPECT_TRUE(all_come_online());
}

TEST_F(Cluster, ANodeNamesARivalForItsAddressAndRestoresItsRecord) {
  const FleetNode& node = add_node();
  ASSERT_TRUE(all_come_online());
  const auto says = [&](std::string_view words) {
    return eventually(
        [&] { return node_status(node.endpoint()).cluster.find(words) != std::string::npos; });
  };
  add_node(formatted("advertise = '{}'\n", node.address));
  EXPECT_TRUE(says("another node has announced itself"));
  nodes.pop_back();
  EXPECT_TRUE(says("online"));
  ASSERT_TRUE(etcd->control({"del", "/ainode/main/nodes/" + node.address}));
  EXPECT_TRUE(all_come_online());
}

TEST_F(Cluster, SqlAndCommandsWorkBesideAMalformedRecord) {
  const auto sql = [&](const std::string& call) {
    return command({"sql", "-list", "-noheader", "-c", "SELECT count(*) FROM ainode." + call});
  };
  const std::string source =
      "'examples/sales.csv', time_col => 'day', value_col => 'units', id_cols => ['store']";
  const std::string forecast = formatted("forecast({}, horizon => 2", source);
  EXPECT_THAT(sql(forecast + ")").err, HasSubstr("has no online node"));
  const FleetNode& node = add_node(with_pool);
  add_node();
  ASSERT_TRUE(etcd->control({"put", "/ainode/main/nodes/127.0.0.1:1", "{"}));
  ASSERT_TRUE(all_come_online());

  EXPECT_THAT(command({"cluster"}),
              FieldsAre(0, AllOf(HasSubstr(node.address + "  online"), HasSubstr(kSmallModel)),
                        HasSubstr("skipped the malformed record")));
  EXPECT_THAT(command({"cluster", "--json"}).out, HasSubstr(R"("tokens_per_second")"));
  EXPECT_THAT(sql(forecast + ") WHERE model LIKE 'chronos-bolt-tiny@%'"), FieldsAre(0, "6\n", ""));
  EXPECT_THAT(sql(formatted("inspect({})", source)), FieldsAre(0, "3\n", ""));
  EXPECT_THAT(sql("models() WHERE id = 'naive'"), FieldsAre(0, "1\n", ""));
  EXPECT_THAT(sql("jobs() WHERE state <> 'completed'"), FieldsAre(0, "0\n", ""));
  EXPECT_THAT(sql(formatted("pools() WHERE node = '{}'", node.address)), FieldsAre(0, "1\n", ""));
  EXPECT_THAT(sql(forecast + ", model => 'naiv')").err, HasSubstr("the nearest is 'naive'"));
  EXPECT_THAT(sql(forecast + ", level => 2)").err, HasSubstr("level must be"));
  EXPECT_THAT(command({"stop"}), FieldsAre(1, "", HasSubstr("is a cluster")));
  EXPECT_THAT(command({"model", "unload", "naive"}), FieldsAre(1, "", HasSubstr("is a cluster")));
  EXPECT_EQ(run(fleet, integer_job(5), {}).size(), 0);

  BackgroundJob endless(fleet, integer_job(5000), waves(50, 500));
  ASSERT_TRUE(eventually([&] { return list_jobs(node.endpoint()).back().state == "running"; }));
  EXPECT_EQ(command({"job", "cancel", list_jobs(node.endpoint()).back().job_id}).exit_code, 0);
  EXPECT_THAT(endless.outcome(), HasSubstr("cancelled"));
}

TEST_F(Cluster, WhoeverCanWriteToEtcdIsSentNothing) {
  const FleetNode& node =
      add_node("[auth]\ntoken = 'token-for-forecasts'\nadmin_token = 'token-for-operators'\n");
  ASSERT_TRUE(all_come_online());
  // It copies a real node's record, signatures and all.
  const LoopbackSocket impostor;
  ASSERT_TRUE(etcd->control({"put", "/ainode/main/nodes/" + impostor.address(),
                             format_record(view_of(fleet.cluster.value()).nodes.at(0))}));
  for (const char* token : {"token-for-forecasts", "token-for-operators"}) {
    Endpoint client = fleet;
    client.token = token;
    EXPECT_EQ(run(client, job_for("naive", 2), {wave(30)}).at(0).status, "ok");
  }
  const std::vector<std::string> as_admin = {"AINODE_ADDRESS=" + fleet.cluster->to_string(),
                                             "AINODE_TOKEN=token-for-operators"};
  EXPECT_THAT(run_ainode({"job", "list"}, as_admin).out, HasSubstr("\n" + node.address));
  EXPECT_THAT(run_ainode({"cluster"}, as_admin).err,
              HasSubstr(impostor.address() + " has not signed"));
  EXPECT_FALSE(wait_for_socket(impostor.fd.get(), POLLIN, {})) << "a client has connected to it";
}

TEST_F(Cluster, EtcdsLoginAndTlsAreUsedAndTheirAbsenceIsNamed) {
  const TempFolder keys;
  const std::string certificate = keys / "etcd.crt";
  const std::string key = keys / "etcd.key";
  // Beside a login, the gateway refuses a certificate with a common name.
  ChildProcess({{AINODE_OPENSSL, "req", "-quiet", "-x509", "-newkey", "ec", "-pkeyopt",
                 "ec_paramgen_curve:P-256", "-noenc", "-subj", "/O=test", "-addext",
                 "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate}})
      .wait();
  members = "tls://" + etcd.emplace(certificate, key).address();
  for (const std::vector<std::string>& arguments : std::vector<std::vector<std::string>>{
           {"user", "add", "root:root"},
           {"user", "grant-role", "root", "root"},
           {"user", "add", "ainode:a-secret"},
           {"role", "add", "ainode"},
           {"role", "grant-permission", "ainode", "--prefix", "readwrite", "/ainode/main/"},
           {"user", "grant-role", "ainode", "ainode"},
           {"auth", "enable"}}) {
    ASSERT_TRUE(etcd->control(arguments));
  }
  const cluster::EtcdAccess access = {"ainode", "a-secret", certificate, certificate, key};
  const auto at = [&](const cluster::EtcdAccess& with, std::string_view name = "main") {
    return Endpoint::at(formatted("etcd+{}/{}", members, name), with);
  };
  fleet = at(access);
  const FleetNode& node = add_node(formatted(
      "user = 'ainode'\npassword = 'a-secret'\nca_file = '{}'\ncertificate = '{}'\nkey = "
      "'{}'\n[auth]\ntoken = 'token-for-forecasts'\nadmin_token = 'token-for-operators'\n",
      certificate, certificate, key));
  ASSERT_TRUE(all_come_online());

  const auto error_with = [&](const Endpoint& endpoint) {
    return error_of([&] { run(endpoint, job_for("naive", 5), series); });
  };
  EXPECT_THAT(error_with(fleet), AllOf(HasSubstr(node.address), HasSubstr("AINODE_TOKEN")));
  EXPECT_THAT(error_of([&] { list_models(fleet); }), HasSubstr(node.address));
  fleet.token = "token-for-forecasts";
  EXPECT_EQ(error_with(fleet), "(no error)");
  EXPECT_THAT(error_with(at({"ainode", "wrong", certificate, certificate, key})),
              HasSubstr("AINODE_ETCD_PASSWORD"));
  EXPECT_THAT(error_with(at({"", "", certificate, certificate, key})),
              HasSubstr("AINODE_ETCD_USER"));
  EXPECT_THAT(error_with(at({"ainode", "a-secret", "", certificate, key})),
              HasSubstr("its certificate is refused"));
  EXPECT_THAT(error_with(at(access, "other")), HasSubstr("the prefix /ainode/other/"));
  EXPECT_THAT(error_with(Endpoint::at(formatted("etcd://{}/main", etcd->address()))),
              HasSubstr("etcd+tls://"));

  // That ends every token.
  ASSERT_TRUE(etcd->control({"--user=root:root", "auth", "disable"}));
  ASSERT_TRUE(etcd->control({"auth", "enable"}));
  EXPECT_EQ(error_with(fleet), "(no error)");
  EXPECT_THAT(node.log(), Not(HasSubstr("a-secret")));
}

}  // namespace
}  // namespace ainode::test
