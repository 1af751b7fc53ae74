// Exchanges that were recorded between an IoTDB 2.0.10 cluster and its own AINode.

#include <numeric>
#include <set>

#include "tests/node/iotdb/mock_config_node.h"
#include "tests/support/random_model.h"

namespace ainode::test {
namespace {

using thrift::protocol::TType;

// By recording: where the node means to differ, and the code that it gives.
const std::map<int, int> kOtherCodes = {
    // Models that it lacks.
    {14, 1504},
    {15, 1504},
    {16, 1504},
    {38, 1504},
    // Theirs fails on an option that is a number,
    {26, 200},
    {27, 200},
    // on more than 2,880 steps,
    {36, 200},
    {56, 200},
    // and on series with different nulls.
    {45, 200},
};
// Theirs has two columns, or too few rows, which the DataNode then refuses.
const std::set<int> kOtherBlocks = {44, 74, 77};
// Chronos-2 on input that has no gap and is not constant.
const std::set<int> kSameValues = {17, 18, 19, 20, 21, 22, 39, 40, 41, 42, 49, 50, 52, 53, 57, 73};

std::string recorded(const std::string& name, std::string_view side) {
  return read_file(shared_file(formatted("iotdb/wire/{}.{}.bin", name, side)))
      .substr(kFrameHeaderBytes);
}

// A message as the wire has it, read without the project's IDL.
class Decoded {
 public:
  explicit Decoded(std::string_view message) : memory_(message) {
    thrift::protocol::TMessageType type = thrift::protocol::T_CALL;
    int32_t sequence = 0;
    in_.readMessageBegin(method, type, sequence);
    header = formatted("{} {} {}", method, static_cast<int>(type), sequence);
    read(thrift::protocol::T_STRUCT, "");
  }

  // A reply is a status, or begins with one.
  int64_t code() const {
    return integers.contains(".0.1.1") ? integers.at(".0.1.1") : integers.at(".0.1");
  }

  std::string method;
  std::string header;
  // Keys are the ids of the fields that lead there, with [] for a container's items.
  std::map<std::string, std::string> types;
  std::map<std::string, int64_t> integers;
  std::map<std::string, std::string> texts;

 private:
  void read(TType type, const std::string& path) {  // NOLINT(misc-no-recursion)
    if (path.find('[') == std::string::npos) types[path] = formatted("{}", static_cast<int>(type));
    std::string name;
    TType key{};
    TType item{};
    uint32_t size = 0;
    int32_t number = 0;
    if (type == thrift::protocol::T_STRUCT) {
      for (int16_t id = 0; in_.readFieldBegin(name, item, id), item != thrift::protocol::T_STOP;)
        read(item, formatted("{}.{}", path, id));
    } else if (type == thrift::protocol::T_LIST) {
      in_.readListBegin(item, size);
      types[path] += formatted(" of {}", static_cast<int>(item));
      while (size-- > 0) read(item, path + "[]");
    } else if (type == thrift::protocol::T_MAP) {
      in_.readMapBegin(key, item, size);
      types[path] += formatted(" from {} to {}", static_cast<int>(key), static_cast<int>(item));
      while (size-- > 0) {
        in_.readString(name);
        read(item, formatted("{}[{}]", path, name));
      }
    } else if (type == thrift::protocol::T_I32) {
      in_.readI32(number);
      integers[path] = number;
    } else if (type == thrift::protocol::T_I64) {
      in_.readI64(integers[path]);
    } else if (type == thrift::protocol::T_STRING) {
      in_.readBinary(texts[path]);
    } else {
      in_.skip(type);
    }
  }

  MemoryProtocol memory_;
  thrift::protocol::TProtocol& in_ = *memory_.get();
};

// As a share of the tolerance that the models' reference cases have.
double worst_error(const std::string& input, const std::string& ours, const std::string& theirs) {
  const std::vector<double> history = read_block(input).columns.at(0).numbers;
  const auto count = static_cast<double>(history.size());
  const double mean = std::reduce(history.begin(), history.end()) / count;
  double variance = 0;
  for (const double value : history) variance += (value - mean) * (value - mean) / count;
  const std::vector<double> got = read_block(ours).columns.at(0).numbers;
  const std::vector<double> expected = read_block(theirs).columns.at(0).numbers;
  double worst = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    const double tolerance = 2e-4 * std::max(std::sqrt(variance), std::abs(expected[i] - mean)) +
                             2e-6 * std::abs(expected[i]);
    worst = std::max(worst, std::abs(got.at(i) - expected[i]) / tolerance);
  }
  return worst;
}

struct Recordings : IotdbNode {
  void SetUp() override { SKIP_WITHOUT_SHARED("iotdb/wire/index.tsv"); }

  // With a folder of this machine in place of the recording's.
  std::string with_own_uri(std::string request) const {
    const auto as_field = [](const std::string& text) { return big_endian(text.size(), 4) + text; };
    const std::string theirs = as_field("file:///srv/models/demo");
    if (const size_t at = request.find(theirs); at != std::string::npos)
      request.replace(at, theirs.size(), as_field("file://" + (demo / "")));
    return request;
  }

  void replay(const std::string& name) {
    SCOPED_TRACE(name);
    const int number = std::stoi(name);
    const std::string request = with_own_uri(recorded(name, "request"));
    const Decoded ours(exchange(request));
    const Decoded theirs(recorded(name, "reply"));
    ASSERT_EQ(ours.header, theirs.header);
    ++replayed;
    if (kOtherCodes.contains(number)) {
      EXPECT_EQ(ours.code(), kOtherCodes.at(number));
      return;
    }
    EXPECT_EQ(ours.types, theirs.types);
    ASSERT_EQ(ours.code(), theirs.code()) << testing::PrintToString(ours.texts);
    if (ours.method == "forecast" || ours.method == "inference") {
      if (ours.code() == 200 && !kOtherBlocks.contains(number))
        compare_blocks(number, Decoded(request), ours, theirs);
    } else {
      compare_entries(ours, theirs);
    }
  }

  void compare_blocks(int number, const Decoded& request, const Decoded& ours,
                      const Decoded& theirs) {
    const std::string& block = ours.texts.at(".0.2[]");
    const std::string& their_block = theirs.texts.at(".0.2[]");
    ASSERT_EQ(block.size(), their_block.size());
    const size_t before_values = block.size() - 8 * read_block(block).times.size();
    EXPECT_EQ(block.substr(0, before_values), their_block.substr(0, before_values));
    if (!kSameValues.contains(number)) return;
    const double error = worst_error(request.texts.at(".-1.2"), block, their_block);
    EXPECT_LE(error, 1);
    worst = std::max(worst, error);
  }

  // Of the maps that list models and devices.
  static void compare_entries(const Decoded& ours, const Decoded& theirs) {
    for (const auto& [path, text] : theirs.texts) {
      if (!path.ends_with("]") || path.ends_with("[]") || path.ends_with("_hmm]") ||
          path.ends_with("[stray]"))
        continue;
      EXPECT_THAT(ours.texts, testing::Contains(testing::Pair(path, text)));
    }
    EXPECT_EQ(ours.integers.size(), theirs.integers.size());
  }

  TempFolder demo;
  int replayed = 0;
  double worst = 0;
};

TEST_F(Recordings, EachCallGetsAReplyOfTheSameStructureAndCode) {
  SKIP_WITHOUT_MODEL("chronos-2");
  nlohmann::json config = small_config("chronos2");
  config["model_type"] = "custom_t5";
  write_random_model(config, demo);
  serve("[models]\nadd_from = ['/']");
  const std::string index = read_file(shared_file("iotdb/wire/index.tsv"));
  for (const std::string_view line : split(index, '\n')) {
    const std::vector<std::string_view> cells = split(line, '\t');
    if (cells.size() > 1 && cells[1].ends_with("->ainode")) replay(std::string(cells[0]));
  }
  EXPECT_EQ(replayed, 78);
  EXPECT_TRUE(eventually([&] { return has_logged("stopped"); }));
  std::cout << "The worst error is " << worst << " of its tolerance.\n";
}

TEST_F(Recordings, TheNodeJoinsAsIotdbsOwnDoesAndUnderstandsTheReplies) {
  MockConfigNode config_node;
  const std::string seed = formatted("seed_config_node = '{}'", config_node.address.to_string());
  for (const auto& [name, outcome] :
       std::vector<std::pair<std::string, std::string>>{{"79-register-second", "with 1501"},
                                                        {"80-register-wrong-cluster", "with 1002"},
                                                        {"01-register", "as node 2"},
                                                        {"81-restart", "as node 2"},
                                                        {"83-restart-after-remove", "with 1002"}}) {
    // The recorded list of ConfigNodes must not be dialled, so the seed always answers.
    *config_node.state() = {.replies = {recorded(name, "reply")}};
    serve(seed);
    const std::string expected = outcome;
    EXPECT_TRUE(eventually([&] { return has_logged(expected); }, 20)) << name;
    const Decoded ours(config_node.state()->frames.at(0));
    const Decoded theirs(recorded(name, "request"));
    EXPECT_EQ(ours.method, theirs.method);
    EXPECT_EQ(ours.types, theirs.types) << name;
    EXPECT_EQ(run_ainode({"stop"}).exit_code, 0);
    node.reset();
  }
}

}  // namespace
}  // namespace ainode::test
