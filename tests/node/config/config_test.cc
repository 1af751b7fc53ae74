#include "ainode/node/config/config.h"

#include "ainode/node/config/iotdb_properties.h"
#include "tests/support/files.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

const Machine kMachine{
    10 * kGiB, {0, 1, 2, 3}, [] { return std::vector<Gpu>{{"GPU-a", 80 * kGiB, 90}}; }};

Config parse(std::string_view text) { return parse_config(text, "a.toml", kMachine); }

TEST(Config, APrecisionNeedsItsProcessorAndItsModel) {
  Machine machine = kMachine;
  machine.precisions = {Precision::kFloat32, Precision::kInt8};
  const auto read = [&](const std::string& text) { return parse_config(text, "a.toml", machine); };
  const auto pool = [](std::string_view model, std::string_view precision) {
    return formatted("[[pool]]\nmodel = '{}'\nprecision = '{}'\n", model, precision);
  };
  EXPECT_THAT(format_config(read(pool("chronos-2", "int8"))), HasSubstr(R"(precision = "int8")"));
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"[[device]]\n" + pool("chronos-2", "bfloat16"),
            "lacks AVX-512 BF16; use 'float32' or 'int8'"},
           {pool("sundial", "int8"), "keep its accuracy in it; use 'float32'"},
           {"[[device]]\nname = 'cuda:0'\n" + pool("chronos-2", "int8"),
            "int8 is for CPUs only; use 'float32' or 'bfloat16'"},
           {pool("chronos-2", "int8") + pool("chronos-2", "float32"),
            "give all its pools the same"}}) {
    const std::string& refused = text;
    EXPECT_THAT(error_of([&] { read(refused); }), HasSubstr(message));
  }
}

TEST(Config, APoolWithNoDeviceGoesOnTheFirstGpuThatSuitsIt) {
  Machine machine = kMachine;
  machine.precisions = {Precision::kFloat32, Precision::kInt8};
  machine.gpus = [] {
    return std::vector<Gpu>{
        {.obstacle = "it is lost"}, {"GPU-b", 16 * kGiB, 75}, {"GPU-c", 80 * kGiB, 90}};
  };
  const auto read = [&](const std::string& text) {
    return parse_config(text, "a.toml", machine).pools;
  };
  const std::string pool = "[[pool]]\nmodel = 'chronos-2'\n";
  for (const auto& [text, device] :
       std::vector<std::pair<std::string, std::string>>{{pool, "cuda:1"},
                                                        {pool + "precision = 'bfloat16'", "cuda:2"},
                                                        {pool + "memory = '20GiB'", "cuda:2"},
                                                        {pool + "precision = 'int8'", "cpu"},
                                                        {pool + "memory = '1GiB'", "cpu"},
                                                        {pool + "device = 'cpu'", "cpu"},
                                                        {"[[device]]\n" + pool, "cpu"},
                                                        {"[[pool]]\nmodel = 'ets'", "cpu"}}) {
    const PoolOptions placed = read(text).pools.at(0);
    EXPECT_EQ(placed.device, device) << text;
    EXPECT_THAT(format_config(parse_config(text, "a.toml", machine)),
                HasSubstr(device == "cpu" ? "max_running = 256" : "max_running = 4096"));
  }
  EXPECT_THAT(read("").gpu_note, HasSubstr("cuda:0 is not used, because it is lost"));
  EXPECT_EQ(read("[[device]]").gpu_note, "");
  EXPECT_THAT(error_of([&] { read("[[device]]\nname = 'cuda:0'"); }),
              HasSubstr("because it is lost"));
  EXPECT_THAT(error_of([&] { read(pool + "device = 'cuda:1'\nprecision = 'bfloat16'"); }),
              HasSubstr("below 8.0"));

  machine.cuda_remedy = "run it";
  EXPECT_EQ(read(pool).pools.at(0).device, "cpu");
  EXPECT_THAT(error_of([&] { read(pool + "precision = 'bfloat16'"); }), HasSubstr("GPU, run it"));
  EXPECT_EQ(read("").gpu_note, "to use this machine's GPU, run it, and restart the node");
  EXPECT_THAT(error_of([&] { read("[[device]]\nname = 'cuda:1'"); }),
              HasSubstr("not installed; run it"));
}

TEST(Config, ASplitPoolIsBudgetedOnEachOfItsDevices) {
  const auto split_across = [](std::string_view devices, std::string_view model = "chronos-2") {
    return formatted(
        "[[device]]\nname = 'cpu:0'\ncores = '0-1'\nmemory = '4GiB'\n[[device]]\nname = "
        "'cpu:1'\ncores = '2-3'\nmemory = '2GiB'\n[[device]]\nname = 'cuda:0'\n[[pool]]\nmodel = "
        "'{}'\nshard_across = [{}]\n",
        model, devices);
  };
  const std::string both = split_across("'cpu:1', 'cpu:0'");
  EXPECT_THAT(format_config(parse(both + "memory = '50%'")),
              HasSubstr("shard_across = [\"cpu:0\", \"cpu:1\"]\nmemory = \"1GiB\""));
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {both + "memory = '3GiB'", "the pools on device 'cpu:1' come to 3GiB"},
           {both + "memory = '200MiB'", "228MiB on each device"},
           {both + "device = 'cpu:0'", "drop one"},
           {both + "precision = 'int8'", "a split pool is not lowered"},
           {split_across("'cpu:0'"), "needs 2 to 16 devices"},
           {split_across("'cpu:0', 'cpu:0'"), "has 'cpu:0' twice"},
           {split_across("'cpu:0', 'cpu:2'"), "unknown device 'cpu:2'"},
           {split_across("'cpu:0', 'cuda:0'"), "only GPUs or only CPUs"},
           {split_across("'cpu:0', 'cpu:1'", "ets"), "no weights to split"}}) {
    const std::string& refused = text;
    EXPECT_THAT(error_of([&] { parse(refused); }), HasSubstr(message));
  }
}

TEST(Config, TheShippedFileHoldsTheDefaults) {
  EXPECT_EQ(format_config(parse(read_file(source_file("conf/ainode.toml")))),
            format_config(parse("")));
}

TEST(Config, TheShippedFileNamesEveryKey) {
  const std::string shipped = read_file(source_file("conf/ainode.toml"));
  const std::string printed =
      format_config(parse("[node]\nmetrics_listen = 'localhost:9'\nlog_file = 'x'\n[[pool]]\nmodel "
                          "= 'chronos-2'\nmax_step_tokens = 9\n[iotdb]\nseed_config_node = "
                          "'h:1'\nmodels_dir = 'x'\n[cluster]\netcd = 'localhost:1'"));
  for (const std::string_view line : split(printed, '\n')) {
    EXPECT_THAT(shipped, HasSubstr(line.substr(0, line.find('='))));
  }
}

TEST(Config, PrintsWhatItReadsBack) {
  const Config config = parse(R"(
    [node]
    listen = "unix:/run/a \"b\".sock"
    drain_seconds = 0.5
    [[device]]
    name = "cpu:0"
    cores = "0-1"
    memory = "4GB"
    [[device]]
    name = "cpu:1"
    cores = "2,3"
    [[pool]]
    model = "chronos-2"
    device = "cpu:1"
    memory = "50%"
    replicas = 2
  )");
  EXPECT_THAT(config.pools.devices.at(1).cores, ElementsAre(2, 3));
  EXPECT_EQ(config.pools.devices.at(1).memory_bytes, 3 * kGiB);
  EXPECT_EQ(config.pools.pools.at(0).memory_bytes, 1536 * kMiB);
  EXPECT_EQ(format_config(parse(format_config(config))), format_config(config));
}

TEST(Config, IotdbsPropertiesFileStandsForOneInToml) {
  const auto read = [](std::string_view text) {
    return parse_iotdb_properties(text, "/srv/a/conf/i.properties", kMachine);
  };
  const std::string printed = format_config(read(
      "# cluster_name=no\r\ncluster_name = \"plant\"\r\nain_seed_config_node=10.0.0.1\\:10710\r\n"
      "ain_rpc_address=10.0.0.2\nain_models_dir=/m\nain_inference_memory_usage_ratio=0.2\n"));
  EXPECT_THAT(printed, AllOf(HasSubstr(R"([iotdb]
listen = "10.0.0.2:10810"
seed_config_node = "10.0.0.1:10710"
cluster_name = "plant"
compact = false
timeout_seconds = 55
system_dir = "/srv/a/data/ainode/system"
models_dir = "/m"
)"),
                             HasSubstr("cuda:0")));
  EXPECT_EQ(format_config(parse(printed)), printed);
  EXPECT_FALSE(parse("").iotdb);
  for (const std::string line :
       {"ain_rpc_port=0", "[limits]", "ain_rpc_address=h:1", "ain_seed_config_node=h",
        "ain_seed_config_node=a:1,b:2", "ain_thrift_compression_enabled=on"}) {
    EXPECT_THAT(error_of([&] { read("\n" + line); }),
                HasSubstr("i.properties:2: " + line.substr(0, line.find('='))));
  }
}

TEST(Config, AGpuHasItsOwnMemoryAndSharesTheCores) {
  const Config config = parse("[[device]]\n[[device]]\nname = 'cuda:0'\nmemory = '50%'");
  EXPECT_EQ(config.pools.devices.at(0).memory_bytes, 6 * kGiB);
  EXPECT_EQ(config.pools.devices.at(1).memory_bytes, 40 * kGiB);
  EXPECT_EQ(config.pools.devices.at(1).gpu_uuid, "GPU-a");
}

TEST(Config, TokensOpenOtherAddressesAndAreNeverShown) {
  const std::string text =
      "[node]\nlisten = '0.0.0.0:10811'\n[auth]\ntoken = 'aaaaaaaa12345678'\nadmin_token = ";
  EXPECT_THAT(format_config(parse(text + "'bbbbbbbb12345678'")),
              AllOf(HasSubstr("0.0.0.0"), Not(HasSubstr("12345678"))));
  for (const char* bad : {"12345678", "'12345678'", "'aaaaaaaa12345678'", "'bbbbbbbb 12345678'"}) {
    EXPECT_THAT(error_of([&] { parse(text + bad); }),
                AllOf(HasSubstr("admin_token"), Not(HasSubstr("12345678"))));
  }
}

TEST(Config, AClientReadsTheClusterOfAFileThatSuitsNoNodeHere) {
  const TempFolder folder;
  const std::string path =
      folder.write("a.toml", "[[device]]\nname = 'cuda:9'\n[cluster]\netcd = '127.0.0.1:1'\n");
  EXPECT_EQ(load_cluster_options(path).value().to_string(), "etcd://127.0.0.1:1/main");
}

TEST(Config, ErrorsGiveTheLineAndTheCause) {
  struct Case {
    std::string text;
    int line;
    std::string cause;
  };
  const std::string pool = "[[pool]]\nmodel = 'chronos-2'\n";
  for (const Case& bad : std::vector<Case>{
           {"[nodes]", 1, "unknown key 'nodes'; the nearest is 'node'"},
           {"[node]\nlisen = 'x'", 2, "'lisen' under [node]; the nearest is 'listen'"},
           {"[node]\nlisten = 10811", 2, "listen must be text in quotes, but it is 10811"},
           {"[node]\nlisten = 'nowhere'", 2, "listen: 'nowhere' is not an address"},
           {"[node]\nlisten = '0.0.0.0:10811'", 2, "serves this machine only"},
           {"[node]\ndefault_model = 'chronos2'", 2, "the nearest is 'chronos-2'"},
           {"[node]\ndrain_seconds = nan", 2, "drain_seconds must be a number"},
           {"[limits]\nmax_jobs = 1.5", 2, "max_jobs must be a whole number"},
           {"[pool]\nmodel = 'chronos-2'", 1, "write [[pool]]"},
           {"[[node]]", 1, "write [node]"},
           {"\n[[pool]]\nreplicas = 1", 2, "a pool needs a model"},
           {pool + "memory = 2GiB", 3, "Text needs quotes"},
           {pool + "memory = 2048", 3, "memory must be a size"},
           {pool + "memory = '120%'", 3, "memory must be a size"},
           {pool + "memory = '100MiB'", 3, "the weights of chronos-2 alone take 456MiB"},
           {pool + "memory = '4GiB'\nreplicas = 2\ndevice = 'cpu'", 3,
            "come to 8GiB, but it has 6GiB"},
           {pool + "device = 'cpu:1'", 3, "unknown device 'cpu:1'"},
           {pool + "precision = 'half'", 3, "precision is 'half'"},
           {"[node]\nmetrics_listen = '[::]:9'", 2, "set token and admin_token under [auth]"},
           {"[node]\nlisten = 'tls://localhost:9'", 2, "[tls] is what turns TLS on"},
           {"[cluster]\netcd = 'a:1'", 2, "set listen under [node]"},
           {"[cluster]", 1, "[cluster] needs etcd"},
           {"[cluster]\netcd = 'http://a:1'", 2, "write host:port"},
           {"[cluster]\netcd = 'a:1'\nname = 'a/b'", 3, "not a cluster's name"},
           {"[cluster]\netcd = 'a:1'\nuser = 'a'", 3, "both user and password"},
           {"[cluster]\netcd = 'a:1'\nca_file = 'a.crt'", 2, "tls://host:port"},
           {"[cluster]\netcd = 'tls://a:1'\nca_file = 'a.crt'", 3, "a.crt"},
           {"[cluster]\netcd = 'a:1'\nadvertise = '0.0.0.0:9'", 3, "no client can reach"},
           {"[auth]\ntoken = 'aaaaaaaa12345678'", 1, "[auth] needs admin_token"},
           {"[tls]\ncertificate = 'a.crt'", 1, "needs both certificate and key"},
           {"[tls]\ncertificate = 'a.crt'\nkey = 'a.key'", 2, "a.crt (No such file"},
           {"[limits]\nmax_frame_size = '1GiB'", 2, "must be from 64KiB to 64MiB"},
           {"[[device]]\nname = 'cuda:1'", 2, "the node sees 1 GPU"},
           {"[[device]]\nname = 'cuda:0'\nmemory = '81GiB'", 3, "the GPU has 80GiB"},
           {"[[device]]\nname = 'gpu'", 2, "name must be 'cpu'"},
           {"[[device]]\ncores = '2-7'", 2, "cores includes 4, but the node may use only 0-3"},
           {"[[device]]\nmemory = '11GiB'", 2, "this machine has 10GiB"},
           {"[[device]]\n[[device]]", 2, "two devices named 'cpu'"},
           {"[[device]]\n[[device]]\nname = 'cpu:1'", 2, "core 0 also belongs to device 'cpu'"},
       }) {
    EXPECT_THAT(error_of([&] { parse(bad.text); }),
                AllOf(StartsWith(formatted("a.toml:{}: ", bad.line)), HasSubstr(bad.cause)));
  }
}

}  // namespace
}  // namespace ainode::test
